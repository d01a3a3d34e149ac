-- Reads the numbers of units that the gate counts for some identities, for the audit.
--
-- Shared files to include: limits.lua
--
-- The arguments are identities.
--
-- Returns a list. It starts with the number of the last applied journal entry, the number of orders that are not
-- recorded yet, and the number of identities that the gate counts. The units of each given identity follow.

local result = {tonumber(gate.seq), call('ZCARD', PENDING), call('HLEN', IDENTITIES)}
local units = read_identity_units(ARGV)
for _, identity in ipairs(ARGV) do
  result[#result + 1] = units[identity]
end
return result
