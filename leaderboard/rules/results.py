"""The values that callers hand in and get back."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from enum import Enum
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypedDict

from leaderboard.rules.keywords import Update
from leaderboard.rules.rows import DATA, KEY, SCORE, Layout, Row
from leaderboard.rules.times import EPOCH, When, to_datetime
from leaderboard.rules.values import Key, Score, decode_data


class _Keep(Enum):
    KEEP = "keep"

    def __repr__(self) -> str:
        return "KEEP"


KEEP = _Keep.KEEP  # The default of `data` and `expect`, for which None has a meaning.

Only = Literal["new", "existing"]
SegmentValues = Mapping[str, str | None]


class SubmitOptions(TypedDict, total=False):
    update: Update | None
    at: When | None
    data: Any
    segments: SegmentValues | None
    token: str | None
    only: Only | None
    expect: Score | None
    overtaken: int
    part: str | None


@dataclass(frozen=True, slots=True)
class Submission:
    """The arguments of one `submit`, for `submit_many`, `revise`, `store.submit` and `commit`.

    The key may be left out where the call gives it. Only `commit` takes a `board`.
    """

    key: Key | None = None
    score: Score | None = None
    _: KW_ONLY
    update: Update | None = None
    at: When | None = None
    data: Any = KEEP
    segments: SegmentValues | None = None
    token: str | None = None
    only: Only | None = None
    expect: Score | Literal[_Keep.KEEP] | None = KEEP
    part: str | None = None
    board: str | None = None


class _LikeATuple:
    """Unpacks, indexes and compares as a tuple of its `_fields`, which JSON would make an array."""

    __slots__ = ()
    _fields: ClassVar[tuple[str, ...]]

    def __iter__(self) -> Iterator[Any]:
        return (getattr(self, name) for name in self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return (
            tuple(self) == tuple(other)
            if isinstance(other, _LikeATuple | tuple)
            else NotImplemented
        )

    def __hash__(self) -> int:
        return hash(tuple(self))

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """One player's place at the moment it was read.

    >>> Entry(1, "ana", 120).as_dict()["score"]
    120
    """

    rank: int | Any
    """From 1; None for a hidden player."""
    key: Any
    """Text, or an int on a board with `keys=int`."""
    score: Any
    """A number, or a tuple of them on a board with several columns."""
    at: datetime = EPOCH
    """When the score was reached, in UTC."""
    data: Any = None
    segments: dict[str, str] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Entry.__match_args__}

    def __eq__(self, other: object) -> bool:
        return self.as_dict() == other.as_dict() if isinstance(other, Entry) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.rank, self.key, self.score))

    def __repr__(self) -> str:
        return _shown("Entry", self.as_dict())

    def __reduce__(self) -> tuple[Any, ...]:
        return Entry, tuple(self.as_dict().values())


def _shown(name: str, fields: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{field}={value!r}' for field, value in fields.items())})"


class RowEntry(Entry):
    """An Entry that decodes a field when it is asked for, so `data` is a fresh copy each time."""

    __slots__ = ("_layout", "_rank", "_row")

    def __init__(self, rank: int | None, row: Row, layout: Layout) -> None:
        self._rank = rank
        self._row = row
        self._layout = layout

    if not TYPE_CHECKING:
        # Its fields have no setters.
        __setattr__, __delattr__ = object.__setattr__, object.__delattr__
        __class__ = property(lambda self: Entry)  # What `dataclasses.replace` calls.
        rank = property(attrgetter("_rank"))
        key = property(lambda self: self._row[KEY])
        score = property(lambda self: self._layout.score(self._row[SCORE]))
        at = property(lambda self: to_datetime(self._layout.time(self._row)))
        data = property(lambda self: decode_data(self._row[DATA] if len(self._row) > DATA else ""))
        segments = property(lambda self: self._layout.segments(self._row))


def row_entries(ranks: Iterable[int], rows: Iterable[Row], layout: Layout) -> list[Entry]:
    entries: list[Entry] = []
    blank = object.__new__  # Calling __init__ for each takes half as long again.
    for rank, row in zip(ranks, rows):  # noqa: B905
        entry = blank(RowEntry)
        entry._rank = rank
        entry._row = row
        entry._layout = layout
        entries.append(entry)
    return entries


@dataclass(frozen=True, slots=True, eq=False)
class Result(_LikeATuple):
    """What a submit did. It unpacks and compares as its first six fields, so a replay is equal."""

    rank: int | Any
    """None while the player is hidden or off the board."""
    score: Any
    """None while the player is off the board."""
    previous_rank: int | None
    previous_score: Any
    changed: bool
    """Whether the score or its time changed."""
    period: str | None = None
    overtaken: list[Entry] = field(default_factory=list)
    """The entries just passed, best first, if the submit asked for them."""
    replayed: bool = False
    """Whether the token had been used, so that this is the first submit's result."""

    _fields: ClassVar = ("rank", "score", "previous_rank", "previous_score", "changed", "period")

    def as_dict(self) -> dict[str, Any]:
        overtaken = [entry.as_dict() for entry in self.overtaken]
        return self._asdict() | {"overtaken": overtaken, "replayed": self.replayed}

    def __repr__(self) -> str:
        extras = {"overtaken": self.overtaken, "replayed": self.replayed}
        return _shown(
            "Result", self._asdict() | {name: each for name, each in extras.items() if each}
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (*self, self.overtaken, self.replayed)


class QuickResult(Result):
    """A Result that holds its six fields as one tuple: a fifth of the time to make."""

    __slots__ = ("_values",)

    def __init__(self, values: tuple[Any, ...]) -> None:
        self._values = values

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    if not TYPE_CHECKING:
        # Its fields have no setters.
        __setattr__, __delattr__ = object.__setattr__, object.__delattr__
        rank, score, previous_rank, previous_score, changed, period = (
            property(lambda self, index=index: self._values[index]) for index in range(6)
        )
        __class__ = property(lambda self: Result)  # What `dataclasses.replace` calls.
        overtaken = property(lambda self: [])
        replayed = property(lambda self: False)


def extended(
    fields: Iterable[Any], overtaken: Iterable[Entry] = (), replayed: bool = False
) -> Result:
    return Result(*fields, overtaken=list(overtaken), replayed=replayed)  # type: ignore[misc]


def replay_of(fields: Iterable[Any]) -> Result:
    return extended(fields, replayed=True)


@dataclass(frozen=True, slots=True)
class PastSubmit:
    """One submit in a player's history."""

    id: str
    score: Any
    at: datetime
    token: str | None
    data: Any
    period: str | None
    voided: bool
    part: str | None = None


@dataclass(frozen=True, slots=True)
class Seat:
    """A player's place in a league. `move` is +1, 0 or -1, were the period to end now."""

    tier: str
    cohort: str
    rank: int | None
    move: int


@dataclass(frozen=True, slots=True, eq=False)
class Page(_LikeATuple):
    """Some entries, and cursors for the pages after and before them (None at either end)."""

    entries: list[Entry]
    next: str | None
    previous: str | None

    _fields: ClassVar = ("entries", "next", "previous")
