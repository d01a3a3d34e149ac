-- The start of every script: a gate's keys, the records in them, and the check of their version. Fields are
-- separated by tabs, which no caller's text contains. FORMAT is the version that these scripts know.
--
--   META     hash  format, state, dirty, seq, token, ready_at, and the sale's settings
--   ITEMS    hash  sku -> units queued, unpaid and confirmed, then its terms: stock, limit, paused, price
--   ORDERS   hash  order's key -> a head, a stamp and a body, each on a line of its own. The scripts read only
--                  the head: the key of the buyer's order before it, status, buyer, and the hold (sku, quantity)
--   BUYERS   hash  buyer -> units held, orders that hold none, the latest order's key, then pairs of sku and
--                  units held
--   PENDING  zset  keys of the orders that the ledger has not seen, by age
--   BLOCKED  set   buyers
--   BUILDER  text  the token of the process that is building the gate
--
-- Lua rounds numbers past 14 digits, so money stays text throughout.

local META, ITEMS, ORDERS, BUYERS, PENDING, BLOCKED, BUILDER = unpack(KEYS)
local call, match, tonumber = redis.call, string.match, tonumber

local HOLDS = {queued = true, unpaid = true, confirmed = true}
local FLAGS = {['0'] = true, ['1'] = true}

local function digits(number)
  return string.format('%d', number)
end

local function flag(on)
  return on and '1' or '0'
end

-- Returns META's fields by name. A key of another type reads as a dirty gate.
local function read_meta()
  local list = redis.pcall('HGETALL', META)
  if not list or list.err then
    return {dirty = '1', wrong_type = true}
  end
  local meta = {}
  for i = 1, #list, 2 do
    meta[list[i]] = list[i + 1]
  end
  return meta
end

-- Returns one of the phases that gate.go describes.
local function phase_of(meta, now)
  if meta.dirty then
    return 'dirty'
  elseif not next(meta) then
    return 'absent'
  elseif meta.state == 'closed' then
    return 'closed'
  end
  local whole = tonumber(meta.seq or '') and meta.token and meta.currency
    and FLAGS[meta.paused or ''] and FLAGS[meta.hidden or '']
    and tonumber(meta.starts_at or '') and tonumber(meta.ends_at or '') and tonumber(meta.limit or '')
  if whole and (meta.state == 'building' or meta.state == 'ready') then
    return meta.state
  elseif whole and meta.state == 'settling' and tonumber(meta.ready_at or '') then
    return now < tonumber(meta.ready_at) and 'settling' or 'settled'
  end
  return 'dirty'
end

local function read_gate(meta)
  local time = call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local gate = {
    now = now,
    phase = phase_of(meta, now),
    seq = match(meta.seq or '', '^%d+$') or '0',
    token = meta.token or '',
    starts_at = tonumber(meta.starts_at or '') or 0,
    ends_at = tonumber(meta.ends_at or '') or 0,
    limit = tonumber(meta.limit or '') or 0,
    paused = meta.paused == '1',
    hidden = meta.hidden == '1',
    currency = meta.currency or '',
  }
  local started = now >= gate.starts_at and gate.ends_at > gate.starts_at
  gate.concealed = gate.hidden and not started
  return gate
end

local meta = read_meta()
if (tonumber(meta.format or '') or FORMAT) > FORMAT then
  return redis.error_reply('LATERVERSION the gate is of version ' .. meta.format)
end
local gate = read_gate(meta)

local function is_at(seq, token)
  return gate.seq == seq and gate.token == token
end

-- Returns where the gate stands, as pairs of name and value.
local function standing()
  return {'phase', gate.phase, 'seq', gate.seq, 'token', gate.token}
end

-- A Redis that is out of memory refuses a script's first write if that may need any, and none after it. The
-- work that empties a gate of its backlog must go on then, so it begins with this one, which frees nothing.
local function go_on_if_redis_is_full()
  call('HDEL', META, 'no such field')
end

local function clear_gate()
  call('UNLINK', META, ITEMS, ORDERS, BUYERS, PENDING, BLOCKED)
end

local function add_pair(list, first, second)
  local length = #list
  list[length + 1] = first
  list[length + 2] = second
end

local MAX_UNPACK = 4000

-- Runs a command with a list of arguments, in slices that unpack can take.
local function call_with(command, key, list)
  for first = 1, #list, MAX_UNPACK do
    call(command, key, unpack(list, first, math.min(first + MAX_UNPACK - 1, #list)))
  end
end

-- Ends the script unless a record has matched its pattern. Go then has the gate rebuilt.
local function check_record(matched, kind, name)
  if not matched then
    error('DAMAGED the record of ' .. kind .. ' "' .. name .. '" cannot be read')
  end
end

-- Returns the fields of an order's head. Its hold is left as one text, since a crowd has few different ones.
local function parse_head(record)
  return match(record, '^([^\t]*)\t([^\t]*)\t([^\t]*)\t([^\n]*)')
end

local function parse_hold(text, key)
  local sku, quantity = match(text or '', '^([^\t]*)\t(%d+)$')
  check_record(sku, 'order', key)
  return {sku = sku, quantity = tonumber(quantity), digits = quantity}
end

local function parse_item(text, sku)
  if not text then
    return false
  end
  local queued, unpaid, confirmed, terms = match(text, '^(%d+)\t(%d+)\t(%d+)\t(.*)')
  check_record(terms, 'item', sku)
  return {queued = tonumber(queued), unpaid = tonumber(unpaid), confirmed = tonumber(confirmed), terms = terms}
end

-- Returns the items by sku; one that does not exist is false.
local function read_items(skus)
  local items = {}
  for first = 1, #skus, MAX_UNPACK do
    local texts = call('HMGET', ITEMS, unpack(skus, first, math.min(first + MAX_UNPACK - 1, #skus)))
    for i, text in ipairs(texts) do
      local sku = skus[first + i - 1]
      items[sku] = parse_item(text, sku)
    end
  end
  return items
end

-- Stores those of the items that have changed.
local function write_items(items)
  local writes = {}
  for sku, item in pairs(items) do
    if item and item.changed then
      add_pair(writes, sku, string.format('%d\t%d\t%d\t', item.queued, item.unpaid, item.confirmed) .. item.terms)
    end
  end
  call_with('HSET', ITEMS, writes)
end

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

-- Adds an order to its buyer's usage, or takes it away if sign is -1.
local function count_for_buyer(buyer, status, hold, sign)
  if HOLDS[status] then
    buyer.held = buyer.held + sign * hold.quantity
    buyer.units[hold.sku] = (buyer.units[hold.sku] or 0) + sign * hold.quantity
  else
    buyer.spent = buyer.spent + sign
  end
end

-- Returns a buyer's record with one more order. The buyer is false if this is the first, as it is for most
-- of a crowd, and then no table is needed.
local function add_order(buyer, key, status, hold)
  if not buyer and HOLDS[status] then
    return hold.digits .. '\t0\t' .. key .. '\t' .. hold.sku .. '\t' .. hold.digits
  end
  buyer = buyer or parse_buyer(false)
  buyer.latest = key
  count_for_buyer(buyer, status, hold, 1)
  return format_buyer(buyer)
end
