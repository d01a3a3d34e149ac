-- Says what has become of orders.
--
-- ARGV     orders' keys, at most 4,000
-- Returns  a letter for each: q for queued, r for recorded, - for unknown

local found = call('HMGET', ORDERS, unpack(ARGV))
for i = 1, #found do
  found[i] = not found[i] and '-' or match(found[i], '^[^\t]*\tqueued\t') and 'q' or 'r'
end
return table.concat(found)
