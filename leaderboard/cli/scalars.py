"""One date or number, as typed in an argument."""

from datetime import datetime

from leaderboard import InvalidInput
from leaderboard.cli.sheets.dates import find_zone, read_dates
from leaderboard.cli.sheets.numbers import read_numbers
from leaderboard.cli.sheets.problems import BadCells
from leaderboard.rules.values import Number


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
