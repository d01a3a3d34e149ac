-- Returns  where the gate stands

return standing()
