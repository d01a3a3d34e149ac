-- Takes no arguments. Returns a list of name-value pairs. The list contains the gate's phase (such as 'building' or
-- 'ready'). It also contains the sequence number and the random ID of the last journal entry that the gate applied.

return gate_status()
