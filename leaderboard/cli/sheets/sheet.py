"""A file's rows once they are checked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import repeat
from typing import Any, Literal, TypeVar

from leaderboard import Submission
from leaderboard.rules.keywords import Direction
from leaderboard.rules.results import KEEP
from leaderboard.rules.values import Key, Number, Score

T = TypeVar("T")
Item = tuple[Key, Score] | Submission  # As `submit_many` takes them.


@dataclass
class Sheet:
    """Checked columns of equal length."""

    lines: Sequence[int]
    key_title: str
    keys: Sequence[Key]
    key_type: type
    score_titles: list[str]
    scores: list[Sequence[Number]]
    holds_times: list[bool]  # Whether each score column was written as times.
    counted_in: str  # What messages call the numbers in `lines`: "line", or "item" in JSON.
    longer_key: str  # Options that would tell namesakes apart.
    order: list[Direction] = field(default_factory=list)
    times: Sequence[datetime] | None = None
    segments: dict[str, Sequence[str]] = field(default_factory=dict)
    data: Sequence[Any] | None = None
    parts: Sequence[str] = ()
    part_title: str = ""
    counted_parts: int | Literal["all"] | None = None
    periods: Sequence[str] = ()  # Of each row, if they go to a periodic board by their dates.
    title: str = ""
    has_header: bool = True  # Whether the file names its columns.
    remarks: list[str] = field(default_factory=list)

    def only(self, rows: Sequence[int]) -> "Sheet":
        """Some of the rows, without their segments and data."""

        def picked(column: Sequence[T]) -> Sequence[T]:
            return [column[row] for row in rows] if column else ()

        return replace(
            self,
            lines=picked(self.lines),
            keys=picked(self.keys),
            scores=list(map(picked, self.scores)),
            times=self.times and picked(self.times),
            parts=picked(self.parts),
            segments={},
            data=None,
        )

    def items(self, as_tuples: bool) -> Iterator[Item]:
        scores: Iterable[Score] = zip(*self.scores, strict=True) if as_tuples else self.scores[0]
        rows = zip(self.keys, scores, strict=True)
        if not (self.times or self.segments or self.data or self.parts):
            return rows
        segments = (
            {name: value for name, value in zip(self.segments, values, strict=True) if value}
            for values in zip(*self.segments.values(), strict=True)
        )
        return (
            Submission(
                key, score, at=at, segments=own, data=KEEP if data is None else data, part=part
            )
            for (key, score), at, own, data, part in zip(
                rows,
                self.times or repeat(None),
                segments if self.segments else repeat(None),
                self.data or repeat(None),
                self.parts or repeat(None),
                strict=False,
            )
        )
