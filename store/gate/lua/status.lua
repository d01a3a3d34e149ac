-- Takes no arguments. Returns the gate's phase, and the number and token of its last applied journal entry, as a list
-- of name-value pairs.

return gate_status()
