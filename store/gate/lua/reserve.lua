-- Reserves stock for a batch of requests. Only a request that passes every check writes anything. Run twice,
-- it finds its own orders and replays them.
--
-- ARGV     the backlog's bound, the bound on a buyer's spent orders, then for each request: the order's key,
--          the buyer, and the wish. That is the hold, and on a line each: the expected price or nothing, '1' if
--          the backend sent it, and the order's body
-- Returns  the phase and, if that is ready, for each request one of these, with any detail after a tab:
--            reserved (the stamp), replay (the order), sale_not_found, sale_not_started, sale_ended,
--            sale_paused (which), forbidden, item_not_found, price_changed (the price), limit_reached (which),
--            sold_out (the availability), busy

if gate.phase ~= 'ready' then
  return {gate.phase}
end

local max_queued, max_spent = tonumber(ARGV[1]), tonumber(ARGV[2])

local function parse_wish(text, key)
  local hold, expected_price, backend, body = match(text, '^([^\n]*)\n([^\n]*)\n(.)\n(.*)')
  local wish = parse_hold(hold, key)
  wish.hold = hold
  wish.expected_price = expected_price
  wish.backend = backend == '1'
  wish.body = body
  return wish
end

-- A crowd has few different wishes, so each is parsed once.
local keys, buyers, wishes = {}, {}, {}
local parsed, skus = {}, {}
for i = 1, (#ARGV - 2) / 3 do
  local key, buyer, text = unpack(ARGV, 3 * i, 3 * i + 2)
  if not parsed[text] then
    parsed[text] = parse_wish(text, key)
    skus[#skus + 1] = parsed[text].sku
  end
  keys[i] = key
  buyers[i] = buyer
  wishes[i] = parsed[text]
end

local stored_orders = call('HMGET', ORDERS, unpack(keys))
local stored_usage = call('HMGET', BUYERS, unpack(buyers))
local blocked = call('EXISTS', BLOCKED) == 1 and call('SMISMEMBER', BLOCKED, unpack(buyers)) or {}
local room = max_queued - call('ZCARD', PENDING)
local now = digits(gate.now)

local items = read_items(skus)
for sku, item in pairs(items) do
  if item then
    local stock, limit, paused, price = match(item.terms, '^(%d+)\t(%d+)\t(%d)\t(%d+)$')
    check_record(price, 'item', sku)
    item.stock = tonumber(stock)
    item.limit = tonumber(limit)
    item.paused = paused == '1'
    item.price = price
    item.stamp = now .. '\t' .. gate.currency .. '\t' .. price
    item.reserved = 'reserved\t' .. item.stamp
  end
end

local function availability(item, available)
  if available > 0 then
    return 'in_stock'
  end
  return item.stock > item.confirmed and 'held' or 'sold_out'
end

-- Returns why a request cannot have its hold, or nothing.
local function refusal(wish, item, usage, is_blocked)
  if gate.concealed and not wish.backend then
    return 'sale_not_found'
  elseif gate.now >= gate.ends_at then
    return 'sale_ended'
  elseif gate.now < gate.starts_at then
    return 'sale_not_started'
  elseif gate.paused then
    return 'sale_paused\tsale'
  elseif is_blocked then
    return 'forbidden'
  elseif not item then
    return 'item_not_found'
  elseif item.paused then
    return 'sale_paused\titem'
  elseif wish.expected_price ~= '' and wish.expected_price ~= item.price then
    return 'price_changed\t' .. item.price
  elseif gate.limit > 0 and usage.held + wish.quantity > gate.limit then
    return 'limit_reached\tsale'
  elseif item.limit > 0 and (usage.units[wish.sku] or 0) + wish.quantity > item.limit then
    return 'limit_reached\titem'
  elseif usage.spent >= max_spent then
    return 'limit_reached\tspent'
  end
  local available = item.stock - item.queued - item.unpaid - item.confirmed
  if available < wish.quantity then
    return 'sold_out\t' .. availability(item, available)
  elseif room <= 0 then
    return 'busy'
  end
end

-- What this batch has written stands over what Redis has.
local new_orders, new_usage = {}, {}
local order_writes, buyer_writes, pending_writes = {}, {}, {}
local NEWCOMER = parse_buyer(false)

-- The usage is false for a buyer's first order.
local function reserve(key, buyer, wish, item, usage)
  local previous = usage and usage.latest or ''
  new_orders[key] = previous .. '\tqueued\t' .. buyer .. '\t' .. wish.hold .. '\n' .. item.stamp .. '\n' .. wish.body
  new_usage[buyer] = add_order(usage, key, 'queued', wish)
  add_pair(order_writes, key, new_orders[key])
  add_pair(buyer_writes, buyer, new_usage[buyer])
  add_pair(pending_writes, now, key)
  item.queued = item.queued + wish.quantity
  item.changed = true
  room = room - 1
  return item.reserved
end

local function decide(i)
  local key, buyer, wish = keys[i], buyers[i], wishes[i]
  local known = new_orders[key] or stored_orders[i]
  if known then
    return 'replay\t' .. known
  end
  local item = items[wish.sku]
  local text = new_usage[buyer] or stored_usage[i]
  local usage = text and parse_buyer(text, buyer)
  return refusal(wish, item, usage or NEWCOMER, blocked[i] == 1) or reserve(key, buyer, wish, item, usage)
end

local results = {gate.phase}
for i = 1, #keys do
  results[1 + i] = decide(i)
end

call_with('HSET', ORDERS, order_writes)
call_with('HSET', BUYERS, buyer_writes)
call_with('ZADD', PENDING, pending_writes)
write_items(items)
return results
