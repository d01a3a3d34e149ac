-- Checks a gate against itself, at one instant.
--
-- ARGV     buyers to check, or none to check the pending set. That is left out
--          while it is so large that reading it would hold up orders.
-- Returns  a sentence for each fault

local faults = {}
local phase = read_gate().phase
if phase ~= 'ready' and phase ~= 'settling' then
  return faults
end

local function fields(record)
  return match(record or '', '^([^\t]*)\t([^\t]*)\t([^\t]*)\t([^\t]*)')
end

local left = 3000 -- orders to read, which bounds the stall; buyers past it go unchecked
for _, name in ipairs(ARGV) do
  local stated, counted = parse_buyer(call('HGET', BUYERS, name)), parse_buyer(false)
  local key = stated.latest
  while key and key ~= '' and left > 0 do
    local link, status, quantity, sku = fields(call('HGET', ORDERS, key))
    if link then
      count_for_buyer(counted, status, sku, quantity, 1)
    end
    key, left = link, left - 1
  end
  local same = key and stated.latest ~= '' and stated.held == counted.held and stated.spent == counted.spent
  for _, side in ipairs({stated, counted}) do
    for sku in pairs(side.units) do
      same = same and (stated.units[sku] or 0) == (counted.units[sku] or 0)
    end
  end
  if left > 0 and not same then
    faults[#faults + 1] = 'the gate\'s usage of buyer "' .. name .. '" is not what that buyer\'s orders hold'
  end
end

if #ARGV == 0 and call('ZCARD', PENDING) <= 2000 then
  local queued = {}
  for _, key in ipairs(call('ZRANGE', PENDING, 0, -1)) do
    local _, status, quantity, sku = fields(call('HGET', ORDERS, key))
    if status == 'queued' then
      queued[sku] = (queued[sku] or 0) + quantity
    else
      faults[#faults + 1] = 'the gate has ' .. key .. ' pending, which is no queued order'
    end
  end
  local items = call('HGETALL', ITEMS)
  for i = 1, #items, 2 do
    if parse_item(items[i + 1]).queued ~= (queued[items[i]] or 0) then
      faults[#faults + 1] = 'the gate\'s queued units of "' .. items[i] .. '" are not what its pending orders hold'
    end
  end
end
return faults
