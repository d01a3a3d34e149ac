-- The records in BUYERS.

-- The statuses in which an order counts against its buyer's limits.
local COUNTS_AGAINST_LIMITS = {queued = true, unpaid = true, confirmed = true, joining = true, waiting = true}

-- Returns a buyer's usage; with no text, that of a newcomer.
local function parse_usage(text, name)
  if not text then
    return {total_units = 0, ended_orders = 0, latest = '', units = {}}
  end
  local total_units, ended_orders, latest, rest = match(text, '^(%d+)\t(%d+)\t([^\t]*)(.*)')
  check_record(rest, 'buyer', name)
  local usage = {total_units = tonumber(total_units), ended_orders = tonumber(ended_orders), latest = latest, units = {}}
  for sku, units in string.gmatch(rest, '\t([^\t]+)\t([^\t]+)') do
    usage.units[sku] = tonumber(units)
  end
  return usage
end

local function format_usage(usage)
  local parts = {usage.total_units, usage.ended_orders, usage.latest}
  for sku, units in pairs(usage.units) do
    if units ~= 0 then
      add_pair(parts, sku, units)
    end
  end
  return table.concat(parts, '\t')
end

-- Adds the units of another usage, if there is one.
local function add_usage(usage, other)
  if other then
    usage.total_units = usage.total_units + other.total_units
    for sku, units in pairs(other.units) do
      usage.units[sku] = (usage.units[sku] or 0) + units
    end
  end
end

-- Adds an order to its buyer's usage, or takes it away if sign is -1.
local function count_for_buyer(usage, status, hold, sign)
  if COUNTS_AGAINST_LIMITS[status] then
    usage.total_units = usage.total_units + sign * hold.quantity
    for _, line in ipairs(hold.lines) do
      usage.units[line.sku] = (usage.units[line.sku] or 0) + sign * line.quantity
    end
  else
    usage.ended_orders = usage.ended_orders + sign
  end
end

-- Returns a buyer's record with one more order. The buyer is false if this is the first, as it is for most
-- of a crowd, and then no table is needed.
local function add_order(usage, key, status, hold)
  if not usage and COUNTS_AGAINST_LIMITS[status] then
    return hold.digits .. '\t0\t' .. key .. '\t' .. hold.text
  end
  usage = usage or parse_usage(false)
  usage.latest = key
  count_for_buyer(usage, status, hold, 1)
  return format_usage(usage)
end
