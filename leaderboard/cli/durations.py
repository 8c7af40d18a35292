"""Lengths of time as typed and shown: 90s, 15m, 1h, 7d, 2w."""

import re

from leaderboard import InvalidInput
from leaderboard.rules.errors import shown

UNITS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


def read_duration(text: str, option: str) -> int:
    """Seconds."""
    if match := re.fullmatch(r"(\d{1,12}) ?([a-z]+)", text.strip().lower()):
        for unit, seconds in UNITS.items():
            if unit.startswith(match[2]):
                return int(match[1]) * seconds
    raise InvalidInput(f"{option} takes a length such as 90s, 15m, 1h, 7d or 2w, not {shown(text)}")


def duration_text(seconds: float) -> str:
    for unit in ("days", "hours", "minutes"):
        if not seconds % UNITS[unit]:
            return f"{seconds // UNITS[unit]}{unit[0]}"
    return f"{seconds}s"


def usual_step(window: int) -> int:
    """The longest unit that cuts a rolling window into at least 24 whole steps."""
    return next((step for step in UNITS.values() if not window % step and window >= 24 * step), 1)
