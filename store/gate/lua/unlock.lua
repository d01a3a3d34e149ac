-- Frees the lock on building a gate, if the caller still owns it.
--
-- ARGV     the owner's token
-- Returns  1 if it was freed, or else 0

if call('GET', BUILDER) ~= ARGV[1] then
  return 0
end
return call('DEL', BUILDER)
