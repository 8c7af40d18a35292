"""An option for every rule, made from the rule's declaration, and rules as text."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from inspect import Parameter, signature
from typing import Annotated, Any, Literal

import typer

from leaderboard import InvalidInput, Rules
from leaderboard.cli.arguments import read_counted_parts, read_date, read_number
from leaderboard.cli.durations import duration_text, read_duration
from leaderboard.cli.option_groups import Command, with_parameters
from leaderboard.cli.seasons import season_dates
from leaderboard.rules.declarations import Kind, Rule, Shape
from leaderboard.rules.errors import shown
from leaderboard.rules.ruleset import RULES

_PANELS: dict[Kind | None, str] = {
    "periodic": "A board that starts afresh",
    "rolling": "A board of recent scores",
}
_METAVARS: dict[Shape, str] = {
    "count": "N",
    "duration": "LENGTH",
    "names": "NAME",
    "number": "NUMBER",
    "time": "DATE",
}
_TYPES: dict[Shape, Any] = {"columns": list[str], "count": int, "flag": bool, "names": list[str]}


def takes_rules(*, removable: bool = False) -> Callable[[Command], Command]:
    """Give a command an option for each rule. Their values arrive in its last parameter, `**typed`.

    removable: add `--no-cap` and the like, for each rule that `alter` can take away.
    """

    def decorate(command: Command) -> Command:
        *declared, _ = signature(command).parameters.values()
        return with_parameters(command, [*_parameters(removable), *declared])

    return decorate


def _parameters(removable: bool) -> Iterator[Parameter]:
    for name, rule in RULES.items():
        shape, choices = rule.form.shape, tuple(rule.form.choices)
        spellings = [each for each in (rule.singular, name) if each]
        panel = _PANELS.get(rule.kind)
        metavar = "|".join(choices) if shape == "columns" else _METAVARS.get(shape)
        option = typer.Option(
            *map(_flag, spellings),
            metavar=rule.metavar or metavar,
            help=rule.help,
            rich_help_panel=panel,
        )
        kind = Literal[choices] if shape == "choice" else _TYPES.get(shape, str)
        yield _parameter(name, kind, option)
        if removable and not rule.default and not rule.fixed:
            help = f"Undo {_flag(spellings[0])}."
            option = typer.Option(_flag(f"no_{name}"), help=help, rich_help_panel=panel)
            yield _parameter(f"no_{name}", bool, option)


def _parameter(name: str, kind: Any, option: Any) -> Parameter:
    annotation = Annotated[kind | None, option]
    return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=annotation)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def read_rules(typed: Mapping[str, Any], present: Rules) -> dict[str, Any]:
    """The rules that were given, as the library takes them, for a board with `present` rules."""
    rules = {}
    for name, rule in RULES.items():
        if typed.get(f"no_{name}"):
            if typed[name] is not None:
                raise typer.BadParameter(f"give {_flag(name)} or {_flag(f'no_{name}')}, not both")
            rules[name] = rule.default
        elif typed[name] is not None:
            tz = typed["tz"] or present.tz
            rules[name] = _read(typed[name], rule, _flag(name), tz, getattr(present, name))
    return rules


def _read(typed: Any, rule: Rule, option: str, tz: str, present: object) -> object:
    match rule.form.shape:
        case "columns":
            columns = _listed(typed)
            # `--order high` also means ("high",), if that is what the board has.
            return columns if len(columns) > 1 or isinstance(present, tuple) else columns[0]
        case "names":
            return _listed(typed)
        case "counts":
            counts = [read_number(part, option) for part in _listed([typed])]
            return counts if len(counts) > 1 else counts[0]
        case "count_or_choice":
            return read_counted_parts(typed)
        case "cycle" if "," in typed:
            return [read_date(each, tz, option) for each in _listed([typed])]
        case "cycle" if typed not in rule.form.choices:
            if re.fullmatch(r"[\d.]+ ?[a-zA-Z]*", typed.strip()):
                return read_duration(typed, option)
            choices = ", ".join(rule.form.choices)
            seasons = "the dates between seasons, such as 2027-01-05,2027-03-09"
            raise InvalidInput(
                f"{option} takes {choices} or a length, or {seasons}; not {shown(typed)}"
            )
        case "duration":
            return read_duration(typed, option)
        case "number":
            return read_number(typed, option)
        case "time":
            return read_date(typed, tz, option)
        case _:
            return typed


def _listed(texts: list[str]) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",")]


def rules_text(rules: Rules) -> str:
    """The order, the update policy, and whatever else is not the default."""
    usual = Rules().as_dict()
    words = []
    for name, value in rules.as_dict().items():
        if name in ("order", "update") or value != usual[name]:
            typed = getattr(rules, name)
            if isinstance(typed, datetime):
                value = typed.isoformat()
            elif isinstance(typed, timedelta):
                value = duration_text(value)
            elif name == "cycle" and rules.season_bounds:
                value = ",".join(season_dates(rules))
            elif isinstance(value, list):
                value = ",".join(map(str, value))
            words.append(f"{name}={value}")
    return " ".join(words)
