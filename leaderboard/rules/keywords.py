"""The rules as keyword arguments, for editors and type checkers, and the words that they take."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal, TypedDict
from zoneinfo import ZoneInfo

from leaderboard.rules import calendars
from leaderboard.rules.times import Duration, When
from leaderboard.rules.values import Number

Direction = Literal["high", "low"]
Update = Literal["best", "replace", "add"]
Ties = Literal["earliest", "latest", "key"]
Ranks = Literal["ordinal", "competition", "dense"]
Cycle = Literal["minute", "hourly", "daily", "weekly", "monthly", "yearly"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Names = tuple[str, ...] | list[str]  # Not Sequence[str], which a lone str would pass for.
Moments = Sequence[When]

DIRECTIONS: tuple[Direction, ...] = ("high", "low")
UPDATES: tuple[Update, ...] = ("best", "replace", "add")
TIES: tuple[Ties, ...] = ("earliest", "latest", "key")
RANKS: tuple[Ranks, ...] = ("ordinal", "competition", "dense")


class RankingRules(TypedDict, total=False):
    """The keyword arguments that every kind of board takes."""

    order: Direction | Sequence[Direction]
    update: Update
    ties: Ties
    ranks: Ranks
    keys: type[str] | type[int]
    segments: Names
    cap: int | None
    parts: int | Literal["all"] | None
    token_ttl: Duration | None
    history: Duration | None
    feed: Duration | None
    min_score: Number | None
    max_score: Number | None
    opens: When | None
    closes: When | None
    late: Duration | None
    attempts: int | None
    settles: bool
    teams: str | None
    team_best: int | None


class PeriodicRules(RankingRules, total=False):
    cycle: Cycle | timedelta | Moments | calendars.KeyFunction
    tz: str | ZoneInfo
    week_start: Weekday
    start: When | None
    keep: int | None


class LeagueRules(PeriodicRules, total=False):
    tiers: Names
    size: int | Sequence[int] | None
    promote: int | Sequence[int] | None
    demote: int | Sequence[int] | None
    promote_from: Number | None


class RollingRules(RankingRules, total=False):
    window: Duration
    step: Duration


class AnyRules(LeagueRules, RollingRules, total=False):
    """The keyword arguments of all kinds of board."""
