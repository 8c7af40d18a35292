-- One command on a store-wide key; through a script, as its replies do not depend on the protocol.
-- KEYS: the format key, and the command's key. ARGV[3]: the format to record, or '' if this is a
-- read. ARGV[4...]: the command and its arguments. Returns the time, the format and the reply.
if ARGV[3] ~= '' then redis.call('SET', KEYS[1], ARGV[3], 'NX') end
local time = redis.call('TIME')
local reply = redis.call(ARGV[4], KEYS[2], unpack(ARGV, 5))
return {time[1] * 1000000 + time[2], redis.call('GET', KEYS[1]) or '', reply}
