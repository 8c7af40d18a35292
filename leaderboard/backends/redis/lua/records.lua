-- uses: once fields
-- A record's text is its time, or UNTIMED, and its value. The lists set has its field and, if it
-- has a time, a member that sorts by that.
local UNTIMED = '\255\255\255\255\255\255\255'

local function timed_member(field, text)
  local key, item = read('>I2c0', field, 3)
  return '@' .. sub(field, 2, 2) .. sub(text, 1, 7) .. sub(field, item) .. '\0' .. key
end

-- An empty text removes the record. `old` is its text, if known. Says whether anything changed.
local function put_record(scope, field, text, old)
  old = old or call('HGET', scope.meta, field) or ''
  if old == text then return false end
  if text == '' then call('HDEL', scope.meta, field) else call('HSET', scope.meta, field, text) end
  if sub(old, 1, 7) ~= sub(text, 1, 7) then
    if old ~= '' then call('ZREM', scope.lists, field, timed_member(field, old)) end
    if text ~= '' then
      call('ZADD', scope.lists, '0', field, '0', sub(text, 1, 7) == UNTIMED and field or timed_member(field, text))
    end
  end
  tell_watchers(scope, 'e', field, text)
  return true
end

local function expire_records(scope, kind, before, limit)
  local members = first_members(scope.lists, '@' .. kind, time_bytes(before), limit)
  for _, member in ipairs(members) do put_record(scope, field_of(member), '') end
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
