-- uses: bytes
-- A head has 8 bytes a column: a double, changed so that it sorts as bytes. Twin: codec.py.
local ZERO = '\128\0\0\0\0\0\0\0'

local function complement(text)
  local high, low = read('>I4I4', text)
  return pack('>I4I4', 4294967295 - high, 4294967295 - low)
end

local function read_number(head, from)
  if head:byte(from) >= 128 then return -read('>d', head, from) end
  return (read('>d', complement(sub(head, from, from + 7))))
end

local function number_bytes(x)
  if x == 0 then return ZERO end
  return x > 0 and pack('>d', -x) or complement(pack('>d', x))
end
