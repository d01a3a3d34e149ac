-- Ends escrows that were not used. An escrow is taken for a command, such as a late payment. It stays unused if that
-- command ends without changing anything.
--
-- If the command did change something, the escrow must stay until apply.lua applies that change. Otherwise the gate
-- could sell units that the command has used. So this script acts only after the gate has applied every journal entry
-- that the command may have written.
--
-- Shared files to include: escrows.lua
--
-- Arguments:
--   1. the number of a journal entry that the gate must have applied
--   2. the ID of an escrow to end, or ''
--   3. a time in milliseconds. Every escrow that had expired by that time also ends.
--
-- Returns 1.

local seq, id, expired_by = unpack(ARGV)
if gate.escrows and tonumber(gate.seq) >= tonumber(seq) then
  end_escrows(function(escrow)
    return escrow.id == id or escrow.expires <= tonumber(expired_by)
  end)
end
return 1
