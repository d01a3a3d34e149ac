-- Checks that a gate's counters agree with the orders that the gate stores. All reads happen at one instant.
--
-- Shared files to include: stocks.lua usage.lua
--
-- The arguments are buyer IDs. The script compares each buyer's counters with that buyer's orders.
--
-- With no arguments, the script checks the queued orders instead. These orders are accepted, but not yet recorded in
-- the ledger. The script compares their units with the gate's counters of queued units. It skips this check if there
-- are so many queued orders that reading them would delay new orders.
--
-- Returns a list with one sentence for each problem found.

local problems = {}
if gate.phase ~= 'ready' and gate.phase ~= 'settling' and gate.phase ~= 'settled' then
  return problems
end

local function report(problem)
  problems[#problems + 1] = problem
end

-- The script reads at most this many orders in total, so that Redis is blocked only briefly. When this limit is
-- reached, the remaining buyers are not checked.
local orders_left = 3000

-- Counts a buyer's units and ended orders. The buyer's orders form a linked list, and `key` is the ID of the order to
-- start from. Returns false if an order in the list is missing, or if its first line of stored text cannot be parsed.
local function recount(key)
  local usage = parse_usage(false)
  while key ~= '' and orders_left > 0 do
    local previous, status, _, hold = parse_header(call('HGET', ORDERS, key) or '')
    if not previous then
      return false
    end
    count_for_buyer(usage, status, parse_hold(hold, key), 1)
    key = previous
    orders_left = orders_left - 1
  end
  return usage
end

local function has_same_units(usage, other)
  for sku, units in pairs(other.units) do
    if (usage.units[sku] or 0) ~= units then
      return false
    end
  end
  return true
end

local function same_usage(a, b)
  return a.total_units == b.total_units and a.ended_orders == b.ended_orders and a.waiting == b.waiting and
    has_same_units(a, b) and has_same_units(b, a)
end

local function check_buyer(buyer)
  local stored = parse_usage(call('HGET', BUYERS, buyer), buyer)
  local counted = stored.latest ~= '' and recount(stored.latest)
  local agrees = counted and same_usage(stored, counted)
  if not agrees and orders_left > 0 then
    report('the gate\'s count for the limits of buyer "' .. buyer .. '" does not match that buyer\'s orders')
  end
end

-- Returns the number of units that queued orders hold, by SKU. The sorted set PENDING lists these orders.
local function count_pending()
  local queued = {}
  for _, key in ipairs(call('ZRANGE', PENDING, 0, -1)) do
    local _, status, _, text = parse_header(call('HGET', ORDERS, key) or '')
    if status == 'queued' then
      for _, line in ipairs(parse_hold(text, key).lines) do
        queued[line.sku] = (queued[line.sku] or 0) + line.quantity
      end
    elseif status ~= 'joining' then
      report('the gate lists the key ' .. key .. ' as pending, but has no queued order with that key')
    end
  end
  return queued
end

local function check_pending()
  local queued = count_pending()
  local in_pools = {}
  read_items(call('HKEYS', ITEMS))
  for sku, item in pairs(items) do
    if item.queued ~= (queued[sku] or 0) then
      report('the gate\'s queued units of item "' .. sku .. '" do not match the units that its queued orders hold')
    end
    for _, pool in ipairs(item.pools) do
      in_pools[pool] = (in_pools[pool] or 0) + item.queued
    end
  end
  for _, name in ipairs(call('HKEYS', POOLS)) do
    local pool = read_pool(name)
    if pool.queued ~= (in_pools[pool] or 0) then
      report('the gate\'s queued units of pool "' .. name .. '" do not match the sum over the pool\'s items')
    end
  end
end

for _, buyer in ipairs(ARGV) do
  check_buyer(buyer)
end
if #ARGV == 0 and call('ZCARD', PENDING) <= 2000 then
  check_pending()
end
return problems
