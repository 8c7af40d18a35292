-- uses: table window
-- Retires expired steps of up to 1,000 players; fewer if they have long histories.
-- Returns '1' if there may be more.
local scope = for_writing(open_scope(1))
local due = first_members(scope.order, 'W', time_bytes(scope.oldest), '1000')
local steps_read = 0
for _, item in ipairs(due) do
  if steps_read > 10000 then return finish('1') end
  local key = sub(item, 9)
  local old = get_row(scope, key)
  local new, count = retire(scope, old)
  put_row(scope, key, old, new)
  steps_read = steps_read + count
end
return finish(#due == 1000 and '1' or '0')
