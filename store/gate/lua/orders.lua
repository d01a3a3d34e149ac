-- Reads orders by their keys.
--
-- Shared files to include: waitlist.lua
--
-- The arguments are the keys of at most 4,000 orders.
--
-- Returns one list, which contains:
--   - the gate's phase (such as 'building' or 'ready'), and the number of the last journal entry that was applied
--   - for each key, the order's record, or '' if the gate has no such order
--   - for each key, the number of waiting orders ahead of the order. The value is '' if the order is not waiting, or
--     if the draw has not ranked the order yet. This last part of the list is omitted if no order is waiting.

-- Returns how many waiting orders are ahead of this order. Returns '' if the order is not waiting, or if the draw has
-- not ranked the order yet. Each item of the order has its own count, and the highest count is returned.
local function count_ahead(key, record)
  local _, status, _, hold = parse_header(record)
  if status ~= 'waiting' then
    return ''
  end
  local priority, has_place = priority_of(record, key)
  if gate.draw_at > 0 and not gate.placed and not has_place then
    return ''
  end
  local ahead = 0
  for _, line in ipairs(parse_hold(hold, key).lines) do
    ahead = math.max(ahead, call('ZLEXCOUNT', WAITLIST, '[' .. line.sku .. '\t', '(' .. line.sku .. priority))
  end
  return digits(ahead)
end

local result = {gate.phase, gate.seq}
for i, record in ipairs(call('HMGET', ORDERS, unpack(ARGV))) do
  result[2 + i] = record or ''
end
if gate.waiting > 0 then
  for i, key in ipairs(ARGV) do
    result[2 + #ARGV + i] = count_ahead(key, result[2 + i])
  end
end
return result
