"""Prints records as a table, JSON or CSV."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TextIO

from leaderboard import Entry, Rules
from leaderboard.cli.formulas import guarded
from leaderboard.cli.options import Format
from leaderboard.cli.terminal import ACTIVE, inert
from leaderboard.rules.values import Number

Record = dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False, default=datetime.isoformat).encode


class Column(NamedTuple):
    """One column of a table or a CSV file. JSON has the whole record instead."""

    name: str
    value: Callable[[Record], Any]
    title: str | None = None  # None leaves it out of a table.
    numeric: bool = False
    spell: Callable[[Any], str] = str


def field(name: str, title: str | None = None, *, numeric: bool = False) -> Column:
    return Column(name, lambda record: record[name], title, numeric)


def score_name(index: int) -> str:
    return f"score_{index + 1}" if index else "score"


def rounded(score: Number) -> Number:
    """Without the noise in a float's last digits, as in 117.77000000000001."""
    return float(f"{score:.15g}") if isinstance(score, float) and abs(score) < 1e12 else score


def score_column(index: int, title: str, spell: Callable[[Any], str] = str) -> Column:
    def value(record: Record) -> Any:
        score = record["score"]
        return score[index] if isinstance(score, tuple) else score

    return Column(score_name(index), value, title, True, lambda score: spell(rounded(score)))


def segment_column(name: str) -> Column:
    return Column(name, lambda record: record["segments"].get(name), name)


def time_column(title: str) -> Column:
    return Column("at", lambda record: record["at"], title, spell="{:%Y-%m-%d %H:%M:%S}".format)


def entry_columns(rules: Rules) -> list[Column]:
    """The layout of an export, which `import` knows again."""
    scores = range(len(rules.layout.signs))
    return [
        field("rank", "Rank", numeric=True),
        field("key", "Key"),
        *(score_column(index, f"Score {index + 1}" if index else "Score") for index in scores),
        time_column("At (UTC)"),
        *map(segment_column, rules.segments),
        Column("data", lambda record: None if record["data"] is None else to_json(record["data"])),
    ]


def entry_records(entries: Iterable[Entry]) -> Iterator[Record]:
    return map(Entry.as_dict, entries)


def to_json(value: object) -> str:
    return ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", _encode(value))


def show(records: Iterable[Record], columns: Sequence[Column], form: Format) -> None:
    if form != "table" and hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # Data must not depend on the locale.
    write(records, columns, form, sys.stdout)


def write(records: Iterable[Record], columns: Sequence[Column], form: Format, out: TextIO) -> None:
    if form == "table":
        _write_table(records, columns, out)
    elif form == "jsonl":
        out.writelines(f"{to_json(record)}\n" for record in records)
    elif form == "json":
        opening = "["
        for record in records:
            out.write(f"{opening}\n  {to_json(record)}")
            opening = ","
        out.write("[]\n" if opening == "[" else "\n]\n")
    else:
        _write_csv(records, columns, "\t" if form == "tsv" else ",", out)
    out.flush()


def _write_csv(
    records: Iterable[Record], columns: Sequence[Column], separator: str, out: TextIO
) -> None:
    on_screen = out.isatty()

    def cell(value: object) -> object:
        if isinstance(value, str):
            return guarded(inert(value) if on_screen else value)
        return value.isoformat() if isinstance(value, datetime) else value

    writer = csv.writer(out, delimiter=separator)
    writer.writerow(cell(column.name) for column in columns)
    writer.writerows([cell(column.value(record)) for column in columns] for record in records)


def _write_table(records: Iterable[Record], columns: Sequence[Column], out: TextIO) -> None:
    header, *lines = table_lines(records, columns)
    if out.isatty():
        from rich.console import Console

        Console(file=out).out(header, style="bold", highlight=False)
    else:
        out.write(f"{header}\n")
    out.writelines(f"{line}\n" for line in lines)


def table_lines(records: Iterable[Record], columns: Sequence[Column]) -> list[str]:
    """The header and the rows. Rich's Table would cut long keys, and is slow on long lists."""
    from rich.cells import cell_len

    visible = [column for column in columns if column.title is not None]
    texts = [[inert(column.title)] for column in visible]
    for record in records:
        for column, cells in zip(visible, texts, strict=True):
            value = column.value(record)
            cells.append("" if value is None else inert(column.spell(value)))
    for column, cells in zip(visible, texts, strict=True):
        width = max(map(cell_len, cells))
        pad = str.rjust if column.numeric else str.ljust
        cells[:] = [pad(text, width + len(text) - cell_len(text)) for text in cells]
    return ["  ".join(row).rstrip() for row in zip(*texts, strict=True)]
