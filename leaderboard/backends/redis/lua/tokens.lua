-- uses: scope
-- A token's field is 'T', the key with its length, and the token. Its value is a receipt: the
-- expiry, the head and the outcome. The lists set finds it by player ('T') and by expiry ('E').
local function forget_token(scope, field)
  local receipt = call('HGET', scope.meta, field)
  if receipt then
    call('HDEL', scope.meta, field)
    call('ZREM', scope.lists, field, 'E' .. sub(receipt, 1, 7) .. field)
  end
end

local function remember_token(scope, field, receipt)
  for _, item in ipairs(first_members(scope.lists, 'E', time_bytes(now() + 1), '8')) do
    forget_token(scope, sub(item, 9))
  end
  forget_token(scope, field)
  call('HSET', scope.meta, field, receipt)
  call('ZADD', scope.lists, '0', field, '0', 'E' .. sub(receipt, 1, 7) .. field)
end
