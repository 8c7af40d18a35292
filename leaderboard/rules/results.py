"""The values that callers hand in and get back."""

from collections.abc import Mapping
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


KEEP = _Keep.KEEP  # The default of `data`, where None means "clear it".

Only = Literal["new", "existing"]
SegmentValues = Mapping[str, str | None]


class SubmitOptions(TypedDict, total=False):
    update: Update | None
    at: When | None
    data: Any
    segments: SegmentValues | None
    token: str | None
    only: Only | None


@dataclass(frozen=True, slots=True)
class Submission:
    """The arguments of one `submit`, for `submit_many` and `store.submit`.

    In `store.submit` the key may be left out.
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


class Result(NamedTuple):
    """What a submit did. `changed` says whether the score or its time changed.

    A rank is None while the player is hidden or off the board; a score is None while off it.
    """

    rank: int | None
    score: Score | None
    previous_rank: int | None
    previous_score: Score | None
    changed: bool
    period: str | None = None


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
        return {name: value for name, value in pairs if value}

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
