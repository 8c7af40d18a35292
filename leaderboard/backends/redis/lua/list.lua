-- uses: scope fields
-- ARGV[3], ARGV[4]: a range of the lists set. ARGV[5]: the most records to give.
-- Returns the last member, then each record's field and text.
local scope = open_scope(1)
local members = call('ZRANGEBYLEX', scope.lists, ARGV[3], ARGV[4], 'LIMIT', '0', ARGV[5])
local reply = {members[#members] or ''}
for i, member in ipairs(members) do
  reply[2 * i] = field_of(member)
  reply[2 * i + 1] = call('HGET', scope.meta, reply[2 * i])
end
return reply
