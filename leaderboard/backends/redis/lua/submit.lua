-- uses: usual_submit usual_batch table policy tokens
-- ARGV[3]: '1' to return outcomes, with one write for each board. Then the writes. Twin: memory/submits.py.
-- Redis has no rollback, so every write is planned, and may be refused, before any is applied.
local ranked, scopes, items = ARGV[3] == '1', {}, {}
for n = 1, #KEYS / 4 do
  local scope = for_writing(current_scope(n))
  if scope.keep_from > -2 ^ 53 and first_members(scope.lists, 'X', time_bytes(scope.keep_from), '1')[1] then
    refuse('due', n)
  end
  scope.planned = {}
  scope.hides = ranked or first_members(scope.lists, 'H', '\255', '1')[1]
  scopes[n] = scope
end
if not ranked and #scopes == 1 and usual_batch(scopes[1]) then return finish('') end

local function read_item(text)
  local n, key, head, rest = read('>I2I2c0Bc0', text)
  local scope = scopes[n]
  local item = {
    scope = scope, key = key, head = head, update = scope.update, at = 0, old = false, new = false,
    hidden = scope.hides and call('HEXISTS', scope.meta, 'H' .. key) == 1 or false,
  }
  if rest <= #text then
    local update, only, dated, has_data, at, ttl, token, segments, data = read('>c1c1BBddI2c0I2c0I2c0', text, rest)
    if update ~= '-' then item.update = update end
    item.only, item.dated, item.at, item.ttl = only ~= '-' and only, dated == 1, at, ttl
    item.token, item.segments, item.data = token ~= '' and token, segments ~= '' and segments, has_data == 1 and data
  end
  return item
end

local tokens = {}

-- Whether the item's token was seen before, in this batch or an earlier one.
local function repeats(item, index)
  local scope = item.scope
  local first, receipt = tokens[scope.meta .. item.token], call('HGET', scope.meta, item.token)
  if not first and receipt and read_time(receipt, 1) > now() then
    first = {head = sub(receipt, 8, scope.width + 7), outcome = sub(receipt, scope.width + 8)}
  end
  if first and first.head ~= item.head then refuse('token', index) end
  item.first, tokens[scope.meta .. item.token] = first, first or item
  return first
end

for index = 1, #ARGV - 3 - #scopes do
  local item = read_item(ARGV[index + 3])
  local scope, board = item.scope, item.scope.board
  items[index] = item
  if not (item.token and repeats(item, index)) then
    if board.frozen == 1 or scope.live and scope.frozen == 1 then refuse('closed', scope.n) end
    if not item.dated then
      board.stamp = math.max(now(), board.stamp + 1)
      item.at = board.stamp
    end
    if scope.start >= scope.keep_from then
      item.old = scope.planned[item.key] or get_row(scope, item.key)
      item.new = merge(scope, item.old, item)
      scope.planned[item.key] = item.new
    end
  end
end

local function apply(item, wants_rank)
  local scope, key, old, new = item.scope, item.key, item.old, item.new
  if scope.cap > 0 and scope.start >= scope.keep_from then
    -- An earlier write may have pushed this player off. Without sums, merging cannot be refused.
    old = get_row(scope, key)
    new = merge(scope, old, item)
    if new and not old and not new.hidden and position(scope, 'A', member_of(scope, key, new.head, new.at)) >= scope.cap then
      new = false
    end
  end
  local previous_rank, rank
  if new ~= old then
    previous_rank, rank = put_row(scope, key, old, new, wants_rank)
    trim(scope)
  elseif wants_rank and old and not old.hidden then
    rank = rank_of(scope, 'A', member_of(scope, key, old.head, old.at), scope.ranks)
    previous_rank = rank
  end
  if not wants_rank then return nil end
  local changed = new and (not old or new.head ~= old.head or new.at ~= old.at)
  local head, previous = new and new.head or '', old and old.head or ''
  return pack('>ddBBBI2', rank or 0, previous_rank or 0, changed and 1 or 0, #head, #previous, #scope.period)
    .. head .. previous .. scope.period
end

local reply = ''
for _, item in ipairs(items) do
  item.outcome = item.first and item.first.outcome or apply(item, ranked or item.token)
  if item.token and not item.first then
    remember_token(item.scope, item.token, time_bytes(now() + item.ttl) .. item.head .. item.outcome)
  end
  if ranked then reply = reply .. item.outcome end
end
return finish(reply)
