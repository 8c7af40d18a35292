-- uses: once fields
-- A record's text is its time, or UNTIMED, and its value. The lists set has its field and, if it
-- has a time, a member that sorts by that. Tokens are too many to have one: they are swept.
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
      call('ZADD', scope.lists, '0', field, '0', (sub(text, 1, 7) == UNTIMED or sub(field, 2, 2) == 'T') and field or timed_member(field, text))
    end
  end
  tell_watchers(scope, 'e', field, text)
  return true
end

-- Looks at four times `limit` tokens, from where the last sweep ended. So sweeps go on for as long
-- as a quarter of what they see has expired.
local function sweep_tokens(scope, before, limit)
  local from = call('HGET', scope.meta, 'swept') or '=T'
  local fields = call('ZRANGEBYLEX', scope.lists, '(' .. from, '(=U', 'LIMIT', '0', 4 * limit)
  for _, field in ipairs(call('ZRANGEBYLEX', scope.lists, '(=T', '[' .. from, 'LIMIT', '0', 4 * limit - #fields)) do
    fields[#fields + 1] = field
  end
  if #fields == 0 then return 0 end
  local count = 0
  for i, text in ipairs(call('HMGET', scope.meta, unpack(fields))) do
    if count == limit then break end
    from = fields[i]
    if read_time(text, 1) < before and put_record(scope, from, '', text) then count = count + 1 end
  end
  call('HSET', scope.meta, 'swept', from)
  return count
end

local function expire_records(scope, kind, before, limit)
  if kind == 'T' then return sweep_tokens(scope, before, limit) end
  local members = first_members(scope.lists, '@' .. kind, time_bytes(before), limit)
  for _, member in ipairs(members) do put_record(scope, field_of(member), '') end
  return #members
end

-- Removes up to 1,000 of a player's records, of whatever kinds there are, and counts them.
local function erase_records(scope, key)
  local count, kind = 0, '\0'
  -- Only a cursor that holds the key goes: a sweep that keeps starting again never gets far.
  local swept, own = call('HGET', scope.meta, 'swept') or '', pack('>c2I2c0', '=T', #key, key)
  if sub(swept, 1, #own) == own then call('HDEL', scope.meta, 'swept') end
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
