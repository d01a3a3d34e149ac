-- Frees a closed sale's keys, and leaves a tombstone that refuses every entry.
--
-- ARGV     the number and token of an entry at or after the closing one
-- Returns  1

clear_gate()
call('HSET', META, 'state', 'closed', 'seq', ARGV[1], 'token', ARGV[2])
return 1
