-- Reads a gate's condition at one instant.
--
-- ARGV     '1' to read the items and pools too
-- Returns  four lists of pairs: where the gate stands, its condition by name, sku and item, and name and pool

local _, oldest = unpack(call('ZRANGE', PENDING, 0, 0, 'WITHSCORES'))
local condition = {
  'now', digits(gate.now),
  'starts_at', digits(gate.starts_at),
  'ends_at', digits(gate.ends_at),
  'paused', flag(gate.paused),
  'hidden', flag(gate.hidden),
  'limit', digits(gate.limit),
  'max_lines', digits(gate.max_lines),
  'buyer_metadata', flag(gate.buyer_metadata),
  'waiting_list', flag(gate.waiting_list),
  'draw_at', digits(gate.draw_at),
  'early_at', digits(gate.early_at),
  'early_scope', meta.early_scope or '',
  'orders', digits(call('HLEN', ORDERS)),
  'queued', digits(call('ZCARD', PENDING)),
  'waited', digits(gate.now - tonumber(oldest or gate.now)),
}
if ARGV[1] ~= '1' then
  return {standing(), condition, {}, {}}
end
return {standing(), condition, call('HGETALL', ITEMS), call('HGETALL', POOLS)}
