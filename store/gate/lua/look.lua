-- Reads a gate's condition at one instant.
--
-- ARGV     '1' to read the items too
-- Returns  phase, number, token, the time, starts_at, ends_at, paused, hidden,
--          the count of orders, of pending ones, the oldest pending one's time
--          or 0, the limit, then pairs of sku and item

local gate = read_gate()
local oldest = call('ZRANGE', PENDING, 0, 0, 'WITHSCORES')[2]
local result = {
  gate.phase, gate.seq, gate.token, string.format('%d', gate.now), gate.starts_at, gate.ends_at,
  gate.paused and '1' or '0', gate.hidden and '1' or '0',
  tostring(call('HLEN', ORDERS)), tostring(call('ZCARD', PENDING)), string.format('%d', tonumber(oldest or 0)),
  tostring(gate.limit),
}
if ARGV[1] == '1' then
  local items, n = call('HGETALL', ITEMS), #result
  for i = 1, #items do
    result[n + i] = items[i]
  end
end
return result
