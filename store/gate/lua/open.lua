-- Lets a gate that has settled take orders. A new sale's gate has nothing to wait for, so its creator opens
-- it at once, even if a rebuild was quicker to make it.
--
-- ARGV     nothing, or from the creator the token of the sale's first entry
-- Returns  1 if it was opened, or else 0

local first_token = ARGV[1]
local is_unopened = gate.phase == 'building' or gate.phase == 'settling'
local is_new = is_unopened and is_at('1', first_token)
if gate.phase ~= 'settled' and not is_new then
  return 0
end
allow_writes_when_out_of_memory()
call('HSET', META, 'state', 'ready')
return 1
