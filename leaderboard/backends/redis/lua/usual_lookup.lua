-- The tuned part: one listed player's ordinal rank, with lookup.lua's arguments and reply.
-- It runs before the rest of the script is even defined, and leaves anything unusual to it.
if #ARGV == 6 and ARGV[3] == 'A' and ARGV[4] == 'o' then
  local call = redis.call
  local id, width, tie_sign, _, _, _, _, step, _, from, to, keep_from, start, at =
    struct.unpack('>c8Bbc1c1Bddddddd', ARGV[6])
  local now = tonumber(ARGV[2]) or to == 2 ^ 53 and 0
  if not now then
    local time = call('TIME')
    now = time[1] * 1000000 + time[2]
  end
  if tie_sign == 1 and step == 0 and now >= from and now < to and start >= keep_from
    and call('HGET', KEYS[1], 'id') == id and call('EXISTS', KEYS[2]) == 1 then
    local record = call('HGET', KEYS[3], ARGV[5])
    local rank = record and call('ZRANK', KEYS[4], 'A' .. record:sub(2, width + 8) .. ARGV[5])
    if rank and call('HEXISTS', KEYS[1], 'P' .. ARGV[6]:sub(at)) == 1 then return {0, record, rank} end
  end
end
