"""What the API answers with. The OpenAPI document is made from these types."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from msgspec import UNSET, Struct, UnsetType

import leaderboard
from leaderboard.aio import AsyncStore
from leaderboard.rules.ruleset import Kind
from leaderboard.rules.values import Key, Number

Score = Number | tuple[Number, ...]


class Problem(Struct):
    """An error, as in RFC 9457. `code` is for programs and `detail` for people."""

    title: str
    status: int
    detail: str
    code: str
    type: str = "about:blank"


class Entry(Struct, gc=False):
    """A player's place. `rank` is null while hidden; `profile` comes with `profiles=true`."""

    rank: int | None
    key: Key
    score: Score
    at: datetime
    data: Any
    segments: dict[str, str]
    profile: Any | UnsetType = UNSET

    @classmethod
    def of(cls, entry: leaderboard.Entry) -> Self:
        return cls(entry.rank, entry.key, entry.score, entry.at, entry.data, entry.segments)


async def present(
    store: AsyncStore, entries: Sequence[leaderboard.Entry], profiles: bool
) -> list[Entry]:
    shown = list(map(Entry.of, entries))
    if profiles:
        known = await store.profiles([entry.key for entry in shown])
        for entry in shown:
            entry.profile = known.get(entry.key)
    return shown


class Entries(Struct):
    entries: list[Entry]


class Page(Entries):
    """Pass `next` or `previous` as `cursor`. Each is null at its end of the board."""

    next: str | None
    previous: str | None


class Standings(Entries):
    """The best entries, and how many players are ranked."""

    count: int


class Me(Struct):
    """`around` has the player among their neighbours. Before they play, it is empty."""

    entry: Entry | None
    around: list[Entry]


class Result(Struct):
    """What a submit did. `changed` says whether the score or its time changed."""

    rank: int | None
    score: Score | None
    previous_rank: int | None
    previous_score: Score | None
    changed: bool
    period: str | None

    @classmethod
    def of(cls, result: leaderboard.Result) -> Self:
        return cls(*result)


class Results(Struct):
    results: dict[str, Result]


class Period(Struct):
    """`end` is when the next one starts. Periods that a function names have no known bounds."""

    key: str
    start: datetime | None
    end: datetime | None


class Periods(Struct):
    """The periods that have ranked players, oldest first. `earlier` is the next `before`."""

    periods: list[Period]
    current: str | None
    earlier: str | None


class Board(Struct):
    """`count` and `frozen` are those of the period and segment asked for."""

    name: str
    kind: Kind
    rules: dict[str, Any]
    version: int
    count: int
    frozen: bool
    current_period: Period | None


class Boards(Struct):
    """Names in order. Pass `next` as `cursor`."""

    boards: list[str]
    next: str | None


class Bin(Struct):
    """The players from `low` up to `high`. Only the last bin includes its `high`."""

    low: Number
    high: Number
    count: int


class Histogram(Struct):
    bins: list[Bin]


class Count(Struct):
    count: int


class Rank(Struct):
    rank: int | None


class Percentile(Struct):
    percentile: float | None


class Values(Struct):
    values: list[str]


class Keys(Struct):
    keys: list[Key]


class Applied(Struct):
    applied: int


class Removed(Struct):
    removed: int


class Health(Struct):
    status: str
