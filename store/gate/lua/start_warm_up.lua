-- Marks a gate that is being built as whole, if it is still where its builder left it.
--
-- ARGV     the gate's number and token, and for how many milliseconds it settles
-- Returns  1 if it was marked, or else 0

local seq, token, milliseconds = unpack(ARGV)
if gate.phase ~= 'building' or not is_at(seq, token) then
  return 0
end
allow_writes_when_out_of_memory()
call('HSET', META, 'state', 'settling', 'ready_at', digits(gate.now + milliseconds))
return 1
