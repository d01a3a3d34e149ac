-- Puts units into escrow. The script is idempotent: a second run finds the escrow by its ID and changes nothing.
--
-- Shared files to include: stocks.lua usage.lua escrows.lua limits.lua
--
-- Arguments:
--   1. the number of a journal entry that the gate must have applied
--   2. the escrow's ID
--   3. the escrow's lifetime, in milliseconds
--   4. the maximum number of escrows that the gate may have
--   5. the demand, which says what units are needed (see escrows.lua)
--
-- Returns one of these words. Any details follow the word, separated by tabs.
--   taken        Success. The units are in escrow.
--   taken_early  The escrow was created, but orders that the gate accepted earlier may have a right to its units.
--                Before the caller uses the escrow, it must write those orders to the ledger, so that the ledger can
--                take them into account.
--   not_ready    The gate is not ready.
--   behind       The gate has not applied the required journal entry.
--   busy         Other escrows currently block this one. Also returned if a requested item or pool was just removed.
--   sale_limit   The buyer would exceed the sale's limit.
--   item_limit   The buyer would exceed an item's limit. The SKU follows.
--   limit        One of the sale's list of limits would be exceeded. The limit's 'by', units and series follow.
--   sold_out     Too few units are free for the order. The SKU and the item's availability follow.
--   in_use       The stock cannot be reduced, because too few units are free. The stored counters and settings of
--                the item or pool follow.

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

-- The ledger has just checked that these items and pools exist, but an operator may have removed one since then.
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
    if limit > 0 and wanted.units > 0 and (usage.units[wanted.name] or 0) + wanted.units > limit then
      return 'item_limit\t' .. wanted.name
    end
  end
  local limits = read_limits()
  if limits and demand.buyer_units > 0 then
    local identities, names = parse_identities(limits, demand.identities)
    local units = read_identity_units(identities)
    return limits_refusal(limits, demand.buyer_units, identities, names, units, escrowed.identities, usage.total_units)
  end
end

-- The parameter `stock` is a pool, which several items share. Returns the SKU of a requested item in that pool.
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
  if demand.kind == 'wait' then
    return limit_refusal(escrowed)
  end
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
    -- Check the request again, ignoring all other escrows. If only the other escrows cause the refusal, answer 'busy'
    -- so that the caller retries. Those escrows may end soon and free their units. Also, if the same request was sent
    -- twice, the first copy's escrow must not cause a final refusal of the second copy.
    return refusal_given({}) or 'busy'
  elseif #others >= tonumber(max_escrows) then
    return 'busy'
  end
  local line = digits(gate.now + lifetime) .. '\t' .. id .. '\t' .. text
  allow_writes_when_out_of_memory()
  call('HSET', META, 'escrows', gate.escrows and gate.escrows .. '\n' .. line or line)
end
local may_be_needed = refusal or demand.kind == 'stop' or demand.kind == 'wait' or
  demand.kind == 'order' and anyone_waits()
return may_be_needed and 'taken_early' or 'taken'
