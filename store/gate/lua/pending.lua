-- Reads one page of the orders that are not recorded yet, sorted by reservation time, oldest first.
--
-- Several orders can have the same reservation time, which is measured in milliseconds. Such orders are always returned
-- on the same page. For example, if the page size is 100 and orders 100 to 103 have the same time, the page contains
-- 103 orders. The caller can therefore get the next page by asking for later times. The caller misses no order, even if
-- some orders are recorded between the two calls.
--
-- Arguments:
--   1, 2. the earliest and the latest reservation time, in the syntax of ZRANGEBYSCORE
--   3.    the page size, N. If further orders share the time of order number N, the page includes them too.
--
-- Returns an empty list if there are no orders between those two times. Otherwise the list starts with the latest
-- reservation time that the page covers. The key and the record of each order follow. A missing record is returned as
-- ''.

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
