-- This file builds the members of the sorted set WAITLIST. A member is a SKU followed by a waiting order's priority.
-- All scores are 0, so Redis sorts the members as text.
--
-- The gate uses WAITLIST only to count how many orders are ahead of an order. The ledger decides which waiting orders
-- get units.

local NO_PLACE = 9999999

-- Returns three values for a waiting order:
--   - priority: a string that sorts orders by their rank in the draw, and then by when they joined the waiting list
--   - has_place: true if the draw has given the order a rank
--   - unique priority: a string that sorts like the priority, but is never equal for two orders
--
-- The sorted set WAITLIST has one member for each SKU of each waiting order: the SKU followed by the unique priority.
local function priority_of(record, key)
  local reserved_at, place, join_offset = match(record, '^[^\n]*\n(%d+)\t[^\n]*\t(%d+)\t(%d+)\t%x*\n')
  check_record(place, 'order', key)
  local has_place = place ~= '0'
  local joined = reserved_at * 1000 + join_offset
  local priority = string.format('\t%07d%d', has_place and tonumber(place) or NO_PLACE, joined)
  -- Two orders must not get the same member in the sorted set WAITLIST. When the gate puts orders on the waiting list,
  -- it gives each order a different join time, in microseconds. The ledger uses whole milliseconds, so its join times
  -- can be equal. A `join_offset` of '1' means a whole millisecond. In that case we append `key` (the unique part of
  -- the order's ID).
  return priority, has_place, join_offset == '1' and priority .. key or priority
end
