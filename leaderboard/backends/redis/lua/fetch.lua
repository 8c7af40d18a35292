-- uses: scope
-- ARGV[3...]: fields of the meta hash. Returns the board's clocks, then each field's value or ''.
local scope = open_scope(1)
local reply = {scope.clocks}
for i = 3, #ARGV - 1 do reply[i - 1] = call('HGET', scope.meta, ARGV[i]) or '' end
return reply
