-- Puts units into escrow. Run twice, it finds its own escrow and changes nothing.
--
-- Includes stocks usage escrows
-- ARGV     the journal entry that the gate must have, the escrow's id, its lifetime in milliseconds, the most
--          escrows that the gate may have, and the demand as escrows.lua describes it from the kind on
-- Returns  one of these, with its details after tabs:
--            not_ready, behind, taken, taken_early (older reservations may need the same units),
--            busy (other escrows are in the way), sale_limit, item_limit (the sku),
--            sold_out (the sku and its availability), in_use (the record of the stock that cannot be cut)

local seq, id, lifetime, max_escrows, text = unpack(ARGV)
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
  if call('HEXISTS', wanted.is_item and ITEMS or POOLS, wanted.name) == 0 then
    return 'busy'
  elseif wanted.is_item then
    read_items({wanted.name})
  end
  wanted.stock = wanted.is_item and items[wanted.name] or read_pool(wanted.name)
end

local function limit_refusal(escrowed)
  local usage = parse_usage(call('HGET', BUYERS, demand.buyer), demand.buyer)
  add_usage(usage, escrowed.buyers[demand.buyer])
  if gate.limit > 0 and demand.buyer_units > 0 and usage.total_units + demand.buyer_units > gate.limit then
    return 'sale_limit'
  end
  for _, wanted in ipairs(demand.stocks) do
    local limit = wanted.is_item and wanted.stock.limit or 0
    if limit > 0 and (usage.units[wanted.name] or 0) + wanted.units > limit then
      return 'item_limit\t' .. wanted.name
    end
  end
end

-- Returns the sku of a demanded item that takes units from the stock.
local function sku_using(stock)
  for _, wanted in ipairs(demand.stocks) do
    for _, pool in ipairs(wanted.is_item and wanted.stock.pools or {}) do
      if pool == stock then
        return wanted.name
      end
    end
  end
end

local function stock_refusal(escrowed)
  mark_escrowed(escrowed)
  for _, wanted in ipairs(demand.stocks) do
    if available(wanted.stock) < wanted.units then
      if demand.kind ~= 'order' then
        return 'in_use\t' .. format_stock(wanted.stock)
      end
      local sku = wanted.is_item and wanted.name or sku_using(wanted.stock)
      return 'sold_out\t' .. sku .. '\t' .. availability(items[sku])
    end
  end
end

local function refusal_given(escrows)
  local escrowed = sum_escrows(escrows)
  return demand.kind == 'order' and limit_refusal(escrowed) or stock_refusal(escrowed)
end

local function anyone_waits()
  for _, wanted in ipairs(demand.stocks) do
    if wanted.stock.waiting > 0 then
      return true
    end
  end
end

local refusal = refusal_given(others)
if not is_repeat then
  if refusal and demand.kind ~= 'set' then
    -- Another escrow may end without taking its units, or may belong to a repeat of the same request.
    return refusal_given({}) or 'busy'
  elseif #others >= tonumber(max_escrows) then
    return 'busy'
  end
  local line = digits(gate.now + lifetime) .. '\t' .. id .. '\t' .. text
  allow_writes_when_out_of_memory()
  call('HSET', META, 'escrows', gate.escrows and gate.escrows .. '\n' .. line or line)
end
local may_be_needed = refusal or demand.kind == 'stop' or demand.kind == 'order' and anyone_waits()
return may_be_needed and 'taken_early' or 'taken'
