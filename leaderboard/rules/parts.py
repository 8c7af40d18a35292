"""Scores made of parts, such as a campaign's levels or the races of a series.

A player's *full row* is a row that has their parts, best first, where a rolling board's has its
steps. What the board ranks is that row without them, once the player has parts enough.
"""

from bisect import insort
from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import zip_longest
from typing import Final

from leaderboard.rules import policy
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.policy import (
    CORRECT,
    NO_OPTIONS,
    SET,
    Options,
    keeps_off,
    merge_segments,
    next_score,
)
from leaderboard.rules.rows import AT, DATA, KEY, SCORE, SEGMENTS, STEPS, Layout, Row, SortScore
from leaderboard.rules.sums import sum_numbers
from leaderboard.rules.values import MAX_SCORE, Key, Score

MAX_PARTS = 1000  # For each player and period.

# Sort score, at, only zeros, name. So of equal parts the earliest counts.
Part = tuple[SortScore, int, bool, str]
NAME: Final = 3

_TOKEN = Options._fields.index("token")  # It and the later options stay as they are.


def parts_of(row: Row | None) -> tuple[Part, ...]:
    return row[STEPS] if row else ()


def scores_of(layout: Layout, row: Row | None) -> dict[str, Score]:
    return {name: layout.score(score) for score, _, _, name in parts_of(row)}


def full_row(
    layout: Layout,
    key: Key,
    data: str,
    segments: tuple[str, ...],
    parts: Sequence[Part],
    bounded: bool = False,
) -> Row | None:
    """The `parts` are in order. A player without any has no row.

    Only a submit is `bounded`, and so refused for its sum: a removal or an alter cannot be.
    """
    if not parts:
        return None
    scores, times, _, _ = zip(*parts[: layout.counted_parts])  # noqa: B905
    total: SortScore
    if layout.scalar:
        total = sum_numbers(scores, bounded)
    else:
        total = tuple([sum_numbers(column, bounded) for column in zip(*scores)])  # noqa: B905
    return layout.row(key, total, max(times), data, segments, False, tuple(parts))  # type: ignore[arg-type]


def ranked_row(layout: Layout, row: Row | None) -> Row | None:
    """Where lower wins, a missing part would be an advantage. So such a player is not ranked."""
    if row is None or not is_ranked(layout, row):
        return None
    return layout.row(row[KEY], row[SCORE], row[AT], row[DATA], row[SEGMENTS])


def is_ranked(layout: Layout, row: Row) -> bool:
    return layout.sign < 0 or len(row[STEPS]) >= layout.counted_parts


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
    """As `policy.merge`, for full rows. The policy applies within the submit's part."""
    options = options or NO_OPTIONS
    name, at, only = options.part or "", options.at, options.only
    if only and keeps_off(only, old):
        return old
    if old:
        data, segments, parts = old[DATA], old[SEGMENTS], list(old[STEPS])
    else:
        data, segments, parts = "", options.kept_segments or (), []
    held = _take(parts, name)
    if held is None and len(parts) >= MAX_PARTS:
        raise InvalidInput(f"{shown(key)} has {MAX_PARTS:,} parts, which is the most")
    standing = held and held[:NAME]
    outcome = next_score(
        options.update or update, standing, score, stamp if at is None else at, at is not None
    )
    if outcome and options.data is not None:
        data = options.data
    if options.segments:
        segments = merge_segments(segments, options.segments)
    if outcome and outcome != standing:
        insort(parts, part := (*outcome, name))
        if old and held and (total := _total_after_swap(layout, old, held, part, parts)):
            return layout.row(key, *total, data, segments, False, tuple(parts))
    elif old and (data, segments) == (old[DATA], old[SEGMENTS]):
        return old
    else:
        parts = list(parts_of(old))
    return full_row(layout, key, data, segments, parts, True)


def _total_after_swap(
    layout: Layout, old: Row, held: Part, part: Part, parts: list[Part]
) -> tuple[int, int] | None:
    """The total and its time once `part` has replaced `held`, if whole numbers give them exactly.

    At most one part stops counting and one starts. Skipping the others saves a tenth of a submit.
    """
    last = min(layout.counted_parts, len(parts)) - 1
    lost, lost_at, _, _ = min(held, old[STEPS][last])
    won, won_at, _, _ = min(part, parts[last])
    total, latest = old[SCORE], old[AT]
    are_whole = type(total) is int and type(lost) is int and type(won) is int
    if not are_whole or (lost_at == latest and won_at < latest):  # Or the time is another part's.
        return None
    new = total - lost + won
    return (new, max(latest, won_at)) if abs(total) + abs(new) < MAX_SCORE else None


def merge_for(layout: Layout) -> Callable[..., Row | None]:
    """The `merge` for the rows that history and `store.merge` work with."""
    return merge if layout.counted_parts else policy.merge


def _take(parts: list[Part], name: str) -> Part | None:
    for index, part in enumerate(parts):
        if part[NAME] == name:
            return parts.pop(index)
    return None


def without(layout: Layout, row: Row | None, name: str) -> Row | None:
    """`row` itself if it has no such part."""
    parts = list(parts_of(row))
    if not (row and _take(parts, name)):
        return row
    return full_row(layout, row[KEY], row[DATA], row[SEGMENTS], parts)


def setting(
    layout: Layout, row: Row | None, key: Key, score: SortScore, options: Options
) -> tuple[Key, SortScore, Options]:
    """A submit that has led to the full `row`, as one that sets the ranked row outright.

    It keeps the token, `expect` and `overtaken`, so a back end treats those as for any submit.
    """
    update = CORRECT if options.update == CORRECT else SET
    at, data, segments = 0, None, None  # It is dated, as the part has taken the stamp.
    only: str | None = "existing"  # A player who is not ranked then stays so.
    if row and is_ranked(layout, row):
        score, at, only = row[SCORE], row[AT], None
        if row[DATA] or options.data is not None:
            data = row[DATA]
        if row[SEGMENTS] or options.segments:
            pairs = zip_longest(layout.segment_names, row[SEGMENTS], fillvalue="")
            segments = tuple(value for _, value in pairs)
    fields = update, at, data, segments, only, *options[_TOKEN:]
    return key, score, tuple.__new__(Options, fields)  # A third of the time of `_replace`.


def fingerprint(layout: Layout, part: str, score: SortScore) -> SortScore:
    """A number for a part and its score together, in the form of a sort score."""
    digest = blake2b(ascii((part, layout.score(score))).encode(), digest_size=6).digest()
    number = int.from_bytes(digest)
    return layout.score(number if layout.scalar else (number,) * len(layout.signs))
