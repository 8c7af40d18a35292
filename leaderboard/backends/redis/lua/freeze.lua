-- uses: table
-- ARGV[3]: 1 to freeze, 0 to reopen. A settled period stays frozen.
local frozen = tonumber(ARGV[3])
local scope = for_writing(current_scope(1))
if scope.period == '' then
  scope.board.touched, scope.board.frozen = scope.board.frozen ~= frozen, frozen
elseif scope.live or frozen == 1 and scope.start >= scope.keep_from then
  if not scope.live then empty_table(scope) end
  if scope.frozen ~= math.max(frozen, scope.settled) then
    scope.frozen = frozen
    save_period(scope)
  end
end
return finish('')
