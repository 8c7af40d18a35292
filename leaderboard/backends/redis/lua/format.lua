-- KEYS: the store's format, and a key that exists while it is being upgraded. ARGV[3]: a format to
-- record in place of none or of 1, or ''. Returns the server's time, the format and that existence.
local found = redis.call('GET', KEYS[1]) or ''
if ARGV[3] ~= '' and (found == '' or found == '1') then
  if found == '1' then redis.call('SET', KEYS[2], '') end
  redis.call('SET', KEYS[1], ARGV[3])
  found = ARGV[3]
end
local time = redis.call('TIME')
return {time[1] * 1000000 + time[2], found, redis.call('EXISTS', KEYS[2])}
