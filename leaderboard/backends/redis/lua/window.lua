-- uses: contest record
-- A rolling row's steps, newest first. Twins: _record_step() and retire() in rules/policy.py.
local function step_text(number, head, at, blank, data)
  return pack('>dBc0dBI2c0', number, #head, head, at, blank and 1 or 0, #data, data)
end

-- The step that starts at `from`, and where the next one does.
local function read_step(steps, from)
  local number, head, at, blank, data, next_from = read('>dBc0dBI2c0', steps, from)
  return {number = number, head = head, at = at, blank = blank == 1, data = data}, next_from
end

local function record_step(row, update, number, head, at, dated, data)
  local steps, from, to, known = row.steps, 1, 1, false
  while from <= #steps do
    local step, next_from = read_step(steps, from)
    if step.number == number then known, to = step, next_from end
    if step.number <= number then break end
    from, to = next_from, next_from
  end
  local new_head, new_at, blank = contest(update, known, head, at, dated)
  if not new_head then return end
  data = update == 'b' and (data or known and known.data) or ''
  row.steps = sub(steps, 1, from - 1) .. step_text(number, new_head, new_at, blank, data) .. sub(steps, to)
  row.oldest = math.min(row.oldest or number, number)
end

-- The row without its expired steps, or false; and how many steps were read.
local function retire(scope, old)
  local live, from = {}, 1
  while from <= #old.steps do
    local step, next_from = read_step(old.steps, from)
    if step.number < scope.oldest then break end
    live[#live + 1], from = step, next_from
  end
  if #live == 0 then return false, 0 end
  local row, lead = copy_row(old), live[#live]
  row.steps, row.oldest = sub(old.steps, 1, from - 1), lead.number
  for i = #live - 1, 1, -1 do
    local step = live[i]
    if scope.update == 'a' then
      lead.head = add_heads(lead.head, step.head, true)
      if not step.blank then lead.at, lead.blank = lead.blank and step.at or math.max(lead.at, step.at), false end
    elseif scope.update == 'b' and (is_better(step.head, lead.head) or step.head == lead.head and step.at < lead.at) then
      lead = step
    end
  end
  if scope.update == 'b' and (lead.head ~= old.head or lead.at ~= old.at) then row.data = lead.data end
  row.head, row.at, row.blank = lead.head, lead.at, lead.blank
  return row, #live
end
