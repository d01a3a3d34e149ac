-- Starts the warm-up of a rebuilt gate. The warm-up is a short wait before the gate accepts orders. Doors may still be
-- writing receipts for orders that the previous gate accepted. The wait lets those receipts reach MySQL, so that their
-- units are not sold twice.
--
-- The script acts only if the gate is in the phase 'building', and arguments 1 and 2 match the last journal entry that
-- the gate applied.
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
