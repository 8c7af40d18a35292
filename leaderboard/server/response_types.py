"""The bodies of responses. Their names and docstrings appear in the OpenAPI document."""

from collections.abc import Sequence
from datetime import datetime
from itertools import starmap
from typing import Any, Literal, Self, TypeVar

from msgspec import UNSET, Raw, Struct, UnsetType, convert

import leaderboard
from leaderboard.aio import AsyncStore
from leaderboard.api.tooling import fields_of
from leaderboard.rules.declarations import Kind
from leaderboard.rules.leagues import zone
from leaderboard.rules.values import Key, Number
from leaderboard.server.keys import key_to_json

Score = Number | tuple[Number, ...]
ColumnFormat = Literal["number", "time"]
S = TypeVar("S", bound=Struct)


def copied_as(kind: type[S], value: object) -> S:
    """One of the library's values, as the response type that has the same fields."""
    return convert(value, kind, from_attributes=True)


class Problem(Struct):
    """An error, as in RFC 9457. `code` is for programs and `detail` for people.

    `applied` and `uncertain` come with `batch_cut_short`. With `board_closed` and
    `out_of_attempts`, `board` is the one that refused.
    """

    title: str
    status: int
    detail: str
    code: str
    type: str = "about:blank"
    applied: int | UnsetType = UNSET
    uncertain: int | UnsetType = UNSET
    board: str | UnsetType = UNSET


class Neighbour(Struct, gc=False):
    """An entry at `/me`. A token that may not read the board gets only rank, key and score."""

    rank: int | None
    key: Key
    score: Score
    at: datetime | UnsetType = UNSET
    data: Any | UnsetType = UNSET
    segments: dict[str, str] | UnsetType = UNSET
    profile: Any | UnsetType = UNSET


class Entry(Neighbour, gc=False):
    """A player's place. `rank` is null while hidden; `profile` comes with `profiles=true`."""

    at: datetime
    data: Any  # Usually Raw, as stored JSON is sent without being parsed.
    segments: dict[str, str]

    @classmethod
    def of(cls, entry: leaderboard.Entry) -> Self:
        shown = cls(*fields_of([entry], Raw)[0])
        shown.key = key_to_json(shown.key)
        return shown


async def response_entries(
    store: AsyncStore, entries: Sequence[leaderboard.Entry], profiles: bool
) -> list[Entry]:
    shown = list(starmap(Entry, fields_of(entries, Raw)))
    if profiles:
        known = await store.profiles([entry.key for entry in shown])
        for entry in shown:
            entry.profile = known.get(entry.key)
    if shown and isinstance(shown[0].key, int):  # They are of one board, so of one type.
        for entry in shown:
            entry.key = key_to_json(entry.key)
    return shown


class Entries(Struct):
    entries: list[Entry]


class Around(Entries):
    """`count` is how many players were ranked at the moment of these ranks."""

    count: int


class EntriesByBoard(Struct):
    """In the order of the boards' names. Pass `next` as `cursor`."""

    entries: dict[str, Entry]
    next: str | None


class Exports(Struct):
    """One for each key that the path means: 42 is both the text and the number."""

    exports: list[dict[str, Any]]


class Page(Entries):
    """Pass `next` or `previous` as `cursor`. Each is null at its end of the board."""

    next: str | None
    previous: str | None


class Zones(Struct):
    """Were the period to end now, the first `up` would go to the tier `above`, and so on."""

    up: int
    down: int
    above: str | None
    below: str | None

    @classmethod
    def of(cls, rules: leaderboard.Rules, tier: str, players: int, qualified: int) -> Self:
        """`qualified` is how many of the players have the score that `promote_from` asks for."""
        moves = [zone(rules, tier, position, players) for position in range(players)]
        tiers = (None, *rules.tiers, None)
        at = tiers.index(tier)
        return cls(min(moves.count(1), qualified), moves.count(-1), tiers[at + 1], tiers[at - 1])


class Standings(Entries):
    """The best entries, and how many players are ranked. A cohort adds its `zones`."""

    count: int
    zones: Zones | UnsetType = UNSET


class UnrankedPlayer(Struct):
    key: Key
    name: str
    hidden: bool


class Found(Entries):
    """`partial` says that matches were left out, or that the player meant may have been missed.

    `unique` says that the first entry alone has `q` as its key or whole name, of those read so far.
    """

    partial: bool
    unique: bool
    next: str | None
    unranked: list[UnrankedPlayer]


class Seat(Struct):
    """A place in a league. `move` is +1, 0 or -1, were the period to end now."""

    tier: str
    cohort: str
    rank: int | None
    move: int


class Tier(Struct):
    tier: str


class Cohort(Struct):
    id: str
    tier: str


class Cohorts(Struct):
    """From the lowest tier. Pass `next` as `cursor`."""

    cohorts: list[Cohort]
    next: str | None


class Me(Struct):
    """`around` has the player among their neighbours. Before they play, it is empty.

    A league adds `seat`, and a board that counts attempts adds how many are left.
    """

    entry: Entry | None
    around: Sequence[Neighbour]
    seat: Seat | UnsetType | None = UNSET
    attempts: int | UnsetType = UNSET


class Result(Struct):
    """What a submit did. `changed` says whether the score or its time changed."""

    rank: int | None
    score: Score | None
    previous_rank: int | None
    previous_score: Score | None
    changed: bool
    period: str | None
    overtaken: list[Entry] | UnsetType = UNSET

    @classmethod
    def of(cls, result: leaderboard.Result) -> Self:
        return cls(
            result.rank,
            result.score,
            result.previous_rank,
            result.previous_score,
            result.changed,
            result.period,
            list(map(Entry.of, passed)) if (passed := result.overtaken) else UNSET,
        )


class Results(Struct):
    """By board. Only `skip_closed` gives a null."""

    results: dict[str, Result | None]


class Committed(Struct):
    """In the order of the submissions. Only `skip_closed` gives a null."""

    results: list[Result | None]


class Part(Struct):
    """`counts` says whether it is among the best parts, whose sum is the player's score."""

    name: str
    score: Score
    counts: bool


class Parts(Struct):
    """Best first. `missing` is how many more parts the player needs to have a score."""

    parts: list[Part]
    missing: int


class PastSubmit(Struct):
    id: str
    score: Score
    at: datetime
    token: str | None
    data: Any
    period: str | None
    voided: bool
    part: str | None


class History(Struct):
    """Newest first."""

    submits: list[PastSubmit]


class Change(Struct):
    """With a null `key`, read the board afresh."""

    cursor: str
    key: Key | None
    period: str | None
    score: Score | None
    previous_score: Score | None
    rank: int | None
    previous_rank: int | None
    at: datetime
    token: str | None

    @classmethod
    def of(cls, change: leaderboard.Change) -> Self:
        shown = copied_as(cls, change)
        shown.key = shown.key and key_to_json(shown.key)
        return shown


class Changes(Struct):
    """Oldest first. `next` is the `after` of the next request."""

    changes: list[Change]
    next: str


class Attempts(Struct):
    left: int


class Column(Struct):
    """One column of a score. A `time` is seconds, shown as 1:02:03.5."""

    name: str
    format: ColumnFormat
    decimals: int | None
    unit: str | None


class Display(Struct):
    """How a board is shown. `columns` is empty, or has one for each column of a score."""

    title: str | None
    columns: list[Column]


class Period(Struct):
    """`end` is when the next one starts. Periods that a function names have no known bounds.

    `pre-season` has no `start`, and `post-season` no `end`.
    """

    key: str
    start: datetime | None
    end: datetime | None


class Periods(Struct):
    """The periods that have ranked players, oldest first. `earlier` is the next `before`."""

    periods: list[Period]
    current: str | None
    earlier: str | None


class Board(Struct):
    """`count`, `frozen` and `settled` are those of the period and view asked for."""

    name: str
    kind: Kind
    rules: dict[str, Any]
    version: int
    count: int
    frozen: bool
    current_period: Period | None
    display: Display
    settled: bool


class Boards(Struct):
    """Names in order, and the titles of those that have one. Pass `next` as `cursor`."""

    boards: list[str]
    next: str | None
    titles: dict[str, str]


class Bin(Struct, omit_defaults=True):
    """The players from `low` up to `high`. Only the last bin includes its `high`."""

    low: Number
    high: Number
    count: int
    far: bool = False


class Histogram(Struct):
    """With `discrete`, every score equals the `low` of its bin, except in `far` bins."""

    bins: list[Bin]
    discrete: bool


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

    @classmethod
    def of(cls, keys: Sequence[Key]) -> Self:
        """A large integer and the same key as text are listed once, as both are sent as text."""
        return cls(list(dict.fromkeys(map(key_to_json, keys))))


class Applied(Struct):
    applied: int


class Removed(Struct):
    removed: int


class Time(Struct):
    now: datetime


class Health(Struct):
    status: str
