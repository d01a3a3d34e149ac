-- Stops a ready gate from taking orders for a while. It is then as one that settles, so a worker opens it again
-- if the caller does not.
--
-- ARGV     for how many milliseconds
-- Returns  the time until which it is shut, or '' if it was not ready

if gate.phase ~= 'ready' then
  return ''
end
local ready_at = digits(gate.now + ARGV[1])
go_on_if_redis_is_full()
call('HSET', META, 'state', 'settling', 'ready_at', ready_at)
return ready_at
