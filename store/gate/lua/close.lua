-- Frees a closed sale's keys, and leaves a tombstone that refuses every entry.
--
-- ARGV     the number and token of an entry at or after the closing one
-- Returns  1

local seq, token = unpack(ARGV)
clear_gate()
call('HSET', META, 'format', FORMAT, 'state', 'closed', 'seq', seq, 'token', token)
return 1
