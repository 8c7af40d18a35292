-- uses: bytes
-- A row as a table, and as its text in the rows hash. Twin: codec.py.
local function parse_row(scope, text)
  if not text then return false end
  local flags, width = text:byte(1), scope.width
  local segments, data, oldest, steps = '', '', false, ''
  if #text > width + 8 then
    local rest
    segments, data, rest = read('>I2c0I2c0', text, width + 9)
    if rest <= #text then oldest, steps = read('>d', text, rest), sub(text, rest + 8) end
  end
  return {
    hidden = flags % 2 == 1, only_zeros = flags >= 2, score = sub(text, 2, width + 1),
    at = read_time(text, width + 2), segments = segments, data = data, oldest = oldest, steps = steps,
  }
end

local function row_text(row)
  local flags = (row.hidden and 1 or 0) + (row.only_zeros and 2 or 0)
  local text = string.char(flags) .. row.score .. time_bytes(row.at)
  if row.segments == '' and row.data == '' and not row.oldest then return text end
  return text .. pack('>I2c0I2c0', #row.segments, row.segments, #row.data, row.data)
    .. (row.oldest and pack('>d', row.oldest) or '') .. row.steps
end

local function copy_row(row)
  return {
    hidden = row.hidden, only_zeros = row.only_zeros, score = row.score, at = row.at,
    segments = row.segments, data = row.data, oldest = row.oldest, steps = row.steps,
  }
end

-- Each value ends in a NUL. Each change is '=' for "leave it", or '+' and the new value.
local function merge_segments(held, changes)
  local merged, from, any = {}, 1, false
  for kind, value in changes:gmatch('(.)(%Z*)%z') do
    local old = ''
    if from <= #held then old, from = read('s', held, from) end
    merged[#merged + 1] = kind == '+' and value or old
    any = any or merged[#merged] ~= ''
  end
  return any and table.concat(merged, '\0') .. '\0' or ''
end
