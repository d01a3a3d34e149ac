-- Reads the keys of a buyer's orders, newest first. The script follows the same links as buyer_orders.lua.
--
-- Shared files to include: usage.lua
--
-- Arguments:
--   1. the buyer
--   2. the maximum number of keys to read
--   3. the last key that the previous call has returned, or '' for the first call
--
-- Returns the list of keys. Returns the error NOTREADY if the gate is not ready.

if gate.phase ~= 'ready' then
  return redis.error_reply('NOTREADY the gate is not ready')
end

local function previous_key(key)
  return match(call('HGET', ORDERS, key) or '', '^[^\t]*')
end

local buyer, limit, after = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local key = after ~= '' and previous_key(after) or latest_key(call('HGET', BUYERS, buyer), buyer)
local keys = {}
while key ~= '' and #keys < limit do
  keys[#keys + 1] = key
  key = previous_key(key)
end
return keys
