-- Reads a cached value. If the value is missing or stale, the script tries to take the lock for loading it.
--
-- Keys:
--   1. the cached value
--   2. a marker that exists while the value is fresh
--   3. the lock for loading the value
--
-- Arguments:
--   1. the caller's lock token
--   2. the lock's lease, in milliseconds
--
-- Returns one of these words, followed by the cached value or '':
--   fresh  The value is fresh.
--   load   The caller owns the lock, and should load the value.
--   wait   Another caller owns the lock.
--   full   Redis refused to store the lock, as it does when it is out of memory.

local value = redis.call('GET', KEYS[1])
if value and redis.call('EXISTS', KEYS[2]) == 1 then
  return {'fresh', value}
end
local locked = redis.pcall('SET', KEYS[3], ARGV[1], 'NX', 'PX', ARGV[2])
if type(locked) == 'table' and locked.err then
  return {'full', value or ''}
end
return {redis.call('GET', KEYS[3]) == ARGV[1] and 'load' or 'wait', value or ''}
