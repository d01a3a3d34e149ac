-- This file computes what a poll tells the buyer of a waiting order: how many orders are ahead of the order, and
-- whether the sale has enough stock for the order. See waitlist.lua for the labels in the sorted set WAITLIST.

-- One script run reads at most this many combined labels, so that a poll stays cheap.
local MAX_COMBINED = 100

local combined_labels

-- Returns the different combined labels in WAITLIST. They are read once in each script run.
local function read_combined_labels()
  if not combined_labels then
    combined_labels = {}
    local after = COMBINED_MARK
    while #combined_labels < MAX_COMBINED do
      local member = call('ZRANGEBYLEX', WAITLIST, '[' .. after, '(' .. SEPARATOR, 'LIMIT', 0, 1)[1]
      if not member then
        break
      end
      local label = match(member, '^[^\t]*')
      combined_labels[#combined_labels + 1] = label
      -- A label is followed by a tab in each member. Skip the members of this label. A longer combined label that
      -- starts with this label and a SEPARATOR sorts before the tab, so that label has been read already.
      after = label .. '\n'
    end
  end
  return combined_labels
end

-- Returns a map from labels to weights. The number of orders ahead of an order is the sum of weight * count over these
-- labels, where count is the number of earlier members with the label.
--
-- Each of the order's own stocks has the weight 1. Another order that shares n of these stocks would then be counted n
-- times. So that order's combined label gets the weight 1 - n. If WAITLIST has more than MAX_COMBINED combined labels,
-- some orders are still counted more than once.
local function weights_of(hold)
  local labels = labels_of(hold)
  if #labels == 1 then
    return {[labels[1]] = 1}
  end
  local weights = {}
  for i = 1, #labels - 1 do
    weights[labels[i]] = 1
  end
  for _, combined in ipairs(read_combined_labels()) do
    local shared = 0
    for label in string.gmatch(string.sub(combined, 2), '[^' .. SEPARATOR .. ']+') do
      shared = shared + (weights[label] or 0)
    end
    if shared > 1 then
      weights[combined] = 1 - shared
    end
  end
  return weights
end

-- Reports whether a hold needs more units than the whole stock of an item or a pool. The items must be loaded.
local function exceeds_stock(hold)
  local in_pools = {}
  for _, line in ipairs(hold.lines) do
    local item = items[line.sku]
    if line.quantity > item.stock then
      return true
    end
    for _, pool in ipairs(item.pools) do
      in_pools[pool] = (in_pools[pool] or 0) + line.quantity
      if in_pools[pool] > pool.stock then
        return true
      end
    end
  end
  return false
end

-- Many orders want the same SKUs and quantities, so each distinct hold is examined only once.
local known_holds = {}

-- Returns '' if the order is not waiting. Otherwise returns a flag that is '1' if the order needs more than the whole
-- stock, followed by the number of orders ahead. The number is left out until the sale's draw has ranked the order.
local function outlook_of(key, record)
  local _, status, _, text = parse_header(record)
  if status ~= 'waiting' then
    return ''
  end
  local known = known_holds[text]
  if not known then
    local hold = parse_hold(text, key)
    known = {weights = weights_of(hold)}
    known.exceeds_stock = flag(exceeds_stock(hold))
    known_holds[text] = known
  end
  local priority, has_place = priority_of(record, key)
  if gate.draw_at > 0 and not gate.placed and not has_place then
    return known.exceeds_stock
  end
  local ahead = 0
  for label, weight in pairs(known.weights) do
    ahead = ahead + weight * call('ZLEXCOUNT', WAITLIST, '[' .. label .. '\t', '(' .. label .. priority)
  end
  return known.exceeds_stock .. digits(ahead)
end
