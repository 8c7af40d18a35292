-- uses: scope sums
-- Twin: next_standing() in rules/policy.py. Returns score, at and only zeros; nothing for a loss.
local function next_standing(update, held, score, at, dated)
  local zero = update == 'a' and score == string.rep(ZERO, #score / 8)
  if not held then return score, at, zero end
  if update == 'a' then
    if zero then
      return held.score, held.only_zeros and dated and math.min(at, held.at) or held.at, held.only_zeros
    end
    local total = add_scores(held.score, score) or refuse('range', 1)
    if total == held.score and not dated then return total, held.at, held.only_zeros end
    local later = at > held.at or not dated and held.at > at + MAX_AHEAD
    return total, (held.only_zeros or later) and at or held.at, false
  elseif update == 'b' then
    if is_better(score, held.score) or dated and score == held.score and at < held.at then return score, at, false end
  elseif dated then
    if at >= held.at or update ~= 'r' then return score, at, false end
  elseif score == held.score then
    return score, held.at, held.only_zeros
  else
    return score, at, false
  end
end
