-- The members of LINE. They only say how many are ahead of an order; the ledger decides who is served.

local NO_PLACE = 9999999

-- Returns a waiting order's priority as text that sorts as priorities do, and whether it has a place.
local function priority_of(record, key)
  local reserved_at, place, since = match(record, '^[^\n]*\n(%d+)\t[^\n]*\t(%d+)\t(%d+)\t%x*\n')
  check_record(place, 'order', key)
  local has_place = place ~= '0'
  local joined = reserved_at * 1000 + since
  return string.format('\t%07d%d', has_place and tonumber(place) or NO_PLACE, joined), has_place
end
