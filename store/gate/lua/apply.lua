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
-- Returns  the gate's phase, number and token, whether it applied the run or not

local find, sub = string.find, string.sub

local gate = read_gate()
local seq, token = ARGV[3], ARGV[4]
if gate.phase == 'closed' or gate.phase == 'dirty' or gate.seq ~= ARGV[1] or gate.token ~= ARGV[2] then
  return {gate.phase, gate.seq, gate.token}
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
local items = read_items(skus)
for i = 1, #skus do
  local item = items[skus[i]] or {queued = 0, unpaid = 0, confirmed = 0}
  item.terms, item.changed, items[skus[i]] = terms[i], true, item
end

local names, blocks = next_pairs()
for i = 1, #names do
  call(blocks[i] == '1' and 'SADD' or 'SREM', BLOCKED, names[i])
end

-- An order begins with its hold: status, quantity and sku. An entry has few
-- different ones, so each is read once, and counted at the end.
local holds = {}
local function hold_of(text)
  if not holds[text] then
    local status, quantity, sku = match(text, '^(.-)\t(.-)\t(.*)')
    holds[text] = {status = status, quantity = quantity, sku = sku, count = 0}
  end
  return holds[text]
end

-- Returns where the hold that begins at first ends.
local function end_of_hold(text, first)
  return find(text, '\t', find(text, '\t', find(text, '\t', first, true) + 1, true) + 1, true) - 1
end

local keys, orders = next_pairs()
local stored = #keys > 0 and call('HMGET', ORDERS, unpack(keys))
local new_orders, new_usage = {}, {} -- what this run has written stands over what it read
local writes, buyers, recorded = {}, {}, {}
for i = 1, #keys do
  local key, order = keys[i], orders[i]
  local last = end_of_hold(order, 1)
  local new, old, link = hold_of(sub(order, 1, last)), nil, nil
  local record = new_orders[key] or stored[i]
  if record then
    local tab = find(record, '\t', 1, true)
    link, old = sub(record, 1, tab - 1), hold_of(sub(record, tab + 1, end_of_hold(record, tab + 1)))
    old.count = old.count - 1
    if old.status == 'queued' then
      recorded[#recorded + 1] = key
    end
  end
  new.count = new.count + 1

  -- Most changes keep the units as they are, and so need not touch the buyer.
  if not old or HOLDS[old.status] ~= HOLDS[new.status] or old.quantity ~= new.quantity or old.sku ~= new.sku then
    local name = sub(order, last + 2, find(order, '\t', last + 2, true) - 1)
    local used = new_usage[name] or call('HGET', BUYERS, name)
    local buyer = (used or old) and parse_buyer(used)
    if old then
      count_for_buyer(buyer, old.status, old.sku, old.quantity, -1)
      count_for_buyer(buyer, new.status, new.sku, new.quantity, 1)
      new_usage[name] = format_buyer(buyer)
    else
      link = buyer and buyer.latest or ''
      new_usage[name] = add_order(buyer, key, new.status, new.sku, new.quantity)
    end
    buyers[#buyers + 1] = name
    buyers[#buyers + 1] = new_usage[name]
  end
  new_orders[key] = link .. '\t' .. order
  writes[2 * i - 1], writes[2 * i] = key, new_orders[key]
end

for _, hold in pairs(holds) do
  if HOLDS[hold.status] then
    local item = items[hold.sku] or parse_item(call('HGET', ITEMS, hold.sku))
    item[hold.status], item.changed, items[hold.sku] = item[hold.status] + hold.count * hold.quantity, true, item
  end
end

call_with('HSET', ORDERS, writes)
call_with('HSET', BUYERS, buyers)
call_with('ZREM', PENDING, recorded)
write_items(items)
call('HSET', META, 'seq', seq, 'token', token)
call('HDEL', META, 'dirty')
return {gate.phase, seq, token}
