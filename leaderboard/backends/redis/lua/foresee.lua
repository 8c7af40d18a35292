-- uses: ranks
-- ARGV[3]: view. ARGV[4]: head. Returns a new player's position and rank.
local view, head = ARGV[3], ARGV[4]
local scope = current_scope(1)
if not scope.live then return {0, 1} end
local edge = member_of(scope, '\255', head, math.max(now(), read('>d', scope.state, 9) + 1))
local place = position(scope, view, edge)
return {place, scope.ranks == 'o' and place + 1 or rank_of(scope, view, edge, scope.ranks)}
