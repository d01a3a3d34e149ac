-- The start of every script: a gate's keys, the records in them, and the check of their version. Fields are
-- separated by tabs, which no caller's text contains. FORMAT is the version that these scripts know.
--
--   META     hash  format, state, dirty, seq, token, ready_at, settings (in the order of read_settings), lot_key,
--                  placed, waiting (how many orders wait or are joining), joined (when the last one joined), and
--                  escrows (see escrows.lua)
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

local META, ITEMS, POOLS, ORDERS, BUYERS, PENDING, WAITLIST, BLOCKED = unpack(KEYS)
local call, match, tonumber = redis.call, string.match, tonumber

local HOLDS_UNITS = {queued = true, unpaid = true, confirmed = true}
local IS_WAITING = {joining = true, waiting = true}
local IS_UNRECORDED = {queued = true, joining = true}

local function digits(number)
  return string.format('%d', number)
end

local function flag(on)
  return on and '1' or '0'
end

-- A Redis that is out of memory refuses a script's first write if that write may need memory, but refuses no later
-- write. Work that must go on in a full Redis therefore begins with this write, which changes nothing.
local function allow_writes_when_out_of_memory()
  call('HDEL', META, 'no such field')
end

-- Adds the sale's settings to the gate, and returns whether they could be read.
local function read_settings(gate, text)
  local starts_at, ends_at, draw_at, early_at, limit, max_lines, flags, currency, early_scope =
    match(text or '', '^(%d+)\t(%d+)\t(%d+)\t(%d+)\t(%d+)\t(%d+)\t([01][01][01][01])\t(%u+)\t(.*)')
  if not flags then
    return false
  end
  local ON = 49 -- the byte of '1'
  local paused, hidden, buyer_metadata, waiting_list = string.byte(flags, 1, 4)
  gate.starts_at, gate.ends_at = tonumber(starts_at), tonumber(ends_at)
  gate.draw_at, gate.early_at = tonumber(draw_at), tonumber(early_at)
  gate.limit, gate.max_lines = tonumber(limit), tonumber(max_lines)
  gate.paused, gate.buyer_metadata, gate.waiting_list = paused == ON, buyer_metadata == ON, waiting_list == ON
  gate.currency, gate.early_scope = currency, early_scope
  gate.hidden_from_public = hidden == ON and (gate.now < gate.starts_at or gate.ends_at <= gate.starts_at)
  return true
end

-- Returns one of the phases that gate.go describes, or nothing if META is damaged or of an earlier format.
local function phase_of(gate, state, ready_at)
  local has_settings = gate.format == FORMAT and read_settings(gate, gate.settings)
  if state == 'closed' then
    return state
  elseif not state and call('EXISTS', META) == 0 then
    return 'absent'
  elseif not has_settings or gate.seq == '0' or gate.token == '' then
    return nil
  elseif state == 'ready' or state == 'building' then
    return state
  elseif state == 'settling' and ready_at then
    return gate.now < ready_at and 'settling' or 'settled'
  end
end

-- Marks the gate as dirty, so that a worker rebuilds it. The gate keeps its position, which may be the evidence of a
-- restore. Setting the format also stops the processes of earlier releases.
local function mark_dirty()
  allow_writes_when_out_of_memory()
  call('HSET', META, 'format', FORMAT, 'dirty', 1)
end

local function read_gate()
  local fields = redis.pcall('HMGET', META, 'format', 'state', 'dirty', 'seq', 'token', 'ready_at', 'settings',
    'lot_key', 'placed', 'waiting', 'joined', 'escrows')
  if not fields or fields.err then -- the key has another type
    call('UNLINK', META)
    mark_dirty()
    fields = {FORMAT, false, '1'}
  end
  local format, state, dirty, seq, token, ready_at, settings, lot_key, placed, waiting, joined, escrows =
    unpack(fields, 1, 12)
  local time = call('TIME')
  local gate = {
    format = tonumber(format or '') or FORMAT,
    now = time[1] * 1000 + math.floor(time[2] / 1000),
    seq = match(seq or '', '^%d+$') or '0',
    token = token or '',
    settings = settings,
    lot_key = lot_key,
    placed = placed == '1',
    waiting = tonumber(waiting or '') or 0,
    joined = tonumber(joined or '') or 0,
    escrows = escrows,
    draw_at = 0,
  }
  if gate.format <= FORMAT then
    gate.phase = phase_of(gate, state, tonumber(ready_at or ''))
    if not gate.phase and not (dirty and gate.format == FORMAT) then
      mark_dirty()
    end
    if dirty or not gate.phase then
      gate.phase = 'dirty'
    end
  end
  return gate
end

local gate = read_gate()
if gate.format > FORMAT then
  return redis.error_reply('LATERVERSION the gate is of version ' .. digits(gate.format))
end

local function is_at(seq, token)
  return gate.seq == seq and gate.token == token
end

-- Returns where the gate stands, as pairs of name and value.
local function gate_status()
  return {'phase', gate.phase, 'seq', gate.seq, 'token', gate.token}
end

local function clear_gate()
  call('UNLINK', META, ITEMS, POOLS, ORDERS, BUYERS, PENDING, WAITLIST, BLOCKED)
end

local function add_pair(list, first, second)
  local length = #list
  list[length + 1] = first
  list[length + 2] = second
end

local MAX_UNPACK = 4000

-- Runs a command with a list of arguments, in slices that unpack can take.
local function call_in_chunks(command, key, list)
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
local function parse_header(record)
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
