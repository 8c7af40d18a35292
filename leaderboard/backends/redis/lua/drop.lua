-- KEYS: meta, lists, then the rows and order of some periods. ARGV[3]: the board's birth, so that a
-- resend cannot drop its successor. ARGV[4]: 'P' to drop the board, or 'X' and a time to drop the
-- expired periods before it. Then the list item of each of those periods.
-- Returns the items that remain, up to 200. The board goes when none does. Damage is no obstacle.
local meta, lists, kind = KEYS[1], KEYS[2], ARGV[4]:sub(1, 1)
if (redis.call('HGET', meta, 'born') or '') ~= ARGV[3] then return {} end
for i = 5, #ARGV do
  local period = ARGV[i]:sub(9)
  redis.call('UNLINK', KEYS[2 * i - 7], KEYS[2 * i - 6])
  redis.call('HDEL', meta, 'P' .. period, 'S' .. period)
  redis.call('ZREM', lists, 'P' .. ARGV[i]:sub(2), 'X' .. ARGV[i]:sub(2))
end
local stop = kind == 'P' and 'P\255' or ARGV[4]
local left = redis.call('ZRANGEBYLEX', lists, '[' .. kind, '(' .. stop, 'LIMIT', '0', '200')
if kind == 'P' and #left == 0 then redis.call('UNLINK', meta, lists) end
return left
