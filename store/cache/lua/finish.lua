-- Finishes loading a value: it stores the value and releases the lock. If the caller has lost the lock, the script does
-- nothing, because the caller's value may be out of date.
--
-- Keys:
--   1. the cached value
--   2. a marker that exists while the value is fresh
--   3. the lock for loading the value
--
-- Arguments:
--   1. the caller's lock token
--   2. the value, or '' to release the lock without storing anything
--   3. how long the value is fresh, in milliseconds
--   4. how long Redis keeps the value, in milliseconds
--
-- Returns 1 if the caller still owned the lock, and 0 otherwise.

if redis.call('GET', KEYS[3]) ~= ARGV[1] then
  return 0
end
redis.call('DEL', KEYS[3])
if ARGV[2] ~= '' then
  redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[4])
  redis.call('SET', KEYS[2], '', 'PX', ARGV[3])
end
return 1
