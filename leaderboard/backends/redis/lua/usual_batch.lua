-- uses: table usual_submit
-- The tuned part: a batch without options for one table, as one command of each kind.
-- Takes the writes from ARGV[4] on. Returns false, having written nothing, if anything is unusual.
local function usual_batch(scope)
  if scope.width > 8 or scope.tie_sign ~= 1 or scope.ranks == 'd' or scope.cap > 0 or scope.oldest
    or scope.hides or not scope.live or scope.start < scope.keep_from
    or scope.frozen == 1 or scope.board.frozen == 1 then return false end
  local keys, heads = {}, {}
  for i = 1, #ARGV - 4 do
    local _, key, head, options = read('>I2I2c0Bc0', ARGV[i + 3])
    if options <= #ARGV[i + 3] then return false end
    keys[i], heads[i] = key, head
  end
  local stored, latest = call('HMGET', scope.rows, unpack(keys)), {}
  local stamp, update = math.max(now() - 1, scope.board.stamp), scope.update
  for i, key in ipairs(keys) do
    local record, new = latest[key] or stored[i], heads[i]
    if record and (#record > 16 or record:byte(1) > 0) then return false end
    local held = record and sub(record, 2, 9)
    stamp = stamp + 1
    if update == 'a' then
      new = whole_sum(held or ZERO, new)
      if not new or record and read_time(record, 10) > stamp then return false end
    end
    if new ~= held and not (held and update == 'b' and read_number(held, 1) < read_number(new, 1)) then
      latest[key] = '\0' .. new .. time_bytes(stamp)
    end
  end

  local gone, come, fields, count = {}, {}, {}, 0
  for i, key in ipairs(keys) do
    local record = latest[key]
    if record then
      latest[key], count = nil, count + 2
      if stored[i] then gone[#gone + 1] = 'A' .. sub(stored[i], 2) .. key end
      come[count - 1], come[count] = '0', 'A' .. sub(record, 2) .. key
      fields[count - 1], fields[count] = key, record
    end
  end
  if #gone > 0 then call('ZREM', scope.order, unpack(gone)) end
  if count > 0 then
    call('ZADD', scope.order, unpack(come))
    call('HSET', scope.rows, unpack(fields))
  end
  scope.board.stamp, scope.board.touched = stamp, count > 0
  return true
end
