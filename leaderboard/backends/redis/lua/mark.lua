-- uses: table tokens
-- ARGV[3]: key. ARGV[4]: 'hide', 'unhide' or 'erase'. The scopes are periods of one board.
-- Returns '1' if tokens are left to erase.
local key, hidden, erase = ARGV[3], ARGV[4] == 'hide', ARGV[4] == 'erase'
local scopes = {}
for n = 1, #KEYS / 4 do scopes[n] = for_writing(current_scope(n)) end
local meta, lists, field = KEYS[1], KEYS[2], 'H' .. key
if (hidden and call('HSET', meta, field, '') or call('HDEL', meta, field)) == 1 then
  if hidden then call('ZADD', lists, '0', field) else call('ZREM', lists, field) end
  scopes[1].board.touched = true
end
for _, scope in ipairs(scopes) do
  local old = get_row(scope, key)
  if old and (erase or old.hidden ~= hidden) then
    local new = not erase and copy_row(old)
    if new then new.hidden = hidden end
    put_row(scope, key, old, new)
    trim(scope)
  end
end
local tokens = erase and first_members(lists, 'T' .. pack('>I2c0', #key, key), '\255', '1000') or {}
for _, token in ipairs(tokens) do forget_token(scopes[1], token) end
return finish(#tokens == 1000 and '1' or '0')
