-- KEYS: the hold. ARGV[3]: 'take', 'renew' or 'release'. ARGV[4]: a channel that the caller listens
-- on. A hold lasts while that has a listener, and for a moment after another caller has missed
-- it, in which a holder whose connection broke, or whose server was replaced, can listen again.
-- 'take' returns 1 if it was had, 0 if it is held, and -1 if that is not yet clear.
-- 'renew' returns the number of listeners.
local GRACE = 1500000
local call, action, channel = redis.call, ARGV[3], ARGV[4]
local time = call('TIME')
local now = time[1] * 1000000 + time[2]
local held = call('HMGET', KEYS[1], 'channel', 'missed')
if held[1] and held[1] ~= channel then
  if action ~= 'take' then return 1 end
  if call('PUBSUB', 'SHARDNUMSUB', held[1])[2] > 0 then return 0 end
  local missed = tonumber(held[2])
  if not missed then call('HSET', KEYS[1], 'missed', string.format('%.0f', now)) end
  if not missed or math.abs(now - missed) < GRACE then return -1 end
elseif action == 'release' or action == 'renew' and not held[1] then
  call('UNLINK', KEYS[1])
  return 1
end
call('HSET', KEYS[1], 'channel', channel, 'missed', '')
call('EXPIRE', KEYS[1], 86400)
return action == 'take' and 1 or call('PUBSUB', 'SHARDNUMSUB', channel)[2]
