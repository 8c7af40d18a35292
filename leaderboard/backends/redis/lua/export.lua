-- uses: scope
-- ARGV[3]: an HSCAN cursor. Returns the board's state, the next cursor, and keys with records.
local scope = open_scope(1)
local page = scope.live and call('HSCAN', scope.rows, ARGV[3], 'COUNT', '500') or {'0', {}}
return {scope.state, page[1], page[2]}
