-- Reads a cached value and, if it is missing or stale, tries to take the lock
-- on loading it.
--
-- KEYS     the value, the mark that it is fresh, the lock
-- ARGV     the caller's token, and the lock's lease in milliseconds
-- Returns  'fresh', 'load' (the caller has the lock), 'wait' or 'full' (Redis cannot store anything), then the value
--          or ''

local value = redis.call('GET', KEYS[1])
if value and redis.call('EXISTS', KEYS[2]) == 1 then
  return {'fresh', value}
end
local locked = redis.pcall('SET', KEYS[3], ARGV[1], 'NX', 'PX', ARGV[2])
if type(locked) == 'table' and locked.err then
  return {'full', value or ''}
end
return {redis.call('GET', KEYS[3]) == ARGV[1] and 'load' or 'wait', value or ''}
