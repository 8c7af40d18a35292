"""Finds the header among titles and notes, and the columns that the user means."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from leaderboard import InvalidInput
from leaderboard.cli.sheets.numbers import Cell, is_absent, is_number
from leaderboard.cli.sheets.problems import BadRows
from leaderboard.cli.sheets.tables import HEADER_WITHIN, Table
from leaderboard.rules.errors import shown

Sample = list[tuple[int, list[Cell]]]

# The usual names, in folded form. The first pattern that any column matches decides.
KEY_NAMES = (
    "key",
    r"(player|user|member|driver|athlete|runner|rider|competitor)( ?(name|id))?"
    r"|(full |nick ?)?name|id",
    r"(team|club)( name)?",
)
SCORE_NAMES = ("score", r"(total |final |high ?)?(score|points|pts)|result|total")
RANK_NAME = r"rank|place|pos\.?|position|#"
DATE_NAME = r"date|time|when|timestamp|date ?time|\w+ at"
LOW_WINS = rf"((lap|finish|best|race|net) )?time( \(\w+\))?|seconds|strokes|{RANK_NAME}"


def folded(name: Cell) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def is_blank(row: Sequence[Cell]) -> bool:
    return not _filled(row)


@dataclass(frozen=True)
class Header:
    table: Table
    line: int  # Data starts after it.
    names: list[str]
    sample: list[list[Cell]]

    def matching(self, pattern: str) -> list[int]:
        return [i for i, name in enumerate(self.names) if re.fullmatch(pattern, folded(name))]

    def named(self, name: str) -> list[int]:
        exact = [index for index, own in enumerate(self.names) if own == name]
        return exact or self.matching(re.escape(folded(name)))

    def column(self, name: str) -> int:
        """The column with this name, or else this number."""
        found = self.named(name)
        if len(found) > 1:
            numbers = " and ".join(str(index + 1) for index in found)
            raise InvalidInput(f"columns {numbers} are both {shown(name)}; give the number instead")
        if not found and not (_is_position(name) and 0 < int(name) <= len(self.names)):
            raise InvalidInput(f"there is no column {shown(name)}; {self._listed()}")
        return found[0] if found else int(name) - 1

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def obvious_key(self, taken: Iterable[int]) -> int:
        free = self._free(taken)
        text = [column for column in free if not self._is_numeric(column)]
        return self._only("--key COL", [*self._usual(KEY_NAMES, free), text, free])

    def obvious_score(self, taken: Iterable[int]) -> int:
        free = self._free(taken)
        labels = self.matching(f"{RANK_NAME}|id|bib|no\\.?|")
        numeric = [column for column in free if self._is_numeric(column)]
        scoring = [column for column in numeric if column not in labels]
        return self._only("--score COL", [*self._usual(SCORE_NAMES, free), scoring, numeric, free])

    def _free(self, taken: Iterable[int]) -> list[int]:
        used = (i for i, name in enumerate(self.names) if name or not is_blank(self._cells(i)))
        return sorted(set(used) - set(taken))

    def _usual(self, patterns: Sequence[str], free: list[int]) -> list[list[int]]:
        return [[i for i in self.matching(pattern) if i in free] for pattern in patterns]

    def _only(self, option: str, choices: list[list[int]]) -> int:
        likeliest = next(filter(None, choices), [])
        if len(likeliest) != 1:
            raise InvalidInput(f"say which column to use with {option}; {self._listed()}")
        return likeliest[0]

    def _cells(self, column: int) -> list[Cell]:
        return [row[column] for row in self.sample if column < len(row)]

    def _is_numeric(self, column: int) -> bool:
        present = [cell for cell in self._cells(column) if not is_absent(cell)]
        return 2 * sum(map(is_number, present)) > len(present)

    def _listed(self) -> str:
        if not any(self.names):
            return f"there is no header, so give a number from 1 to {len(self.names)}"
        return f"the columns are {', '.join(map(shown, filter(None, self.names[:40])))}"


def find_header(tables: Iterable[Table], key: str | None, scores: Sequence[str]) -> Header:
    """By its names if possible, or else by its place above the first numbers."""
    wanted = [[re.escape(folded(name))] for name in scores] or [[*SCORE_NAMES, LOW_WINS]]
    wanted.append(list(KEY_NAMES) if key is None else [re.escape(folded(key))])
    samples = []
    for table in tables:
        sample = _sample(table)
        if table.is_json and sample:
            return _header_at(table, sample, 0)
        for index, (_, row) in enumerate(sample):
            if len(_filled(row)) > 1 and all(_has_name(row, each) for each in wanted):
                return _header_at(table, sample, index)
        samples.append((table, sample))
    finders: list[Callable[[Table, Sample], Header | None]] = [_above_numbers, _without_header]
    for find in finders:
        if found := [header for table, sample in samples if (header := find(table, sample))]:
            return max(found, key=lambda header: _fit(header, [key or "", *scores]))
    for table, sample in samples:  # No numbers anywhere: the rows will say what is wrong.
        for index, (_, row) in enumerate(sample):
            if len(_filled(row)) > 1:
                return _header_at(table, sample, index)
    for table, _ in samples:
        list(islice(table.rows(), HEADER_WITHIN))  # Names a line that cut the sample short.
    raise InvalidInput(
        "found no table with a key column and a score column; "
        "if the separator is unusual, name it with --separator"
    )


def _sample(table: Table) -> Sample:
    sample: Sample = []
    try:
        for each in islice((each for each in table.rows() if _filled(each[1])), HEADER_WITHIN):
            sample.append(each)
    except BadRows:
        pass  # With the wrong separator, quotes seem misplaced. With the right one, it comes again.
    return sample


def _filled(row: Sequence[Cell]) -> list[Cell]:
    return [cell for cell in row if str(cell).strip()]


def _has_name(row: list[Cell], patterns: Sequence[str]) -> bool:
    return any(re.fullmatch(pattern, folded(cell)) for cell in row for pattern in patterns)


def _is_position(name: str) -> bool:
    return name.isdecimal() and len(name) < 6


def _is_data(row: list[Cell]) -> bool:
    cells = _filled(row)
    return len(cells) > 1 and any(is_number(cell) or is_absent(cell) for cell in cells)


def _header_at(table: Table, sample: Sample, index: int) -> Header:
    line, row = sample[index]
    names = [str(cell).strip() for cell in row]
    return Header(table, line, names, [row for _, row in sample[index + 1 :]])


def _above_numbers(table: Table, sample: Sample) -> Header | None:
    for index, (line, row) in enumerate(sample[:-1]):
        below = next((each for _, each in sample[index + 1 :] if len(_filled(each)) > 1), [])
        if len(_filled(row)) < 2 or not _is_data(below):
            continue
        if _has_name(row, KEY_NAMES[:2]) and (index == 0 or not _is_data(sample[index - 1][1])):
            return _header_at(table, sample, index)  # Such as: Player, 2025, 2026.
        # Right under a row like it, this is a bad row of a table without a header.
        above_line, above = sample[index - 1]
        in_table = above_line == line - 1 and _is_data(above) and len(_filled(above)) >= len(row)
        if not _is_data(row):
            return None if in_table else _header_at(table, sample, index)
    return None


def _without_header(table: Table, sample: Sample) -> Header | None:
    for index, (line, row) in enumerate(sample):
        if _is_data(row):
            return Header(table, line - 1, [""] * len(row), [row for _, row in sample[index:]])
    return None


def _fit(header: Header, names: Sequence[str]) -> tuple[int, int, bool]:
    """Among sheets or separators: more of the wanted names, then more rows, then not commas."""
    wanted = sum(bool(header.named(name)) for name in names if name)
    rows = sum(_is_data(row) and len(row) <= len(header.names) for row in header.sample)
    return wanted, rows, header.table.separator != ","
