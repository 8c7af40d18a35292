-- uses: scope
-- ARGV[3]: the current period, or ''. Returns the version, and 1 if the scope is frozen.
local scope = current_scope(1, 'current')
local version, stamp, frozen = read('>ddB', scope.state)
if ARGV[3] ~= '' and scope.fetched ~= ARGV[3] then
  version = math.max(version + 1, server_now())
  call('HSET', scope.meta, 'current', ARGV[3], 'state', pack('>ddB', version, stamp, frozen))
end
return {version, scope.live and math.max(frozen, scope.frozen) or frozen}
