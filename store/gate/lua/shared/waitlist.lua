-- The members of LINE. They only say how many are ahead of an order; the ledger decides who is served.

local NO_PLACE = 9999999

-- Returns a waiting order's priority as text that sorts as priorities do, whether it has a place, and the end of its
-- members in LINE.
local function priority_of(record, key)
  local reserved_at, place, join_offset = match(record, '^[^\n]*\n(%d+)\t[^\n]*\t(%d+)\t(%d+)\t%x*\n')
  check_record(place, 'order', key)
  local has_place = place ~= '0'
  local joined = reserved_at * 1000 + join_offset
  local priority = string.format('\t%07d%d', has_place and tonumber(place) or NO_PLACE, joined)
  -- An order that the ledger has sent to wait has the start of its millisecond, which others may have too.
  return priority, has_place, join_offset == '1' and priority .. key or priority
end
