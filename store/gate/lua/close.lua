-- Deletes the Redis keys of a closed sale's gate. Only the Redis hash META remains, with its field `state` set to
-- 'closed'. This value makes apply.lua ignore all further journal entries.
--
-- Arguments:
--   1. the number of the journal entry that closed the sale, or of a later entry
--   2. that entry's token (a random ID that every journal entry has)
--
-- Returns 1.

local seq, token = unpack(ARGV)
clear_gate()
call('HSET', META, 'format', FORMAT, 'state', 'closed', 'seq', seq, 'token', token)
return 1
