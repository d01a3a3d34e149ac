-- Opens a gate for orders if its warm-up is over. The warm-up is the time in which a rebuilt gate waits for late
-- receipts.
--
-- A new sale has no receipts, so the process that created the sale may open the gate without a warm-up. This is allowed
-- even if a worker has already built the gate and started the warm-up.
--
-- The process that created the sale passes one argument, the random ID (`token`) of the sale's first journal entry.
-- Other callers pass none.
--
-- Returns 1 if the script opened the gate, and 0 otherwise.

local first_token = ARGV[1]
local is_unopened = gate.phase == 'building' or gate.phase == 'settling'
local is_new = is_unopened and is_at('1', first_token)
if gate.phase ~= 'settled' and not is_new then
  return 0
end
allow_writes_when_out_of_memory()
call('HSET', META, 'state', 'ready')
return 1
