-- This file builds the members of the sorted set WAITLIST. A member is a SKU followed by a waiting order's priority.
-- All scores are 0, so Redis sorts the members as text.
--
-- The gate uses WAITLIST only to count how many orders are ahead of an order. The ledger decides which waiting orders
-- get units.

local NO_PLACE = 9999999

-- Returns three values for a waiting order:
--   - its priority, as a string that sorts by rank in the draw and then by the time of joining the waiting list
--   - whether the draw has given the order a rank
--   - the priority again, with the order's key appended if another order could have the same priority
--
-- The sorted set WAITLIST contains one string for each SKU in the order. That string is the SKU plus the third value.
local function priority_of(record, key)
  local reserved_at, place, join_offset = match(record, '^[^\n]*\n(%d+)\t[^\n]*\t(%d+)\t(%d+)\t%x*\n')
  check_record(place, 'order', key)
  local has_place = place ~= '0'
  local joined = reserved_at * 1000 + join_offset
  local priority = string.format('\t%07d%d', has_place and tonumber(place) or NO_PLACE, joined)
  -- Each member of WAITLIST must be unique. If the gate put the order on the waiting list, the join time is already
  -- unique. If the ledger put the order on the list, join_offset is '1' and the join time has only millisecond
  -- precision. Several orders can then have the same time, so the order's key is appended to the member.
  return priority, has_place, join_offset == '1' and priority .. key or priority
end
