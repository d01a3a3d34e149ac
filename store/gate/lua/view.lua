-- Reads a gate's condition at one instant.
--
-- Includes escrows
-- ARGV     '1' to read the items and pools too. Their units in escrow are shown as queued
-- Returns  four lists of pairs: where the gate stands, its condition by name, sku and item, and name and pool

local _, oldest = unpack(call('ZRANGE', PENDING, 0, 0, 'WITHSCORES'))
local summary = {
  'now', digits(gate.now),
  'settings', gate.starts_at and gate.settings or '',
  'orders', digits(call('HLEN', ORDERS)),
  'queued', digits(call('ZCARD', PENDING)),
  'waited', digits(gate.now - tonumber(oldest or gate.now)),
}
if ARGV[1] ~= '1' then
  return {gate_status(), summary, {}, {}}
end

local function add_escrowed(stocks, units)
  for i = 1, #stocks, 2 do
    local queued, rest = match(stocks[i + 1], '^(%d+)(.*)')
    if queued and units[stocks[i]] then
      stocks[i + 1] = digits(queued + units[stocks[i]]) .. rest
    end
  end
end

local items, pools = call('HGETALL', ITEMS), call('HGETALL', POOLS)
if gate.escrows then
  local escrowed = sum_escrows(read_escrows())
  add_escrowed(items, escrowed.items)
  add_escrowed(pools, escrowed.pools)
end
return {gate_status(), summary, items, pools}
