-- Applies consecutive journal entries, but only if the first entry directly follows the gate's last applied entry.
--
-- For each order, the script removes the hold that the gate has stored for the order, and adds the order's new hold.
-- Only the units of a stored hold are returned to the stock. So the stock cannot grow by mistake when a journal entry
-- is repeated, or when Redis has lost an order that was not in the ledger yet.
--
-- Shared files to include: stocks.lua usage.lua waitlist.lua escrows.lua limits.lua
--
-- A journal entry is identified by its number together with a random string, called its token.
--
-- Arguments:
--   1, 2. the number and the token of the journal entry before the first new entry
--   3, 4. the number and the token of the last new entry
--   5.    '1' if any order below has the metadata '=', which means that the metadata is unchanged
--
-- The remaining arguments are six lists of pairs. Each list starts with its length. The pairs are:
--   settings  (field, value) for the Redis hash META, which stores the gate's general state
--   pools     (pool name, the pool's settings). A pool is a stock that several items share. '' removes the pool.
--   items     (SKU, the item's settings). '' removes the item.
--   blocked   (buyer, '1' to block or '0' to unblock)
--   orders    (order ID without the sale's slug, the order encoded as text). If the metadata in the text is '=', the
--             order keeps its stored metadata. The script stores the ID of the buyer's previous order with the text,
--             so that each buyer's orders form a linked list.
--   escrows   (ID of an escrow to end, '')
--
-- Returns the stage of the gate's life cycle (such as 'building' or 'ready'), and the number and token of the gate's
-- last applied journal entry. These values are returned even if the new entries were not applied.

local from_seq, from_token, to_seq, to_token = unpack(ARGV, 1, 4)
local keeps_metadata = ARGV[5] == '1'
if gate.phase == 'closed' or gate.phase == 'dirty' or not is_at(from_seq, from_token) then
  return gate_status()
end

local next_argument = 6
local function next_pairs()
  local firsts, seconds = {}, {}
  local count = ARGV[next_argument] / 2
  for i = 1, count do
    firsts[i] = ARGV[next_argument + 2 * i - 1]
    seconds[i] = ARGV[next_argument + 2 * i]
  end
  next_argument = next_argument + 2 * count + 1
  return firsts, seconds
end

local function apply_settings(fields, values)
  for i = 1, #fields do
    call('HSET', META, fields[i], values[i])
    if fields[i] == 'settings' then
      read_settings(gate, values[i])
    end
  end
end

local function apply_pools(names, terms)
  for i, name in ipairs(names) do
    if terms[i] == '' then
      call('HDEL', POOLS, name)
    else
      local pool = pools[name] or parse_stock(call('HGET', POOLS, name), 'pool', name)
      set_pool_terms(pool, terms[i], name)
      pool.changed = true
      pools[name] = pool
    end
  end
end

local function count_in_pools(item, sign)
  for status in pairs(HOLDS_UNITS) do
    add_to_pools(item, status, sign * item[status])
  end
  add_to_pools(item, 'waiting', sign * item.waiting)
end

-- Adds, changes or removes items. If an item's pools change, the item's counters are subtracted from the old pools and
-- added to the new pools.
local function apply_items(skus, terms)
  read_items(skus)
  for i, sku in ipairs(skus) do
    if terms[i] == '' then
      call('HDEL', ITEMS, sku)
      items[sku] = false
    else
      local item = items[sku] or parse_stock(false)
      count_in_pools(item, -1)
      set_item_terms(item, terms[i], sku)
      count_in_pools(item, 1)
      item.changed = true
      items[sku] = item
    end
  end
end

local function apply_blocks(buyers, blocks)
  for i = 1, #buyers do
    call(blocks[i] == '1' and 'SADD' or 'SREM', BLOCKED, buyers[i])
  end
end

-- The script keeps a count of orders for each combination of status, SKUs and quantities. count_hold adds one order to
-- its count if `sign` is 1, or subtracts one order if `sign` is -1. At the end of the script, update_stock_counters
-- applies the counts to the stock.
--
-- `text` encodes the SKUs and quantities. Many orders have an identical `text`, so each distinct value is parsed once.
local holds = {}
local function count_hold(key, text, status, sign)
  local hold = holds[text or '']
  if not hold then
    hold = parse_hold(text, key)
    hold.orders = {}
    holds[text] = hold
  end
  hold.orders[status] = (hold.orders[status] or 0) + sign
  return hold
end

local function update_stock_counters()
  read_items_of(holds)
  for _, hold in pairs(holds) do
    for status, orders in pairs(hold.orders) do
      if HOLDS_UNITS[status] then
        add_units(hold, status, orders)
      elseif IS_WAITING[status] then
        add_waiting(hold, orders)
      end
    end
  end
end

-- Writes are buffered, so a read must check new_orders and new_usage before it uses a value from Redis.
local new_orders, new_usage = {}, {}
local order_writes, buyer_writes, recorded = {}, {}, {}

local function read_usage(buyer)
  return new_usage[buyer] or call('HGET', BUYERS, buyer)
end

local function write_usage(buyer, text)
  new_usage[buyer] = text
  add_pair(buyer_writes, buyer, text)
end

local waitlist_changes = {} -- maps a member of WAITLIST to true (add it) or false (remove it)

local function set_on_waitlist(record, key, hold, present)
  local _, _, member_suffix = priority_of(record, key)
  for _, label in ipairs(labels_of(hold)) do
    waitlist_changes[label .. member_suffix] = present
  end
end

local function write_waitlist()
  local added, removed = {}, {}
  for member, present in pairs(waitlist_changes) do
    if present then
      add_pair(added, '0', member)
    else
      removed[#removed + 1] = member
    end
  end
  call_in_chunks('ZADD', WAITLIST, added)
  call_in_chunks('ZREM', WAITLIST, removed)
end

-- Handles an order that the gate has not stored yet. Adds the order to the buyer's counts of units and ended orders.
-- `key` is the order's ID. Returns the ID of the buyer's latest order before this one, or '' if there is none.
local function add_unknown_order(key, status, buyer, hold)
  local text = read_usage(buyer)
  local usage = text and parse_usage(text, buyer)
  local previous = usage and usage.latest or ''
  write_usage(buyer, add_order(usage, key, status, hold))
  return previous
end

-- Handles a change to a stored order. Subtracts the order's old hold from the stock counters, and updates the buyer's
-- counts of units and ended orders. Each buyer's orders form a linked list. Returns this order's link, which is the ID
-- of an earlier order of the same buyer, or ''.
local function replace_order(key, status, buyer, hold, old_record)
  local previous, old_status, _, old_text = parse_header(old_record)
  local old_hold = count_hold(key, old_text, old_status, -1)
  if IS_UNRECORDED[old_status] then
    recorded[#recorded + 1] = key
  elseif old_status == 'waiting' then
    set_on_waitlist(old_record, key, old_hold, false)
  end
  -- Most changes do not affect the buyer's counts of units and ended orders. Rewrite the counts only when necessary.
  if old_hold ~= hold or COUNTS_AGAINST_LIMITS[old_status] ~= COUNTS_AGAINST_LIMITS[status] or
    IS_WAITING[old_status] ~= IS_WAITING[status] then
    local usage = parse_usage(read_usage(buyer), buyer)
    count_for_buyer(usage, old_status, old_hold, -1)
    count_for_buyer(usage, status, hold, 1)
    write_usage(buyer, format_usage(usage))
  end
  return previous
end

local identity_changes = {} -- maps an identity to the number of units to add to IDENTITIES

local function count_identities(text, status, hold, sign)
  if COUNTS_AGAINST_LIMITS[status] then
    for identity in string.gmatch(text, '%S+') do
      identity_changes[identity] = (identity_changes[identity] or 0) + sign * hold.quantity
    end
  end
end

-- Moves an order's units in the counts by identity. `old_record` is false if the gate has not stored the order yet.
local function recount_identities(order, status, hold, old_record)
  local identities = stored_identities(order)
  if old_record then
    local _, old_status, _, old_text = parse_header(old_record)
    local old_identities, old_hold = stored_identities(old_record), holds[old_text]
    if old_identities == identities and old_hold == hold and
      COUNTS_AGAINST_LIMITS[old_status] == COUNTS_AGAINST_LIMITS[status] then
      return
    end
    count_identities(old_identities, old_status, old_hold, -1)
  end
  count_identities(identities, status, hold, 1)
end

local function write_identities()
  for identity, units in pairs(identity_changes) do
    if units ~= 0 and call('HINCRBY', IDENTITIES, identity, digits(units)) == 0 then
      call('HDEL', IDENTITIES, identity)
    end
  end
end

local function with_kept_metadata(key, order, old_record)
  local before, after = match(order, '^([^\n]*\n[^\n]*\n)=(\n.*)')
  if not before then
    return order
  end
  local metadata = match(old_record, '^[^\n]*\n[^\n]*\n([^\n]*)')
  check_record(metadata, 'order', key)
  return before .. metadata .. after
end

local function apply_orders(keys, orders)
  local stored = #keys > 0 and call('HMGET', ORDERS, unpack(keys))
  for i, key in ipairs(keys) do
    local status, buyer, text = match(orders[i], '^([^\t]*)\t([^\t]*)\t([^\n]*)')
    local hold = count_hold(key, text, status, 1)
    local old_record = new_orders[key] or stored[i]
    local order = orders[i]
    if keeps_metadata and old_record then
      order = with_kept_metadata(key, order, old_record)
    end
    local previous
    if old_record then
      previous = replace_order(key, status, buyer, hold, old_record)
    else
      previous = add_unknown_order(key, status, buyer, hold)
    end
    if status == 'waiting' then
      set_on_waitlist(order, key, hold, true)
    end
    if gate.limits ~= '' then
      recount_identities(order, status, hold, old_record)
    end
    new_orders[key] = previous .. '\t' .. order
    add_pair(order_writes, key, new_orders[key])
  end
  call_in_chunks('HSET', ORDERS, order_writes)
  call_in_chunks('HSET', BUYERS, buyer_writes)
  call_in_chunks('ZREM', PENDING, recorded)
  write_waitlist()
  write_identities()
end

local function apply_escrows(ids)
  if gate.escrows and #ids > 0 then
    local ended = {}
    for _, id in ipairs(ids) do
      ended[id] = true
    end
    end_escrows(function(escrow)
      return ended[escrow.id]
    end)
  end
end

-- Redis does not roll back a script that fails halfway. So this script sets the flag 'dirty' before its first change,
-- and removes the flag after its last change. If the script fails, the flag stays and a worker rebuilds the gate.
if gate.phase == 'absent' then
  clear_gate()
  call('HSET', META, 'format', FORMAT, 'state', 'building', 'dirty', 1)
  gate.phase = 'building'
else
  allow_writes_when_out_of_memory()
  call('HSET', META, 'dirty', 1)
end

apply_settings(next_pairs())
apply_pools(next_pairs())
apply_items(next_pairs())
apply_blocks(next_pairs())
apply_orders(next_pairs())
apply_escrows(next_pairs())
update_stock_counters()
write_stocks()

gate.seq = to_seq
gate.token = to_token
call('HSET', META, 'seq', gate.seq, 'token', gate.token)
call('HDEL', META, 'dirty')
return gate_status()
