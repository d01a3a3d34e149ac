-- Reads the oldest pending orders.
--
-- ARGV     their least age in milliseconds, and how many at most (up to 4,000)
-- Returns  pairs of key, and link and order

local keys = call('ZRANGEBYSCORE', PENDING, '-inf', string.format('%d', read_gate().now - ARGV[1]), 'LIMIT', 0, ARGV[2])
local result = {}
if #keys > 0 then
  for i, record in ipairs(call('HMGET', ORDERS, unpack(keys))) do
    if record then
      result[#result + 1] = keys[i]
      result[#result + 1] = record
    end
  end
end
return result
