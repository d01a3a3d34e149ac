-- Frees a lock, if the caller still owns it.
--
-- KEYS     after the gate's, the lock
-- ARGV     the owner's token
-- Returns  1 if it was freed, or else 0

local lock = KEYS[#KEYS]
if call('GET', lock) ~= ARGV[1] then
  return 0
end
return call('DEL', lock)
