"""One date, number, score or piece of JSON, as typed in an argument."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import typer

from leaderboard import InvalidInput, Rules
from leaderboard.cli.sheets.dates import find_zone, read_dates
from leaderboard.cli.sheets.errors import BadCells
from leaderboard.cli.sheets.numbers import read_numbers
from leaderboard.cli.terminal import counted
from leaderboard.rules.errors import shown
from leaderboard.rules.results import KEEP
from leaderboard.rules.ruleset import check_rules
from leaderboard.rules.values import Number, Score


def read_date(text: str, tz: str, option: str) -> datetime:
    try:
        return read_dates([text], find_zone(tz), None)[0]
    except BadCells as error:
        reason = str(error).partition("; ")[0]
        raise InvalidInput(f"{option}: {reason}; write it as 2026-01-31T18:30+03:00") from None


def read_number(text: str, what: str) -> Number:
    try:
        return read_numbers([text], None, ",")[0]
    except BadCells as error:
        reason = str(error).partition("; ")[0]
        raise InvalidInput(f"{reason}; write {what} as 1234.5") from None


def read_counted_parts(text: str) -> int | Literal["all"]:
    typed = int(text) if text.isdecimal() and len(text) < 10 else text.lower()
    try:
        parts: int | Literal["all"] = check_rules({"parts": typed})["parts"]
    except InvalidInput as error:
        raise InvalidInput(f"--{error}") from None
    return parts


def read_score(texts: Sequence[str]) -> tuple[Number, ...]:
    """One number for each column. To let -5 through, Typer passes unknown options here too."""
    for text in texts:
        if text.startswith("--"):
            raise typer.BadParameter(f"no such option: {text}")
    return tuple(read_number(text, "a score") for text in texts)


def score_on(name: str, rules: Rules, columns: tuple[Number, ...]) -> Score:
    if len(columns) != len(rules.layout.signs):
        needed = counted(len(rules.layout.signs), "number")
        raise InvalidInput(f"a score on {name!r} is {needed}, not {len(columns)}")
    return columns if isinstance(rules.order, tuple) else columns[0]


def read_data(text: str | None) -> Any:
    try:
        return KEEP if text is None else json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidInput(f'--data takes JSON such as {{"level": 3}}, not {shown(text)}') from None
