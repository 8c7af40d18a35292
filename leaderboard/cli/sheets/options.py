"""The options of `rank` and `import` that say how to read a file."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, NamedTuple

import typer

from leaderboard.cli.arguments import read_counted_parts
from leaderboard.cli.options import TiesOption, UpdateOption
from leaderboard.rules.keywords import Direction

_column = partial(typer.Option, metavar="COL", rich_help_panel="Columns, by name or number")
_spelling = partial(typer.Option, rich_help_panel="Where the file does not settle it")


class ScoreOption(NamedTuple):
    column: str
    direction: Direction | None


def _parse_score(text: str) -> ScoreOption:
    """COL, COL:low or COL:high."""
    column, colon, suffix = text.rpartition(":")
    if colon and suffix.lower() in ("low", "high"):
        return ScoreOption(column, "low" if suffix.lower() == "low" else "high")
    return ScoreOption(text, None)


def _parse_separator(text: str | None) -> str | None:
    if text is None:
        return None
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(separator) != 1 or separator in '"\r\n':
        raise typer.BadParameter("give one character, tab or space")
    return separator


@dataclass(frozen=True)
class SheetOptions:
    """What the user said. None leaves it to the file."""

    key: Annotated[list[str] | None, _column(help="Who scored. Repeat it to join columns.")] = None
    score: Annotated[
        list[str] | None,
        _column(metavar="COL[:low|:high]", help="The score. Repeat it for tie-breakers."),
    ] = None
    at: Annotated[str | None, _column(help="When. The earlier wins a tie.")] = None
    segment: Annotated[
        list[str] | None, _column(help="A group with ranks of its own. Repeatable.")
    ] = None
    place: Annotated[str | None, _column(help="The file's own places, or none.")] = None
    part: Annotated[
        str | None, _column(help="The round, level or problem. A score is then a sum of parts.")
    ] = None
    parts: Annotated[
        str | None,
        typer.Option(metavar="N|all", help="With --part: a player's best N count. By default all."),
    ] = None
    update: UpdateOption = None
    ties: TiesOption = None
    tz: Annotated[
        str | None, _spelling(metavar="ZONE", help="For dates without a zone. By default UTC.")
    ] = None
    decimal_comma: Annotated[
        bool | None,
        _spelling("--decimal-comma/--decimal-point", help="Whether 1,234 is 1.234 or 1234."),
    ] = None
    day_first: Annotated[
        bool | None,
        _spelling("--day-first/--month-first", help="Whether 03/04/2026 is in April or in March."),
    ] = None
    encoding: Annotated[str | None, _spelling(metavar="NAME", help="Such as cp1254.")] = None
    separator: Annotated[
        str | None, _spelling(metavar="CHAR", help="Such as ; or tab.", callback=_parse_separator)
    ] = None
    sheet: Annotated[str | None, _spelling(metavar="NAME", help="A workbook's sheet.")] = None

    @property
    def scores(self) -> list[ScoreOption]:
        return list(map(_parse_score, self.score or ()))

    @property
    def counted_parts(self) -> int | Literal["all"] | None:
        return None if self.parts is None else read_counted_parts(self.parts)

    @property
    def adds_rows(self) -> bool:
        """Whether a player's score is a total of rows, of which the file's places say nothing."""
        return self.update == "add" or self.part is not None
