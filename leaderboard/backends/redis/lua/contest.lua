-- uses: scope sums
-- Twin: contest() in rules/policy.py. Returns head, at and blank, or nothing if the submit loses.
local function contest(update, held, head, at, dated)
  local zero = update == 'a' and head == string.rep(ZERO, #head / 8)
  if not held then return head, at, zero end
  if update == 'a' then
    if zero then return held.head, held.blank and dated and math.min(at, held.at) or held.at, held.blank end
    local total = add_heads(held.head, head) or refuse('range', 1)
    if total == held.head and not dated then return total, held.at, held.blank end
    return total, held.blank and at or math.max(at, held.at), false
  elseif update == 'b' then
    if is_better(head, held.head) or dated and head == held.head and at < held.at then return head, at, false end
  elseif dated then
    if at >= held.at then return head, at, false end
  elseif head == held.head then
    return head, held.at, held.blank
  else
    return head, at, false
  end
end
