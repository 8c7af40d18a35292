-- uses: scope
-- ARGV[3], ARGV[4]: the members of the lists set after and before which to look. ARGV[5]: what
-- takes the place of a member's first ARGV[6] bytes to make its field.
-- Returns up to 1,000 members, each followed by its field's value.
local scope = open_scope(1)
local reply = {}
for _, member in ipairs(call('ZRANGEBYLEX', scope.lists, '(' .. ARGV[3], '(' .. ARGV[4], 'LIMIT', '0', '1000')) do
  reply[#reply + 1] = member
  reply[#reply + 1] = call('HGET', scope.meta, ARGV[5] .. sub(member, ARGV[6] + 1))
end
return reply
