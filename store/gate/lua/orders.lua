-- Reads orders by their keys.
--
-- ARGV     orders' keys, at most 4,000
-- Returns  the gate's phase and number, then for each key its order or ''

local result = {gate.phase, gate.seq}
for i, record in ipairs(call('HMGET', ORDERS, unpack(ARGV))) do
  result[2 + i] = record or ''
end
return result
