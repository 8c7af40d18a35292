"""Time zones by name."""

from datetime import UTC, tzinfo
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.values import check_text

# Files and folders that a system keeps among the IANA zones, and that differ on the next one.
_MACHINE_NAMES = ("localtime", "posixrules", "posix", "right")


def zone_named(name: str) -> tzinfo:
    return UTC if name == "UTC" else ZoneInfo(name)


def check_zone(tz: object, what: str) -> str:
    name = check_text(str(tz) if isinstance(tz, tzinfo) else tz, what)
    try:
        zone_named(name)
    except (KeyError, ValueError, OSError):
        places = [zone for zone in available_timezones() if "/" in zone]
        close = get_close_matches(name, places, 1, 0.5) or ["Europe/Istanbul"]
        raise InvalidInput(
            f"unknown time zone {shown(name)}; use an IANA name such as {close[0]!r}"
        ) from None
    return name


def require_same_everywhere(name: str) -> None:
    """Two servers that read a zone differently would put one score in different periods."""
    if name.partition("/")[0].lower() in _MACHINE_NAMES:
        raise InvalidInput(
            f"tz {shown(name)} depends on the machine; use an IANA name such as 'Europe/Istanbul'"
        )
