-- Marks a gate as dirty, so that it accepts no more orders and a worker rebuilds it.
--
-- Takes no arguments, and returns 1.

mark_dirty()
return 1
