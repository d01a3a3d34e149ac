-- The records in BUYERS.

-- The statuses in which an order counts against its buyer's limits.
local COUNTS = {queued = true, unpaid = true, confirmed = true, joining = true, waiting = true}

-- Returns a buyer's usage; with no text, that of a newcomer.
local function parse_buyer(text, name)
  if not text then
    return {held = 0, spent = 0, latest = '', units = {}}
  end
  local held, spent, latest, rest = match(text, '^(%d+)\t(%d+)\t([^\t]*)(.*)')
  check_record(rest, 'buyer', name)
  local buyer = {held = tonumber(held), spent = tonumber(spent), latest = latest, units = {}}
  for sku, units in string.gmatch(rest, '\t([^\t]+)\t([^\t]+)') do
    buyer.units[sku] = tonumber(units)
  end
  return buyer
end

local function format_buyer(buyer)
  local parts = {buyer.held, buyer.spent, buyer.latest}
  for sku, units in pairs(buyer.units) do
    if units ~= 0 then
      add_pair(parts, sku, units)
    end
  end
  return table.concat(parts, '\t')
end

-- Adds the units of another usage, if there is one.
local function add_usage(buyer, other)
  if other then
    buyer.held = buyer.held + other.held
    for sku, units in pairs(other.units) do
      buyer.units[sku] = (buyer.units[sku] or 0) + units
    end
  end
end

-- Adds an order to its buyer's usage, or takes it away if sign is -1.
local function count_for_buyer(buyer, status, hold, sign)
  if COUNTS[status] then
    buyer.held = buyer.held + sign * hold.quantity
    for _, line in ipairs(hold.lines) do
      buyer.units[line.sku] = (buyer.units[line.sku] or 0) + sign * line.quantity
    end
  else
    buyer.spent = buyer.spent + sign
  end
end

-- Returns a buyer's record with one more order. The buyer is false if this is the first, as it is for most
-- of a crowd, and then no table is needed.
local function add_order(buyer, key, status, hold)
  if not buyer and COUNTS[status] then
    return hold.digits .. '\t0\t' .. key .. '\t' .. hold.text
  end
  buyer = buyer or parse_buyer(false)
  buyer.latest = key
  count_for_buyer(buyer, status, hold, 1)
  return format_buyer(buyer)
end
