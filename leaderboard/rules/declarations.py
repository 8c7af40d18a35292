"""How a rule is declared: the forms that its value can have, and what else is said about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from leaderboard.rules.times import MICROSECOND, check_duration, check_time, to_datetime
from leaderboard.rules.values import check_choice, check_count, check_number

T = TypeVar("T")

Kind = Literal["plain", "periodic", "rolling"]

# HTTP and the command line each have one spelling for every shape, and none for a single rule.
Shape = Literal[
    "choice",
    "columns",
    "count",
    "count_or_choice",
    "counts",
    "cycle",
    "duration",
    "flag",
    "names",
    "number",
    "text",
    "time",
]


class Form(NamedTuple):
    """A sort of value. `check(value, rule_name)` gives its normal form, or raises InvalidInput."""

    shape: Shape
    check: Callable[[object, str], object]
    choices: Sequence[str] = ()


COUNT = Form("count", lambda value, name: check_count(value, name, 1))
FLAG = Form("flag", lambda value, name: check_choice(value, name, (False, True)))
NUMBER = Form("number", check_number)
TIME = Form("time", lambda value, name: to_datetime(check_time(value, name)))


def choice(choices: Sequence[str]) -> Form:
    return Form("choice", lambda value, name: check_choice(value, name, choices), choices)


def duration(least: int = 1) -> Form:
    """A length of time, of `least` microseconds or more."""
    return Form("duration", lambda value, name: check_duration(value, name, least) * MICROSECOND)


class Fixed(NamedTuple):
    """What stored values depend on, and so the part of a rule that can never change."""

    meaning: str
    part: Callable[[Any], object] = lambda value: value


@dataclass(frozen=True)
class Rule:
    default: object
    form: Form
    help: str
    kind: Kind | None
    fixed: Fixed | None
    metavar: str | None
    singular: str | None

    @property
    def optional(self) -> bool:
        return self.default is None

    def check(self, value: object, name: str) -> object:
        return None if value is None and self.optional else self.form.check(value, name)


def rule(
    default: T,
    form: Form,
    help: str,
    *,
    kind: Kind | None = None,
    fixed: Fixed | None = None,
    metavar: str | None = None,
    singular: str | None = None,
) -> T:
    """Declare a field of `Rules`. One whose default is None also takes None.

    kind: the only kind of board that has this rule.
    metavar: what the command line's help calls the value, if the shape's word will not do.
    singular: the name of a repeatable option that gives one item.
    """
    declared = Rule(default, form, help, kind, fixed, metavar, singular)
    return field(default=default, metadata={"rule": declared})
