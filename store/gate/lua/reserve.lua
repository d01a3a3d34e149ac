-- Reserves stock for a batch of requests. Only a request that passes every
-- check writes anything. Run twice, it finds its own orders and replays them.
--
-- ARGV     the backlog's bound, the bound on a buyer's spent orders, then for
--          each request: order's key, buyer, and its wish (sku, quantity,
--          expected price or nothing, and 1 if the backend sent it)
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

-- A crowd has few different wishes, so each is read once.
local keys, names, wishes, skus = {}, {}, {}, {}
for i = 1, (#ARGV - 2) / 3 do
  local text = ARGV[3 * i + 2]
  keys[i], names[i] = ARGV[3 * i], ARGV[3 * i + 1]
  if not wishes[text] then
    local sku, quantity, expected, backend = match(text, '^(.-)\t(.-)\t(.-)\t(.*)')
    wishes[text] = {sku = sku, quantity = tonumber(quantity), digits = quantity, expected = expected, backend = backend == '1'}
    skus[#skus + 1] = sku
  end
end

local stored, usage = call('HMGET', ORDERS, unpack(keys)), call('HMGET', BUYERS, unpack(names))
local blocked = call('EXISTS', BLOCKED) == 1 and call('SMISMEMBER', BLOCKED, unpack(names)) or {}
local items = read_items(skus)
for _, item in pairs(items) do
  if item then
    local stock, limit, paused, price = match(item.terms, '^(.-)\t(.-)\t(.-)\t(.*)')
    item.stock, item.limit, item.paused, item.price = tonumber(stock), tonumber(limit), paused == '1', price
  end
end

local room, max_spent = ARGV[1] - call('ZCARD', PENDING), tonumber(ARGV[2])
local now = string.format('%d', gate.now)
local shut = gate.now >= tonumber(gate.ends_at) and 'sale_ended'
  or gate.now < tonumber(gate.starts_at) and 'sale_not_started' or gate.paused and 'sale_paused'
local NEWCOMER = parse_buyer(false)

local function refusal(wish, item, buyer, is_blocked)
  local quantity = wish.quantity
  if gate.concealed and not wish.backend then
    return 'sale_not_found'
  elseif shut then
    return shut
  elseif is_blocked then
    return 'forbidden'
  elseif not item then
    return 'item_not_found'
  elseif item.paused then
    return 'sale_paused\titem'
  elseif wish.expected ~= '' and wish.expected ~= item.price then
    return 'price_changed\t' .. item.price
  elseif gate.limit > 0 and buyer.held + quantity > gate.limit then
    return 'limit_reached\tsale'
  elseif item.limit > 0 and (buyer.units[wish.sku] or 0) + quantity > item.limit then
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

-- What this batch has written, by order's key and by buyer, stands over what it read.
local new_orders, new_usage = {}, {}
local results, orders, buyers, pending, n = {gate.phase, now, gate.currency}, {}, {}, {}, 0
for i = 1, #keys do
  local key, name, wish = keys[i], names[i], wishes[ARGV[3 * i + 2]]
  local item, known, used = items[wish.sku], new_orders[key] or stored[i], new_usage[name] or usage[i]
  local buyer = used and parse_buyer(used) or NEWCOMER
  local result = known and 'replay' .. match(known, '\t.*') or refusal(wish, item, buyer, blocked[i] == 1)
  if not result then
    new_orders[key] = buyer.latest .. '\tqueued\t' .. wish.digits .. '\t' .. wish.sku .. '\t' .. name ..
      '\t1\t' .. item.price .. '\t' .. gate.currency .. '\t' .. now .. '\t0'
    new_usage[name] = add_order(used and buyer, key, 'queued', wish.sku, wish.digits)
    orders[n + 1], orders[n + 2], buyers[n + 1], buyers[n + 2] = key, new_orders[key], name, new_usage[name]
    pending[n + 1], pending[n + 2] = now, key
    n, room = n + 2, room - 1
    item.queued, item.changed = item.queued + wish.quantity, true
    result = 'reserved\t' .. item.price
  end
  results[3 + i] = result
end

call_with('HSET', ORDERS, orders)
call_with('HSET', BUYERS, buyers)
call_with('ZADD', PENDING, pending)
write_items(items)
return results
