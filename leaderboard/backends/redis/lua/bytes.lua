-- Times as bytes that sort as the times do, and ranges of members. Twin: codec.py.
local call, pack, read, sub = redis.call, struct.pack, struct.unpack, string.sub

local function time_bytes(time)
  local low = time % 4294967296
  return pack('>I3I4', (time - low) / 4294967296 + 8388608, low)
end

local function read_time(text, from)
  local high, low = read('>I3I4', text, from)
  return (high - 8388608) * 4294967296 + low
end

-- The first `limit` members that lie behind `prefix` and before `prefix .. stop`.
local function first_members(set, prefix, stop, limit)
  return call('ZRANGEBYLEX', set, '[' .. prefix, '(' .. prefix .. stop, 'LIMIT', '0', limit)
end
