-- Marks a gate as dirty. It keeps its position, which may be the evidence of a restore.
--
-- Returns  1

if meta.wrong_type then
  call('UNLINK', META)
end
go_on_if_redis_is_full()
call('HSET', META, 'format', FORMAT, 'dirty', 1)
return 1
