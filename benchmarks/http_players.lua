-- For wrk: a random player's entry or, given a token, a submit for a random player.
-- Arguments: how many players, a seed, and optionally the token.

local players, template

function init(arguments)
  players = tonumber(arguments[1])
  math.randomseed(tonumber(arguments[2]))
  -- Players and scores are written with a fixed width, so one template fits every request.
  if arguments[3] then
    local headers = { Authorization = "Bearer " .. arguments[3] }
    local body = '{"key":"player0000000","score":100}'
    template = wrk.format("POST", "/v1/boards/arena/scores", headers, body)
  else
    template = wrk.format("GET", "/v1/boards/arena/entries/player0000000")
  end
  template = template:gsub("player0000000", "player%%07d"):gsub('"score":100', '"score":%%d')
end

function request()
  return template:format(math.random(players) - 1, math.random(100, 999))
end
