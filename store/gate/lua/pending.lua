-- Reads one page of the orders that the gate has accepted, but that are not recorded in the ledger yet. The orders are
-- sorted by the time at which they were accepted, oldest first.
--
-- Orders that were accepted in the same millisecond are always returned on the same page. For example, if the page size
-- is 100 and the 100th to 103rd orders have the same time, the page contains 103 orders. The caller can therefore get
-- the next page by asking for later times. The caller misses no order, even if some orders are recorded between the two
-- calls.
--
-- Arguments:
--   1, 2. the start and the end of the time range to search, in the syntax of ZRANGEBYSCORE
--   3.    the page size
--
-- Returns an empty list if the range contains no orders. Otherwise the first element is the time at which this page
-- ends. Then the list has two elements for each order: its ID without the sale's slug, and its stored text. If the text
-- is missing, that element is ''.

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
