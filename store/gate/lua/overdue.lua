-- Reads the oldest pending orders.
--
-- ARGV     their least age in milliseconds, how many to skip, and how many to read at most (up to 4,000)
-- Returns  pairs of key and order, which is '' if it is missing

local age, skip, most = unpack(ARGV)
local keys = call('ZRANGEBYSCORE', PENDING, '-inf', digits(gate.now - age), 'LIMIT', skip, most)
local result = {}
if #keys > 0 then
  for i, record in ipairs(call('HMGET', ORDERS, unpack(keys))) do
    add_pair(result, keys[i], record or '')
  end
end
return result
