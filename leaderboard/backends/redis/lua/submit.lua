-- uses: table policy
-- Twin: _submit() in memory/plan.py. A token's value is the score as it was sent, and the result.
local function read_submit(scope, text)
  local key, score, rest = read('>I2c0Bc0', text, 4)
  local item = {
    key = key, score = score, update = scope.update, at = 0, old = false, new = false,
    hidden = is_hidden(scope, key),
  }
  if rest <= #text then
    local update, only, dated, has_data, at, ttl, token, sent, segments, data =
      read('>c1c1BBddI2c0Bc0I2c0I2c0', text, rest)
    if update ~= '-' then item.update = update end
    item.only, item.dated, item.at, item.ttl, item.sent = only ~= '-' and only, dated == 1, at, ttl, sent
    item.token, item.segments, item.data = token ~= '' and token, segments ~= '' and segments, has_data == 1 and data
  end
  return item
end

local tokens = {}

-- The submit that first had the item's token, in this batch or an earlier one.
local function first_with_token(scope, item, index)
  local first, text = tokens[scope.meta .. item.token], call('HGET', scope.meta, item.token)
  if not first and text and read_time(text, 1) > now() then
    first = {sent = sub(text, 8, scope.width + 7), result = sub(text, scope.width + 8)}
  end
  if first and first.sent ~= item.sent then refuse('token', index) end
  tokens[scope.meta .. item.token] = first or item
  return first
end

local function apply_submit(scope, item, ranked)
  local key, old, new = item.key, item.old, item.new
  if scope.cap > 0 and not scope.expired then
    -- An earlier submit may have pushed this player off. Without sums, merging cannot be refused.
    old = get_row(scope, key)
    new = merge(scope, old, item)
    if new and not old and not new.hidden and position(scope, 'A', member_of(scope, key, new.score, new.at)) >= scope.cap then
      new = false
    end
  end
  local previous_rank, rank
  if new ~= old then
    previous_rank, rank = put_row(scope, key, old, new, ranked)
    trim(scope)
  elseif ranked and old and not old.hidden then
    rank = rank_of(scope, 'A', member_of(scope, key, old.score, old.at), scope.ranks)
    previous_rank = rank
  end
  if not ranked then return '' end
  local changed = new and (not old or new.score ~= old.score or new.at ~= old.at)
  local score, previous = new and new.score or '', old and old.score or ''
  return pack(RESULT, scope.signs, rank or 0, previous_rank or 0, changed and 1 or 0,
    #score, score, #previous, previous, #scope.period, scope.period)
end

local function plan_submit(scope, text, index, ranked)
  local item = read_submit(scope, text)
  local first = item.token and first_with_token(scope, item, index)
  if first then return function() return ranked and first.result or '' end end
  if scope.frozen then refuse('closed', scope.n) end
  if not item.dated then
    scope.board.stamp = next_stamp(scope.board.stamp)
    item.at = scope.board.stamp
  end
  if not scope.expired then
    scope.planned = scope.planned or {}
    item.old = scope.planned[item.key] or get_row(scope, item.key)
    item.new = merge(scope, item.old, item)
    scope.planned[item.key] = item.new
  end
  return function()
    item.result = apply_submit(scope, item, ranked or item.token)
    if item.token then put_record(scope, item.token, time_bytes(now() + item.ttl) .. item.sent .. item.result) end
    return ranked and item.result or ''
  end
end
