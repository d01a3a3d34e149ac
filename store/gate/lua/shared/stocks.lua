-- This file reads and writes the records in the Redis hashes ITEMS and POOLS. A pool is a stock that several items
-- share. A script reads each record once and changes it in memory. At its end, the script calls write_stocks to store
-- the changed records.

-- The items and pools that have been read, by SKU and by pool name. A SKU that does not exist maps to false.
local items, pools = {}, {}

-- Parses the stored record of an item or a pool. If there is no record, it returns counters that are all zero.
local function parse_stock(text, kind, name)
  if not text then
    return {queued = 0, unpaid = 0, confirmed = 0, waiting = 0, escrowed = 0, pools = {}}
  end
  local queued, unpaid, confirmed, waiting, terms = match(text, '^(%d+)\t(%d+)\t(%d+)\t(%d+)\t(.*)')
  check_record(terms, kind, name)
  return {
    queued = tonumber(queued),
    unpaid = tonumber(unpaid),
    confirmed = tonumber(confirmed),
    waiting = tonumber(waiting),
    escrowed = 0,
    terms = terms,
  }
end

local function set_pool_terms(pool, terms, name)
  check_record(match(terms or '', '^%d+$'), 'pool', name)
  pool.terms = terms
  pool.stock = tonumber(terms)
end

local function read_pool(name)
  if not pools[name] then
    local pool = parse_stock(call('HGET', POOLS, name), 'pool', name)
    set_pool_terms(pool, pool.terms, name)
    pools[name] = pool
  end
  return pools[name]
end

local function set_item_terms(item, terms, sku)
  local stock, limit, paused, price, names = match(terms, '^(%d+)\t(%d+)\t(%d)\t(%d+)\t(.*)')
  check_record(names, 'item', sku)
  item.terms = terms
  item.stock = tonumber(stock)
  item.limit = tonumber(limit)
  item.paused = paused == '1'
  item.price = price
  item.pool_names = names
  item.pools = {}
  for name in string.gmatch(names, '[^\t]+') do
    item.pools[#item.pools + 1] = read_pool(name)
  end
end

local function read_items(skus)
  for first = 1, #skus, MAX_UNPACK do
    local texts = call('HMGET', ITEMS, unpack(skus, first, math.min(first + MAX_UNPACK - 1, #skus)))
    for i, text in ipairs(texts) do
      local sku = skus[first + i - 1]
      if items[sku] == nil then
        items[sku] = text and parse_stock(text, 'item', sku)
        if text then
          set_item_terms(items[sku], items[sku].terms, sku)
        end
      end
    end
  end
end

-- Reads every item that occurs in one of the holds.
local function read_items_of(holds)
  local skus = {}
  for _, hold in pairs(holds) do
    for _, line in ipairs(hold.lines) do
      skus[#skus + 1] = line.sku
    end
  end
  read_items(skus)
end

local function available(stock)
  return stock.stock - stock.queued - stock.unpaid - stock.confirmed - stock.escrowed
end

-- Sets the field `escrowed` (the number of units in escrow) of each loaded item and pool. The argument is the result of
-- sum_escrows.
-- The field `awaited` is set if a waiting order is being changed, and will then wait for that item or pool.
local function mark_escrowed(escrowed)
  for sku, item in pairs(items) do
    if item then
      item.escrowed = escrowed.items[sku] or 0
      item.awaited = escrowed.awaited.items[sku]
    end
  end
  for name, pool in pairs(pools) do
    pool.escrowed = escrowed.pools[name] or 0
    pool.awaited = escrowed.awaited.pools[name]
  end
end

local function availability(item)
  local left, unsold = available(item), item.stock - item.confirmed
  for _, pool in ipairs(item.pools) do
    left = math.min(left, available(pool))
    unsold = math.min(unsold, pool.stock - pool.confirmed)
  end
  if left > 0 then
    return 'in_stock'
  end
  return unsold > 0 and 'held' or 'sold_out'
end

local function add_to_pools(item, status, units)
  for i = 1, #item.pools do
    local pool = item.pools[i]
    pool[status] = pool[status] + units
    pool.changed = true
  end
end

-- Adds the units of identical orders to the counters of the items and their pools (stocks that several items share).
-- `hold` lists the SKUs and quantities of one such order. `orders` is a count: how many orders to add, or to subtract
-- if it is negative. `status` names the counter to change, such as 'unpaid'.
local function add_units(hold, status, orders)
  for i = 1, #hold.lines do
    local line = hold.lines[i]
    local item = items[line.sku] or check_record(false, 'item', line.sku)
    item[status] = item[status] + orders * line.quantity
    item.changed = true
    if item.pools[1] then
      add_to_pools(item, status, orders * line.quantity)
    end
  end
end

-- The sale, each item and each pool (a stock that several items share) have a counter of waiting orders. This function
-- updates those counters for orders that ask for the items in `hold.lines`. The argument `orders` is a count: how many
-- orders to add, or to subtract if it is negative.
local function add_waiting(hold, orders)
  for _, line in ipairs(hold.lines) do
    local item = items[line.sku] or check_record(false, 'item', line.sku)
    item.waiting = item.waiting + orders
    item.changed = true
    add_to_pools(item, 'waiting', orders)
  end
  gate.waiting = gate.waiting + orders
  gate.waiting_changed = true
end

local function format_stock(stock)
  return string.format('%d\t%d\t%d\t%d\t', stock.queued, stock.unpaid, stock.confirmed, stock.waiting) .. stock.terms
end

local function write_changed(key, stocks)
  local writes = {}
  for name, stock in pairs(stocks) do
    if stock and stock.changed then
      add_pair(writes, name, format_stock(stock))
    end
  end
  call_in_chunks('HSET', key, writes)
end

local function write_stocks()
  write_changed(ITEMS, items)
  write_changed(POOLS, pools)
  if gate.waiting_changed then
    call('HSET', META, 'waiting', digits(gate.waiting))
  end
end
