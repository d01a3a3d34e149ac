-- This file builds the members of the sorted set WAITLIST. A member is a label, followed by a waiting order's priority.
-- All scores are 0, so Redis sorts the members as text. So Redis can count the members that have one label and sort
-- before a given priority.
--
-- A label names a stock for which orders compete:
--   - For an item that belongs to no pool, the label is the item's SKU.
--   - For an item that belongs to pools, each of these pools has a label, which is POOL_MARK and the pool's name.
--     An item's pools cannot change after the item has been ordered, so an order's labels stay the same.
--
-- An order has one member for each of its stocks. If the order has several stocks, it also has a member with a combined
-- label, which is COMBINED_MARK and the list of the order's labels.
--
-- The gate uses WAITLIST only to count how many orders are ahead of an order. The ledger decides which waiting orders
-- get units.

local NO_PLACE = 9999999

-- These control characters cannot occur in a SKU or in a pool's name.
local POOL_MARK, COMBINED_MARK, SEPARATOR = '\1', '\2', '\3'

-- Returns three values for a waiting order:
--   - priority: a string that sorts orders by their rank in the draw, and then by when they joined the waiting list
--   - has_place: true if the draw has given the order a rank
--   - unique priority: a string that sorts like the priority, but is never equal for two orders
local function priority_of(record, key)
  local reserved_at, place, join_offset = match(record, '^[^\n]*\n(%d+)\t[^\n]*\t(%d+)\t(%d+)\t%x*[|\n]')
  check_record(place, 'order', key)
  local has_place = place ~= '0'
  local joined = reserved_at * 1000 + join_offset
  local priority = string.format('\t%07d%d', has_place and tonumber(place) or NO_PLACE, joined)
  -- Two orders must not get the same member. When the gate puts orders on the waiting list, it gives each order a
  -- different join time. When the ledger does so, the join time is the time of the reservation, and `join_offset` is
  -- '1'. Two orders can have the same reservation time, so the order's key is appended in that case.
  return priority, has_place, join_offset == '1' and priority .. key or priority
end

-- Compares two strings byte by byte. Lua's operator < depends on the server's locale, which may differ on a replica.
local function precedes(a, b)
  local i = 1
  while i <= #a and string.byte(a, i) == string.byte(b, i) do
    i = i + 1
  end
  return (string.byte(a, i) or 0) < (string.byte(b, i) or 0)
end

-- Returns the labels for an order that has the given hold (the order's SKUs and quantities). If there is a combined
-- label, it is the last label. The result is cached in the table `hold`.
local function labels_of(hold)
  if hold.labels then
    return hold.labels
  end
  read_items_of({hold})
  local wanted, labels = {}, {}
  for _, line in ipairs(hold.lines) do
    local item = items[line.sku] or check_record(false, 'item', line.sku)
    if item.pool_names == '' then
      wanted[line.sku] = true
    end
    for name in string.gmatch(item.pool_names, '[^\t]+') do
      wanted[POOL_MARK .. name] = true
    end
  end
  for label in pairs(wanted) do
    labels[#labels + 1] = label
  end
  if #labels > 1 then
    table.sort(labels, precedes)
    labels[#labels + 1] = COMBINED_MARK .. table.concat(labels, SEPARATOR)
  end
  hold.labels = labels
  return labels
end
