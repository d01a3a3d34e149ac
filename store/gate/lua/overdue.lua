-- Reads the oldest pending orders.
--
-- ARGV     their least age in milliseconds, how many to skip, and how many to
--          read at most (up to 4,000)
-- Returns  pairs of key, and link and order

local keys = call('ZRANGEBYSCORE', PENDING, '-inf', string.format('%d', read_gate().now - ARGV[1]), 'LIMIT', ARGV[2], ARGV[3])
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
