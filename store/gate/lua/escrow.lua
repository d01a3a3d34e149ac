-- Puts units into escrow. Run twice, it finds its own escrow and changes nothing.
--
-- Includes stocks usage escrows
-- ARGV     the journal entry that the gate must have, the escrow's id, its lifetime in milliseconds, the most
--          escrows that the gate may have, and the demand as escrows.lua describes it from the kind on
-- Returns  one of these, with its details after tabs:
--            not_ready, behind, taken, taken_early (older reservations may need the same units),
--            busy (other escrows are in the way), sale_limit, item_limit (the sku),
--            sold_out (the sku and its availability), in_use (the record of the stock that cannot be cut)

local seq, id, lifetime, most, text = unpack(ARGV)
if gate.phase ~= 'ready' then
  return 'not_ready'
elseif tonumber(gate.seq) < tonumber(seq) then
  return 'behind'
end

local demand = parse_demand(text)
local others, is_repeat = {}, false
for _, escrow in ipairs(read_escrows()) do
  if escrow.id == id then
    is_repeat = true
  else
    others[#others + 1] = escrow
  end
end

-- The ledger has just seen each of these stocks, but an operator may have removed one since.
for _, wanted in ipairs(demand.stocks) do
  if call('HEXISTS', wanted.of_item and ITEMS or POOLS, wanted.name) == 0 then
    return 'busy'
  elseif wanted.of_item then
    read_items({wanted.name})
  end
  wanted.stock = wanted.of_item and items[wanted.name] or pool_named(wanted.name)
end

local function past_a_limit(escrowed)
  local usage = parse_buyer(call('HGET', BUYERS, demand.buyer), demand.buyer)
  add_usage(usage, escrowed.buyers[demand.buyer])
  if gate.limit > 0 and demand.buyer_units > 0 and usage.held + demand.buyer_units > gate.limit then
    return 'sale_limit'
  end
  for _, wanted in ipairs(demand.stocks) do
    local limit = wanted.of_item and wanted.stock.limit or 0
    if limit > 0 and (usage.units[wanted.name] or 0) + wanted.units > limit then
      return 'item_limit\t' .. wanted.name
    end
  end
end

-- Returns the sku of a demanded item that takes units from the stock.
local function sku_using(stock)
  for _, wanted in ipairs(demand.stocks) do
    for _, pool in ipairs(wanted.of_item and wanted.stock.pools or {}) do
      if pool == stock then
        return wanted.name
      end
    end
  end
end

local function shortage(escrowed)
  mark_escrowed(escrowed)
  for _, wanted in ipairs(demand.stocks) do
    if available(wanted.stock) < wanted.units then
      if demand.kind ~= 'order' then
        return 'in_use\t' .. format_stock(wanted.stock)
      end
      local sku = wanted.of_item and wanted.name or sku_using(wanted.stock)
      return 'sold_out\t' .. sku .. '\t' .. availability(items[sku])
    end
  end
end

local function refusal_beside(escrows)
  local escrowed = sum_escrows(escrows)
  return demand.kind == 'order' and past_a_limit(escrowed) or shortage(escrowed)
end

local function anyone_waits()
  for _, wanted in ipairs(demand.stocks) do
    if wanted.stock.waiting > 0 then
      return true
    end
  end
end

local refusal = refusal_beside(others)
if not is_repeat then
  if refusal and demand.kind ~= 'set' then
    -- Another escrow may end without taking its units, or may belong to a repeat of the same request.
    return refusal_beside({}) or 'busy'
  elseif #others >= tonumber(most) then
    return 'busy'
  end
  local line = digits(gate.now + lifetime) .. '\t' .. id .. '\t' .. text
  go_on_if_redis_is_full()
  call('HSET', META, 'escrows', gate.escrows and gate.escrows .. '\n' .. line or line)
end
local may_be_needed = refusal or demand.kind == 'stop' or demand.kind == 'order' and anyone_waits()
return may_be_needed and 'taken_early' or 'taken'
