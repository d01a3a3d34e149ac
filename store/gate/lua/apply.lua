-- Applies a run of journal entries, if it follows the gate's position.
--
-- For each order it undoes the hold that the gate has, if any, and takes the
-- new one, if any. Stock is never added back blindly, so no replay and no
-- forgotten reservation can invent a unit.
--
-- ARGV     the number and token that the run follows, those of its last entry,
--          then four lists, each after its length:
--            settings  pairs of field and value
--            items     pairs of sku and terms (stock, limit, paused, price)
--            blocked   pairs of buyer and '1' or '0'
--            orders    pairs of key and order
-- Returns  'applied' or 'skipped', then the gate's phase, number and token

local gate = read_gate()
local seq, token = ARGV[3], ARGV[4]
if gate.phase == 'closed' or gate.phase == 'dirty' or gate.seq ~= ARGV[1] or gate.token ~= ARGV[2] then
  return {'skipped', gate.phase, gate.seq, gate.token}
end

local at = 5
local function next_pairs()
  local lefts, rights, count = {}, {}, ARGV[at] / 2
  for i = 1, count do
    lefts[i], rights[i] = ARGV[at + 2 * i - 1], ARGV[at + 2 * i]
  end
  at = at + 2 * count + 1
  return lefts, rights
end

-- A script that fails keeps its earlier writes, so the gate is dirty until the end.
if gate.phase == 'absent' then
  clear_gate()
  call('HSET', META, 'state', 'building', 'dirty', 1)
  gate.phase = 'building'
else
  call('HSET', META, 'dirty', 1)
end

local fields, settings = next_pairs()
for i = 1, #fields do
  call('HSET', META, fields[i], settings[i])
end

local skus, terms = next_pairs()
local items = read_records(ITEMS, skus, parse_item)
for i = 1, #skus do
  local item = items[skus[i]] or {queued = 0, unpaid = 0, confirmed = 0}
  item.terms, item.changed, items[skus[i]] = terms[i], true, item
end

local names, blocks = next_pairs()
for i = 1, #names do
  call(blocks[i] == '1' and 'SADD' or 'SREM', BLOCKED, names[i])
end

local function count_for_item(status, sku, quantity, sign)
  if HOLDS[status] then
    local item = items[sku] or parse_item(call('HGET', ITEMS, sku))
    item[status], item.changed, items[sku] = item[status] + sign * quantity, true, item
  end
end

local buyers = {}
local function buyer_named(name)
  buyers[name] = buyers[name] or parse_buyer(call('HGET', BUYERS, name))
  return buyers[name]
end

local keys, orders = next_pairs()
local stored = read_records(ORDERS, keys, function(record) return record end)
local writes, recorded = {}, {}
for i = 1, #keys do
  local key = keys[i]
  local status, quantity, sku, name = match(orders[i], '^([^\t]*)\t([^\t]*)\t([^\t]*)\t([^\t]*)')
  local link, was, had, had_sku
  if stored[key] then
    link, was, had, had_sku = match(stored[key], '^([^\t]*)\t([^\t]*)\t([^\t]*)\t([^\t]*)')
    count_for_item(was, had_sku, had, -1)
    if was == 'queued' then
      recorded[#recorded + 1] = key
    end
  end
  count_for_item(status, sku, quantity, 1)

  -- Most changes keep the hold as it is, and so need not touch the buyer.
  if not was or HOLDS[was] ~= HOLDS[status] or had ~= quantity or had_sku ~= sku then
    local buyer = buyer_named(name)
    if was then
      count_for_buyer(buyer, was, had_sku, had, -1)
    else
      link, buyer.latest = buyer.latest, key
    end
    count_for_buyer(buyer, status, sku, quantity, 1)
  end
  stored[key] = link .. '\t' .. orders[i]
  writes[2 * i - 1], writes[2 * i] = key, stored[key]
end

call_with('HSET', ORDERS, writes)
call_with('ZREM', PENDING, recorded)
write_records(ITEMS, items, format_item)
write_records(BUYERS, buyers, format_buyer)
call('HSET', META, 'seq', seq, 'token', token)
call('HDEL', META, 'dirty')
return {'applied', gate.phase, seq, token}
