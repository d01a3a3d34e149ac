-- This file reads and writes the Redis hash BUYERS, which stores counters for each buyer. The scripts compare these
-- counters with the limits per buyer. In Lua, one buyer's counters are a table named `usage`, with these fields:
--   total_units   the units of all the buyer's orders that count against the limits
--   ended_orders  the number of the buyer's cancelled, expired and failed orders
--   waiting       the number of the buyer's orders that are on the waiting list or are joining it
--   latest        the key of the buyer's latest order
--   units         total_units split by item, stored as pairs of SKU and units

-- The statuses in which an order counts against its buyer's limits.
local COUNTS_AGAINST_LIMITS = {queued = true, unpaid = true, confirmed = true, joining = true, waiting = true}

local USAGE_PATTERN = '^(%d+)\t(%d+)\t(%d+)\t([^\t]*)(.*)'

-- Parses the stored text of a buyer's counters. If there is no text, it returns counters that are all zero.
local function parse_usage(text, name)
  if not text then
    return {total_units = 0, ended_orders = 0, waiting = 0, latest = '', units = {}}
  end
  local total_units, ended_orders, waiting, latest, rest = match(text, USAGE_PATTERN)
  check_record(rest, 'buyer', name)
  local usage = {
    total_units = tonumber(total_units),
    ended_orders = tonumber(ended_orders),
    waiting = tonumber(waiting),
    latest = latest,
    units = {},
  }
  for sku, units in string.gmatch(rest, '\t([^\t]+)\t([^\t]+)') do
    usage.units[sku] = tonumber(units)
  end
  return usage
end

-- Returns the key of a buyer's latest order from the stored text of the buyer's counters, or '' if there is no text.
local function latest_key(text, name)
  if not text then
    return ''
  end
  local _, _, _, latest = match(text, USAGE_PATTERN)
  check_record(latest, 'buyer', name)
  return latest
end

local function format_usage(usage)
  local parts = {usage.total_units, usage.ended_orders, usage.waiting, usage.latest}
  for sku, units in pairs(usage.units) do
    if units ~= 0 then
      add_pair(parts, sku, units)
    end
  end
  return table.concat(parts, '\t')
end

-- Adds the unit counts in `other` to the unit counts in `usage`. It does nothing if `other` is nil.
local function add_usage(usage, other)
  if other then
    usage.total_units = usage.total_units + other.total_units
    for sku, units in pairs(other.units) do
      usage.units[sku] = (usage.units[sku] or 0) + units
    end
  end
end

-- Adds an order to one buyer's counters (`usage`) if `sign` is 1, or subtracts the order if `sign` is -1. A cancelled,
-- expired or failed order changes only the counter `ended_orders`. Any other order changes the counters of units.
local function count_for_buyer(usage, status, hold, sign)
  if IS_WAITING[status] then
    usage.waiting = usage.waiting + sign
  end
  if COUNTS_AGAINST_LIMITS[status] then
    usage.total_units = usage.total_units + sign * hold.quantity
    for _, line in ipairs(hold.lines) do
      usage.units[line.sku] = (usage.units[line.sku] or 0) + sign * line.quantity
    end
  else
    usage.ended_orders = usage.ended_orders + sign
  end
end

-- Adds a new order to one buyer's counters (`usage`). Returns the updated counters as text, to be stored in Redis.
-- `usage` is false for a buyer's first order. That is the most common case, so it has a fast path that allocates no
-- table.
local function add_order(usage, key, status, hold)
  if not usage and COUNTS_AGAINST_LIMITS[status] then
    return hold.digits .. (IS_WAITING[status] and '\t0\t1\t' or '\t0\t0\t') .. key .. '\t' .. hold.text
  end
  usage = usage or parse_usage(false)
  usage.latest = key
  count_for_buyer(usage, status, hold, 1)
  return format_usage(usage)
end
