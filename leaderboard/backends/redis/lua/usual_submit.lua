-- uses: heads
-- The tuned part: the usual submit, to one board or several, with submit.lua's arguments and reply.
-- It runs before the rest of the script is even defined, and leaves anything unusual to it.
local function whole_sum(held, head)
  local a, b = read_number(held, 1), read_number(head, 1)
  return b ~= 0 and a % 1 == 0 and b % 1 == 0 and math.abs(a + b) < 2 ^ 53 and number_bytes(a + b)
end

local function usual_submit(count)
  local time = call('TIME')
  time = time[1] * 1000000 + time[2]
  local now, lane, plans = tonumber(ARGV[2]) or time, 'C' .. sub(ARGV[1], 1, 12), {}
  for n = 1, count do
    local item, arg, k = ARGV[3 + n], ARGV[3 + count + n], 4 * n
    local _, key, head, options = read('>I2I2c0Bc0', item)
    local id, width, tie_sign, ranks, update, _, cap, step, steps, from, to, keep_from, start, at =
      read('>c8Bbc1c1Bddddddd', arg)
    if options <= #item or width > 8 or tie_sign ~= 1 or ranks ~= 'o' or cap > 0
      or now < from or now >= to or start < keep_from then return end
    local period = sub(arg, at)
    local found = call('HMGET', KEYS[k - 3], 'id', 'state', 'P' .. period, 'H' .. key, lane)
    if found[1] ~= id or not found[3] or found[4] or found[3]:byte(9) == 1
      or n == 1 and not (found[5] and read('>d', found[5]) < read('>d', ARGV[1], 13))
      or call('EXISTS', KEYS[k - 2], KEYS[k - 1], KEYS[k]) < 3
      or keep_from > -2 ^ 53 and first_members(KEYS[k - 2], 'X', time_bytes(keep_from), '1')[1] then return end
    local version, stamp, frozen = read('>ddB', found[2])
    local record = call('HGET', KEYS[k - 1], key)
    if frozen == 1 or record and record:byte(1) > 0 then return end
    stamp = math.max(now, stamp + 1)

    local held, tail, new = record and sub(record, 2, 9), record and sub(record, 17) or '', head
    if update == 'a' then
      new = whole_sum(held or ZERO, head)
      if not new or record and read_time(record, 10) > stamp then return end
    elseif held and update == 'b' and read_number(held, 1) <= read_number(head, 1) then
      new = held
    end
    if step > 0 then
      local number = math.floor(now / step)
      if update ~= 'a' or sub(tail, 1, 4) ~= '\0\0\0\0'
        or first_members(KEYS[k], 'W', time_bytes(number - steps + 1), '1')[1] then return end
      local newest, part, part_at = read('>dBc0d', tail, 13)
      part = newest < number and head or newest == number and part_at <= stamp and whole_sum(part, head)
      if not part then return end
      tail = sub(tail, 1, 12) .. pack('>dBc0dBI2', number, 8, part, stamp, 0, 0) .. sub(tail, newest < number and 13 or 41)
    elseif tail ~= '' and read('>I2', tail) > 0 then
      return -- The player is in segments.
    end
    plans[n] = {key, record, held, new, tail, version, stamp, period}
  end

  local reply = ''
  for n = count, 1, -1 do
    local key, record, held, new, tail, version, stamp, period = unpack(plans[n])
    local k, changed = 4 * n, new ~= held
    local old_member = record and 'A' .. sub(record, 2, 16) .. key
    local previous_rank = record and call('ZRANK', KEYS[k], old_member) or 0
    local rank = previous_rank
    if changed then
      local place = new .. time_bytes(stamp)
      local member = 'A' .. place .. key
      if record then call('ZREM', KEYS[k], old_member) end
      call('ZADD', KEYS[k], '0', member)
      call('HSET', KEYS[k - 1], key, '\0' .. place .. tail)
      rank, version = call('ZRANK', KEYS[k], member), math.max(version + 1, time)
    end
    reply = pack('>ddBBBI2', rank, previous_rank, changed and 1 or 0, 8, held and 8 or 0, #period)
      .. new .. (held or '') .. period .. reply
    local state = pack('>ddB', version, stamp, 0)
    if n > 1 then
      call('HSET', KEYS[k - 3], 'state', state)
    else
      call('HSET', KEYS[1], 'state', state, lane, sub(ARGV[1], 13) .. pack('>d', time) .. reply)
    end
  end
  return reply
end

local usual_reply = ARGV[3] == '1' and usual_submit(#KEYS / 4)
if usual_reply then return usual_reply end
