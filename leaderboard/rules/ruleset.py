"""The rules of one board: what is allowed, and the form in which they are stored."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta, tzinfo
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, Literal, TypedDict
from zoneinfo import ZoneInfo, available_timezones

from leaderboard.rules import calendars
from leaderboard.rules.errors import InvalidInput, RulesMismatch, shown
from leaderboard.rules.rows import Layout
from leaderboard.rules.times import (
    MICROSECOND,
    SECOND,
    Duration,
    check_duration,
    check_time,
    to_datetime,
)
from leaderboard.rules.values import check_choice, check_count, check_text

Direction = Literal["high", "low"]
Update = Literal["best", "replace", "add"]
Ties = Literal["earliest", "latest", "key"]
Ranks = Literal["ordinal", "competition", "dense"]
Kind = Literal["plain", "periodic", "rolling"]

UPDATES: tuple[Update, ...] = ("best", "replace", "add")
TIES: tuple[Ties, ...] = ("earliest", "latest", "key")
RANKS: tuple[Ranks, ...] = ("ordinal", "competition", "dense")
FUNCTION = "function"  # What is stored in place of a cycle function.

MAX_COLUMNS = MAX_SEGMENTS = 8
MAX_KEEP = 100_000
MAX_STEPS = 20_000


class RankingRules(TypedDict, total=False):
    """The keyword arguments that every kind of board takes."""

    order: Direction | Sequence[Direction]
    update: Update
    ties: Ties
    ranks: Ranks
    keys: type[str] | type[int]
    segments: Sequence[str]
    cap: int | None
    token_ttl: Duration | None


@dataclass(frozen=True, kw_only=True)
class Rules:
    """All the rules of a board, checked and in normal form."""

    order: Direction | tuple[Direction, ...] = "high"
    update: Update = "best"
    ties: Ties = "earliest"
    ranks: Ranks = "ordinal"
    keys: type[str] | type[int] = str
    segments: tuple[str, ...] = ()
    cap: int | None = None
    token_ttl: timedelta | None = None
    cycle: str | timedelta | None = None
    tz: str = "UTC"
    week_start: str = "monday"
    start: datetime | None = None
    keep: int | None = None
    settles: bool = False
    window: timedelta | None = None
    step: timedelta | None = None

    def __post_init__(self) -> None:
        for name, check in _CHECKS.items():
            object.__setattr__(self, name, check(getattr(self, name)))
        for broken, message in self._conflicts():
            if broken:
                raise InvalidInput(message)

    def _conflicts(self) -> list[tuple[object, str]]:
        window, step = self.window, self.step
        seasonal = self.keep or self.settles
        return [
            (
                self.cap and (self.update == "add" or self.segments or window),
                "cap cannot go with update='add', segments or a rolling window: "
                "a player dropped by the cap could still count there",
            ),
            (self.cycle and window, "a board has a cycle or a window, not both"),
            (
                not self.cycle and (seasonal or self.tz != "UTC"),
                "tz, keep and settles need a cycle",
            ),
            (
                self.week_start != "monday" and self.cycle != "weekly",
                "week_start needs cycle='weekly'",
            ),
            (
                isinstance(self.cycle, timedelta) != (self.start is not None),
                "a timedelta cycle and start= go together",
            ),
            (self.cycle == FUNCTION and seasonal, "a cycle function allows no keep or settles"),
            (bool(window) != bool(step), "window and step go together"),
            (
                window and step and (window % step or window // step > MAX_STEPS),
                f"window must be a whole number of steps, at most {MAX_STEPS:,}",
            ),
        ]

    @classmethod
    def of(cls, rules: Mapping[str, object]) -> "Rules":
        return _shared(tuple(sorted(check_rules(rules).items())))

    @property
    def kind(self) -> Kind:
        return "periodic" if self.cycle else "rolling" if self.window else "plain"

    @cached_property
    def layout(self) -> Layout:
        return Layout(
            self.order,
            self.ties,
            self.keys,
            self.segments,
            step=self.step // MICROSECOND if self.step else 0,
            steps=self.window // self.step if self.window and self.step else 0,
        )

    def calendar(self, function: calendars.KeyFunction | None = None) -> calendars.Calendar:
        zone = _zone(self.tz)
        if isinstance(self.cycle, timedelta):
            start = check_time(self.start, "start")
            return calendars.custom_calendar(self.cycle // MICROSECOND, start, zone)
        if self.cycle == FUNCTION:
            return calendars.FunctionCalendar(zone, function)
        return calendars.named_calendar(str(self.cycle), zone, self.week_start)

    def require(self, name: str, kind: Kind, wanted: Mapping[str, object]) -> None:
        """Raise RulesMismatch unless these rules, those of board `name`, are as wanted."""
        if self.kind != kind:
            raise RulesMismatch(f"board {name!r} is a {self.kind} board, not a {kind} one")
        for rule, value in check_rules(wanted).items():
            if (stored := getattr(self, rule)) != value:
                raise RulesMismatch(
                    f"board {name!r} has {rule}={_plain(stored)!r}, not {_plain(value)!r}"
                )

    def as_dict(self) -> dict[str, Any]:
        """The rules as JSON values. Durations are seconds, and `start` is Unix seconds."""
        return {field.name: _plain(getattr(self, field.name)) for field in fields(self)}

    @cached_property
    def text(self) -> str:
        return json.dumps(self.as_dict(), separators=(",", ":"))

    @classmethod
    def from_text(cls, text: str | bytes) -> "Rules":
        return _parsed(text)


def check_rules(rules: Mapping[str, object]) -> dict[str, Any]:
    """Each given rule in normal form, without regard to the others."""
    return {name: _CHECKS[check_choice(name, "a rule", _CHECKS)](rules[name]) for name in rules}


# Thousands of small boards share one Rules object, and so one Layout.
@lru_cache(maxsize=256)
def _shared(items: tuple[tuple[str, Any], ...]) -> Rules:
    return Rules(**dict(items))


@lru_cache(maxsize=256)
def _parsed(text: str | bytes) -> Rules:
    return Rules.of(json.loads(text))


def _plain(value: object) -> object:
    if isinstance(value, timedelta | datetime):
        seconds = value.total_seconds() if isinstance(value, timedelta) else value.timestamp()
        return int(seconds) if seconds.is_integer() else seconds
    if isinstance(value, type):
        return value.__name__
    return list(value) if isinstance(value, tuple) else value


def _order(order: object) -> object:
    if not isinstance(order, tuple | list):
        return check_choice(order, "order", ("high", "low"))
    if not 0 < len(order) <= MAX_COLUMNS:
        raise InvalidInput(f"order must have 1 to {MAX_COLUMNS} columns, not {len(order)}")
    return tuple(check_choice(column, "order", ("high", "low")) for column in order)


def _keys(keys: object) -> type:
    for kind in (str, int):
        if keys in (kind, kind.__name__):
            return kind
    raise InvalidInput(f"keys must be str or int, not {shown(keys)}")


def _segments(names: object) -> tuple[str, ...]:
    if not isinstance(names, tuple | list):
        raise InvalidInput(f"segments must be a tuple such as ('country',), not {shown(names)}")
    if len(names) > MAX_SEGMENTS:
        raise InvalidInput(f"a board has at most {MAX_SEGMENTS} segments, not {len(names)}")
    checked = tuple(check_text(name, "segment name") for name in names)
    if len(set(checked)) < len(checked):
        raise InvalidInput(f"segments has a name twice: {shown(checked)}")
    return checked


def _cycle(cycle: object) -> object:
    if callable(cycle) or cycle == FUNCTION:
        return FUNCTION
    if isinstance(cycle, timedelta | int | float):
        return _duration(cycle, "cycle", SECOND)
    return check_choice(cycle, "cycle (unless a timedelta or a function)", calendars.CYCLES)


def _zone(name: str) -> tzinfo:
    return UTC if name == "UTC" else ZoneInfo(name)


def _tz(tz: object) -> str:
    name = check_text(str(tz) if isinstance(tz, tzinfo) else tz, "tz")
    try:
        _zone(name)
    except (KeyError, ValueError, OSError):
        places = [zone for zone in available_timezones() if "/" in zone]
        close = get_close_matches(name, places, 1, 0.5) or ["Europe/Istanbul"]
        raise InvalidInput(
            f"unknown time zone {shown(name)}; use an IANA name such as {close[0]!r}"
        ) from None
    return name


def _keep(keep: object) -> int:
    periods = check_count(keep, "keep", 1)
    if periods > MAX_KEEP:
        raise InvalidInput(f"keep must be at most {MAX_KEEP:,}, or None to keep everything")
    return periods


def _duration(duration: object, what: str, least: int) -> timedelta:
    return check_duration(duration, what, least) * MICROSECOND


def _optional(check: Callable[[object], object]) -> Callable[[object], object]:
    return lambda value: None if value is None else check(value)


_CHECKS: dict[str, Callable[[object], object]] = {
    "order": _order,
    "update": lambda value: check_choice(value, "update", UPDATES),
    "ties": lambda value: check_choice(value, "ties", TIES),
    "ranks": lambda value: check_choice(value, "ranks", RANKS),
    "keys": _keys,
    "segments": _segments,
    "cap": _optional(lambda value: check_count(value, "cap", 1)),
    "token_ttl": _optional(lambda value: _duration(value, "token_ttl", 1)),
    "cycle": _optional(_cycle),
    "tz": _tz,
    "week_start": lambda value: check_choice(
        value.lower() if isinstance(value, str) else value, "week_start", calendars.WEEKDAYS
    ),
    "start": _optional(lambda value: to_datetime(check_time(value, "start"))),
    "keep": _optional(_keep),
    "settles": lambda value: check_choice(value, "settles", (False, True)),
    "window": _optional(lambda value: _duration(value, "window", SECOND)),
    "step": _optional(lambda value: _duration(value, "step", SECOND)),
}
