-- Ends a load: stores its value, if it has one, and frees the lock. A loader
-- that has lost the lock does neither, since its value may be an old one.
--
-- KEYS     the value, the mark that it is fresh, the lock
-- ARGV     the caller's token, the value or '', and for how many milliseconds
--          it is fresh and is kept
-- Returns  1 if the caller still had the lock, or else 0

if redis.call('GET', KEYS[3]) ~= ARGV[1] then
  return 0
end
redis.call('DEL', KEYS[3])
if ARGV[2] ~= '' then
  redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[4])
  redis.call('SET', KEYS[2], '', 'PX', ARGV[3])
end
return 1
