-- KEYS: meta, lists. ARGV[3...]: keys that are hidden in the whole store.
-- Finishes a new board, which nobody writes to until this has run.
if redis.call('HDEL', KEYS[1], 'new') == 1 then
  for i = 3, #ARGV do
    redis.call('HSET', KEYS[1], 'H' .. ARGV[i], '')
    redis.call('ZADD', KEYS[2], '0', 'H' .. ARGV[i])
  end
end
return ''
