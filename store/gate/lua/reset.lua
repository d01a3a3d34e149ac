-- Deletes a gate, but only if the gate's last applied journal entry is still the entry that the caller saw.
--
-- Arguments:
--   1. the number of the last journal entry that the gate is expected to have applied
--   2. the random ID (`token`) of that entry
--
-- Returns 1 if the script deleted the gate, and 0 otherwise.

if not is_at(unpack(ARGV)) then
  return 0
end
clear_gate()
return 1
