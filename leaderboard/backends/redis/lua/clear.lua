-- uses: table
-- ARGV[3], ARGV[4]: the edges of a range. ARGV[5]: the most rows to remove from it.
-- The whole table goes at once, however large. Returns how many rows went.
local scope = for_writing(current_scope(1))
local removed = 0
if scope.live and ARGV[3] == '' and ARGV[4] == '\255' then
  removed = call('HLEN', scope.rows) - 1
  if removed > 0 then empty_table(scope) end
elseif scope.live then
  for _, view in ipairs({'A', 'H'}) do
    local from, to = '[' .. view .. ARGV[3], '(' .. view .. ARGV[4]
    for _, member in ipairs(call('ZRANGEBYLEX', scope.order, from, to, 'LIMIT', '0', ARGV[5] - removed)) do
      remove_member(scope, member)
      removed = removed + 1
    end
  end
end
return finish(tostring(removed))
