-- uses: scope
-- A view is a prefix in the order set: 'A' for all ranked players, 'H' for the hidden, 'T' for teams,
-- or 'S', a column, a value and a NUL.
-- Behind it each member is sort score, tie and key. Behind 'D' and a
-- view lie that view's distinct scores.
local function position(scope, view, edge)
  return call('ZLEXCOUNT', scope.order, '[' .. view, '(' .. view .. edge)
end

local function size(scope, view)
  return position(scope, view, '\255')
end

local function member_of(scope, key, score, at)
  if scope.tie_sign == 0 then return score .. key end
  return score .. time_bytes(at * scope.tie_sign) .. key
end

local function key_of(scope, view, member)
  return sub(member, #view + scope.width + (scope.tie_sign == 0 and 1 or 8))
end

-- For tied ranks `member` may also be one that is not there.
local function rank_of(scope, view, member, ranks)
  if ranks == 'o' then
    -- The placeholder sorts before 'A', so a position in the whole set counts from 1.
    local rank = call('ZRANK', scope.order, view .. member)
    if not rank then return nil end
    return view == 'A' and rank or rank + 1 - call('ZLEXCOUNT', scope.order, '-', '(' .. view)
  end
  return position(scope, ranks == 'd' and 'D' .. view or view, sub(member, 1, scope.width)) + 1
end

-- The member of a stored row, if that player is listed in the view.
local function listed(scope, view, key, text)
  if not text or text:byte(1) % 2 == 1 then return nil end
  local member = member_of(scope, key, sub(text, 2, scope.width + 1), read_time(text, scope.width + 2))
  return (view == 'A' or call('ZSCORE', scope.order, view .. member)) and member
end

-- A stored row, without the steps that a reader has no use for.
local function brief(scope, text)
  if not scope.oldest or scope.as_stored then return text end
  return sub(text, 1, select(3, read('>I2c0I2c0', text, scope.width + 9)) - 1)
end

-- Opens the one scope of a read. Teams have rows of their own, and tie by name.
local function open_view(view)
  local scope = open_scope(1)
  if view == 'T' then scope.tie_sign, scope.oldest, scope.row_prefix = 0, false, TEAM_ROW end
  return scope
end

local function row_text_of(scope, key)
  local text = scope.live and call('HGET', scope.rows, scope.row_prefix .. key)
  return text and brief(scope, text)
end
