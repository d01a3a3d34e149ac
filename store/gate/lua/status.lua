-- Returns  where the gate stands

return gate_status()
