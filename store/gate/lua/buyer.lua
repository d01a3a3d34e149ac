-- Reads a buyer's orders, newest first, by following their links.
--
-- ARGV     the buyer, and how many orders at most
-- Returns  the phase, '1' if the sale is still hidden, then pairs of key, and
--          link and order

local gate = read_gate()
local result = {gate.phase, gate.concealed and '1' or '0'}
local key = parse_buyer(call('HGET', BUYERS, ARGV[1])).latest
for _ = 1, tonumber(ARGV[2]) do
  local record = key ~= '' and call('HGET', ORDERS, key)
  if not record then
    break
  end
  result[#result + 1] = key
  result[#result + 1] = record
  key = match(record, '^[^\t]*')
end
return result
