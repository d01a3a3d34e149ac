-- Reads a buyer's orders, newest first. Each stored order contains the key of the buyer's previous order, so the script
-- follows a linked list.
--
-- Shared files to include: usage.lua
--
-- Arguments:
--   1. the buyer
--   2. the maximum number of orders to read
--
-- Returns a list. It starts with the gate's phase (such as 'building' or 'ready'). Next is a flag that is '1' if the
-- sale is hidden from the public. Then each order adds two values: its key and its stored text.

local buyer, limit = ARGV[1], tonumber(ARGV[2])
local result = {gate.phase, flag(gate.hidden_from_public)}
local key = parse_usage(call('HGET', BUYERS, buyer), buyer).latest
for _ = 1, limit do
  local record = key ~= '' and call('HGET', ORDERS, key)
  if not record then
    break
  end
  add_pair(result, key, record)
  key = match(record, '^[^\t]*')
end
return result
