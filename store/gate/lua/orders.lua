-- Reads orders by their keys.
--
-- Includes waitlist
-- ARGV     orders' keys, at most 4,000
-- Returns  the gate's phase and number, then for each key its order or ''. While any order waits, then for each
--          key how many are ahead of it, or '' if that cannot be said

-- For a basket, it is the item for which most are ahead.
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
