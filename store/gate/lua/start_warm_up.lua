-- Ends the building of a gate and starts its warm-up, in which the gate waits for late receipts. The script acts only
-- if two conditions are true. The gate must still be in the phase 'building'. Arguments 1 and 2 must match the last
-- journal entry that the gate applied.
--
-- Arguments:
--   1. the number of the last journal entry that the gate is expected to have applied
--   2. that entry's token (a random ID that every journal entry has)
--   3. the length of the warm-up, in milliseconds
--
-- Returns 1 if the script started the warm-up, and 0 otherwise.

local seq, token, milliseconds = unpack(ARGV)
if gate.phase ~= 'building' or not is_at(seq, token) then
  return 0
end
allow_writes_when_out_of_memory()
call('HSET', META, 'state', 'settling', 'ready_at', digits(gate.now + milliseconds))
return 1
