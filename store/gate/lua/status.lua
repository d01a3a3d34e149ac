-- Takes no arguments. Returns the gate's phase and journal position, as a list of name-value pairs.

return gate_status()
