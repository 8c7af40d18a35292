"""Seasons as they are typed and shown: by their dates in the board's zone."""

from datetime import datetime, time

from leaderboard import Board, InvalidInput, PeriodicBoard, Rules
from leaderboard.rules.calendars import AFTER_SEASONS, BEFORE_SEASONS
from leaderboard.rules.errors import shown
from leaderboard.rules.zones import zone_named


def season_dates(rules: Rules) -> list[str]:
    """The moments between the seasons, as --cycle takes them. Empty for any other board."""
    moments = rules.cycle if isinstance(rules.cycle, tuple) else ()
    return [_date_text(each.astimezone(zone_named(rules.tz))) for each in moments]


def _date_text(local: datetime) -> str:
    is_midnight = local.time() == time.min and not local.fold
    return local.date().isoformat() if is_midnight else local.isoformat()


def find_season(board: PeriodicBoard, moments: tuple[datetime, ...], text: str) -> Board:
    """By its key, or by the day on which it starts."""
    keys = list(map(board.key, moments[:-1]))
    found = [key for key in (*keys, BEFORE_SEASONS, AFTER_SEASONS) if text in (key, _day(key))]
    if len(found) != 1:
        starts = ", ".join(found or season_dates(board.rules)[:-1][-20:])
        raise InvalidInput(f"--period takes a season's start, such as {starts}, not {shown(text)}")
    return board.period(found[0])


def _day(key: str) -> str:
    return key.partition("T")[0]


def why_no_season(board: Board) -> str | None:
    """Why the current period is empty, if it lies outside the seasons."""
    if isinstance(board, PeriodicBoard) and (dates := season_dates(board.rules)):
        if board.key() == BEFORE_SEASONS:
            return f"the first season starts on {dates[0]}"
        if board.key() == AFTER_SEASONS:
            return f"the last season ended on {dates[-1]}; --period previous names it"
    return None
