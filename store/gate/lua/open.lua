-- Marks a gate that is being built as whole, if it is still where its builder
-- left it. A new sale's creator asks for no delay, and gets none even if a
-- rebuild was quicker to mark the gate.
--
-- ARGV     the gate's number and token, and the milliseconds until it opens
-- Returns  1 if it was marked, or else 0

local gate = read_gate()
local waiting = gate.phase == 'building' or gate.phase == 'settling' and ARGV[3] == '0'
if not waiting or gate.seq ~= ARGV[1] or gate.token ~= ARGV[2] then
  return 0
end
call('HSET', META, 'state', 'ready', 'ready_at', string.format('%d', gate.now + ARGV[3]))
return 1
