-- script.go puts this file at the start of every script. This file names the gate's Redis keys, reads the gate's state
-- into the table `gate`, and checks the gate's format version. FORMAT is the version that these scripts support.
--
-- The fields of a record are separated by tabs. No escaping is needed, because text from callers never contains a tab.
--
-- META (hash) contains the state of the whole gate:
--   format    the version of the gate's format
--   state     'building', 'settling', 'ready' or 'closed'. In the state 'settling', a rebuilt gate waits for
--             receipts from before the rebuild that may still be on their way to MySQL.
--   dirty     set if the gate must be rebuilt
--   seq       the number of the last journal entry that was applied
--   token     the random ID of that entry. Together, seq and token identify the entry.
--   ready_at  the time at which the state 'settling' ends, in milliseconds
--   settings  the sale's settings (see read_settings)
--   lot_key   a random value that is hashed with a buyer's ID to compute the buyer's lot
--   placed    '1' once the draw has given each of its orders a place (a rank)
--   waiting   the number of orders on the waiting list, including those not yet recorded in the ledger
--   joined    the time at which the last order joined the waiting list, in microseconds
--   escrows   the current escrows (see escrows.lua)
--
-- ITEMS (hash) maps a SKU to the item's counters, followed by its settings.
--   The counters are the queued units, the unpaid units, the confirmed units and the number of waiting orders.
--   The settings (`terms` in the code) are the stock, limit per buyer, paused flag, price and pool names.
--
-- POOLS (hash) maps a pool's name to the same four counters, followed by the pool's stock.
--   A pool is a stock that several items share.
--
-- ORDERS (hash) maps an order's short ID to the order's record. The short ID is the ID without the sale's slug. The
-- scripts name this ID `key`, but it is a hash field, not a Redis key.
-- The record has four lines of text (see internal/codec/gate.go):
--   1. header: the short ID of the buyer's previous order, the status, the buyer, and pairs of SKU and quantity.
--      The scripts call these pairs the order's `hold`.
--   2. stamp: the values that the gate adds to the order, such as the time and the unit prices
--   3. metadata
--   4. body: the order's remaining fields
--
-- BUYERS (hash) maps a buyer to the counters that are compared with the limits per buyer (see usage.lua).
--
-- PENDING (sorted set) contains the short IDs of the orders that are not recorded in the ledger yet.
--   The score is the time at which the gate accepted the order.
--
-- WAITLIST (sorted set) sorts the waiting orders by priority, separately for each item and pool (see waitlist.lua).
--
-- BLOCKED (set) contains the blocked buyers.
--
-- IDENTITIES (hash) maps a hashed identity to the units of its orders in this sale (see limits.lua).
--
-- Amounts of money always stay strings, because Lua rounds numbers that have more than 14 digits.

local META, ITEMS, POOLS, ORDERS, BUYERS, PENDING, WAITLIST, BLOCKED, IDENTITIES = unpack(KEYS)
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

-- Lets a script write even when Redis is out of memory.
--
-- When Redis is out of memory, it refuses writes that may need more memory. But in a script, Redis checks only the
-- first write, and accepts all later writes. So this function deletes a field that does not exist. That deletion needs
-- no memory and changes nothing, but counts as the script's first write.
local function allow_writes_when_out_of_memory()
  call('HDEL', META, 'no such field')
end

-- Parses the sale's settings into fields of the table `gate`. Returns false if the text cannot be parsed.
local function read_settings(gate, text)
  local starts_at, ends_at, draw_at, early_at, limit, max_lines, flags, currency, early_scope, limits =
    match(text or '', '^(%d+)\t(%d+)\t(%d+)\t(%d+)\t(%d+)\t(%d+)\t([01][01][01][01])\t(%u+)\t([^\t]*)(.*)')
  if not flags then
    return false
  end
  local ON = 49 -- the ASCII code of '1'
  local paused, hidden, buyer_metadata, waiting_list = string.byte(flags, 1, 4)
  gate.starts_at, gate.ends_at = tonumber(starts_at), tonumber(ends_at)
  gate.draw_at, gate.early_at = tonumber(draw_at), tonumber(early_at)
  gate.limit, gate.max_lines = tonumber(limit), tonumber(max_lines)
  gate.paused, gate.buyer_metadata, gate.waiting_list = paused == ON, buyer_metadata == ON, waiting_list == ON
  gate.currency, gate.early_scope, gate.limits = currency, early_scope, limits
  gate.hidden_from_public = hidden == ON and (gate.now < gate.starts_at or gate.ends_at <= gate.starts_at)
  return true
end

-- Returns the stage of the gate's life cycle, such as 'building' or 'ready' (see Phase in gate.go). Returns nil if the
-- gate's state in Redis (the hash META) is damaged or has an earlier format version.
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

-- Sets the flag 'dirty', so that a worker rebuilds the gate.
--
-- The fields `seq` and `token` stay unchanged. They identify the last journal entry that the gate applied. If the
-- worker cannot find that entry in the journal, the worker knows that MySQL was restored from a backup.
--
-- The function also writes the current format version, so that processes of an earlier release cannot change the gate.
-- When a script finds a format version that is too new, it returns an error and writes nothing.
local function mark_dirty()
  allow_writes_when_out_of_memory()
  call('HSET', META, 'format', FORMAT, 'dirty', 1)
end

local function read_gate()
  local fields = redis.pcall('HMGET', META, 'format', 'state', 'dirty', 'seq', 'token', 'ready_at', 'settings',
    'lot_key', 'placed', 'waiting', 'joined', 'escrows')
  if not fields or fields.err then -- META exists, but is not a hash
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
  return redis.error_reply('LATERVERSION the gate has format version ' .. digits(gate.format))
end

local function is_at(seq, token)
  return gate.seq == seq and gate.token == token
end

-- Returns the gate's phase, and the number and random ID (`token`) of its last applied journal entry, as name-value
-- pairs.
local function gate_status()
  return {'phase', gate.phase, 'seq', gate.seq, 'token', gate.token}
end

local function clear_gate()
  call('UNLINK', META, ITEMS, POOLS, ORDERS, BUYERS, PENDING, WAITLIST, BLOCKED, IDENTITIES)
end

local function add_pair(list, first, second)
  local length = #list
  list[length + 1] = first
  list[length + 2] = second
end

local MAX_UNPACK = 4000

-- Runs a Redis command with a long list of arguments. The list is sent in chunks, because Lua's unpack can return only
-- a limited number of values.
local function call_in_chunks(command, key, list)
  for first = 1, #list, MAX_UNPACK do
    call(command, key, unpack(list, first, math.min(first + MAX_UNPACK - 1, #list)))
  end
end

-- Aborts the script with a DAMAGED error if a stored record could not be parsed. The Go code then marks the gate for a
-- rebuild.
local function check_record(matched, kind, name)
  if not matched then
    error('DAMAGED the record of ' .. kind .. ' "' .. name .. '" cannot be read')
  end
end

-- Parses the first line of a stored order. Returns the ID of the buyer's previous order, the status, the buyer, and a
-- text with the SKUs and quantities. That text is returned unparsed. It is identical for many orders, so a caller can
-- parse each distinct text once.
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
