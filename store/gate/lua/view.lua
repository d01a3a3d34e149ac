-- Reads a snapshot of a gate.
--
-- The Go function loadScripts reads the next line, and puts the named file before this script's code.
-- Shared files to include: escrows.lua
--
-- The only argument is '1' if the script should also read the items and pools. Their records have no counter for units
-- in escrow, so the script adds those units to the counter 'queued' in the result.
--
-- Returns four lists of name-value pairs:
--   1. the gate's phase (such as 'building' or 'ready'), and the sequence number and random ID of the last journal
--      entry that the gate applied
--   2. a summary: the time, the settings, how many orders exist, how many of them are queued, and how long the oldest
--      queued order has waited
--   3. the record of each item, by SKU
--   4. the record of each pool (a stock that several items share), by name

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
