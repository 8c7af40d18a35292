-- For wrk: the URL as a random player. Argument: a file with one player token on each line.

local requests = {}

function init(arguments)
  for token in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("GET", nil, { Authorization = "Bearer " .. token })
  end
end

function request()
  return requests[math.random(#requests)]
end
