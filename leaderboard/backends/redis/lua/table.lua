-- uses: ranks record once
-- Writes to one table. Twin: memory/table.py.
local function save_period(scope)
  local marks = pack('>dBBB', scope.start, scope.frozen, scope.settled, scope.extras)
  local item = time_bytes(scope.start) .. scope.period
  call('HSET', scope.meta, 'P' .. scope.period, marks)
  call('ZADD', scope.lists, '0', 'P' .. item)
  if scope.settled >= scope.settles then call('ZADD', scope.lists, '0', 'X' .. item) end
  scope.board.touched = true
end

local function empty_table(scope)
  call('UNLINK', scope.rows, scope.order)
  call('HSET', scope.rows, '', '')
  call('ZADD', scope.order, '0', '')
  scope.live, scope.extras = true, 0
  save_period(scope)
end

local function file_in(scope, view, member, adding)
  if adding then call('ZADD', scope.order, '0', view .. member) else call('ZREM', scope.order, view .. member) end
  if scope.ranks == 'd' then
    local head = sub(member, 1, scope.width)
    if adding then
      call('ZADD', scope.order, '0', 'D' .. view .. head)
    elseif not first_members(scope.order, view .. head, '\255', '1')[1] then
      call('ZREM', scope.order, 'D' .. view .. head)
    end
  end
end

-- Adds a row to, or takes it from, all of its views. Returns its rank there, if `ranked`.
local function file_row(scope, key, row, adding, ranked)
  local member = member_of(scope, key, row.head, row.at)
  if row.hidden then
    if adding then call('ZADD', scope.order, '0', 'H' .. member) else call('ZREM', scope.order, 'H' .. member) end
    return nil
  end
  local rank = ranked and not adding and rank_of(scope, 'A', member, scope.ranks)
  file_in(scope, 'A', member, adding)
  if row.segments ~= '' then
    local column = 0
    for value in row.segments:gmatch('(%Z*)%z') do
      if value ~= '' then file_in(scope, 'S' .. column .. value .. '\0', member, adding) end
      column = column + 1
    end
  end
  return rank or ranked and rank_of(scope, 'A', member, scope.ranks)
end

-- Replaces, adds or removes a row. Returns the ranks before and after, if `ranked`.
local function put_row(scope, key, old, new, ranked)
  if not scope.live then empty_table(scope) end
  scope.board.touched = true
  local previous_rank = old and file_row(scope, key, old, false, ranked)
  local was_due, is_due = old and old.oldest, new and new.oldest
  if was_due ~= is_due then
    if was_due then call('ZREM', scope.order, 'W' .. time_bytes(was_due) .. key) end
    if is_due then call('ZADD', scope.order, '0', 'W' .. time_bytes(is_due) .. key) end
  end
  if not new then
    call('HDEL', scope.rows, key)
    return previous_rank
  end
  call('HSET', scope.rows, key, record_text(new))
  if scope.extras == 0 and (new.data ~= '' or new.segments ~= '') then
    scope.extras = 1 -- From now on a slice must fetch records as well as members.
    save_period(scope)
  end
  return previous_rank, file_row(scope, key, new, true, ranked)
end

local function get_row(scope, key)
  return scope.live and parse_record(scope, call('HGET', scope.rows, key)) or false
end

local function remove_member(scope, member)
  local key = sub(member, scope.width + (scope.tie_sign == 0 and 2 or 9))
  put_row(scope, key, get_row(scope, key), false)
end

local function trim(scope)
  if scope.cap > 0 and size(scope, 'A') > scope.cap then
    remove_member(scope, call('ZRANGE', scope.order, scope.cap + 1, scope.cap + 1)[1])
  end
end
