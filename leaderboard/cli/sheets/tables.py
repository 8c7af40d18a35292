"""A file as rows of cells with their line numbers: delimited text, JSON or a workbook."""

import csv
import io
import json
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from leaderboard import InvalidInput
from leaderboard.cli.output import score_name
from leaderboard.cli.sheets.numbers import Cell, clock_text
from leaderboard.cli.sheets.problems import BadRows
from leaderboard.rules.errors import shown

Rows = Iterator[tuple[int, list[Cell]]]

HEADER_WITHIN = 50  # Rows that are not blank.
SAMPLE_WIDTH = 1000  # Characters of each line that the dialect is judged by.

_JSON_START = re.compile(r'\s*((//|```).*\n)?(\[\s*)?\{\s*"|\s*\[\s*\]\s*$')
_JSON_GAP = re.compile(r"[\s,]*")
_SPACE_AFTER_QUOTE = re.compile(r'"(?<!"") +(?=[,;\t|\r\n]|$)')


@dataclass(frozen=True)
class Table:
    """One place or way in which the file may hold its scores."""

    rows: Callable[[], Rows]
    size: int = 0  # The number of lines, where it is known.
    separator: str = ","
    remark: str | None = None  # A choice that the user may want to correct.
    is_json: bool = False
    integer_columns: frozenset[str] = frozenset()


def read_tables(
    file: str, *, encoding: str | None, separator: str | None, sheet: str | None
) -> Iterator[Table]:
    data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    if data.startswith(b"PK\x03\x04"):
        return _worksheets(data, sheet)
    if data.startswith((b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b", b"SQLite format 3")):
        raise InvalidInput("this kind of file cannot be read; save it as .xlsx or .csv")
    if sheet is not None:
        raise InvalidInput("--sheet is for .xlsx workbooks, and this file is text")
    used = encoding or _guess_encoding(data)
    text = _decoded(data, used)
    if not text or text.isspace():
        raise InvalidInput("the file is empty")
    if _JSON_START.match(text) and not separator:
        return iter([_json_table(text)])
    remark = None
    if not (encoding or used.lower().startswith("utf") or text.isascii()):
        remark = f"read as {used}; if names look wrong, pass --encoding"
    utf8 = _SPACE_AFTER_QUOTE.sub('"', text).encode(errors="surrogatepass")
    size = utf8.count(b"\n")
    return (
        Table(partial(_csv_rows, utf8, each), size, each, remark)
        for each in ([separator] if separator else _separators(utf8))
    )


def _guess_encoding(data: bytes) -> str:
    import chardet

    return (
        chardet.detect(
            data.replace(b"\r", b"\n"),  # Or line ends alone would decide for an old Mac's.
            max_bytes=len(data) + 1,
            prefer_superset=True,
            # In these, a name that holds "+AGE-" or "~{" would be garbled.
            exclude_encodings=["utf-7", "hz", "iso-2022-jp", "iso-2022-kr"],
        )["encoding"]
        or "utf-8"
    )


def _decoded(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InvalidInput(f"unknown encoding {shown(encoding)}; try cp1252 or utf-16") from None
    except UnicodeError:
        raise InvalidInput(
            f"it is not {encoding} text; name its encoding with --encoding"
        ) from None


def _lines(text: bytes) -> Iterator[str]:
    # StringIO would take four bytes for each character.
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", "surrogatepass", newline="")


def _separators(text: bytes) -> Iterator[str]:
    """The separator as judged from each line on, since a title above the header can mislead."""
    from clevercsv import Detector

    first = islice(filter(str.strip, _lines(text)), HEADER_WITHIN)
    lines = [line[:SAMPLE_WIDTH].replace("\0", "").rstrip("\r\n") for line in first]
    seen = set()
    for start in range(len(lines)):
        dialect = Detector().detect("\n".join(lines[start : start + 12]), delimiters=list(",;\t|"))
        if (separator := (dialect and dialect.delimiter) or ",") not in seen:
            seen.add(separator)
            yield separator


def _csv_rows(text: bytes, separator: str) -> Rows:
    # Without `strict`, one stray quote would silently swallow the rows after it.
    reader: Any = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadRows([f"line {line}: a quote is misplaced or not closed ({error})"]) from None


def _json_table(text: str) -> Table:
    records = [(line, dict(_flattened(record))) for line, record in _json_objects(text)]
    kinds: dict[str, set[type]] = {}
    for _, record in records:
        for name, value in record.items():
            kinds.setdefault(name, set()).add(type(value))
    names = sorted(kinds, key="data".__eq__)

    def rows() -> Rows:
        yield 0, [name.removeprefix("segments.") for name in names]
        for line, record in records:
            yield line, [_json_cell(record.get(name)) for name in names]

    integers = frozenset(name for name in names if kinds[name] == {int})
    return Table(rows, len(records), is_json=True, integer_columns=integers)


def _json_objects(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines, or of one array."""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    start, end = 0, len(text.rstrip())
    if text.lstrip().startswith("["):
        if text[end - 1] != "]":
            raise InvalidInput("the JSON array is not closed; is the file cut short?")
        start, end = text.index("[") + 1, end - 1
    decode = json.JSONDecoder().raw_decode
    line, counted = 1, 0
    while (gap := _JSON_GAP.match(text, start)) and (start := gap.end()) < end:
        line, counted = line + text.count("\n", counted, start), start
        try:
            record, start = decode(text, start)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too large or too deep")
            raise BadRows([f"line {line}: not valid JSON ({reason})"]) from None
        if not isinstance(record, dict):
            raise BadRows([f"line {line}: {shown(record)} is not a JSON object"])
        yield line, record


def _flattened(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if name == "data" and value is not None:
            yield name, json.dumps(value, ensure_ascii=False)
        elif name == "score" and isinstance(value, list):
            yield from ((score_name(index), part) for index, part in enumerate(value))
        elif isinstance(value, dict):
            yield from ((f"{name}.{inner}", part) for inner, part in value.items())
        else:
            yield name, value


def _json_cell(value: Any) -> Cell:
    if isinstance(value, str | float):
        return value
    return "" if value is None else str(value) if type(value) is int else json.dumps(value)


def _worksheets(data: bytes, wanted: str | None) -> Iterator[Table]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles and the like.
    try:
        sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
    except Exception as error:  # openpyxl lets through whatever zipfile and the XML parser raise.
        raise _unreadable(error) from None
    if wanted is None:
        chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    else:
        chosen = [sheet for sheet in sheets if sheet.title.strip().lower() == wanted.lower()]
    if not chosen:
        titles = ", ".join(shown(sheet.title) for sheet in sheets)
        raise InvalidInput(f"--sheet must be one of {titles}")
    for sheet in chosen:
        remark = f"read the sheet {shown(sheet.title)}; --sheet picks another"
        yield Table(
            partial(_sheet_rows, sheet), sheet.max_row or 0, "", remark if chosen[1:] else None
        )


def _sheet_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # Some programs record a smaller range than they fill.
    try:
        for line, row in enumerate(sheet.iter_rows(), 1):
            yield line, list(map(_sheet_cell, row))
    except Exception as error:
        raise _unreadable(error) from None


def _sheet_cell(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, time):
        value = timedelta(0, value.second, value.microsecond, 0, value.minute, value.hour)
    if isinstance(value, timedelta):
        return clock_text(value.total_seconds())
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and not value.is_integer():
        return float(f"{value:.15g}")  # As the sheet has it: a formula's 0.1 + 0.2 ties with 0.3.
    if type(value) in (int, float):
        digits = cell.number_format or ""
        return str(int(value)).zfill(0 if digits.strip("0") else len(digits))  # 7 shown as 007.
    return "" if value is None else str(value)


def _unreadable(error: Exception) -> InvalidInput:
    return InvalidInput(f"it is not a readable .xlsx workbook ({error}); save it as .xlsx or .csv")
