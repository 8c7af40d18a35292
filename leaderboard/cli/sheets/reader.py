"""Reads a whole file and checks every row, before anything is ranked or stored."""

import math
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from itertools import compress, islice, pairwise, repeat
from operator import itemgetter
from typing import Any, TypeVar

from leaderboard import InvalidInput, Rules, Submission
from leaderboard.cli.sheets import numbers, texts
from leaderboard.cli.sheets.dates import read_dates
from leaderboard.cli.sheets.header import LOW_WINS, Header, find_header, folded, is_blank
from leaderboard.cli.sheets.numbers import Cell, Mark
from leaderboard.cli.sheets.problems import MOST_SHOWN, BadCells, BadRows
from leaderboard.cli.sheets.roles import Roles, Wanted, assign
from leaderboard.cli.sheets.tables import read_tables
from leaderboard.cli.terminal import counted, progress
from leaderboard.rules.errors import shown
from leaderboard.rules.records import KEEP
from leaderboard.rules.ruleset import Direction
from leaderboard.rules.values import Key, Number, Score

T = TypeVar("T")

AVERAGES = ("average", "mean")
SUMMARY = re.compile(rf"((grand |sub ?)?total[se]?|sum(me)?|gesamt|toplam):?|{'|'.join(AVERAGES)}")
PROGRESS_STEP = 50_000
LOOKALIKES_UP_TO = 20_000  # Rows. Longer files are not typed by people.


@dataclass(frozen=True)
class Spelling:
    """What the user said about how the file is written. None leaves it to the file."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    decimal_mark: Mark | None = None
    day_first: bool | None = None
    zone: tzinfo = UTC


@dataclass
class Sheet:
    """Checked columns of equal length."""

    lines: Sequence[int]
    key_title: str
    keys: Sequence[Key]
    key_type: type
    score_titles: list[str]
    scores: list[Sequence[Number]]
    order: list[Direction]
    clocked: list[bool]  # Whether each score column was written as times.
    times: Sequence[datetime] | None = None
    segments: dict[str, Sequence[str]] = field(default_factory=dict)
    data: Sequence[Any] | None = None
    exported: bool = False
    remarks: list[str] = field(default_factory=list)

    def values(self, as_tuples: bool) -> Iterable[Score]:
        return zip(*self.scores, strict=True) if as_tuples else self.scores[0]

    def items(self, as_tuples: bool) -> Iterator[tuple[Key, Score] | Submission]:
        rows = zip(self.keys, self.values(as_tuples), strict=True)
        if not (self.times or self.segments or self.data):
            return rows
        segments = (
            {name: value for name, value in zip(self.segments, values, strict=True) if value}
            for values in zip(*self.segments.values(), strict=True)
        )
        return (
            Submission(key, score, at=at, segments=own, data=KEEP if data is None else data)
            for (key, score), at, own, data in zip(
                rows,
                self.times or repeat(None),
                segments if self.segments else repeat(None),
                self.data or repeat(None),
                strict=False,
            )
        )


def read_sheet(
    file: str,
    wanted: Wanted,
    spelling: Spelling,
    board: Rules | None = None,
    key_type: type | None = None,
) -> Sheet:
    """The file's rows, as a board with these rules needs them if it exists already."""
    tables = read_tables(
        file, encoding=spelling.encoding, separator=spelling.separator, sheet=spelling.sheet
    )
    header = find_header(tables, wanted.key, [name for name, _ in wanted.scores])
    roles = assign(header, wanted, board)
    grid = _Grid(header, roles)
    grid.skip_unscored()
    mark = spelling.decimal_mark or ("." if roles.exported else None)
    scores = [grid.scores(column, mark) for column in roles.scores]
    if grid.skip_summaries(scores[0]):
        scores = [grid.scores(column, mark) for column in roles.scores]

    if key_type is None:
        is_integer = header.names[roles.key] in header.table.integer_columns
        key_type = board.keys if board else int if is_integer else str
    tidy = texts.tidier(exported=roles.exported, is_json=header.table.is_json)
    clocked = [any(map(numbers.is_clock, grid.cells[column][:1000])) for column in roles.scores]
    sheet = Sheet(
        grid.lines,
        header.title(roles.key),
        grid.read(roles.key, texts.read_keys, tidy, key_type),
        key_type,
        list(map(header.title, roles.scores)),
        scores,
        [order or "high" for _, order in wanted.scores] or _guess_order(grid, scores, clocked[0]),
        clocked,
        exported=roles.exported,
    )
    if roles.at is not None:
        sheet.times = grid.read(roles.at, read_dates, spelling.zone, spelling.day_first)
    for name, column in roles.segments.items():
        sheet.segments[name] = grid.read(column, texts.read_segments, tidy)
    if roles.data is not None:
        sheet.data = grid.read(roles.data, texts.read_data, tidy)
    if not sheet.keys and not roles.exported:
        raise BadRows([*grid.remarks(), f"no row has a score in {shown(sheet.score_titles[0])}"])
    sheet.remarks += grid.remarks()
    if not (roles.exported or header.table.is_json):  # A program's spellings are no slips.
        _unify_segments(sheet)
        _remark_on_lookalikes(sheet)
    return sheet


class _Grid:
    """The cells of the columns in use, less the rows that are skipped."""

    def __init__(self, header: Header, roles: Roles) -> None:
        self.header = header
        self.roles = roles
        self.lines = array("q")
        self._skipped: list[tuple[int, str]] = []
        columns = roles.columns
        cells = self._gather(itemgetter(*columns))
        self.cells = {column: cells[i :: len(columns)] for i, column in enumerate(columns)}

    def _gather(self, pick: Callable[[list[Cell]], Iterable[Cell]]) -> list[Cell]:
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
        try:
            return reader(self.cells[column], *options)
        except BadCells as error:
            raise error.located(self.header.title(column), self.cells[column], self.lines) from None

    def scores(self, column: int, mark: Mark | None) -> Sequence[Number]:
        return self.read(column, numbers.read_numbers, mark, self.header.table.separator)

    def skip_unscored(self) -> None:
        cells = self.cells[self.roles.scores[0]]
        if absent := set(filter(numbers.is_absent, set(cells))):
            self._skip(
                {
                    index: f"has no score ({text})"
                    if (text := str(cell).strip())
                    else "has no score"
                    for index, cell in enumerate(cells)
                    if cell in absent
                }
            )

    def skip_summaries(self, scores: Sequence[Number]) -> bool:
        """A last row named Total is no player, if it does hold the total of those above it."""
        keys = self.cells[self.roles.key]
        count = len(keys)
        while count and SUMMARY.fullmatch(folded(keys[count - 1])):
            count -= 1
        if self.roles.exported or not 2 <= count < len(keys):
            return False
        total, summaries = math.fsum(scores[:count]), {}
        for index in range(count, len(keys)):
            figure = total / count if folded(keys[index]) in AVERAGES else total
            # A sheet sums the exact values, and then rounds what it shows.
            if math.isclose(scores[index], figure, rel_tol=1e-12 if figure.is_integer() else 0.005):
                summaries[index] = "sums up the rows above it"
        self._skip(summaries)
        return bool(summaries)

    def _skip(self, reasons: dict[int, str]) -> None:
        keys = self.cells[self.roles.key]
        kept = [True] * len(keys)
        for index, reason in reasons.items():
            kept[index] = False
            key = str(keys[index]).strip()
            self._skipped.append((self.lines[index], f"{shown(key) if key else 'it'} {reason}"))
        self.lines = array("q", compress(self.lines, kept))
        self.cells = {column: list(compress(cells, kept)) for column, cells in self.cells.items()}

    def remarks(self) -> Iterator[str]:
        if remark := self.header.table.remark:
            yield remark
        skipped = sorted(self._skipped)
        for line, reason in skipped[: 2 * MOST_SHOWN]:
            yield f"skipped line {line}: {reason}"
        if rest := [str(line) for line, _ in skipped[2 * MOST_SHOWN :]]:
            yield f"skipped {counted(len(rest), 'more row')}, on lines {', '.join(rest)}"


def _guess_order(grid: _Grid, scores: list[Sequence[Number]], clocked: bool) -> list[Direction]:
    """For scores that nobody named: as the file's own ranks show, or else low for times."""
    header, roles = grid.header, grid.roles
    is_time = clocked or roles.scores[0] in header.matching(LOW_WINS)
    usual: Direction = "low" if is_time else "high"
    seen: list[set[Direction]] = [set() for _ in scores]
    if roles.rank is not None:
        with suppress(InvalidInput):  # Ranks such as "T3" settle nothing.
            ranks = grid.scores(roles.rank, None)
            rows = sorted(zip(ranks, zip(*scores, strict=True), strict=True))
            for (rank, better), (next_rank, worse) in pairwise(rows):
                if rank != next_rank and better != worse:
                    column = next(i for i, value in enumerate(better) if value != worse[i])
                    seen[column].add("low" if better[column] < worse[column] else "high")
    return [found.pop() if len(found) == 1 else usual for found in seen]


def _unify_segments(sheet: Sheet) -> None:
    """North and north are one club."""
    for name, values in sheet.segments.items():
        if usual := texts.respellings(values):
            sheet.segments[name] = [usual.get(value, value) for value in values]
            for odd in islice(usual, MOST_SHOWN):
                line = sheet.lines[values.index(odd)]
                sheet.remarks.append(
                    f"line {line}, {name}: took {shown(odd)} as {shown(usual[odd])}"
                )


def _remark_on_lookalikes(sheet: Sheet) -> None:
    """Ana and ana may well be two players, and Total a third, so they stay."""
    if sheet.key_type is str and len(sheet.keys) <= LOOKALIKES_UP_TO:
        for pair in islice(texts.respellings(map(str, sheet.keys)).items(), MOST_SHOWN):
            odd, usual = (
                f"{shown(key)} (line {sheet.lines[sheet.keys.index(key)]})" for key in pair
            )
            sheet.remarks.append(f"{usual} and {odd} count as two players")
        for line, key in zip(sheet.lines, sheet.keys, strict=True):
            if SUMMARY.fullmatch(str(key).lower()):
                sheet.remarks.append(f"line {line}: {key!r} counts as a player")
