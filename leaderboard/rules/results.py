"""The values that callers hand in and get back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from enum import Enum
from typing import Any, Literal, NamedTuple, TypedDict

from leaderboard.rules.rows import DATA, KEY, SCORE, Layout, Row, segments_of
from leaderboard.rules.ruleset import Update
from leaderboard.rules.times import When, to_datetime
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
    board: str | None = None


class _Outcome(NamedTuple):
    rank: int | None
    score: Score | None
    previous_rank: int | None
    previous_score: Score | None
    changed: bool
    period: str | None = None


class Result(_Outcome):
    """What a submit did. `changed` says whether the score or its time changed.

    A rank is None while the player is hidden or off the board; a score is None while off it.
    `overtaken` and `replayed` are no part of the tuple, so a replay equals the first result.
    """

    replayed = False
    _overtaken: Sequence["Entry"] = ()

    @property
    def overtaken(self) -> list["Entry"]:
        """The entries just passed, best first, if the submit asked for them."""
        return list(self._overtaken)

    def as_dict(self) -> dict[str, Any]:
        """The fields, and `overtaken` and `replayed` if they are set."""
        return self._asdict() | self._extras(Entry.as_dict)

    def _extras(self, show: Callable[["Entry"], object]) -> dict[str, Any]:
        extras = {"overtaken": list(map(show, self._overtaken)), "replayed": self.replayed}
        return {name: value for name, value in extras.items() if value}

    def __repr__(self) -> str:
        fields = self._asdict() | self._extras(lambda entry: entry)
        return f"Result({', '.join(f'{name}={value!r}' for name, value in fields.items())})"


def replay_of(fields: Sequence[Any]) -> Result:
    result = Result(*fields)
    result.replayed = True
    return result


@dataclass(frozen=True, slots=True)
class PastSubmit:
    """One submit in a player's history."""

    id: str
    score: Score
    at: datetime
    token: str | None
    data: Any
    period: str | None
    voided: bool


@dataclass(frozen=True, slots=True)
class Seat:
    """A player's place in a league. `move` is +1, 0 or -1, were the period to end now."""

    tier: str
    cohort: str
    rank: int | None
    move: int


class Entry:
    """One player's place at the moment it was read. Immutable.

    Fields are decoded when asked for, and `data` and `segments` are fresh copies each time.
    """

    __slots__ = ("_layout", "_rank", "_row")
    __match_args__ = ("rank", "key", "score", "at", "data", "segments")

    def __init__(self, rank: int | None, row: Row, layout: Layout) -> None:
        self._rank = rank
        self._row = row
        self._layout = layout

    @property
    def rank(self) -> int | None:
        """From 1; None for a hidden player."""
        return self._rank

    @property
    def key(self) -> Key:
        return self._row[KEY]  # type: ignore[no-any-return]

    @property
    def score(self) -> Score:
        return self._layout.score(self._row[SCORE])

    @property
    def at(self) -> datetime:
        """When the score was reached, in UTC."""
        return to_datetime(self._layout.time(self._row))

    @property
    def data(self) -> Any:
        return decode_data(self._row[DATA]) if len(self._row) > DATA else None

    @property
    def segments(self) -> dict[str, str]:
        pairs = zip(self._layout.segment_names, segments_of(self._row), strict=False)
        return {name: value for name, value in pairs if name and value}

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__match_args__}

    def __eq__(self, other: object) -> bool:
        return self.as_dict() == other.as_dict() if isinstance(other, Entry) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.rank, self.key, self.score))

    def __repr__(self) -> str:
        return f"Entry({', '.join(f'{name}={value!r}' for name, value in self.as_dict().items())})"


class Page(NamedTuple):
    """Some entries, and cursors for the pages after and before them (None at either end)."""

    entries: list[Entry]
    next: str | None
    previous: str | None
