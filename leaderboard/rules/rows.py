"""Rows: a player's entry as a tuple whose natural order is the board's order.

    (sort_score, tie, key)                                         most rows
    (sort_score, 0,   key, at)                                     with ties="key"
    (sort_score, tie, key, at, data, segments, only_zeros, steps)  with anything more to hold

A sort score is the score with its "high" columns negated, so that the best row sorts first. `tie`
is the time, negated for ties="latest". Keys are unique, so a comparison never looks past the key.
`data` is JSON text. `segments` has the values in the order of their names, and may end early. Both
use "" for none. `only_zeros` says that nothing else was added so far. `steps` is a rolling board's
history.

An edge is a tuple that sorts between rows. It marks where a range starts or stops.
"""

from collections.abc import Callable, Mapping
from math import inf
from operator import mul
from typing import Any, NamedTuple

from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.values import (
    MAX_SCORE,
    Key,
    Number,
    Score,
    check_bound,
    check_int_key,
    check_number,
    check_str_key,
    check_sum,
    check_text,
)

SortScore = Any  # A number or a tuple of numbers, the same throughout one board.
Row = tuple[Any, ...]
Edge = tuple[Any, ...]
Step = tuple[int, SortScore, int, bool, str]  # step number, sort score, at, only zeros, data
Fields = tuple[SortScore, int, str, tuple[str, ...], bool, tuple[Step, ...]]

SCORE, TIE, KEY, AT, DATA, SEGMENTS, ONLY_ZEROS, STEPS = range(8)
COHORT = ""  # The name of a league's first segment, which only the library sets.
COHORT_COLUMN = 0


class Range(NamedTuple):
    """The rows from `start` up to `stop`. None is the end of the board."""

    start: Edge | None = None
    stop: Edge | None = None


def before(sort_score: SortScore) -> Edge:
    return (sort_score, -inf)


def before_row(row: Row) -> Edge:
    """Also all that decides the row's place."""
    return row[: KEY + 1]


def after_row(row: Row) -> Edge:
    key = row[KEY]
    return (row[SCORE], row[TIE], key + "\0" if isinstance(key, str) else key + 1)


def segments_of(row: Row) -> tuple[str, ...]:
    return row[SEGMENTS] if len(row) > SEGMENTS else ()


def steps_of(row: Row) -> tuple[Step, ...]:
    return row[STEPS] if len(row) > STEPS else ()


class Layout:
    """Converts between what users see and the rows of a board with given rules."""

    def __init__(
        self,
        order: str | tuple[str, ...],
        ties: str,
        keys: type,
        segments: tuple[str, ...],
        *,
        step: int,
        steps: int,
        counted_parts: int,
    ) -> None:
        self.scalar = isinstance(order, str)
        columns = (order,) if isinstance(order, str) else order
        self.signs = tuple(-1 if column == "high" else 1 for column in columns)
        self.sign = self.signs[0]
        self.negated = sum(1 << column for column, sign in enumerate(self.signs) if sign < 0)
        self.tie_sign = {"earliest": 1, "latest": -1, "key": 0}[ties]
        self.check_key: Callable[[object], Key] = check_int_key if keys is int else check_str_key
        self.segment_names = segments
        self.step = step
        self.steps = steps
        self.counted_parts = counted_parts  # 0 where scores have no parts.

    def sort_score(self, score: object) -> SortScore:
        if self.scalar:
            return check_number(score) * self.sign
        if not isinstance(score, (tuple, list)) or len(score) != len(self.signs):
            raise InvalidInput(
                f"score must be a tuple of {len(self.signs)} numbers, not {shown(score)}"
            )
        for value in score:  # Ints in range, the usual case, need no call of `check_number`.
            if type(value) is not int or abs(value) > MAX_SCORE:
                return tuple(map(mul, map(check_number, score), self.signs))
        return tuple(map(mul, score, self.signs))

    def check_stored(self, score: object) -> SortScore:
        """A score that comes back from outside, in a dump or a cursor. Its signs stay."""
        if self.scalar:
            return check_sum(score)
        if not isinstance(score, tuple | list) or len(score) != len(self.signs):
            raise InvalidInput(f"{shown(score)} is not a score of {len(self.signs)} columns")
        return tuple(map(check_sum, score))

    def score(self, sort_score: SortScore) -> Score:
        score: Score = (
            sort_score * self.sign if self.scalar else tuple(map(mul, sort_score, self.signs))
        )
        return score

    def first_column(self, sort_score: SortScore) -> Number:
        first: Number = (sort_score if self.scalar else sort_score[0]) * self.sign
        return first

    def time(self, row: Row) -> int:
        at: int = row[AT] if len(row) > AT else row[TIE] * self.tie_sign
        return at

    def segments(self, row: Row) -> dict[str, str]:
        """The values that users see, by name."""
        named, values = {}, iter(segments_of(row))
        for name in self.segment_names:  # In half the time of a comprehension over `zip`.
            if (value := next(values, "")) and name:
                named[name] = value
        return named

    def row(
        self,
        key: Key,
        sort_score: SortScore,
        at: int,
        data: str = "",
        segments: tuple[str, ...] = (),
        only_zeros: bool = False,
        steps: tuple[Step, ...] = (),
    ) -> Row:
        tie = at if self.tie_sign == 1 else at * self.tie_sign
        if steps or data or segments or only_zeros:
            return (sort_score, tie, key, at, data, segments, only_zeros, steps)
        return (sort_score, tie, key) if self.tie_sign else (sort_score, 0, key, at)

    def fields(self, row: Row) -> Fields:
        """What `row()` takes after the key."""
        if len(row) > DATA:
            return row[SCORE], row[AT], row[DATA], row[SEGMENTS], row[ONLY_ZEROS], row[STEPS]
        return row[SCORE], self.time(row), "", (), False, ()

    def newcomer(self, sort_score: SortScore, at: int) -> Edge:
        """Where a new player would land; last among equals when their key would decide."""
        return (sort_score, at * self.tie_sign + 1) if self.tie_sign else (sort_score, inf)

    def between(self, low: object, high: object) -> Range:
        """The rows whose first column lies within the inclusive bounds."""
        bounds = [
            None if low is None else check_bound(low, "low") * self.sign,
            None if high is None else check_bound(high, "high") * self.sign,
        ]
        first, last = bounds if self.sign == 1 else reversed(bounds)
        return Range(
            None if first is None else before(first if self.scalar else (first,)),
            None if last is None else (last if self.scalar else (last, inf), inf),
        )

    def oldest_step(self, now: int) -> int:
        """The number of the oldest step that is still inside the rolling window."""
        return now // self.step - self.steps + 1

    def segment_column(self, name: object) -> int:
        if name == COHORT or name not in self.segment_names:
            known = ", ".join(map(repr, filter(None, self.segment_names))) or "none"
            raise InvalidInput(f"unknown segment {shown(name)}; this board has {known}")
        return self.segment_names.index(name)

    def segment_changes(self, segments: object) -> tuple[str | None, ...]:
        """For each segment name its new value, "" to remove it, or None to leave it."""
        if not isinstance(segments, Mapping):
            raise InvalidInput(f"segments must map names to values, not {shown(segments)}")
        changes: list[str | None] = [None] * len(self.segment_names)
        for name, value in segments.items():
            column = self.segment_column(name)
            changes[column] = "" if value is None else check_text(value, f"segment {name!r}")
        return tuple(changes)
