-- Reserves stock for a batch of requests. Only a request that passes every
-- check writes anything. Run twice, it finds its own orders and replays them.
--
-- ARGV     the backlog's bound, the bound on a buyer's spent orders, then for
--          each request: order's key, buyer, sku, quantity, expected price or
--          '', and '1' if the backend sent it
-- Returns  the phase and, if that is ready, the time, the currency, and for
--          each request one of these, with any detail after a tab:
--            reserved (price), replay (the order), sale_not_found,
--            sale_not_started, sale_ended, sale_paused, forbidden,
--            item_not_found, price_changed (price), limit_reached (which),
--            sold_out (availability), busy

local gate = read_gate()
if gate.phase ~= 'ready' then
  return {gate.phase}
end

local FIRST, WIDTH = 3, 6
local keys, names, skus = {}, {}, {}
for i = 1, (#ARGV - FIRST + 1) / WIDTH do
  local at = FIRST + (i - 1) * WIDTH
  keys[i], names[i], skus[i] = ARGV[at], ARGV[at + 1], ARGV[at + 2]
end

local known = read_records(ORDERS, keys, unlinked)
local buyers = read_records(BUYERS, names, parse_buyer)
local blocked = call('EXISTS', BLOCKED) == 1 and call('SMISMEMBER', BLOCKED, unpack(names)) or {}
local items = read_records(ITEMS, skus, function(text)
  local item = parse_item(text)
  if item then
    local stock, limit, paused, price = match(item.terms, '^(.-)\t(.-)\t(.-)\t(.*)')
    item.stock, item.limit, item.paused, item.price = tonumber(stock), tonumber(limit), paused == '1', price
  end
  return item
end)

local room, max_spent = ARGV[1] - call('ZCARD', PENDING), tonumber(ARGV[2])
local now = string.format('%d', gate.now)
local early = gate.now < tonumber(gate.starts_at)
local shut = gate.now >= tonumber(gate.ends_at) and 'sale_ended'
  or early and 'sale_not_started' or gate.paused and 'sale_paused'

local function refusal(i, item, buyer, quantity, expected, backend)
  if gate.concealed and backend ~= '1' then
    return 'sale_not_found'
  elseif shut then
    return shut
  elseif blocked[i] == 1 then
    return 'forbidden'
  elseif not item then
    return 'item_not_found'
  elseif item.paused then
    return 'sale_paused\titem'
  elseif expected ~= '' and expected ~= item.price then
    return 'price_changed\t' .. item.price
  elseif gate.limit > 0 and buyer.held + quantity > gate.limit then
    return 'limit_reached\tsale'
  elseif item.limit > 0 and (buyer.units[skus[i]] or 0) + quantity > item.limit then
    return 'limit_reached\titem'
  elseif buyer.spent >= max_spent then
    return 'limit_reached\tspent'
  end
  local available = item.stock - item.queued - item.unpaid - item.confirmed
  if available < quantity then
    return available > 0 and 'sold_out\tin_stock'
      or item.stock > item.confirmed and 'sold_out\theld' or 'sold_out\tsold_out'
  elseif room <= 0 then
    return 'busy'
  end
end

local results, orders, pending, n = {gate.phase, now, gate.currency}, {}, {}, 0
for i = 1, #keys do
  local at = FIRST + (i - 1) * WIDTH
  local key, item, buyer, quantity = keys[i], items[skus[i]], buyers[names[i]], tonumber(ARGV[at + 3])
  local result = known[key] and 'replay\t' .. known[key] or refusal(i, item, buyer, quantity, ARGV[at + 4], ARGV[at + 5])
  if not result then
    known[key] = 'queued\t' .. ARGV[at + 3] .. '\t' .. skus[i] .. '\t' .. names[i] ..
      '\t1\t' .. item.price .. '\t' .. gate.currency .. '\t' .. now .. '\t0'
    orders[n + 1], orders[n + 2] = key, buyer.latest .. '\t' .. known[key]
    pending[n + 1], pending[n + 2] = now, key
    n, room = n + 2, room - 1
    item.queued, item.changed, buyer.latest = item.queued + quantity, true, key
    count_for_buyer(buyer, 'queued', skus[i], quantity, 1)
    result = 'reserved\t' .. item.price
  end
  results[3 + i] = result
end

call_with('HSET', ORDERS, orders)
call_with('ZADD', PENDING, pending)
write_records(ITEMS, items, format_item)
write_records(BUYERS, buyers, format_buyer)
return results
