-- uses: bytes
-- A record's field is '=', its kind, its key with the length, and its item. Its timed member is '@',
-- its kind, its time, its item, a NUL and its key. This gives the field of either.
local function field_of(member)
  if sub(member, 1, 1) == '=' then return member end
  local item, from = read('s', member, 10)
  return pack('>c1c1I2c0', '=', sub(member, 2, 2), #member - from + 1, sub(member, from)) .. item
end
