-- uses: table standing windows
-- What a submit does to a player's row. Twin: merge() in rules/policy.py.
local function keeps_off(submit, old)
  return submit.only and (submit.only == 'n') == (old ~= false)
end

-- Each value ends in a NUL. A change is a new value, or KEEP.
local function merge_segments(held, changes)
  local merged, from, next_change, any = '', 1, 1, false
  while next_change <= #changes do
    local old, value = ''
    if from <= #held then old, from = read('s', held, from) end
    value, next_change = read('s', changes, next_change)
    if value == KEEP then value = old end
    merged, any = merged .. value .. '\0', any or value ~= ''
  end
  return any and merged or ''
end

-- The new row, which equals `old` if nothing changes.
local function merge(scope, old, submit)
  if keeps_off(submit, old) then return old end -- [options]
  local flags, held, held_at, tail = 0, false, false, ''
  if old then
    local head_form, high, low, rest = scope.width == 8 and '>Bc8I3I4' or '>Bc' .. scope.width .. 'I3I4'
    flags, held, high, low, rest = read(head_form, old)
    held_at = (high - HIGH_ZERO) * LOW_RANGE + low
    if rest <= #old then tail = sub(old, rest) end
  elseif submit.lacks_ban or is_hidden(scope, submit.key) then
    flags = IS_HIDDEN
  end
  local score, at, only_zeros = next_standing(submit, held, held_at, flags >= ONLY_ZEROS)

  -- A game usually sends the segments that the player has already.
  local changes = submit.segments
  if changes and old and changes == segments_of(scope, old) then changes = false end -- [segments]
  if scope.oldest or submit.data or changes or submit.kept_segments then -- [data segments windows]
    local extras = read_extras(scope, old)
    if scope.oldest then -- [windows]
      if submit.dated and math.floor(submit.at / scope.step) < scope.oldest then return old end
      score, at, only_zeros = add_step(scope, extras, submit, held, score, at, only_zeros)
    end
    if score and submit.data then extras.data = submit.data end
    if not old and submit.kept_segments then extras.segments = submit.kept_segments end
    if changes then extras.segments = merge_segments(extras.segments, changes) end -- [segments]
    tail = extras_text(extras)
    if not score then return sub(old, 1, scope.width + 8) .. tail end
  end

  if not score then return old end
  local low = at % LOW_RANGE
  flags = flags % 2 + (only_zeros and ONLY_ZEROS or 0)
  -- The tail can be long, and `pack` would copy it a byte at a time.
  return pack('>Bc0I3I4', flags, score, (at - low) / LOW_RANGE + HIGH_ZERO, low) .. tail
end
