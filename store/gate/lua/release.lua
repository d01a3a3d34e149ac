-- Ends escrows whose commands have changed nothing. An escrow whose command did change something is ended by
-- apply.lua, so the gate must have every entry that such a command may have written.
--
-- Includes escrows
-- ARGV     the journal entry that the gate must have, the id of one escrow or '', and a time in milliseconds. Every
--          escrow that had expired by that time ends too
-- Returns  1

local seq, id, expired_by = unpack(ARGV)
if gate.escrows and tonumber(gate.seq) >= tonumber(seq) then
  end_escrows(function(escrow)
    return escrow.id == id or escrow.expires <= tonumber(expired_by)
  end)
end
return 1
