"""The rules of one board: what is allowed, what may change, and how they are stored.

Each rule is declared once, as a field of `Rules`. Its check, its stored form, its field in HTTP and
its option on the command line follow from that. `keywords.py` repeats it for type checkers.
"""

# `rule` returns a dataclass field, not a shared default.
# ruff: noqa: RUF009

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any, Literal

from leaderboard.rules import calendars, rule_checks, zones
from leaderboard.rules.calendars import FUNCTION
from leaderboard.rules.declarations import (
    COUNT,
    FLAG,
    NUMBER,
    TIME,
    Fixed,
    Form,
    Kind,
    Rule,
    choice,
    duration,
    rule,
)
from leaderboard.rules.errors import InvalidInput, RulesMismatch, refused, shown
from leaderboard.rules.keywords import (
    DIRECTIONS,
    RANKS,
    TIES,
    UPDATES,
    Direction,
    Ranks,
    Ties,
    Update,
)
from leaderboard.rules.parts import MAX_PARTS
from leaderboard.rules.rows import COHORT, Layout, SortScore
from leaderboard.rules.times import MICROSECOND, SECOND, check_time
from leaderboard.rules.values import Number, check_choice, check_text

MAX_STEPS = 20_000
MAX_TEAM_BEST = 100
MAX_COHORT = 1000

_CALENDAR = Fixed("the board's calendar")


@dataclass(frozen=True, kw_only=True, eq=False)
class Rules:
    """All the rules of a board, checked and in normal form."""

    order: Direction | tuple[Direction, ...] = rule(
        "high",
        Form("columns", rule_checks.check_order, DIRECTIONS),
        "Which score wins. For several columns: high,low.",
        fixed=Fixed(
            "the number of columns, and on whether a score is a tuple",
            lambda order: len(order) if isinstance(order, tuple) else None,
        ),
    )
    update: Update = rule(
        "best", choice(UPDATES), "What a player's next score does. A new board keeps the best."
    )
    ties: Ties = rule(
        "earliest", choice(TIES), "Who is first on equal scores. By default the earliest."
    )
    ranks: Ranks = rule(
        "ordinal", choice(RANKS), "How ties are numbered: 1234 (the default), 1224 or 1223."
    )
    keys: type[str] | type[int] = rule(
        str,
        Form("choice", rule_checks.check_key_type, ("str", "int")),
        "The type of a new board's keys. By default text.",
        fixed=Fixed("the type of key"),
    )
    segments: tuple[str, ...] = rule(
        (),
        Form("names", rule_checks.check_segments),
        "Such as country. Repeatable.",
        singular="segment",
    )
    cap: int | None = rule(None, COUNT, "Keep only the best N.")
    parts: int | Literal["all"] | None = rule(
        None,
        Form("count_or_choice", rule_checks.check_parts, ("all",)),
        "A score is the sum of a player's best N parts, or of all.",
        fixed=Fixed("whether scores are made of parts", bool),
        metavar="N|all",
    )
    token_ttl: timedelta | None = rule(None, duration(), "How long tokens last. By default 24h.")
    history: timedelta | None = rule(
        None, duration(SECOND), "Keep each submit this long, so that it can be voided."
    )
    feed: timedelta | None = rule(
        None, duration(SECOND), "Keep each change of a score this long, so that others can follow."
    )
    min_score: Number | None = rule(None, NUMBER, "Refuse a submit below this.")
    max_score: Number | None = rule(None, NUMBER, "Refuse a submit above this.")
    opens: datetime | None = rule(None, TIME, "Take no submits before this.")
    closes: datetime | None = rule(None, TIME, "Take no submits from this time on.")
    late: timedelta | None = rule(
        None, duration(), "How long after the end a submit that is dated before it still counts."
    )
    attempts: int | None = rule(None, COUNT, "Take N submits from a player, in each period.")
    settles: bool = rule(
        False, FLAG, "The game will settle it when it closes, or each period, which waits for that."
    )
    teams: str | None = rule(
        None, Form("text", check_text), "Also rank this segment's values.", metavar="SEGMENT"
    )
    team_best: int | None = rule(None, COUNT, "Count only each team's best N players.")
    cycle: str | timedelta | tuple[datetime, ...] | None = rule(
        None,
        Form("cycle", rule_checks.check_cycle, calendars.CYCLES),
        f"{', '.join(calendars.CYCLES)}; a length such as 2w with --start; "
        "or the dates between seasons, with commas.",
        kind="periodic",
        fixed=Fixed(
            "the kind of board and its calendar",
            lambda cycle: "seasons" if isinstance(cycle, tuple) else cycle,
        ),
    )
    tz: str = rule(
        "UTC",
        Form("text", zones.check_zone),
        "By default UTC.",
        kind="periodic",
        fixed=_CALENDAR,
        metavar="ZONE",
    )
    week_start: str = rule(
        "monday",
        Form("text", rule_checks.check_weekday),
        "By default monday.",
        kind="periodic",
        fixed=_CALENDAR,
        metavar="DAY",
    )
    start: datetime | None = rule(
        None, TIME, "When a period begins.", kind="periodic", fixed=_CALENDAR
    )
    keep: int | None = rule(
        None, Form("count", rule_checks.check_keep), "Keep the last N periods.", kind="periodic"
    )
    tiers: tuple[str, ...] = rule(
        (),
        Form("names", rule_checks.check_tiers),
        "A league's tiers, from the lowest. Repeatable.",
        kind="periodic",
        fixed=Fixed("whether the board is a league", bool),
        singular="tier",
    )
    size: int | tuple[int, ...] | None = rule(
        None,
        rule_checks.for_each_tier(1),
        "Players in a cohort; or one for each tier.",
        kind="periodic",
    )
    promote: int | tuple[int, ...] | None = rule(
        None, rule_checks.for_each_tier(0), "How many of a full cohort go up.", kind="periodic"
    )
    demote: int | tuple[int, ...] | None = rule(
        None, rule_checks.for_each_tier(0), "How many of a full cohort go down.", kind="periodic"
    )
    promote_from: Number | None = rule(
        None, NUMBER, "The score that a player needs to go up.", kind="periodic"
    )
    window: timedelta | None = rule(
        None,
        duration(SECOND),
        "How far back scores count, such as 7d.",
        kind="rolling",
        fixed=Fixed("the kind of board", lambda window: window is None),
    )
    step: timedelta | None = rule(
        None,
        duration(SECOND),
        "How far the window moves at once.",
        kind="rolling",
        fixed=Fixed("the length of a step"),
    )

    def __post_init__(self) -> None:
        for name, declared in RULES.items():
            object.__setattr__(self, name, declared.check(getattr(self, name), name))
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
            (
                self.parts and (window or self.cap),
                "parts cannot go with a cap or a rolling window",
            ),
            (
                self.parts == "all" and self.layout.sign > 0,
                "where lower wins, parts must be a number: otherwise fewer parts would win",
            ),
            (self.cycle and window, "a board has a cycle or a window, not both"),
            (
                not self.cycle and (self.keep or self.tz != "UTC"),
                "tz and keep need a cycle",
            ),
            (window and self.settles, "a rolling board never stands still, so it cannot settle"),
            (
                self.cap and self.history,
                "history cannot go with cap: a void could not bring back whom the cap dropped",
            ),
            (
                self.min_score is not None
                and self.max_score is not None
                and self.min_score > self.max_score,
                "min_score must not be above max_score",
            ),
            (
                self.opens and self.closes and self.opens > self.closes,
                "opens must not be after closes",
            ),
            (
                self.teams and self.teams not in self.segments,
                f"teams must name one of the board's segments, not {shown(self.teams)}",
            ),
            (
                self.team_best and (not self.teams or self.team_best > MAX_TEAM_BEST),
                f"team_best needs teams, and is at most {MAX_TEAM_BEST}",
            ),
            (
                self.teams and not self.team_best and self.layout.sign > 0,
                "where lower wins, teams needs team_best: otherwise the smallest team would win",
            ),
            *self._league_conflicts(),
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

    def _league_conflicts(self) -> list[tuple[object, str]]:
        counts = self.size, self.promote, self.demote
        if not self.tiers:
            return [
                (counts != (None,) * 3, "size, promote and demote need tiers"),
                (self.promote_from is not None, "promote_from needs tiers"),
            ]
        if any(isinstance(each, tuple) and len(each) != len(self.tiers) for each in counts):
            return [(True, "size, promote and demote are each a number, or one for each tier")]
        quotas = list(self.quotas.values())
        return [
            (
                self.cycle in (None, FUNCTION) or self.cap,
                "a league needs a calendar cycle, and no cap",
            ),
            (
                not all(0 < size <= MAX_COHORT for size, _, _ in quotas),
                f"a league needs a size, of at most {MAX_COHORT:,}",
            ),
            (
                any(up + down > size for size, up, down in quotas),
                "promote and demote together must not be more than size",
            ),
        ]

    @cached_property
    def quotas(self) -> dict[str, tuple[int, ...]]:
        """For each tier the size of its cohorts, and how many of a full one go up and down."""
        rules = (self.size, self.promote, self.demote)
        return {
            tier: tuple(each[number] if isinstance(each, tuple) else each or 0 for each in rules)
            for number, tier in enumerate(self.tiers)
        }

    @cached_property
    def of_teams(self) -> "Rules":
        """The rules of the ranking of this board's teams."""
        return _shared({"order": self.order, "ties": "key", "ranks": self.ranks})

    def __eq__(self, other: object) -> bool:
        return self.text == other.text if isinstance(other, Rules) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.text)

    @classmethod
    def of(cls, rules: Mapping[str, object]) -> "Rules":
        """The rules of a new board. Those of a stored one come through `from_text`."""
        checked = check_rules(rules)
        if "tz" in checked:
            zones.require_same_everywhere(checked["tz"])
        return _shared(checked)

    def altered(self, changes: Mapping[str, object]) -> "Rules":
        """These rules with the changes, unless one would give stored values another meaning."""
        checked = check_rules(changes)
        if changed := self._fixed_but_changed(checked):
            name, fixed = changed[0]
            raise InvalidInput(
                f"{name} cannot change from {_plain(getattr(self, name))!r} to "
                f"{_plain(checked[name])!r}: what is stored depends on {fixed.meaning}"
            )
        if lost := set(self.tiers) - set(checked.get("tiers", self.tiers)):
            raise InvalidInput(f"tiers cannot lose {min(lost)!r}: players may be in it")
        return _shared(self._values() | checked)

    def means_as(self, other: "Rules") -> bool:
        """Whether the two agree in all that can never change."""
        return not self._fixed_but_changed(other._values())

    def _fixed_but_changed(self, checked: Mapping[str, Any]) -> list[tuple[str, Fixed]]:
        return [
            (name, fixed)
            for name, value in checked.items()
            if (fixed := RULES[name].fixed) and fixed.part(value) != fixed.part(getattr(self, name))
        ]

    @property
    def kind(self) -> Kind:
        return "periodic" if self.cycle else "rolling" if self.window else "plain"

    @property
    def has_cycle_function(self) -> bool:
        return self.cycle == FUNCTION

    @cached_property
    def season_bounds(self) -> tuple[int, ...]:
        """The moments of a cycle of seasons in microseconds. Empty for any other board."""
        moments = self.cycle if isinstance(self.cycle, tuple) else ()
        return tuple(check_time(each, "cycle") for each in moments)

    @cached_property
    def history_span(self) -> int:
        """`history` in microseconds, or 0."""
        return self.history // MICROSECOND if self.history else 0

    @cached_property
    def store_writes_history(self) -> bool:
        """Whether a back end adds each submit's line. It cannot where scores have parts."""
        return bool(self.history and not self.parts)

    @cached_property
    def feed_span(self) -> int:
        """`feed` in microseconds, or 0."""
        return self.feed // MICROSECOND if self.feed else 0

    @cached_property
    def late_span(self) -> int:
        """`late` in microseconds, or 0."""
        return self.late // MICROSECOND if self.late else 0

    @cached_property
    def page_span(self) -> int:
        """For how many microseconds a page of history takes lines."""
        return self.history_span // 2

    @cached_property
    def layout(self) -> Layout:
        return Layout(
            self.order,
            self.ties,
            self.keys,
            (COHORT, *self.segments) if self.tiers else self.segments,
            step=self.step // MICROSECOND if self.step else 0,
            steps=self.window // self.step if self.window and self.step else 0,
            counted_parts=MAX_PARTS if self.parts == "all" else self.parts or 0,
        )

    @property
    def checks_scores(self) -> bool:
        """Whether `check_score` can refuse anything. If not, submits do not call it."""
        return self.min_score is not None or self.max_score is not None

    def check_score(self, score: SortScore) -> None:
        first = self.layout.first_column(score)
        if self.min_score is not None and first < self.min_score:
            raise refused(
                "out_of_bounds", f"score {first} is below this board's min_score, {self.min_score}"
            )
        if self.max_score is not None and first > self.max_score:
            raise refused(
                "out_of_bounds", f"score {first} is above this board's max_score, {self.max_score}"
            )

    def calendar(self, function: calendars.KeyFunction | None = None) -> calendars.Calendar:
        zone = zones.zone_named(self.tz)
        if isinstance(self.cycle, timedelta):
            start = check_time(self.start, "start")
            return calendars.custom_calendar(self.cycle // MICROSECOND, start, zone)
        if self.season_bounds:
            return calendars.SeasonCalendar(zone, self.season_bounds)
        if self.cycle == FUNCTION:
            return calendars.FunctionCalendar(zone, function)
        return calendars.named_calendar(str(self.cycle), zone, self.week_start)

    def require(self, name: str, kind: Kind, wanted: Mapping[str, object]) -> None:
        """Raise RulesMismatch unless these rules, those of board `name`, are as wanted."""
        if self.kind != kind:
            raise RulesMismatch(f"board {name!r} is a {self.kind} board, not a {kind} one")
        for rule_name, value in check_rules(wanted).items():
            if (stored := getattr(self, rule_name)) != value:
                raise RulesMismatch(
                    f"board {name!r} has {rule_name}={_plain(stored)!r}, not {_plain(value)!r}"
                )

    def as_dict(self) -> dict[str, Any]:
        """All rules as JSON values. Durations are seconds, and times are Unix seconds."""
        return {name: _plain(value) for name, value in self._values().items()}

    def _values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in RULES}

    @cached_property
    def text(self) -> str:
        """The stored form. It leaves defaults out, so a new rule changes no stored board's."""
        plain = {name: _plain(value) for name, value in _without_defaults(self._values()).items()}
        return json.dumps(plain, separators=(",", ":"), sort_keys=True)

    @classmethod
    def from_text(cls, text: str | bytes) -> "Rules":
        """The rules of a stored board, from `text` or from the JSON of `as_dict()`."""
        return _parsed(text)


RULES: Mapping[str, Rule] = {field.name: field.metadata["rule"] for field in fields(Rules)}


def check_rules(rules: Mapping[str, object]) -> dict[str, Any]:
    """Each given rule in normal form, without regard to the others."""
    return {
        name: RULES[check_choice(name, "a rule", RULES)].check(value, name)
        for name, value in rules.items()
    }


def _without_defaults(checked: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in checked.items() if value != RULES[name].default}


def _shared(checked: Mapping[str, Any]) -> Rules:
    """Thousands of small boards share one Rules object, and so one Layout."""
    return _made(frozenset(_without_defaults(checked).items()))


@lru_cache(maxsize=256)
def _made(chosen: frozenset[tuple[str, Any]]) -> Rules:
    return Rules(**dict(chosen))


@lru_cache(maxsize=256)
def _parsed(text: str | bytes) -> Rules:
    return _shared(check_rules(json.loads(text)))


def _plain(value: object) -> object:
    if isinstance(value, timedelta | datetime):
        seconds = value.total_seconds() if isinstance(value, timedelta) else value.timestamp()
        return int(seconds) if seconds.is_integer() else seconds
    if isinstance(value, type):
        return value.__name__
    return list(map(_plain, value)) if isinstance(value, tuple) else value
