-- Reads orders by their keys.
--
-- Shared files to include: stocks.lua waitlist.lua outlook.lua
--
-- The arguments are the keys of at most 4,000 orders.
--
-- Returns one list, which contains:
--   - the gate's phase (such as 'building' or 'ready'), and the number of the last journal entry that was applied
--   - for each key, the order's record, or '' if the gate has no such order
--   - for each key, the result of outlook_of (see outlook.lua). These values are omitted if no order is waiting.

local result = {gate.phase, gate.seq}
for i, record in ipairs(call('HMGET', ORDERS, unpack(ARGV))) do
  result[2 + i] = record or ''
end
if gate.waiting > 0 then
  for i, key in ipairs(ARGV) do
    result[2 + #ARGV + i] = outlook_of(key, result[2 + i])
  end
end
return result
