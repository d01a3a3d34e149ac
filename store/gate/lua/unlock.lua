-- Frees the lock on building a gate, if the caller still owns it.
--
-- KEYS[7]  the lock
-- ARGV     the owner's token
-- Returns  1 if it was freed, or else 0

return call('GET', KEYS[7]) == ARGV[1] and call('DEL', KEYS[7]) or 0
