"""What a submit does to a player's row. Twins: lua/policy.lua and lua/windows.lua."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial, reduce
from itertools import zip_longest
from typing import Final, NamedTuple

from leaderboard.rules.rows import (
    KEY,
    SCORE,
    SEGMENTS,
    Layout,
    Row,
    SortScore,
    Step,
)
from leaderboard.rules.sums import add_scores, take_back
from leaderboard.rules.times import MAX_AHEAD
from leaderboard.rules.values import MAX_SCORE, Key

HeldScore = tuple[SortScore, int, bool]  # sort score, at, only zeros


class Options(NamedTuple):
    """A submit's checked options. None always means "not given"."""

    update: str | None = None
    at: int | None = None
    data: str | None = None
    segments: Sequence[str | None] | None = None
    only: str | None = None
    token: str | None = None
    token_ttl: int = 0
    expect: tuple[SortScore | None] | None = None
    overtaken: int = 0
    batch_token: str | None = None  # That of a `submit_many`, which only history is told.
    kept_segments: tuple[str, ...] | None = None  # Those with which a new row starts, after a void.
    part: str | None = None
    fingerprint: SortScore | None = None  # What its token remembers, if not the score.


NO_OPTIONS = Options()
STEP_DATA: Final = 4  # In a Step, which stays a plain tuple, as there can be millions.

# Two more policies, which set a score outright. A correction also passes a frozen board.
SET, CORRECT = "set", "correct"


def next_score(
    update: str, held: HeldScore | None, score: SortScore, at: int, dated: bool
) -> HeldScore | None:
    """The outcome after a submit, or None if the submit loses to the one held.

    A `dated` submit brought its own time, and the outcome must not depend on when it arrives.
    """
    zero = update == "add" and not (any(score) if type(score) is tuple else score)
    if held is None:
        return score, at, zero
    held_score, held_at, only_zeros = held
    if update == "add":
        if zero:
            return (held_score, at, True) if only_zeros and dated and at < held_at else held
        if (
            type(score) is not int
            or type(total := held_score + score) is not int
            or not (-MAX_SCORE <= total <= MAX_SCORE)
        ):
            total = add_scores(held_score, score)
        if total == held_score and not dated:
            return held
        # Only a wrong clock can have dated the held score that far ahead.
        later = at > held_at or (not dated and held_at > at + MAX_AHEAD)
        return total, at if only_zeros or later else held_at, False
    if update == "best":
        wins = score < held_score or (dated and score == held_score and at < held_at)
        return (score, at, False) if wins else None
    if dated:
        return (score, at, False) if at >= held_at or update != "replace" else None
    return held if score == held_score else (score, at, False)


def remembered(score: SortScore, options: Options) -> SortScore:
    """By which a repeat of a submit's token is told from another submit with the same token."""
    return score if options.fingerprint is None else options.fingerprint


def keeps_off(only: str | None, old: Row | None) -> bool:
    return bool(only) and (only == "new") != (old is None)


def may_have_kept_segments(layout: Layout, options: Options | None) -> bool:
    """Whether a submit that creates a row has yet to be told what a void may have kept."""
    options = options or NO_OPTIONS
    return (
        bool(layout.segment_names)
        and options.kept_segments is None
        and (not options.segments or None in options.segments)
    )


def merge(
    layout: Layout,
    update: str,
    old: Row | None,
    key: Key,
    score: SortScore,
    options: Options | None,
    stamp: int,
    now: int,
) -> Row | None:
    """The player's row after a submit: `old` itself if nothing changes."""
    folding, given_at, new_data, new_segments = update, None, None, None
    if options:
        override, given_at, new_data, new_segments, only, _, _, _, _, _, kept_segments, _, _ = (
            options
        )
        if only and keeps_off(only, old):
            return old
        update = override or update
        if new_segments and old and len(old) > SEGMENTS and new_segments == old[SEGMENTS]:
            new_segments = None
    held: HeldScore | None = None
    data = ""
    segments: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    if old is None:
        segments = (options and kept_segments) or ()
    elif len(old) == 3:
        held_score, tie, key = old
        held = held_score, tie if layout.tie_sign == 1 else -tie, False
    elif len(old) == 4:
        held_score, _, key, held_at = old
        held = held_score, held_at, False
    else:
        held_score, _, key, held_at, data, segments, only_zeros, steps = old
        held = held_score, held_at, only_zeros

    dated = given_at is not None
    at = stamp if given_at is None else given_at
    outcome = next_score(update, held, score, at, dated)
    if layout.step:
        number = (at if dated else now) // layout.step
        if dated and number < layout.oldest_step(now):
            return old
        if outcome and update in (SET, CORRECT):
            own = "" if folding != "best" else data if new_data is None else new_data
            outcome = score, at, folding == "add" and _is_zero(score)
            steps = ((number, *outcome, own),)
        elif update == "replace":
            if dated and steps and number < steps[-1][0]:
                outcome = None
            elif outcome and outcome is not held:
                steps = ((number, score, at, False, ""),)
            elif outcome and number > steps[-1][0]:
                steps += ((number, score, at, False, ""),)
        else:
            step_data = data if outcome and new_data is None else new_data
            steps = _record_step(update, steps, number, score, at, dated, step_data)
    elif outcome is None and not new_segments:
        return old
    if outcome and new_data is not None:
        data = new_data
    if new_segments:
        segments = merge_segments(segments, new_segments)
    score, at, only_zeros = outcome or held  # type: ignore[misc]  # A first submit never loses.
    if layout.tie_sign == 1 and not (steps or data or segments or only_zeros):
        new: Row = score, at, key  # As `layout.row` would, for most rows.
    else:
        new = layout.row(key, score, at, data, segments, only_zeros, steps)
    return old if new == old else new


def _is_zero(score: SortScore) -> bool:
    return not (any(score) if type(score) is tuple else score)


def _record_step(
    update: str,
    steps: tuple[Step, ...],
    number: int,
    score: SortScore,
    at: int,
    dated: bool,
    data: str | None,
) -> tuple[Step, ...]:
    index = end = len(steps)
    if steps and steps[-1][0] >= number:
        index = index - 1 if steps[-1][0] == number else bisect_left(steps, (number,))
    known = steps[index] if index < end and steps[index][0] == number else None
    outcome = next_score(update, known and known[1:4], score, at, dated)
    if outcome is None:
        return steps
    if update == "add":
        data = ""  # Only a best score can come back when another expires, and its data with it.
    elif data is None:
        data = known[STEP_DATA] if known else ""
    score, at, only_zeros = outcome
    step = number, score, at, only_zeros, data
    return steps[:index] + (step,) + steps[index + 1 if known else index :]  # noqa: RUF005


def fold_steps(update: str, steps: Sequence[Step], data: str) -> tuple[SortScore, int, bool, str]:
    """The outcome that some steps add up to, and its data: `data`, unless a step's own."""
    _, score, at, only_zeros, _ = steps[0]  # Under "replace" all steps hold the same score.
    if update == "best":
        _, score, at, only_zeros, data = min(steps, key=lambda step: step[1:3])
    elif update == "add":
        # Losing a negative step can push a sum out of range, and expiry cannot be refused.
        score = reduce(partial(add_scores, bounded=False), (step[1] for step in steps))
        scored = [when for _, _, when, zero, _ in steps if not zero]
        at, only_zeros = max(scored, default=at), not scored
    return score, at, only_zeros, data


def retire(layout: Layout, update: str, row: Row, oldest: int) -> Row | None:
    """A rolling board's row without its steps before `oldest`; None if none is left.

    The remaining steps are folded again only if the expired ones cannot simply be taken back.
    """
    score, at, data, segments, only_zeros, steps = layout.fields(row)
    cut = bisect_left(steps, (oldest,))
    expired, steps = steps[:cut], steps[cut:]
    if not steps:
        return None
    for _, part, part_at, _, _ in expired:
        if update == "add":
            score = None if only_zeros or part_at >= at else take_back(score, part)
        elif update == "replace" or (part, part_at) == (score, at):
            score = None
        if score is None:
            score, at, only_zeros, data = fold_steps(update, steps, data)
            break
    return layout.row(row[KEY], score, at, data, segments, only_zeros, steps)


def unretire(layout: Layout, update: str, row: Row, expired: tuple[Step, ...]) -> Row:
    """The row that `retire` turns into `row` by taking these steps."""
    if update == "replace" or not expired:  # What was replaced never comes back.
        return row
    score, at, data, segments, only_zeros, steps = layout.fields(row)
    parts = (*expired, (steps[0][0], score, at, only_zeros, data))
    score, at, only_zeros, data = fold_steps(update, parts, data)
    return layout.row(row[KEY], score, at, data, segments, only_zeros, expired + steps)


def amend(layout: Layout, update: str, row: Row, options: Options) -> Row:
    score, at, data, segments, only_zeros, steps = layout.fields(row)
    if options.data is not None:
        data = options.data
        if update == "best" and layout.step:  # The score's step brings the data back with it.
            steps = tuple((*step[:4], data) if step[1:3] == (score, at) else step for step in steps)
    if options.segments:
        segments = merge_segments(segments, options.segments)
    return layout.row(row[KEY], score, at, data, segments, only_zeros, steps)


def merge_segments(held: tuple[str, ...], changes: Sequence[str | None]) -> tuple[str, ...]:
    merged = tuple((old or "") if new is None else new for old, new in zip_longest(held, changes))
    return merged if any(merged) else ()


def moved(layout: Layout, old: Row | None, new: Row | None) -> bool:
    """Whether the score or its time changed: what `Result.changed` reports."""
    if old is None or new is None:
        return old is not new
    return bool(old[SCORE] != new[SCORE] or layout.time(old) != layout.time(new))
