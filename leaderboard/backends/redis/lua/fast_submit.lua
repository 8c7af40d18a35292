-- uses: layout bytes
-- The fast path, with write.lua's arguments and reply. It accepts submits without options, one for
-- each board or many for one, to the boards that _is_plain() in codec.py accepts.
-- It runs before the rest of the script is even defined, and leaves all other cases to that.
local function whole_sum(held, score)
  local a, b = read_number(held, 1), read_number(score, 1)
  return b ~= 0 and a % 1 == 0 and b % 1 == 0 and math.abs(a + b) < 2 ^ 53 and number_bytes(a + b)
end

-- A row's text after a submit: `text` itself if it stays, or nil to decline.
local function next_text(text, score, stamp, update, step)
  local held, tail = text and sub(text, 2, 9), text and sub(text, 17) or ''
  if text and (text:byte(1) > 0 or tail ~= '' and sub(tail, 1, 2) ~= '\0\0') then return end
  local new = score
  if update == 'a' then
    new = whole_sum(held or ZERO, score)
    if not new or text and read_time(text, 10) > stamp then return end
  elseif held and (held == score or update == 'b' and read_number(held, 1) < read_number(score, 1)) then
    return text
  end
  if step then
    if sub(tail, 1, 4) ~= '\0\0\0\0' then return end
    local newest, part, part_at, _, _, rest = read(STEP, tail, 13)
    part = newest < step and score or newest == step and part_at <= stamp and whole_sum(part, score)
    if not part then return end
    tail = sub(tail, 1, 12) .. pack(STEP, step, 8, part, stamp, 0, 0, '') .. sub(tail, newest < step and 13 or rest)
  end
  return '\0' .. new .. time_bytes(stamp) .. tail
end

local function fast_submit()
  local boards, ranked = (#KEYS - 1) / 4, ARGV[3] == '1'
  local each = #ARGV - 3 - boards
  if ranked then each = each / boards end
  if each < 1 or ranked and each ~= 1 or boards > (ranked and 16 or 1) then return end
  local time = call('TIME')
  time = time[1] * 1000000 + time[2]
  local changes, watched = KEYS[#KEYS], false
  local now, caller, plans = tonumber(ARGV[2]) or time, 'C' .. sub(ARGV[1], 1, 12), {}
  for n = 1, boards do
    local arg, k = ARGV[#ARGV - boards + n], 4 * n
    local id, _, _, from, to, expired, step, steps, _, _, update, signs, staged, accepted, period = read(SCOPE, arg)
    if accepted == 0 or expired == 1 or now < from or now >= to then return end
    local keys, scores, hidden = {0}, {0}, {0} -- With room for one.
    for i = 1, each do
      local item = ARGV[2 + n + i]
      if item:byte(1) ~= 83 then return end -- 'S'
      local number, key, score, options = read('>I2I2c0Bc0', item, 2)
      if number ~= n or options <= #item then return end
      keys[i], scores[i], hidden[i] = key, score, pack('>c2I2c0', HIDDEN, #key, key)
    end
    for other = 1, n - 1 do
      if KEYS[4 * other - 3] == KEYS[k - 3] then return end
    end
    local found = call('HMGET', KEYS[k - 3], 'id', 'state', caller, FROZEN, FROZEN .. period, PAUSE, unpack(hidden))
    for i = 4, #found do
      if found[i] then return end
    end
    step = step > 0 and math.floor(now / step)
    -- The list of changes counts four times, so that one call answers two questions.
    local keys_there = call('EXISTS', KEYS[k - 2], KEYS[k - 1], KEYS[k], changes, changes, changes, changes)
    watched = keys_there == 7
    if found[1] ~= id or n == 1 and not (found[3] and read('>d', found[3]) < read('>d', ARGV[1], 13))
      or keys_there % 4 < 3
      or step and first_members(KEYS[k], 'W', time_bytes(step - steps + 1), '1')[1] then return end
    local version, stamp = read(CLOCKS, found[2])
    stamp = now <= stamp and stamp < now + MAX_AHEAD and stamp or now - 1
    local stored, latest = call('HMGET', KEYS[k - 1], unpack(keys)), {}
    for i = 1, each do
      local key = keys[i]
      latest[key] = next_text(latest[key] or stored[i], scores[i], stamp + i, update, step)
      if not latest[key] then return end
    end
    plans[n] = {keys, stored, latest, version, stamp + each, period, signs, staged == 0 and id}
  end

  local reply = ''
  for n = boards, 1, -1 do
    local keys, stored, latest, version, stamp, period, signs, id = unpack(plans[n])
    local order, gone, come, fields, count = KEYS[4 * n], {false}, {0, 0}, {0, 0}, 0
    local old, new = stored[1], latest[keys[1]]
    local previous_rank = ranked and old and call('ZRANK', order, 'A' .. sub(old, 2, 16) .. keys[1]) or 0
    for i = 1, each do
      local key = keys[i]
      local text = latest[key]
      if text and text ~= stored[i] then
        latest[key], count = nil, count + 2
        if stored[i] then gone[gone[1] and #gone + 1 or 1] = 'A' .. sub(stored[i], 2, 16) .. key end
        come[count - 1], come[count] = '0', 'A' .. sub(text, 2, 16) .. key
        fields[count - 1], fields[count] = key, text
        if watched and id then call('RPUSH', changes, pack(CHANGE, 'r', id, #period, period, #key, key) .. text) end
      end
    end
    if count > 0 then
      if gone[1] then call('ZREM', order, unpack(gone)) end
      call('ZADD', order, unpack(come))
      call('HSET', KEYS[4 * n - 1], unpack(fields))
      version = math.max(version + 1, time)
    end
    if ranked then
      local rank, previous = count > 0 and call('ZRANK', order, come[2]) or previous_rank, old and sub(old, 2, 9) or ''
      reply = '\0' .. pack(RESULT, signs, rank, previous_rank, count / 2, 8, sub(new, 2, 9), #previous, previous, #period, period) .. reply
    end
    if n > 1 then
      call('HSET', KEYS[4 * n - 3], 'state', pack(CLOCKS, version, stamp))
    else
      call('HSET', KEYS[1], 'state', pack(CLOCKS, version, stamp), caller, sub(ARGV[1], 13) .. pack('>d', time) .. reply)
    end
  end
  return reply
end

local fast_reply = fast_submit()
if fast_reply then return fast_reply end
