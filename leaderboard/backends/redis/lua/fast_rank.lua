-- uses: layout
-- The fast path for one ranked player's ordinal rank, with lookup.lua's arguments and reply.
-- It runs before the rest of the script is even defined, and leaves all other cases to that.
if #ARGV == 6 and ARGV[3] == 'A' and ARGV[4] == 'o' then
  local call = redis.call
  local id, width, tie_sign, from, to, expired, step = struct.unpack(SCOPE, ARGV[6])
  local now = tonumber(ARGV[2]) or to == 2 ^ 53 and 0
  if not now then
    local time = call('TIME')
    now = time[1] * 1000000 + time[2]
  end
  if tie_sign == 1 and step == 0 and expired == 0 and now >= from and now < to
    and call('HGET', KEYS[1], 'id') == id and call('EXISTS', KEYS[2]) == 1 then
    local text = call('HGET', KEYS[3], ARGV[5])
    local rank = text and call('ZRANK', KEYS[4], 'A' .. text:sub(2, width + 8) .. ARGV[5])
    if rank then return {0, text, rank} end
  end
end
