-- Undoes shut.lua, unless the gate has been opened or rebuilt since.
--
-- ARGV     what that returned
-- Returns  1 if it was opened, or else 0

if gate.phase ~= 'settling' or meta.ready_at ~= ARGV[1] then
  return 0
end
go_on_if_redis_is_full()
call('HSET', META, 'state', 'ready')
return 1
