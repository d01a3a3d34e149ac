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
local result = {gate.phase, flag(gate.hidden_from_public)}
for i, usage in ipairs(call('HMGET', BUYERS, unpack(ARGV, 2))) do
  local key = usage and parse_usage(usage, ARGV[1 + i]).latest or ''
  for _ = 1, limit do
    local record = key ~= '' and call('HGET', ORDERS, key)
    if not record then
      break
    end
    add_pair(result, key, record)
    key = match(record, '^[^\t]*')
  end
  result[#result + 1] = ''
end
return result
