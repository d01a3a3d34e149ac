-- Reads a buyer's orders, newest first: each names the one before it.
--
-- Includes usage
-- ARGV     the buyer, and how many orders at most
-- Returns  the phase, '1' if the sale is concealed, then pairs of key and order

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
