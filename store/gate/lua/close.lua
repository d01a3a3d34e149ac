-- Deletes the keys of a closed sale's gate. It leaves only a tombstone (the state 'closed') in META, so that apply.lua
-- ignores all further journal entries.
--
-- Arguments:
--   1. the number of the journal entry that closed the sale, or of a later entry
--   2. the token of that entry
--
-- Returns 1.

local seq, token = unpack(ARGV)
clear_gate()
call('HSET', META, 'format', FORMAT, 'state', 'closed', 'seq', seq, 'token', token)
return 1
