"""What a submit does to a player's row. Twins: lua/policy.lua and lua/window.lua."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

from leaderboard.rules.rows import Head, Layout, Row, Step
from leaderboard.rules.sums import add_scores
from leaderboard.rules.values import Key

Standing = tuple[Head, int, bool]  # head, at, blank


class Options(NamedTuple):
    """A submit's checked options. None always means "not given"."""

    update: str | None = None
    at: int | None = None
    data: str | None = None
    segments: Sequence[str | None] | None = None
    only: str | None = None
    token: str | None = None
    token_ttl: int = 0


NO_OPTIONS = Options()


def _is_zero(head: Head) -> bool:
    return not (any(head) if type(head) is tuple else head)


def contest(
    update: str, held: Standing | None, head: Head, at: int, dated: bool
) -> Standing | None:
    """The standing after a submit, or None if the submit loses to the one held.

    A `dated` submit brought its own time, and the outcome must not depend on when it arrives.
    """
    if held is None:
        return head, at, update == "add" and _is_zero(head)
    held_head, held_at, blank = held
    if update == "add":
        if _is_zero(head):
            return (held_head, at, True) if blank and dated and at < held_at else held
        total = add_scores(held_head, head)
        if total == held_head and not dated:
            return held
        return total, at if blank or at > held_at else held_at, False
    if update == "best":
        wins = head < held_head or (dated and head == held_head and at < held_at)
        return (head, at, False) if wins else None
    if dated:
        return (head, at, False) if at >= held_at else None
    return held if head == held_head else (head, at, False)


def merge(
    layout: Layout,
    update: str,
    old: Row | None,
    key: Key,
    head: Head,
    options: Options,
    stamp: int,
    now: int,
) -> Row | None:
    """The player's row after a submit: `old` itself if nothing changes."""
    override, given_at, new_data, new_segments, only, _, _ = options
    if only and (only == "new") != (old is None):
        return old
    update = override or update
    dated = given_at is not None
    at = stamp if given_at is None else given_at
    held: Standing | None = None
    data = ""
    segments: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    if old:
        held_head, held_at, data, segments, blank, steps = layout.fields(old)
        held, key = (held_head, held_at, blank), old[2]

    standing = contest(update, held, head, at, dated)
    if layout.step:
        number = (at if dated else now) // layout.step
        if dated and number < layout.oldest_step(now):
            return old
        if update == "replace":
            if dated and steps and number < steps[-1][0]:
                standing = None
            elif standing and standing is not held:
                steps = ((number, head, at, False, ""),)
            elif standing and number > steps[-1][0]:
                steps += ((number, head, at, False, ""),)
        else:
            step_data = data if standing and new_data is None else new_data
            steps = _record_step(update, steps, number, head, at, dated, step_data)
    if standing and new_data is not None:
        data = new_data
    if new_segments:
        segments = _merge_segments(segments, new_segments)
    head, at, blank = standing or held  # type: ignore[misc]  # A first submit never loses.
    new = layout.row(key, head, at, data, segments, blank, steps)
    return old if new == old else new


def _record_step(
    update: str,
    steps: tuple[Step, ...],
    number: int,
    head: Head,
    at: int,
    dated: bool,
    data: str | None,
) -> tuple[Step, ...]:
    index = bisect_left(steps, (number,))
    known = steps[index] if index < len(steps) and steps[index][0] == number else None
    standing = contest(update, known and known[1:4], head, at, dated)
    if standing is None:
        return steps
    if update == "add":
        data = ""  # Only a best score can come back when another expires, and its data with it.
    elif data is None:
        data = known[4] if known else ""
    return (*steps[:index], (number, *standing, data), *steps[index + bool(known) :])


def retire(layout: Layout, update: str, row: Row, oldest: int) -> Row | None:
    """A rolling board's row without its steps before `oldest`; None if none is left."""
    held_head, held_at, data, segments, _, steps = layout.fields(row)
    steps = steps[bisect_left(steps, (oldest,)) :]
    if not steps:
        return None
    _, head, at, blank, _ = steps[0]  # Under "replace" all steps hold the same score.
    if update == "best":
        _, head, at, _, step_data = min(steps, key=lambda step: step[1:3])
        if (head, at) != (held_head, held_at):
            data = step_data
    elif update == "add":
        # Losing a negative step can push a sum out of range, and expiry cannot be refused.
        head = reduce(partial(add_scores, saturate=True), (step[1] for step in steps))
        scored = [step[2] for step in steps if not step[3]]
        at, blank = max(scored, default=at), not scored
    return layout.row(row[2], head, at, data, segments, blank, steps)


def amend(layout: Layout, row: Row, options: Options) -> Row:
    head, at, data, segments, blank, steps = layout.fields(row)
    if options.data is not None:
        data = options.data
    if options.segments:
        segments = _merge_segments(segments, options.segments)
    return layout.row(row[2], head, at, data, segments, blank, steps)


def _merge_segments(held: tuple[str, ...], changes: Sequence[str | None]) -> tuple[str, ...]:
    merged = tuple(
        old if new is None else new
        for old, new in zip(held or ("",) * len(changes), changes, strict=True)
    )
    return merged if any(merged) else ()


def moved(layout: Layout, old: Row | None, new: Row | None) -> bool:
    """Whether the score or its time changed: what `Result.changed` reports."""
    if old is None or new is None:
        return old is not new
    return bool(old[0] != new[0] or layout.time(old) != layout.time(new))
