-- This file builds the members of the sorted set WAITLIST. A member is a SKU followed by a waiting order's priority.
-- All scores are 0, so Redis sorts the members as text.
--
-- The gate uses WAITLIST only to count how many orders are ahead of an order. The ledger decides who is served.

local NO_PLACE = 9999999

-- Returns three values for a waiting order:
--   - its priority (place in the draw, then time of joining), as a string that sorts in priority order
--   - whether it has a place in the draw
--   - the suffix that follows the SKU in the order's members of WAITLIST
local function priority_of(record, key)
  local reserved_at, place, join_offset = match(record, '^[^\n]*\n(%d+)\t[^\n]*\t(%d+)\t(%d+)\t%x*\n')
  check_record(place, 'order', key)
  local has_place = place ~= '0'
  local joined = reserved_at * 1000 + join_offset
  local priority = string.format('\t%07d%d', has_place and tonumber(place) or NO_PLACE, joined)
  -- Each member must be unique. When the gate puts an order on the waiting list, the order gets a unique join time.
  -- When the ledger does so, the join time has only millisecond precision, so several orders can share it. For such an
  -- order, join_offset is '1', and the order's key is appended to the member.
  return priority, has_place, join_offset == '1' and priority .. key or priority
end
