"""Prints records as a table, JSON or CSV."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, TextIO

from leaderboard import Column, Display, Rules
from leaderboard.cli.formulas import escape_formula
from leaderboard.cli.options import Format
from leaderboard.cli.score_text import format_scores
from leaderboard.cli.terminal import CONTROL_CHARACTERS, escape_controls

JsonObject = dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False, default=datetime.isoformat).encode


class Field(NamedTuple):
    """One column of a table or a CSV file. JSON has the whole record instead."""

    name: str
    value: Callable[[JsonObject], Any]
    title: str | None = None  # None leaves it out of a table.
    numeric: bool = False
    format: Callable[[list[Any]], Iterable[str]] = partial(map, str)  # Gets a whole column.


def field(name: str, title: str | None = None, *, numeric: bool = False) -> Field:
    return Field(name, lambda record: record[name], title, numeric)


def flag_field(name: str, title: str) -> Field:
    return field(name, title)._replace(format=lambda flags: ("yes" * flag for flag in flags))


def score_name(index: int) -> str:
    return f"score_{index + 1}" if index else "score"


def score_title(index: int) -> str:
    return f"Score {index + 1}" if index else "Score"


def display_columns(rules: Rules, display: Display) -> Sequence[Column]:
    """The display's columns, or else plain ones."""
    plain = map(score_title, range(len(rules.layout.signs)))
    return display.columns or list(map(Column, plain))


def score_fields(displayed: Sequence[Column]) -> list[Field]:
    def value(index: int, record: JsonObject) -> Any:
        score = record["score"]
        return score[index] if isinstance(score, tuple) else score

    return [
        Field(
            score_name(index), partial(value, index), each.name, True, partial(format_scores, each)
        )
        for index, each in enumerate(displayed)
    ]


def segment_field(name: str) -> Field:
    return Field(name, lambda record: record["segments"].get(name), name)


def standing_fields(displayed: Sequence[Column], key_title: str = "Key") -> list[Field]:
    return [field("rank", "Rank", numeric=True), field("key", key_title), *score_fields(displayed)]


TIME_FIELD = field("at", "At (UTC)")._replace(format=partial(map, "{:%Y-%m-%d %H:%M:%S}".format))
DATA_FIELD = Field("data", lambda r: None if r["data"] is None else to_json(r["data"]))


def entry_fields(rules: Rules, display: Display) -> list[Field]:
    """The layout of an export, which `import` recognizes."""
    return [
        *standing_fields(display_columns(rules, display)),
        TIME_FIELD,
        *map(segment_field, rules.segments),
        DATA_FIELD,
    ]


def to_json(value: object) -> str:
    return CONTROL_CHARACTERS.sub(lambda match: f"\\u{ord(match[0]):04x}", _encode(value))


def show(records: Iterable[JsonObject], fields: Sequence[Field], form: Format) -> None:
    if form != "table" and hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # Data must not depend on the locale.
    write(records, fields, form, sys.stdout)


def write(
    records: Iterable[JsonObject], fields: Sequence[Field], form: Format, out: TextIO
) -> None:
    if form == "table":
        _write_table(records, fields, out)
    elif form == "jsonl":
        out.writelines(f"{to_json(record)}\n" for record in records)
    elif form == "json":
        opening = "["
        for record in records:
            out.write(f"{opening}\n  {to_json(record)}")
            opening = ","
        out.write("[]\n" if opening == "[" else "\n]\n")
    else:
        _write_csv(records, fields, "\t" if form == "tsv" else ",", out)
    out.flush()


def _write_csv(
    records: Iterable[JsonObject], fields: Sequence[Field], separator: str, out: TextIO
) -> None:
    on_screen = out.isatty()

    def cell(value: object) -> object:
        if isinstance(value, str):
            return escape_formula(escape_controls(value) if on_screen else value)
        return value.isoformat() if isinstance(value, datetime) else value

    writer = csv.writer(out, delimiter=separator)
    writer.writerow(cell(each.name) for each in fields)
    writer.writerows([cell(each.value(record)) for each in fields] for record in records)


def _write_table(records: Iterable[JsonObject], fields: Sequence[Field], out: TextIO) -> None:
    header, *lines = table_lines(records, fields)
    if out.isatty():
        from rich.console import Console

        Console(file=out).out(header, style="bold", highlight=False)
    else:
        out.write(f"{header}\n")
    out.writelines(f"{line}\n" for line in lines)


def table_lines(records: Iterable[JsonObject], fields: Sequence[Field]) -> list[str]:
    """The header and the rows. Rich's Table would cut long keys, and is slow on long lists."""
    from rich.cells import cell_len

    visible = [each for each in fields if each.title is not None]
    rows = list(records)
    texts = [[escape_controls(each.title), *_cells(each, rows)] for each in visible]
    for each, cells in zip(visible, texts, strict=True):
        width = max(map(cell_len, cells))
        pad = str.rjust if each.numeric else str.ljust
        cells[:] = [pad(text, width + len(text) - cell_len(text)) for text in cells]
    return ["  ".join(row).rstrip() for row in zip(*texts, strict=True)]


def _cells(field: Field, records: Iterable[JsonObject]) -> list[str]:
    values = list(map(field.value, records))
    texts = iter(field.format([value for value in values if value is not None]))
    return ["" if value is None else escape_controls(next(texts)) for value in values]
