-- The last of KEYS is the family's list of changes. `news` says which boards there now are.
local function announce(news)
  if news ~= '' and redis.call('EXISTS', KEYS[#KEYS]) == 1 then redis.call('RPUSH', KEYS[#KEYS], news) end
end
