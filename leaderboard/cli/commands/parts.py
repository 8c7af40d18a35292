"""Commands for scores that are made of parts: a player's parts, and striking one out."""

from typing import Annotated

import typer

from leaderboard import InvalidInput
from leaderboard.cli import options, output, stores
from leaderboard.cli.results import too_few_parts
from leaderboard.cli.stores import StoreLocation
from leaderboard.cli.terminal import confirm, counted, note, progress, say
from leaderboard.rules.submits import check_part


def parts(
    location: StoreLocation,
    name: options.BoardName,
    key: options.PlayerKey,
    period: options.PeriodOption = None,
    format: options.FormatOption = "table",
) -> None:
    """Print the parts of a player's score, best first, and which of them count.

    Example: leaderboard parts series ana
    """
    with location.open_readonly() as store:
        board = stores.find_board(store, name, period)
        rules, display = board.rules, board.display
        player = stores.key_on(rules, key)
        if not (scores := board.parts(player)):
            raise stores.no_score(board, player)
        if reason := too_few_parts(board, player):
            note(f"{player!r} is not ranked: {reason}")
    records = [
        {"part": part, "score": score, "counts": index < rules.layout.counted_parts}
        for index, (part, score) in enumerate(scores.items())
    ]
    fields = [
        output.field("part", "Part"),
        *output.score_fields(output.display_columns(rules, display)),
        output.flag_field("counts", "Counts"),
    ]
    output.show(records, fields, format)


def remove_part(
    location: StoreLocation,
    name: options.BoardName,
    part: Annotated[str, typer.Argument(metavar="PART", help="As `parts` shows it.")],
    period: options.PeriodOption = None,
    yes: options.YesOption = False,
) -> None:
    """Take a part from every player, as when a race is struck out.

    If it is cut short, run it again.

    Example: leaderboard remove-part series race-4 --yes
    """
    with location.open_existing() as store:
        board = stores.find_board(store, name, period)
        check_part(name, board.rules, part)
        where = f"on {name!r}"
        if board.rules.cycle:
            where += f" in period {period}" if period else " in the current period"
        confirm(f"Remove the part {part!r} from every player {where}, for good?", yes)
        with progress("Removing"):
            players = board.remove_part(part)
    if not players:
        raise InvalidInput(f"no player has the part {part!r} {where}")
    say(f"Removed the part {part!r} from {counted(players, 'player')} {where}.")
