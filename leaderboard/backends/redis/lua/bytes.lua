-- uses: layout
-- Times and sort scores as bytes that sort as they do, and ranges of members. Twin: codec.py.
local call, pack, read, sub = redis.call, struct.pack, struct.unpack, string.sub
local ZERO = '\128\0\0\0\0\0\0\0'

local function time_bytes(time)
  local low = time % 4294967296
  return pack('>I3I4', (time - low) / 4294967296 + 8388608, low)
end

local function read_time(text, from)
  local high, low = read('>I3I4', text, from)
  return (high - 8388608) * 4294967296 + low
end

-- A negative number has all of its bits turned.
local function read_number(score, from)
  local high, low = read('>I4I4', score, from)
  if high >= 2147483648 then return -read('>d', score, from) end
  return (read('>d', pack('>I4I4', 4294967295 - high, 4294967295 - low)))
end

local function number_bytes(x)
  if x >= 0 then return x == 0 and ZERO or pack('>d', -x) end
  local high, low = read('>I4I4', pack('>d', x))
  return pack('>I4I4', 4294967295 - high, 4294967295 - low)
end

-- The first `limit` members that lie behind `prefix` and before `prefix .. stop`.
local function first_members(set, prefix, stop, limit)
  return call('ZRANGEBYLEX', set, '[' .. prefix, '(' .. prefix .. stop, 'LIMIT', '0', limit)
end

-- The member that shows a rolling table to be out of step with the clock, if any: a 'V' with the last
-- step retired, if that is live again, or a 'W' with one that has expired. A clock that is only a little
-- behind leaves it alone, or two clients would keep undoing each other's work.
local function window_work(order, now, step, steps)
  local from, to = math.floor((now + MAX_AHEAD) / step) - steps + 1, math.floor(now / step) - steps + 1
  return call('ZRANGEBYLEX', order, '[V' .. time_bytes(from), '(W' .. time_bytes(to), 'LIMIT', '0', '1')[1]
end
