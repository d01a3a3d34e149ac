-- Marks a gate as dirty, so that it takes no more orders and a worker rebuilds it.
--
-- Returns  1

mark_dirty()
return 1
