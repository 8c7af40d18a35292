-- uses: scope
-- ARGV[3]: 'H' for hidden marks, 'P' for periods or 'T' for tokens. ARGV[4]: the last item so far.
-- Returns up to 1,000 more items, each followed by its value in the meta hash.
local kind = ARGV[3]
local scope = open_scope(1)
local reply = {}
for _, item in ipairs(call('ZRANGEBYLEX', scope.lists, '(' .. ARGV[4], '(' .. kind .. '\255', 'LIMIT', '0', '1000')) do
  reply[#reply + 1] = item
  reply[#reply + 1] = call('HGET', scope.meta, kind == 'P' and 'P' .. sub(item, 9) or item)
end
return reply
