"""The cells of the columns in use, less the rows that hold no result."""

import math
import re
import shlex
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, TypeVar

from leaderboard.cli.sheets import numbers
from leaderboard.cli.sheets.columns import Roles
from leaderboard.cli.sheets.errors import (
    MAX_LISTED,
    BadCells,
    BadRows,
    UnreadableCells,
    convert_all,
)
from leaderboard.cli.sheets.header import LABEL_NAME, PLACE_NAME, Header, folded, is_blank
from leaderboard.cli.sheets.numbers import UNSAVED_FORMULA, Cell, DecimalMark
from leaderboard.cli.sheets.places import non_finishes, place_of, read_place
from leaderboard.cli.terminal import counted, progress
from leaderboard.rules.errors import shown
from leaderboard.rules.values import Number

T = TypeVar("T")

AVERAGES = ("average", "mean")
SUMMARY = re.compile(rf"((grand |sub ?)?total[se]?|sum(me)?|gesamt|toplam):?|{'|'.join(AVERAGES)}")
PROGRESS_STEP = 50_000

_WORDS = re.compile(r"\D*$|[\s(\[]*[^\W\d]")  # No digit, or a letter first.
_NON_FINISH = re.compile(rf"(?i)\s*({numbers.NON_FINISH})\b")


class Grid:
    def __init__(self, header: Header, roles: Roles) -> None:
        self.header = header
        self.roles = roles
        self.lines = array("q")
        self._skipped: list[tuple[int, str]] = []
        columns = roles.columns
        cells = self._read_cells(itemgetter(*columns))
        self.cells = {column: cells[i :: len(columns)] for i, column in enumerate(columns)}

    def _read_cells(self, pick: Callable[[list[Cell]], Iterable[Cell]]) -> list[Cell]:
        header, score, lines = self.header, self.roles.scores[0], self.lines
        first, width, reported = header.line + 1, len(header.names), 0
        cells: list[Cell] = []
        with progress("Reading", header.table.size or None) as advance:
            for line, row in header.table.rows():
                if line < first:
                    continue
                if len(row) != width or not row[score]:
                    if is_blank(row):
                        continue
                    self._check_width(line, row)
                    row += [""] * (width - len(row))
                cells += pick(row)
                lines.append(line)
                if line > reported + PROGRESS_STEP:
                    advance(line - reported)
                    reported = line
        return cells

    def _check_width(self, line: int, row: list[Cell]) -> None:
        names, separator = self.header.names, self.header.table.separator
        if separator and len(row) > len(names):
            used = max((i + 1 for i, name in enumerate(names) if name), default=len(names))
            if not is_blank(row[used:]):
                cause = f"{len(row)} cells where the table has {len(names)} columns"
                raise BadRows([f"line {line}: {cause}; a value with {separator!r} needs quotes"])

    def read(self, column: int, reader: Callable[..., T], *options: Any) -> T:
        cells, table = self.cells[column], self.header.table
        try:
            if not table.separator and UNSAVED_FORMULA in cells:
                advice = "open the workbook in a spreadsheet program and save it"
                raise BadCells(
                    {UNSAVED_FORMULA: f"the formula has no saved value, or only 0; {advice}"}
                )
            return reader(cells, *options)
        except BadCells as error:
            bad_rows = error.located(self.header.title(column), cells, self.lines, table.counted_in)
            if isinstance(error, UnreadableCells):
                raise BadRows([*bad_rows.details, self._way_forward(column)]) from None
            raise bad_rows from None

    def _way_forward(self, column: int) -> str:
        """What the user can do about cells of this column that cannot be read."""
        roles, correct = self.roles, f"correct {self.header.title(column)} in the file"
        if column in roles.keys:
            return f"{correct}, or add a column to the key with {self.longer_key()}"
        if column not in roles.scores:
            return f"{correct}, or delete the row"
        advice = f"{correct}, or leave {self.header.title(roles.scores[0])} empty to skip a row"
        if roles.place is None or roles.place in roles.scores:
            return advice
        place = shlex.quote(self.header.argument(roles.place))
        is_named = roles.place in self.header.matching(PLACE_NAME)
        options = f"--score {place}" if is_named else f"--place {place} --score {place}"
        return f"{advice}; {options} ranks by the file's places instead"

    def longer_key(self) -> str:
        """The --key options with one more column, which is an id where the file has one."""
        header, keys = self.header, self.roles.keys
        labels = (header.argument(i) for i in header.matching(LABEL_NAME) if i not in keys)
        names = [*map(header.argument, keys), next(labels, "COL")]
        return " ".join(f"--key {shlex.quote(name)}" for name in names)

    def scores(self, mark: DecimalMark | None) -> list[Sequence[Number]]:
        return [
            self.read(column, convert_all, read_place)
            if column == self.roles.place and not all(map(numbers.is_number, self.cells[column]))
            else self.read(column, numbers.read_numbers, mark, self.header.table.separator)
            for column in self.roles.scores
        ]

    def skip_unscored(self) -> None:
        cells = self.cells[self.roles.scores[0]]
        words = {cell for cell in set(cells) if isinstance(cell, str) and _WORDS.match(cell)}
        if odd := words | {self.header.names[self.roles.scores[0]]}.intersection(cells):
            found = ((i, self._why_unscored(i)) for i, cell in enumerate(cells) if cell in odd)
            self.skip({index: reason for index, reason in found if reason})

    def _why_unscored(self, index: int) -> str | None:
        """The reason to skip the row, or None to read it and refuse it if it is bad."""
        header, roles = self.header, self.roles
        key, score = self._key(index), str(self.cells[roles.scores[0]][index]).strip()
        if key and folded(key) == folded(" ".join(header.names[i] for i in roles.keys)):
            # A repeated header with other titles may have moved the columns, so it is refused.
            same_title = folded(score) == folded(header.names[roles.scores[0]])
            if same_title or self.lines[index] == header.line + 1:
                return "is part of a header"
        no_score = f"has no score ({score})" if score else "has no score"
        if numbers.is_absent(score) or (
            score == UNSAVED_FORMULA and SUMMARY.fullmatch(folded(key))
        ):
            return no_score
        if numbers.is_number(score) or numbers.is_even_par(score):
            return None
        if not key:
            return "is a heading"
        if roles.place is None or roles.place == roles.scores[0] or re.search(r"\d", score):
            return None
        # A word for a score and no place is a non-finish, in whatever language.
        return None if place_of(self.cells[roles.place][index]) else no_score

    def skip_unfinished(self) -> None:
        place, status = self.roles.place, self.roles.status
        if place is not None:
            self._skip_words(place, non_finishes(self.cells[place]), "has no place")
        if status is not None:
            words = {cell for cell in set(self.cells[status]) if _NON_FINISH.match(str(cell))}
            self._skip_words(status, words, "did not finish")

    def _skip_words(self, column: int, words: set[Cell], reason: str) -> None:
        """A row with a place stays: a driver who retires late is still classified."""
        title, place = self.header.title(column), self.roles.place
        self.skip(
            {
                index: f"{reason} ({title} is {str(cell).strip()})"
                for index, cell in enumerate(self.cells[column] if words else ())
                if cell in words and (place is None or not place_of(self.cells[place][index]))
            }
        )

    def skip_summaries(self, scores: Sequence[Number]) -> bool:
        """A last row named Total is no player, if it does hold the total of those above it."""
        count = len(scores)
        while count and SUMMARY.fullmatch(folded(self._key(count - 1))):
            count -= 1
        if self.roles.exported or not 2 <= count < len(scores):
            return False
        total, summaries = math.fsum(scores[:count]), {}
        for index in range(count, len(scores)):
            figure = total / count if folded(self._key(index)) in AVERAGES else total
            # A sheet sums the exact values, and then rounds what it shows.
            if math.isclose(scores[index], figure, rel_tol=1e-12 if figure.is_integer() else 0.005):
                summaries[index] = "sums up the rows above it"
        return self.skip(summaries)

    def skip_totals_of_parts(self) -> None:
        """A player's row with Total for its part would count their parts twice."""
        if (part := self.roles.part) is not None:
            cells, title = self.cells[part], self.header.title(part)
            words = {cell for cell in set(cells) if SUMMARY.fullmatch(folded(cell))}
            self.skip(
                {
                    index: f"sums up other rows ({title} is {str(cell).strip()})"
                    for index, cell in enumerate(cells if words else ())
                    if cell in words
                }
            )

    def _key(self, index: int) -> str:
        return " ".join(
            str(self.cells[column][index]).strip() for column in self.roles.keys
        ).strip()

    def skip(self, reasons: dict[int, str]) -> bool:
        for index, reason in reasons.items():
            key = self._key(index)
            self._skipped.append((self.lines[index], f"{shown(key) if key else 'it'} {reason}"))
        if reasons:
            self.keep([row for row in range(len(self.lines)) if row not in reasons])
        return bool(reasons)

    def keep(self, rows: Sequence[int]) -> None:
        self.lines = array("q", map(self.lines.__getitem__, rows))
        self.cells = {column: [cells[row] for row in rows] for column, cells in self.cells.items()}

    def remarks(self) -> Iterator[str]:
        if remark := self.header.table.remark:
            yield remark
        if not any(self.header.names):
            yield f"found no header, so line {self.header.line + 1} counts as a row"
        skipped, counted_in = sorted(self._skipped), self.header.table.counted_in
        for line, reason in skipped[: 2 * MAX_LISTED]:
            yield f"skipped {counted_in} {line}: {reason}"
        if rest := [str(line) for line, _ in skipped[2 * MAX_LISTED :]]:
            yield f"skipped {counted(len(rest), 'more row')}, on {counted_in}s {', '.join(rest)}"
