-- uses: layout announce
-- KEYS: meta, lists. ARGV[3]: 'find', 'create' or 'alter'. For the last two, ARGV[4...]: the format,
-- the rules and a new id; then a new board's space, or the id to alter; and what to announce.
-- Returns the server's time, then: nothing, 'damaged', or the board's format, rules, birth, id,
-- space, and whether it is new or being upgraded.
local call, meta, lists = redis.call, KEYS[1], KEYS[2]
local time = call('TIME')
local now = time[1] * 1000000 + time[2]
if call('EXISTS', meta) == 0 then
  if call('EXISTS', lists) == 1 then return {now, 'damaged'} end
  if ARGV[3] ~= 'create' then return {now} end
  call('ZADD', lists, '0', '#' .. ARGV[7])
  call('HSET', meta, 'format', ARGV[4], 'rules', ARGV[5], 'id', ARGV[6], 'space', ARGV[7],
    'born', string.format('%.0f', now), 'state', struct.pack(CLOCKS, now, -2 ^ 53), NEW, TRUE)
  announce(ARGV[8])
elseif ARGV[3] == 'alter' and call('HGET', meta, 'id') == ARGV[7] then
  local version, stamp = struct.unpack(CLOCKS, call('HGET', meta, 'state'))
  call('HSET', meta, 'rules', ARGV[5], 'id', ARGV[6], 'state', struct.pack(CLOCKS, math.max(version + 1, now), stamp))
  announce(ARGV[8])
end
local reply = {now}
for i, value in ipairs(call('HMGET', meta, 'format', 'rules', 'born', 'id', 'space', NEW, 'upgrading')) do
  reply[i + 1] = value or ''
end
return reply
