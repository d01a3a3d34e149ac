-- Reads a gate's condition at one instant.
--
-- ARGV     '1' to read the items too
-- Returns  three lists of pairs: where the gate stands, its condition by name, and sku and item

local _, oldest = unpack(call('ZRANGE', PENDING, 0, 0, 'WITHSCORES'))
local condition = {
  'now', digits(gate.now),
  'starts_at', digits(gate.starts_at),
  'ends_at', digits(gate.ends_at),
  'paused', flag(gate.paused),
  'hidden', flag(gate.hidden),
  'limit', digits(gate.limit),
  'orders', digits(call('HLEN', ORDERS)),
  'queued', digits(call('ZCARD', PENDING)),
  'waited', digits(gate.now - tonumber(oldest or gate.now)),
}
local items = ARGV[1] == '1' and call('HGETALL', ITEMS) or {}
return {standing(), condition, items}
