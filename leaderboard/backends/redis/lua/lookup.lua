-- uses: fast_rank ranks
-- ARGV[3]: view. ARGV[4]: kind of rank. Then the keys.
-- Returns the number of players (for competition ranks only), then each key's row and rank.
local view, ranks = ARGV[3], ARGV[4]
local scope = open_view(view)
local reply = {scope.live and ranks == 'c' and size(scope, view) or 0}
for i = 5, #ARGV - 1 do
  local text = row_text_of(scope, ARGV[i])
  local member = listed(scope, view, ARGV[i], text)
  reply[#reply + 1] = text or ''
  reply[#reply + 1] = member and rank_of(scope, view, member, ranks) or 0
end
return reply
