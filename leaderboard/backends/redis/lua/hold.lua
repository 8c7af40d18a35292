-- uses: table
-- ARGV[3]: 'take', 'release' or 'settle'. ARGV[4]: a channel that the caller listens on.
-- A hold lasts as long as its channel has a listener, so it ends when the holder's process does.
-- 'take' returns the period's settled mark, or '' if it cannot be had.
local action, channel = ARGV[3], ARGV[4]
local scope = for_writing(open_scope(1))
local field = 'S' .. scope.period
local holder = call('HGET', scope.meta, field)
if not scope.live then return finish('') end
if action == 'take' then
  if holder and call('PUBSUB', 'SHARDNUMSUB', holder)[2] > 0 then return finish('') end
  call('HSET', scope.meta, field, channel)
elseif holder == channel then
  call('HDEL', scope.meta, field)
end
if action == 'settle' or action == 'take' and scope.frozen == 0 then
  scope.frozen, scope.settled = 1, action == 'settle' and 1 or scope.settled
  save_period(scope)
end
return finish(tostring(scope.settled))
