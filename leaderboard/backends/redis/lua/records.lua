-- uses: once
-- A record's field is '=', its kind, its key with the length, and its item. Its text is its time,
-- or UNTIMED, and its value. The lists set has the field, and for a time '@', kind, time and rest.
local UNTIMED = '\255\255\255\255\255\255\255'

local function timed_member(field, text)
  return '@' .. sub(field, 2, 2) .. sub(text, 1, 7) .. sub(field, 3)
end

-- An empty text removes the record. Says whether anything changed.
local function put_record(scope, field, text)
  local old = call('HGET', scope.meta, field) or ''
  if old == text then return false end
  if old ~= '' then call('ZREM', scope.lists, field, timed_member(field, old)) end
  if text == '' then
    call('HDEL', scope.meta, field)
  else
    call('HSET', scope.meta, field, text)
    local timed = sub(text, 1, 7) == UNTIMED and field or timed_member(field, text)
    call('ZADD', scope.lists, '0', field, '0', timed)
  end
  tell_watchers(scope, 'e', field, text)
  return true
end

local function expire_records(scope, kind, before, limit)
  local members = first_members(scope.lists, '@' .. kind, time_bytes(before), limit)
  for _, member in ipairs(members) do put_record(scope, '=' .. kind .. sub(member, 10), '') end
  return #members
end

-- Removes up to 1,000 of a player's records, of whatever kinds there are, and counts them.
local function erase_records(scope, key)
  local count, kind = 0, '\0'
  while count < 1000 do
    local next = call('ZRANGEBYLEX', scope.lists, '(=' .. kind .. '\255', '(=\255', 'LIMIT', '0', '1')[1]
    if not next then break end
    kind = sub(next, 2, 2)
    for _, field in ipairs(first_members(scope.lists, pack('>c2I2c0', next, #key, key), '\255', 1000 - count)) do
      put_record(scope, field, '')
      count = count + 1
    end
  end
  return count
end
