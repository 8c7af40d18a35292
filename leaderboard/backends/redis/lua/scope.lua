-- uses: bytes
-- ARGV[1]: the call's id. ARGV[2]: the time, or '' for the server's. Then the script's own
-- arguments, with one for each scope last. KEYS: meta, lists, rows and order of each scope.
local server_time
local function server_now()
  if not server_time then
    local time = call('TIME')
    server_time = time[1] * 1000000 + time[2]
  end
  return server_time
end

local function now()
  return ARGV[2] == '' and server_now() or tonumber(ARGV[2])
end

local function refuse(reason, detail)
  error({err = string.format('LEADERBOARD %s %.0f ', reason, detail)})
end

-- `field` is one more meta field to fetch, as `scope.fetched`.
local function open_scope(n, field)
  local arg, k = ARGV[#ARGV - #KEYS / 4 + n], 4 * n
  local id, width, tie_sign, ranks, update, settles, cap, step, steps, from, to, keep_from, start, at =
    read('>c8Bbc1c1Bddddddd', arg)
  local meta, lists, rows, order, period = KEYS[k - 3], KEYS[k - 2], KEYS[k - 1], KEYS[k], sub(arg, at)
  local found = call('HMGET', meta, 'id', 'state', 'P' .. period, field or '')
  if found[1] ~= id then
    refuse(found[1] and 'rules' or call('EXISTS', lists) == 0 and 'unknown' or 'damaged', n)
  end
  -- Every key holds a placeholder, so one that is missing was evicted or deleted.
  local marks = found[3]
  if marks and call('EXISTS', lists, rows, order) < 3 or not marks and call('EXISTS', lists) == 0 then
    refuse('damaged', n)
  end
  if to < 2 ^ 53 or from > -2 ^ 53 then
    local time = now()
    if time < from or time >= to then refuse('moved', time) end
  end
  local frozen, settled, extras = 0, 0, 0
  if marks then start, frozen, settled, extras = read('>dBBB', marks) end
  return {
    n = n, meta = meta, lists = lists, rows = rows, order = order, period = period,
    width = width, tie_sign = tie_sign, ranks = ranks, update = update, cap = cap,
    step = step, oldest = step > 0 and math.floor(now() / step) - steps + 1,
    start = start, keep_from = keep_from, settles = settles,
    frozen = frozen, settled = settled, extras = extras, state = found[2], fetched = found[4],
    live = marks and (start >= keep_from or settles > settled), board = false,
  }
end

-- As open_scope, but first has the client retire a rolling board's expired steps.
local function current_scope(n, field)
  local scope = open_scope(n, field)
  if scope.oldest and first_members(scope.order, 'W', time_bytes(scope.oldest), '1')[1] then
    refuse('due', n)
  end
  return scope
end
