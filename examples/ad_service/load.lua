-- For wrk: listings in which each of four filters is sent with probability 0.6.
-- They are made beforehand, so that wrk spends its time on sending.

local function pick(values)
  return values[math.random(#values)]
end

local requests, sent = {}, 0

function init()
  math.randomseed(1)
  for n = 1, 50000 do
    local filters = {}
    for _, filter in ipairs({
      "age=" .. math.random(100),
      "gender=" .. pick({ "M", "F" }),
      "country=" .. pick({ "US", "CA", "JP", "TW" }),
      "platform=" .. pick({ "android", "ios", "web" }),
    }) do
      if math.random() < 0.6 then
        table.insert(filters, filter)
      end
    end
    requests[n] = wrk.format("GET", "/api/v1/ad?" .. table.concat(filters, "&"))
  end
end

function request()
  sent = sent % #requests + 1
  return requests[sent]
end
