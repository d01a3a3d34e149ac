-- This file reads and writes a gate's escrows. They are stored in the Redis hash META, in the field `escrows`. The
-- field has one line of text for each escrow, oldest first.
--
-- Each line starts with the escrow's expiry time and its ID. The rest of the line, called the demand, has these
-- fields:
--   - the escrow's purpose (see sale.EscrowKind), which is one of these words:
--       'order'  a late payment or an order change needs units
--       'wait'   a waiting order is being changed. This escrow counts against the buyer's limits, but holds no units
--       'cut'    an operator removes some units from a stock
--       'set'    an operator sets a stock to a lower number
--       'stop'   a special escrow with no units, which makes the gate refuse new orders for a short time
--   - the buyer
--   - the number of units that the escrow adds to the buyer's total, which is compared with the sale's limit per buyer
--   - three fields for each item or pool (a stock that several items share): the word 'item' or 'pool', the SKU or
--     pool name, and the number of units
--   - if the order has identities: the word 'identities', and then the identities, separated by spaces
--
-- The stored counters do not include units in escrow. A script that needs the number of units in escrow computes it
-- from these lines. So, to end an escrow, a script only removes the escrow's line.

local function read_escrows()
  local escrows = {}
  for text in string.gmatch(gate.escrows or '', '[^\n]+') do
    local expires, id, demand = match(text, '^(%d+)\t([^\t]+)\t(.*)')
    check_record(demand, 'escrow', 'list')
    escrows[#escrows + 1] = {text = text, expires = tonumber(expires), id = id, demand = demand}
  end
  return escrows
end

local function parse_demand(text)
  local kind, buyer, buyer_units, stocks = match(text, '^(%a+)\t([^\t]*)\t(%d+)(.*)')
  check_record(stocks, 'escrow', 'demand')
  local demand = {kind = kind, buyer = buyer, buyer_units = tonumber(buyer_units), stocks = {}}
  demand.identities = match(stocks, '\tidentities\t([%l_]+=[^\t]*)$') or ''
  for stock_type, name, units in string.gmatch(stocks, '\t(%a+)\t([^\t]+)\t(%d+)') do
    demand.stocks[#demand.stocks + 1] = {is_item = stock_type == 'item', name = name, units = tonumber(units)}
  end
  return demand
end

-- Adds up the units in escrow for each item, buyer, identity and pool (a stock that several items share). A buyer's sum
-- has the fields `total_units` and `units` (by SKU). In the result, `stops_orders` is true if an escrow has the kind
-- 'stop', which makes the gate refuse new orders.
-- The units of escrows that have the kind 'wait' are not held, so they are counted separately, in `awaited`.
local function sum_escrows(escrows)
  local sum = {items = {}, pools = {}, buyers = {}, identities = {}, awaited = {items = {}, pools = {}}}
  for _, escrow in ipairs(escrows) do
    local demand = parse_demand(escrow.demand)
    local usage = sum.buyers[demand.buyer] or {total_units = 0, units = {}}
    sum.buyers[demand.buyer] = usage
    usage.total_units = usage.total_units + demand.buyer_units
    for identity in string.gmatch(demand.identities, '%S+') do
      sum.identities[identity] = (sum.identities[identity] or 0) + demand.buyer_units
    end
    sum.stops_orders = sum.stops_orders or demand.kind == 'stop'
    local counted = demand.kind == 'wait' and sum.awaited or sum
    for _, stock in ipairs(demand.stocks) do
      local units = stock.is_item and counted.items or counted.pools
      units[stock.name] = (units[stock.name] or 0) + stock.units
      if stock.is_item then
        usage.units[stock.name] = (usage.units[stock.name] or 0) + stock.units
      end
    end
  end
  return sum
end

-- Removes each escrow for which should_end(escrow) returns true.
local function end_escrows(should_end)
  local kept = {}
  for _, escrow in ipairs(read_escrows()) do
    if not should_end(escrow) then
      kept[#kept + 1] = escrow.text
    end
  end
  allow_writes_when_out_of_memory()
  if #kept == 0 then
    call('HDEL', META, 'escrows')
  else
    call('HSET', META, 'escrows', table.concat(kept, '\n'))
  end
end
