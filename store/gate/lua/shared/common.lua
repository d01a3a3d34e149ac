-- The start of every script: a gate's keys, the records in them, and the check of their version. Fields are
-- separated by tabs, which no caller's text contains. FORMAT is the version that these scripts know.
--
--   META     hash  format, state, dirty, seq, token, ready_at, the sale's settings and draw, how many orders wait
--                  or are joining, and when the last joined
--   ITEMS    hash  sku -> units queued, unpaid and confirmed, orders that wait for it, then its terms: stock,
--                  limit, paused, price, and the names of its pools
--   POOLS    hash  name -> the same units, then its terms: stock
--   ORDERS   hash  order's key -> a head, a stamp, metadata and a body, each on a line of its own. The scripts read
--                  only the head: the key of the buyer's order before it, status, buyer, and the hold, which is
--                  pairs of sku and quantity
--   BUYERS   hash  buyer -> units held, orders that hold none, the latest order's key, then pairs of sku and
--                  units held
--   PENDING  zset  keys of the orders that the ledger has not seen, by age
--   LINE     zset  for each line of a waiting order, its sku and the order's priority, in the order of the text
--   BLOCKED  set   buyers
--
-- Lua rounds numbers past 14 digits, so money stays text throughout.

local META, ITEMS, POOLS, ORDERS, BUYERS, PENDING, LINE, BLOCKED = unpack(KEYS)
local call, match, tonumber = redis.call, string.match, tonumber

local HOLDS = {queued = true, unpaid = true, confirmed = true}
local WAITS = {joining = true, waiting = true}
local UNRECORDED = {queued = true, joining = true}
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
    and FLAGS[meta.buyer_metadata or ''] and tonumber(meta.max_lines or '')
    and FLAGS[meta.waiting_list or ''] and tonumber(meta.draw_at or '') and tonumber(meta.early_at or '')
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
    max_lines = tonumber(meta.max_lines or '') or 0,
    buyer_metadata = meta.buyer_metadata == '1',
    waiting_list = meta.waiting_list == '1',
    draw_at = tonumber(meta.draw_at or '') or 0,
    early_at = tonumber(meta.early_at or '') or 0,
    waiting = tonumber(meta.waiting or '') or 0,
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
  call('UNLINK', META, ITEMS, POOLS, ORDERS, BUYERS, PENDING, LINE, BLOCKED)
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
  local hold = {text = text, lines = {}, quantity = 0}
  local rest = '\t' .. (text or '')
  while rest ~= '' do
    local sku, quantity, others = match(rest, '^\t([^\t]+)\t(%d+)(.*)')
    check_record(sku, 'order', key)
    hold.lines[#hold.lines + 1] = {sku = sku, quantity = tonumber(quantity)}
    hold.quantity = hold.quantity + quantity
    rest = others
  end
  hold.digits = digits(hold.quantity)
  return hold
end
