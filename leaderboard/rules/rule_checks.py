"""Checks on the rules whose values have a form of their own. Each gives the normal form."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise

from leaderboard.rules import calendars
from leaderboard.rules.declarations import Form, duration
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.keywords import DIRECTIONS
from leaderboard.rules.parts import MAX_PARTS
from leaderboard.rules.times import SECOND, check_time, to_datetime
from leaderboard.rules.values import check_choice, check_count, check_text

MAX_COLUMNS = MAX_SEGMENTS = 8
MAX_KEEP = 100_000
MAX_SEASONS = 1000
MAX_TIERS = 100


def check_order(order: object, name: str) -> object:
    if not isinstance(order, tuple | list):
        return check_choice(order, name, DIRECTIONS)
    if not 0 < len(order) <= MAX_COLUMNS:
        raise InvalidInput(f"{name} must have 1 to {MAX_COLUMNS} columns, not {len(order)}")
    return tuple(check_choice(column, name, DIRECTIONS) for column in order)


def check_key_type(keys: object, name: str) -> type:
    for kind in (str, int):
        if keys in (kind, kind.__name__):
            return kind
    raise InvalidInput(f"{name} must be str or int, not {shown(keys)}")


def check_segments(segments: object, name: str) -> tuple[str, ...]:
    if not isinstance(segments, tuple | list):
        raise InvalidInput(f"{name} must be a tuple such as ('country',), not {shown(segments)}")
    if len(segments) > MAX_SEGMENTS:
        raise InvalidInput(f"a board has at most {MAX_SEGMENTS} {name}, not {len(segments)}")
    checked = tuple(check_text(segment, "segment name") for segment in segments)
    if len(set(checked)) < len(checked):
        raise InvalidInput(f"{name} has a name twice: {shown(checked)}")
    return checked


def check_parts(parts: object, name: str) -> object:
    if parts == "all":
        return "all"
    with suppress(InvalidInput):
        if (count := check_count(parts, name, 1)) <= MAX_PARTS:
            return count
    raise InvalidInput(
        f"{name} must be 'all' or a number from 1 to {MAX_PARTS:,}, not {shown(parts)}"
    )


def check_cycle(cycle: object, name: str) -> object:
    if callable(cycle) or cycle == calendars.FUNCTION:
        return calendars.FUNCTION
    if isinstance(cycle, timedelta | int | float):
        return duration(SECOND).check(cycle, name)
    if isinstance(cycle, tuple | list):
        return _check_moments(cycle, name)
    what = f"{name} (unless a timedelta, a list of moments or a function)"
    return check_choice(cycle, what, calendars.CYCLES)


def _check_moments(moments: Sequence[object], name: str) -> tuple[datetime, ...]:
    if not 2 <= len(moments) <= MAX_SEASONS + 1:
        raise InvalidInput(
            f"{name} needs the start of each of up to {MAX_SEASONS:,} seasons, and then the end "
            f"of the last: 2 to {MAX_SEASONS + 1:,} moments, not {len(moments):,}"
        )
    checked = tuple(to_datetime(check_time(each, f"a moment of {name}")) for each in moments)
    for earlier, later in pairwise(checked):
        if earlier >= later:
            raise InvalidInput(f"{name} must be in order, but {later} is not after {earlier}")
    return checked


def check_weekday(day: object, name: str) -> str:
    return check_choice(day.lower() if isinstance(day, str) else day, name, calendars.WEEKDAYS)


def check_keep(keep: object, name: str) -> int:
    periods = check_count(keep, name, 1)
    if periods > MAX_KEEP:
        raise InvalidInput(f"{name} must be at most {MAX_KEEP:,}, or None to keep everything")
    return periods


def check_tiers(tiers: object, name: str) -> tuple[str, ...]:
    if not isinstance(tiers, tuple | list) or len(tiers) > MAX_TIERS:
        raise InvalidInput(
            f"{name} must be a tuple of up to {MAX_TIERS} names, lowest first, not {shown(tiers)}"
        )
    checked = tuple(check_text(tier, "tier") for tier in tiers)
    if len(set(checked)) < len(checked) or any(len(tier.encode()) > 64 for tier in checked):
        raise InvalidInput(f"{name} must be distinct names of up to 64 bytes: {shown(checked)}")
    return checked


def for_each_tier(least: int) -> Form:
    def check(counts: object, name: str) -> object:
        if isinstance(counts, tuple | list):
            return tuple(check_count(count, name, least) for count in counts)
        return check_count(counts, name, least)

    return Form("counts", check)
