-- Releases a lock, if the caller still owns it.
--
-- The lock's key is the last element of KEYS, after the gate's keys. The only argument is the owner's token.
--
-- Returns 1 if the script released the lock, and 0 otherwise.

local lock = KEYS[#KEYS]
if call('GET', lock) ~= ARGV[1] then
  return 0
end
return call('DEL', lock)
