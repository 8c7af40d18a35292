-- uses: contest record window
-- Twin: merge() in rules/policy.py. Returns the new row, or `old` itself if nothing changes.
local function merge(scope, old, item)
  if item.only and (item.only == 'n') == (old ~= false) then return old end
  local update, dated, data = item.update, item.dated, item.data
  local head, at, blank = contest(update, old, item.head, item.at, dated)
  local row = old and copy_row(old) or {
    hidden = false, blank = false, head = '', at = 0, segments = '', data = '', oldest = false, steps = '',
  }
  if scope.oldest then
    local number = math.floor((dated and item.at or now()) / scope.step)
    if dated and number < scope.oldest then return old end
    if update == 'r' then
      local newest, step = old and read('>d', old.steps), step_text(number, item.head, item.at, false, '')
      if dated and old and number < newest then
        head = nil
      elseif head and (dated or not old or head ~= old.head) then
        row.steps, row.oldest = step, number
      elseif head and number > newest then
        row.steps = step .. row.steps
      end
    else
      record_step(row, update, number, item.head, item.at, dated, data or head and row.data)
    end
  end
  if head then row.head, row.at, row.blank, row.data = head, at, blank, data or row.data end
  if item.segments then row.segments = merge_segments(row.segments, item.segments) end
  row.hidden = item.hidden
  if old and row.head == old.head and row.at == old.at and record_text(row) == record_text(old) then return old end
  return row
end
