-- Reads a page of the pending orders, the oldest first. A page has all the orders of its last millisecond, so the
-- next page can begin after that time, however many orders have been recorded meanwhile.
--
-- ARGV     the first and the last time of reservation, as ZRANGEBYSCORE takes them, and the usual size of a page
-- Returns  nothing if there is no such order. Otherwise the page's last time, then pairs of key and order, which is
--          '' if it is missing

local from, to, size = unpack(ARGV)
local last = call('ZRANGEBYSCORE', PENDING, from, to, 'WITHSCORES', 'LIMIT', size - 1, 1)[2] or to
local keys = call('ZRANGEBYSCORE', PENDING, from, last)
if #keys == 0 then
  return {}
end
local result = {last}
for _, key in ipairs(keys) do
  add_pair(result, key, call('HGET', ORDERS, key) or '')
end
return result
