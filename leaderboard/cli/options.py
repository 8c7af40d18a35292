"""Arguments and options that several commands share."""

from collections.abc import Iterable
from typing import Annotated, Literal

import typer

from leaderboard import InvalidInput
from leaderboard.rules.errors import shown
from leaderboard.rules.keywords import Ranks, Ties, Update
from leaderboard.rules.ruleset import RULES

STORE_VARIABLE = "LEADERBOARD_STORE"
DEFAULT_STORE = "leaderboard.db"
DEFAULT_PREFIX = "leaderboard:"

Format = Literal["table", "json", "csv", "tsv", "jsonl"]

BoardName = Annotated[str, typer.Argument(metavar="BOARD", help="The board's name.")]
NameStart = Annotated[
    str,
    typer.Option("--starting", metavar="TEXT", help="Only the boards whose names start with this."),
]
PlayerKey = Annotated[str, typer.Argument(metavar="KEY", help="The player's key.")]

StoreOption = Annotated[
    str,
    typer.Option("--store", envvar=STORE_VARIABLE, metavar="URL", help="A file or a Redis URL."),
]
PrefixOption = Annotated[
    str,
    typer.Option("--prefix", envvar="LEADERBOARD_PREFIX", help="What the Redis keys start with."),
]
FormatOption = Annotated[Format, typer.Option("--format", "-f", help="How to print.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
PeriodOption = Annotated[
    str | None,
    typer.Option(
        "--period", metavar="KEY", help="Such as 2026-W53, a season's first day, or 'previous'."
    ),
]
SegmentFilter = Annotated[
    str | None,
    typer.Option("--segment", metavar="NAME=VALUE", help="Rank within one segment."),
]
CohortOption = Annotated[
    str | None, typer.Option("--cohort", metavar="ID", help="A league's cohort, such as gold-3.")
]
TeamsOption = Annotated[bool, typer.Option("--teams", help="Rank the teams.")]
ScoreArgument = Annotated[
    list[str], typer.Argument(metavar="SCORE...", help="A number or a time; one for each column.")
]
AtOption = Annotated[str | None, typer.Option("--at", metavar="DATE", help="When. By default now.")]
ZoneOption = Annotated[str | None, typer.Option("--tz", metavar="ZONE", help="The zone of --at.")]
DataOption = Annotated[
    str | None, typer.Option("--data", metavar="JSON", help="Kept with the score.")
]
PartOption = Annotated[
    str | None,
    typer.Option("--part", metavar="PART", help="Which part, on a board with --parts."),
]
UpdateOption = Annotated[Update | None, typer.Option("--update", help=RULES["update"].help)]
RanksOption = Annotated[Ranks | None, typer.Option("--ranks", help=RULES["ranks"].help)]
TiesOption = Annotated[Ties | None, typer.Option("--ties", help=RULES["ties"].help)]
KeysOption = Annotated[
    Literal["str", "int"] | None, typer.Option("--keys", help=RULES["keys"].help)
]


def given(**options: object) -> dict[str, object]:
    """Those options that the user passed."""
    return {name: value for name, value in options.items() if value is not None}


def segment_values(texts: Iterable[str]) -> dict[str, str]:
    """The names and values of `--segment NAME=VALUE`."""
    found = {}
    for text in texts:
        name, equals, found[name] = text.partition("=")
        if not equals:
            raise InvalidInput(f"--segment takes NAME=VALUE, such as country=tr, not {shown(text)}")
    return found
