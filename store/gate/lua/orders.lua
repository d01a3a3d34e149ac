-- Reads orders by their keys.
--
-- ARGV     orders' keys, at most 4,000
-- Returns  phase, number, then for each key its link and order, or ''

local gate = read_gate()
local result, found = {gate.phase, gate.seq}, call('HMGET', ORDERS, unpack(ARGV))
for i = 1, #found do
  result[2 + i] = found[i] or ''
end
return result
