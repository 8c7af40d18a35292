-- uses: scope
-- A view is a prefix in the order set: 'A' for all players, or 'S', a column, a value and a NUL.
-- Behind it each member is head, tie and key. Behind 'D' and a view lie that view's distinct heads.
local function position(scope, view, edge)
  return call('ZLEXCOUNT', scope.order, '[' .. view, '(' .. view .. edge)
end

local function size(scope, view)
  return position(scope, view, '\255')
end

local function member_of(scope, key, head, at)
  if scope.tie_sign == 0 then return head .. key end
  return head .. time_bytes(at * scope.tie_sign) .. key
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

-- The member of a stored record, if that player is listed in the view.
local function listed(scope, view, key, record)
  if not record or record:byte(1) % 2 == 1 then return nil end
  local head = sub(record, 2, scope.width + 1)
  local member = member_of(scope, key, head, read_time(record, scope.width + 2))
  return (view == 'A' or call('ZSCORE', scope.order, view .. member)) and member
end
