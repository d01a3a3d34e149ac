-- Removes a gate, if it is still at the position where it was found wanting.
--
-- ARGV     the gate's number and token
-- Returns  1 if it was removed, or else 0

if not is_at(unpack(ARGV)) then
  return 0
end
clear_gate()
return 1
