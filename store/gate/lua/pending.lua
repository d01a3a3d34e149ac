-- Reads one page of the orders that are not recorded yet, oldest first. A page includes every order of its last
-- millisecond. So the next page can start after that millisecond without skipping an order, even if orders are recorded
-- between the two calls.
--
-- Arguments:
--   1, 2. the earliest and the latest reservation time, in the syntax of ZRANGEBYSCORE
--   3.    the page size, which is exceeded only to complete the last millisecond
--
-- Returns an empty list if there are no orders in that range. Otherwise the list starts with the time at which the page
-- ends. The key and the record of each order follow. A missing record is returned as ''.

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
