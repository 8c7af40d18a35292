-- uses: table
-- ARGV[3]: key. ARGV[4]: 'remove', 'segments', or 'data' to set that too. ARGV[5]: segment
-- changes. ARGV[6]: data. Returns '1' if the player was there.
local key, action = ARGV[3], ARGV[4]
local scope = for_writing(current_scope(1))
local old = get_row(scope, key)
if not old then return finish('0') end
local new = action ~= 'remove' and copy_row(old)
if new and ARGV[5] ~= '' then new.segments = merge_segments(old.segments, ARGV[5]) end
if action == 'data' then new.data = ARGV[6] end
if not new or record_text(new) ~= record_text(old) then put_row(scope, key, old, new) end
return finish('1')
