-- Reads the orders of several buyers, newest first. Each stored order contains the key of the buyer's previous order,
-- so the script follows a linked list.
--
-- Shared files to include: usage.lua
--
-- The first argument is the maximum number of orders to read for one buyer. The other arguments are the buyers.
--
-- Returns a list. It starts with the gate's phase (such as 'building' or 'ready'). Next is a flag that is '1' if the
-- sale is hidden from the public. Then each order adds two values: its key and its stored text. An empty string follows
-- the orders of each buyer.

local limit = tonumber(ARGV[1])

local latest_keys = {}
for i, usage in ipairs(call('HMGET', BUYERS, unpack(ARGV, 2))) do
  latest_keys[i] = latest_key(usage, ARGV[1 + i])
end

-- Most buyers have at most one order, so one command reads the latest orders of all buyers.
local result = {gate.phase, flag(gate.hidden_from_public)}
for i, record in ipairs(call('HMGET', ORDERS, unpack(latest_keys))) do
  local key, count = latest_keys[i], 0
  while record and count < limit do
    add_pair(result, key, record)
    key, count = match(record, '^[^\t]*'), count + 1
    record = key ~= '' and call('HGET', ORDERS, key)
  end
  result[#result + 1] = ''
end
return result
