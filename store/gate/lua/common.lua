-- The start of every script: a gate's keys, and the records in them. Fields are
-- separated by tabs, which no caller's text contains.
--
--   META     hash  state, dirty, seq, token, ready_at, and the sale's settings
--   ITEMS    hash  sku -> queued, unpaid, confirmed, stock, limit, paused, price
--   ORDERS   hash  order's key -> the buyer's order before it, then the order:
--                  status, quantity, sku, buyer, and fields that only Go reads
--   BUYERS   hash  buyer -> units held, orders that hold none, the latest
--                  order's key, then pairs of sku and units held
--   PENDING  zset  keys of the orders that the ledger has not seen, by age
--   BLOCKED  set   buyers
--
-- Lua rounds numbers past 14 digits, so money stays text throughout.

local META, ITEMS, ORDERS, BUYERS, PENDING, BLOCKED = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5], KEYS[6]
local call, match, tonumber = redis.call, string.match, tonumber

local HOLDS = {queued = true, unpaid = true, confirmed = true}

-- Reads the gate's META. Its phase is absent, building, dirty, settling (whole,
-- but waiting for doors to hand in what Redis forgot), ready or closed.
local function read_gate()
  local time = call('TIME')
  local m = call('HMGET', META, 'state', 'dirty', 'seq', 'token', 'ready_at',
    'starts_at', 'ends_at', 'limit', 'paused', 'hidden', 'currency')
  local gate = {
    now = time[1] * 1000 + math.floor(time[2] / 1000),
    phase = m[1] or 'absent', seq = m[3] or '0', token = m[4] or '',
    starts_at = m[6] or '0', ends_at = m[7] or '0', limit = tonumber(m[8] or 0),
    paused = m[9] == '1', hidden = m[10] == '1', currency = m[11] or '',
  }
  local start = tonumber(gate.starts_at)
  gate.concealed = gate.hidden and (gate.now < start or tonumber(gate.ends_at) <= start)
  if m[2] then
    gate.phase = 'dirty'
  elseif gate.phase == 'ready' and gate.now < tonumber(m[5]) then
    gate.phase = 'settling'
  end
  return gate
end

local function clear_gate()
  call('UNLINK', META, ITEMS, ORDERS, BUYERS, PENDING, BLOCKED)
end

-- Runs a command with a list of arguments, in slices that unpack can take.
local function call_with(command, key, list)
  for i = 1, #list, 4000 do
    call(command, key, unpack(list, i, math.min(i + 3999, #list)))
  end
end

local function parse_item(text)
  if not text then
    return false
  end
  local queued, unpaid, confirmed, terms = match(text, '^(.-)\t(.-)\t(.-)\t(.*)')
  return {queued = tonumber(queued), unpaid = tonumber(unpaid), confirmed = tonumber(confirmed), terms = terms}
end

-- Returns the items by sku; one that does not exist is false.
local function read_items(skus)
  local items = {}
  for first = 1, #skus, 4000 do
    for i, text in ipairs(call('HMGET', ITEMS, unpack(skus, first, math.min(first + 3999, #skus)))) do
      items[skus[first + i - 1]] = parse_item(text)
    end
  end
  return items
end

-- Stores those of the items that have changed.
local function write_items(items)
  local list = {}
  for sku, item in pairs(items) do
    if item and item.changed then
      list[#list + 1] = sku
      list[#list + 1] = string.format('%d\t%d\t%d\t', item.queued, item.unpaid, item.confirmed) .. item.terms
    end
  end
  call_with('HSET', ITEMS, list)
end

local function parse_buyer(text)
  local buyer = {held = 0, spent = 0, latest = '', units = {}}
  if text then
    local held, spent, latest, rest = match(text, '^(.-)\t(.-)\t([^\t]*)(.*)')
    buyer.held, buyer.spent, buyer.latest = tonumber(held), tonumber(spent), latest
    for sku, units in string.gmatch(rest, '\t([^\t]+)\t([^\t]+)') do
      buyer.units[sku] = tonumber(units)
    end
  end
  return buyer
end

local function format_buyer(buyer)
  local parts = {buyer.held, buyer.spent, buyer.latest}
  for sku, units in pairs(buyer.units) do
    if units ~= 0 then
      parts[#parts + 1] = sku
      parts[#parts + 1] = units
    end
  end
  return table.concat(parts, '\t')
end

-- Adds an order to its buyer's usage, or takes it away if sign is -1.
local function count_for_buyer(buyer, status, sku, quantity, sign)
  if HOLDS[status] then
    buyer.held = buyer.held + sign * quantity
    buyer.units[sku] = (buyer.units[sku] or 0) + sign * quantity
  else
    buyer.spent = buyer.spent + sign
  end
end

-- Returns a buyer's record with one more order. The buyer is false if this is the
-- first, as it is for most of a crowd, and then no table or number is needed.
local function add_order(buyer, key, status, sku, quantity)
  if not buyer and HOLDS[status] then
    return quantity .. '\t0\t' .. key .. '\t' .. sku .. '\t' .. quantity
  end
  buyer = buyer or parse_buyer(false)
  buyer.latest = key
  count_for_buyer(buyer, status, sku, quantity, 1)
  return format_buyer(buyer)
end
