-- uses: scope
-- Makes a write apply once. Each of a client's connections sends one call at a time and numbers
-- them; the board remembers each one's last number and reply.
local CALLER_LIFE = 3600 * 1000000
local caller, number = 'C' .. sub(ARGV[1], 1, 12), read('>d', ARGV[1], 13)
local last_call = call('HGET', KEYS[1], caller)
if last_call then
  local last_number = read('>d', last_call)
  if last_number > number then refuse('late', 1) end
  if last_number == number then return sub(last_call, 17) end
end

local function admit_caller()
  local time = server_now()
  for _, item in ipairs(first_members(KEYS[2], 'C', time_bytes(time - CALLER_LIFE), '4')) do
    local other = 'C' .. sub(item, 9)
    local used = read('>d', call('HGET', KEYS[1], other) or pack('>dd', 0, 0), 9)
    call('ZREM', KEYS[2], item)
    if used < time - CALLER_LIFE then
      call('HDEL', KEYS[1], other)
    else
      call('ZADD', KEYS[2], '0', 'C' .. time_bytes(used) .. sub(other, 2))
    end
  end
  call('ZADD', KEYS[2], '0', 'C' .. time_bytes(time) .. sub(caller, 2))
end

local boards = {}

-- Opens a scope, with the state that it shares with the other periods of its board.
local function open_for_writing(n)
  local scope = open_scope(n)
  if not boards[scope.meta] then
    local version, stamp = read(CLOCKS, scope.clocks)
    boards[scope.meta] = {version = version, stamp = stamp, touched = false}
  end
  scope.board = boards[scope.meta]
  return scope
end

local function finish(reply)
  if not last_call then admit_caller() end
  for meta, board in pairs(boards) do
    -- Following the clock, a version still grows after a drop, or a failover that lost writes.
    local version = board.touched and math.max(board.version + 1, server_now()) or board.version
    call('HSET', meta, 'state', pack(CLOCKS, version, board.stamp))
  end
  call('HSET', KEYS[1], caller, pack('>dd', number, server_now()) .. reply)
  return reply
end

local watched = call('EXISTS', KEYS[#KEYS]) == 1

local function tell_watchers(scope, what, name, value)
  if watched and not scope.staged then
    call('RPUSH', KEYS[#KEYS], pack(CHANGE, what, scope.id, #scope.period, scope.period, #name, name) .. value)
  end
end
