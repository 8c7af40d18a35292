-- KEYS: meta, lists, and the rows and order of a board without periods.
-- ARGV[3]: this release's format. ARGV[4], ARGV[5]: rules and their id to create it with, or ''.
-- Returns the server's time, then: nothing, 'damaged', or format, rules, birth and 'new' mark.
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
if redis.call('EXISTS', KEYS[1]) == 0 then
  if redis.call('EXISTS', KEYS[2], KEYS[3], KEYS[4]) > 0 then return {now, 'damaged'} end
  if ARGV[4] == '' then return {now} end
  redis.call('ZADD', KEYS[2], '0', '')
  redis.call('HSET', KEYS[1], 'format', ARGV[3], 'rules', ARGV[4], 'id', ARGV[5], 'new', '1',
    'born', string.format('%.0f', now), 'state', struct.pack('>ddB', now, -2 ^ 53, 0))
end
local found = redis.call('HMGET', KEYS[1], 'format', 'rules', 'born', 'new')
return {now, found[1] or '', found[2] or '', found[3] or '', found[4] or ''}
