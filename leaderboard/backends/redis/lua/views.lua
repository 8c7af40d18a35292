-- uses: ranks
-- Adds a member to a view or takes it out, and keeps that view's distinct scores.
local function file_in(scope, view, member, adding)
  if adding then call('ZADD', scope.order, '0', view .. member) else call('ZREM', scope.order, view .. member) end
  if scope.ranks == 'd' and view ~= 'H' then
    local score = sub(member, 1, scope.width)
    if adding then
      call('ZADD', scope.order, '0', 'D' .. view .. score)
    elseif not first_members(scope.order, view .. score, '\255', '1')[1] then
      call('ZREM', scope.order, 'D' .. view .. score)
    end
  end
end
