-- This file checks the sale's list of limits (see sale.Limit), and reads and writes the Redis hash IDENTITIES.
--
-- An identity is a text of the form 'name=hash'. IDENTITIES counts only the units in this sale. So the gate refuses an
-- order for a limit across a series only if this sale's orders alone exceed that limit. The ledger checks the series.

-- Parses gate.limits. Returns nil if the sale has no limits. Otherwise returns a list of limits, with two extra fields:
--   key_id  identifies the secret with which the sale's identities are hashed, or is '' if no limit uses an identity
--   names   the set of the identity names that the limits use
local function read_limits()
  if gate.limits == '' then
    return nil
  end
  local key_id, rest = match(gate.limits, '^\t([^\t]*)(.*)')
  local limits = {key_id = key_id, names = {}}
  for by, units, required, series in string.gmatch(rest, '\t([^\t]+)\t(%d+)\t([01])\t([^\t]*)') do
    local refusal = 'limit\t' .. by .. '\t' .. units .. '\t' .. series
    limits[#limits + 1] = {by = by, units = tonumber(units), required = required == '1', refusal = refusal}
    limits.names[by] = by ~= 'buyer'
  end
  return limits
end

-- Parses identities that are separated by spaces, and keeps those that the limits use. Returns the list of identities,
-- and the list of their names.
local function parse_identities(limits, text)
  local identities, names = {}, {}
  for identity, name in string.gmatch(text, '(([%l_]+)=%S+)') do
    if limits.names[name] then
      identities[#identities + 1] = identity
      names[#names + 1] = name
    end
  end
  return identities, names
end

-- Returns the text with the identities of a stored order, or '' if the order has none. The identities follow a '|' in
-- the record's second line. Searching for plain text is much faster than matching a pattern.
local function stored_identities(record)
  local line_start = string.find(record, '\n', 1, true)
  local line_end = line_start and string.find(record, '\n', line_start + 1, true)
  local bar = line_end and string.find(record, '|', line_start, true)
  return bar and bar < line_end and string.sub(record, bar + 1, line_end - 1) or ''
end

-- Returns a table that maps each of the identities to its stored number of units.
local function read_identity_units(identities)
  local units = {}
  for first = 1, #identities, MAX_UNPACK do
    local stored = call('HMGET', IDENTITIES, unpack(identities, first, math.min(first + MAX_UNPACK - 1, #identities)))
    for i = 1, #stored do
      local identity, number = identities[first + i - 1], tonumber(stored[i] or 0)
      check_record(number, 'identity', 'count')
      units[identity] = number
    end
  end
  return units
end

-- Returns a refusal if adding `quantity` units would exceed a limit. Otherwise returns nil.
--   identities, names  the results of parse_identities
--   units, escrowed    the units of each identity in orders, and in escrows
--   buyer_units        the buyer's units in orders and escrows
local function limits_refusal(limits, quantity, identities, names, units, escrowed, buyer_units)
  for i = 1, #limits do
    local limit = limits[i]
    if limit.by == 'buyer' and buyer_units + quantity > limit.units then
      return limit.refusal
    end
    for n = 1, #identities do
      local identity = identities[n]
      if names[n] == limit.by and units[identity] + (escrowed[identity] or 0) + quantity > limit.units then
        return limit.refusal
      end
    end
  end
end
