-- uses: scope
-- Makes a write apply once. A client sends one call at a time on each of its lanes, numbering
-- them; the board remembers each lane's last number and reply.
local LANE_LIFE = 3600 * 1000000
local lane, number = 'C' .. sub(ARGV[1], 1, 12), read('>d', ARGV[1], 13)
local last_call = call('HGET', KEYS[1], lane)
if last_call then
  local last_number = read('>d', last_call)
  if last_number > number then refuse('late', 1) end
  if last_number == number then
    call('HSET', KEYS[1], lane, last_call) -- Gives a WAIT that follows something to wait for.
    return sub(last_call, 17)
  end
end

local function admit_lane()
  local time = server_now()
  for _, item in ipairs(first_members(KEYS[2], 'C', time_bytes(time - LANE_LIFE), '4')) do
    local other = 'C' .. sub(item, 9)
    local used = read('>d', call('HGET', KEYS[1], other), 9)
    call('ZREM', KEYS[2], item)
    if used < time - LANE_LIFE then
      call('HDEL', KEYS[1], other)
    else
      call('ZADD', KEYS[2], '0', 'C' .. time_bytes(used) .. sub(other, 2))
    end
  end
  call('ZADD', KEYS[2], '0', 'C' .. time_bytes(time) .. sub(lane, 2))
end

local boards = {}

-- Gives the scope the state that it shares with the other periods of its board.
local function for_writing(scope)
  local board = boards[scope.meta]
  if not board then
    local version, stamp, frozen = read('>ddB', scope.state)
    board = {version = version, stamp = stamp, frozen = frozen, touched = false}
    boards[scope.meta] = board
  end
  scope.board = board
  return scope
end

local function finish(reply)
  if not last_call then admit_lane() end
  for meta, board in pairs(boards) do
    -- Following the clock, a version still grows after a drop, or a failover that lost writes.
    local version = board.touched and math.max(board.version + 1, server_now()) or board.version
    local state = pack('>ddB', version, board.stamp, board.frozen)
    if meta == KEYS[1] then
      call('HSET', meta, 'state', state, lane, pack('>dd', number, server_now()) .. reply)
    else
      call('HSET', meta, 'state', state)
    end
  end
  return reply
end
