-- Reserves units for a batch of order requests. A refused request writes nothing. The script is idempotent: a second
-- run finds the orders of the first run and returns them with the word 'replay'.
--
-- Shared files to include: stocks.lua usage.lua escrows.lua limits.lua
--
-- Arguments:
--   1. the maximum number of queued orders in the sale
--   2. the maximum number of cancelled, expired and failed orders for one buyer
--   3. the maximum number of orders on the waiting list
--   4. the maximum number of waiting orders for one buyer
--
-- Each request then adds three arguments: the order's ID without the sale's slug, the buyer, and a text.
-- If the request has identities, they follow the order's ID in the same argument. First comes the ID of the secret that
-- has hashed them, and then a space before each identity. The secret's ID is '!' if the identities are malformed.
--
-- The text has five lines:
--   1. the units to reserve, as pairs of SKU and quantity
--   2. for each SKU, a tab and then the price that the buyer expects, if there is one
--   3. four flags ('0' or '1'), then the permissions (scopes) in the buyer's access token. The flags mean:
--        - the shop's backend sent the request
--        - the backend asked for early access
--        - the token has an invalid number of chances (this number is the buyer's weight in a draw)
--        - the buyer is blocked in all sales
--   4. the order's metadata
--   5. the order's remaining fields, called its body (see internal/codec/gate.go)
--
-- Returns a list that starts with the gate's phase (such as 'building' or 'ready'). If the phase is 'ready', the list
-- also has one result for each request. A result is one of the words below. Some words come with details, which are
-- shown in parentheses here and are separated by tabs in the result.
--   reserved        The order was accepted (the order's stamp, see internal/codec/gate.go).
--   replay          An order with this ID already exists (the stored order).
--   sale_not_found  The sale is hidden from this caller.
--   sale_not_started, sale_ended, sale_paused
--                   The sale does not accept orders at this time.
--   blocked         The buyer is blocked.
--   no_metadata     The sale does not let buyers send metadata.
--   bad_chances     The buyer token's number of chances in the draw is invalid.
--   too_many_lines  The order has too many pairs of SKU and quantity (the maximum).
--   sale_limit      The buyer would exceed the sale's limit.
--   limit           The order would exceed one of the sale's list of limits (the limit's 'by', units and series).
--   no_identity     The request lacks an identity that the sale requires (the identity's name).
--   bad_identities  The identities in the buyer's token are malformed.
--   wrong_key       The identities were not hashed with the sale's secret.
--   spent           The buyer has too many cancelled, expired and failed orders.
--   waits_often     The buyer already has the maximum number of waiting orders.
--   line_full       The waiting list is full.
--   busy            The sale has too many queued orders, or the gate is refusing all new orders for a moment
--                   while an operator changes the sale.
--
-- These words refuse a request because of one item. Their first detail is always the item's SKU.
--   item_not_found  The sale has no such item.
--   item_paused     The item is paused.
--   item_limit      The buyer would exceed the item's limit.
--   price_changed   The price differs from the expected price (the current price).
--   sold_out        Too few units are free (the item's availability).

if gate.phase ~= 'ready' then
  return {gate.phase}
end

local max_queued, max_ended_orders, max_waiting = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local max_buyer_waiting = tonumber(ARGV[4])
local now = digits(gate.now)

-- Here, a basket is a request's SKUs, quantities and expected prices. Many requests have the same basket, so each
-- distinct basket is parsed and priced only once.
local baskets = {}
local function basket_of(text, key)
  if not baskets[text] then
    local hold, prices = match(text, '^([^\n]*)\n(.*)')
    local basket = parse_hold(hold, key)
    for _, line in ipairs(basket.lines) do
      line.expected_price, prices = match(prices, '^\t(%d*)(.*)')
    end
    baskets[text] = basket
  end
  return baskets[text]
end

local is_early = gate.early_at > 0 and gate.now >= gate.early_at and gate.now < math.min(gate.starts_at, gate.ends_at)

local function has_early_scope(scopes)
  return gate.early_scope ~= '' and string.find(' ' .. scopes .. ' ', ' ' .. gate.early_scope .. ' ', 1, true)
end

local function parse_request(text, key)
  local basket, backend, for_member, bad_chances, blocked, scopes, tail_start =
    match(text, '^([^\n]*\n[^\n]*)\n(.)(.)(.)(.)([^\n]*)\n()')
  local tail = string.sub(text, tail_start)
  return {
    basket = basket_of(basket, key),
    backend = backend == '1',
    has_early_access = is_early and (for_member == '1' or has_early_scope(scopes)),
    bad_chances = bad_chances == '1',
    blocked = blocked == '1',
    has_metadata = string.sub(tail, 1, 1) ~= '\n',
    tail = tail,
  }
end

local KEY_LENGTH = 30
local keys, buyers, requests, parsed, identifications = {}, {}, {}, {}, {}
for i = 1, (#ARGV - 4) / 3 do
  local key, buyer, text = unpack(ARGV, 3 * i + 2, 3 * i + 4)
  if #key > KEY_LENGTH then
    identifications[i] = string.sub(key, KEY_LENGTH + 1)
    key = string.sub(key, 1, KEY_LENGTH)
  end
  parsed[text] = parsed[text] or parse_request(text, key)
  keys[i] = key
  buyers[i] = buyer
  requests[i] = parsed[text]
end

local stored_orders = call('HMGET', ORDERS, unpack(keys))
local stored_usage = call('HMGET', BUYERS, unpack(buyers))
local blocked = call('EXISTS', BLOCKED) == 1 and call('SMISMEMBER', BLOCKED, unpack(buyers)) or {}
local room = max_queued - call('ZCARD', PENDING)
read_items_of(baskets)

local escrowed = gate.escrows and sum_escrows(read_escrows())
if escrowed then
  mark_escrowed(escrowed)
  room = escrowed.stops_orders and 0 or room
end

-- These lists have one entry for each request, but only if the sale has limits.
local identities, identity_names = {}, {}
local limits, identity_units = read_limits(), nil
if limits then
  local all = {}
  for i = 1, #keys do
    identities[i], identity_names[i] = parse_identities(limits, identifications[i] or '')
    for _, identity in ipairs(identities[i]) do
      all[#all + 1] = identity
    end
  end
  identity_units = read_identity_units(all)
end

-- Looks up the items and prices for `basket`, which contains a request's SKUs, quantities and expected prices. Sets
-- `basket.stamp` to a text with the time, the currency and the unit prices. Returns a refusal if there are too many
-- SKUs, if an item is unknown or paused, or if a price is not the expected price.
local function price_basket(basket)
  if #basket.lines > gate.max_lines then
    return 'too_many_lines\t' .. digits(gate.max_lines)
  end
  local stamp = now .. '\t' .. gate.currency
  for _, line in ipairs(basket.lines) do
    local item = items[line.sku]
    if not item then
      return 'item_not_found\t' .. line.sku
    elseif item.paused then
      return 'item_paused\t' .. line.sku
    elseif line.expected_price ~= '' and line.expected_price ~= item.price then
      return 'price_changed\t' .. line.sku .. '\t' .. item.price
    end
    line.item = item
    basket.has_item_limit = basket.has_item_limit or item.limit > 0
    stamp = stamp .. '\t' .. item.price
  end
  basket.stamp = stamp
  basket.hold_and_stamp = '\t' .. basket.text .. '\n' .. stamp .. '\n'
  basket.reserved = 'reserved\t' .. stamp
end

-- `basket` contains a request's SKUs and quantities, as a list of lines. Returns how many units each line needs from
-- its item and from the item's pools. If several lines share a pool, the pool is listed once for each line, with the
-- running total of units.
local function list_needs(basket)
  local needs, in_pools = {}, {}
  for _, line in ipairs(basket.lines) do
    needs[#needs + 1] = {stock = line.item, units = line.quantity, line = line}
    for _, pool in ipairs(line.item.pools) do
      in_pools[pool] = (in_pools[pool] or 0) + line.quantity
      needs[#needs + 1] = {stock = pool, units = in_pools[pool], line = line}
    end
  end
  return needs
end

for _, basket in pairs(baskets) do
  basket.refusal = price_basket(basket)
  basket.needs = not basket.refusal and list_needs(basket)
end

-- Checks the sale's times and settings, whether the buyer is blocked, and whether the requested items can be ordered.
-- Returns a refusal if a check fails. Otherwise returns nil.
local function admission_refusal(request, is_blocked)
  if gate.hidden_from_public and not request.backend and not request.has_early_access then
    return 'sale_not_found'
  elseif gate.now >= gate.ends_at then
    return 'sale_ended'
  elseif gate.now < gate.starts_at and not request.has_early_access then
    return 'sale_not_started'
  elseif gate.paused then
    return 'sale_paused'
  elseif is_blocked or request.blocked then
    return 'blocked'
  elseif request.has_metadata and not request.backend and not gate.buyer_metadata then
    return 'no_metadata'
  elseif request.bad_chances and gate.draw_at > 0 then
    return 'bad_chances'
  end
  return request.basket.refusal
end

-- Returns a refusal if the buyer would exceed a limit by ordering the items in `basket`. Otherwise returns nil.
local function limit_refusal(basket, usage)
  if gate.limit > 0 and usage.total_units + basket.quantity > gate.limit then
    return 'sale_limit'
  end
  if basket.has_item_limit then
    for _, line in ipairs(basket.lines) do
      if line.item.limit > 0 and (usage.units[line.sku] or 0) + line.quantity > line.item.limit then
        return 'item_limit\t' .. line.sku
      end
    end
  end
  if usage.ended_orders >= max_ended_orders then
    return 'spent'
  end
end

local function has_identity(i, name)
  for _, other in ipairs(identity_names[i]) do
    if other == name then
      return true
    end
  end
end

local NO_ESCROWS = {}

-- Checks request number i against the sale's list of limits. Returns a refusal if a check fails. Otherwise returns nil.
local function identity_refusal(i, usage)
  local key_id = identifications[i] and limits.key_id ~= '' and match(identifications[i], '^%S*')
  if key_id and key_id ~= limits.key_id then
    return key_id == '!' and 'bad_identities' or 'wrong_key'
  end
  for _, limit in ipairs(limits) do
    if limit.required and limit.by ~= 'buyer' and not has_identity(i, limit.by) then
      return 'no_identity\t' .. limit.by
    end
  end
  return limits_refusal(limits, requests[i].basket.quantity, identities[i], identity_names[i], identity_units,
    escrowed and escrowed.identities or NO_ESCROWS, usage.total_units)
end

-- Returns a refusal if an item or a pool has too few free units for the items in `basket`. Otherwise returns nil.
local function stock_refusal(basket)
  local needs = basket.needs
  for i = 1, #needs do
    if available(needs[i].stock) < needs[i].units then
      local line = needs[i].line
      return 'sold_out\t' .. line.sku .. '\t' .. availability(line.item)
    end
  end
end

-- Writes are buffered, so a read must check new_orders and new_usage before it uses a value from Redis.
local new_orders, new_usage = {}, {}
local order_writes, buyer_writes, pending_writes, identity_writes = {}, {}, {}, {}
local EMPTY_USAGE = parse_usage(false)

local last_joined = gate.joined

-- Reports whether a new order must join the waiting list. If any order is waiting for one of the same items or pools,
-- the new order joins even if units are free. Otherwise the new order would overtake the waiting order.
local function must_join_waitlist(basket)
  if gate.now < gate.draw_at then
    return true
  end
  for _, need in ipairs(basket.needs) do
    if need.stock.waiting > 0 or need.stock.awaited or available(need.stock) < need.units then
      return true
    end
  end
  return false
end

local function lot_of(buyer)
  if gate.draw_at == 0 then
    return ''
  end
  check_record(gate.lot_key, 'draw', 'lot_key')
  return string.sub(redis.sha1hex(gate.lot_key .. buyer), 1, 32)
end

-- Adds an accepted order's units to the counts of the order's identities. Returns the end of the order's stamp.
local function count_identities(list, quantity)
  for _, identity in ipairs(list) do
    identity_units[identity] = identity_units[identity] + quantity
    add_pair(identity_writes, identity, digits(identity_units[identity]))
  end
  return #list > 0 and '|' .. table.concat(list, ' ') or ''
end

-- Accepts a request, buffers the writes for its order, and returns the reply. `usage` contains the buyer's counters, or
-- is false for a buyer's first order. `status` is 'queued' if the order gets units, or 'joining' if the order joins the
-- waiting list. `own_identities` is nil if the sale has no limits.
local function reserve(key, buyer, request, usage, status, own_identities)
  if room <= 0 then
    return 'busy'
  end
  local basket = request.basket
  local hold_and_stamp, reserved = basket.hold_and_stamp, basket.reserved
  -- `joined` is 0 if the order does not join the waiting list. Otherwise it is 1 + (join time - reservation time), in
  -- microseconds. The added 1 makes sure that a joining order never has the value 0.
  local joined = 0
  if status == 'joining' then
    -- Each order must get a later join time than the previous order. The join time is also never earlier than the
    -- current time. So the join times keep increasing even if Redis loses last_joined.
    last_joined = math.max(last_joined + 1, gate.now * 1000)
    joined = last_joined - gate.now * 1000 + 1
    add_waiting(basket, 1)
  else
    add_units(basket, 'queued', 1)
  end
  local stamp
  if joined > 0 or gate.draw_at > 0 then
    stamp = basket.stamp .. '\t0\t' .. digits(joined) .. '\t' .. lot_of(buyer)
  end
  if own_identities then
    stamp = (stamp or basket.stamp) .. count_identities(own_identities, basket.quantity)
  end
  if stamp then
    hold_and_stamp = '\t' .. basket.text .. '\n' .. stamp .. '\n'
    reserved = 'reserved\t' .. stamp
  end
  local previous = usage and usage.latest or ''
  new_orders[key] = previous .. '\t' .. status .. '\t' .. buyer .. hold_and_stamp .. request.tail
  new_usage[buyer] = add_order(usage, key, status, basket)
  add_pair(order_writes, key, new_orders[key])
  add_pair(buyer_writes, buyer, new_usage[buyer])
  add_pair(pending_writes, now, key)
  room = room - 1
  return reserved
end

local function decide(i)
  local key, buyer, request = keys[i], buyers[i], requests[i]
  local known = new_orders[key] or stored_orders[i]
  if known then
    return 'replay\t' .. known
  end
  local text = new_usage[buyer] or stored_usage[i]
  local usage = text and parse_usage(text, buyer)
  local counted = usage or EMPTY_USAGE
  if escrowed and escrowed.buyers[buyer] then
    counted = parse_usage(text, buyer)
    add_usage(counted, escrowed.buyers[buyer])
  end
  local refusal = admission_refusal(request, blocked[i] == 1) or limit_refusal(request.basket, counted) or
    limits and identity_refusal(i, counted)
  if refusal then
    return refusal
  elseif gate.waiting_list and must_join_waitlist(request.basket) then
    if counted.waiting >= max_buyer_waiting then
      return 'waits_often'
    end
    -- If another order is waiting for the same stock, a new order must join the waiting list even if units are free.
    -- If the list is full, the order is normally refused. But if enough units are free and no draw is pending, the
    -- order will soon get its units and leave the list. For such orders, the list may exceed max_waiting by up to 10%.
    local is_refused = gate.waiting >= max_waiting and
      (gate.now < gate.draw_at or stock_refusal(request.basket) or gate.waiting >= 1.1 * max_waiting)
    return is_refused and 'line_full' or reserve(key, buyer, request, usage, 'joining', identities[i])
  end
  return stock_refusal(request.basket) or reserve(key, buyer, request, usage, 'queued', identities[i])
end

local results = {gate.phase}
for i = 1, #keys do
  results[1 + i] = decide(i)
end

call_in_chunks('HSET', ORDERS, order_writes)
call_in_chunks('HSET', BUYERS, buyer_writes)
call_in_chunks('ZADD', PENDING, pending_writes)
call_in_chunks('HSET', IDENTITIES, identity_writes)
write_stocks()
if gate.waiting_list and #order_writes > 0 then
  call('HSET', META, 'joined', digits(last_joined))
end
return results
