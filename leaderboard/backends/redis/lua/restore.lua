-- uses: table tokens
-- ARGV[3]: what follows, in pairs: 'state' (stamp, frozen), 'hidden' (key, ''), 'tokens' (field,
-- receipt), 'period' (frozen, settled) or 'rows' (key, record).
local kind = ARGV[3]
local scope = for_writing(open_scope(1))
scope.board.touched = true
for i = 4, #ARGV - 1, 2 do
  local first, second = ARGV[i], ARGV[i + 1]
  if kind == 'state' then
    scope.board.stamp, scope.board.frozen = tonumber(first), tonumber(second)
  elseif kind == 'hidden' then
    call('HSET', scope.meta, 'H' .. first, '')
    call('ZADD', scope.lists, '0', 'H' .. first)
  elseif kind == 'tokens' then
    remember_token(scope, first, second)
  elseif kind == 'period' then
    if not scope.live then empty_table(scope) end
    scope.frozen, scope.settled = tonumber(first), tonumber(second)
    save_period(scope)
  else
    local row = parse_record(scope, second)
    row.hidden = call('HEXISTS', scope.meta, 'H' .. first) == 1
    put_row(scope, first, get_row(scope, first), row)
  end
end
return finish('')
