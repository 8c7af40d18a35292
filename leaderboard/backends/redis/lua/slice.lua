-- uses: ranks
-- ARGV[3]: view. ARGV[4], ARGV[5]: the edges of a range. ARGV[6]: limit. ARGV[7]: offset.
-- ARGV[8]: '1' to take from the range's end. ARGV[9]: a key to centre on, or ''.
-- Returns position, rank, total, members and, if members do not say all, records.
local view, limit, offset, around = ARGV[3], tonumber(ARGV[6]), tonumber(ARGV[7]), ARGV[9]
local scope = current_scope(1)
if not scope.live then return {0, 1, 0, {}, {}} end
local total = size(scope, view)
local start = ARGV[4] == '' and 0 or position(scope, view, ARGV[4])
local stop = math.max(start, ARGV[5] == '\255' and total or position(scope, view, ARGV[5]))
if around ~= '' then
  local member = listed(scope, view, around, call('HGET', scope.rows, around))
  if not member then return {0, 1, total, {}, {}} end
  start = math.max(0, math.min(rank_of(scope, view, member, 'o') - 1 - math.floor(limit / 2), stop - limit))
elseif ARGV[8] == '1' then
  stop = math.max(start, stop - offset)
  start = math.max(start, stop - limit)
else
  start = math.min(stop, start + offset)
end
stop = math.min(stop, start + limit)
if start == stop then return {start, start + 1, total, {}, {}} end

local base = view == 'A' and 1 or call('ZLEXCOUNT', scope.order, '-', '(' .. view)
local members, records = call('ZRANGE', scope.order, base + start, base + stop - 1), {}
if scope.extras == 1 or scope.tie_sign == 0 then
  local key_from = #view + scope.width + (scope.tie_sign == 0 and 1 or 8)
  for i, member in ipairs(members) do records[i] = call('HGET', scope.rows, sub(member, key_from)) end
end
local rank = scope.ranks == 'o' and start + 1 or rank_of(scope, view, sub(members[1], #view + 1), scope.ranks)
return {start, rank, total, members, records}
