"""Commands that remove, hide and erase players."""

from typing import Annotated, Literal

import typer

from leaderboard import Board, InvalidInput
from leaderboard.cli import options, output, stores
from leaderboard.cli.results import score_texts
from leaderboard.cli.stores import StoreLocation
from leaderboard.cli.terminal import confirm, counted, note, say
from leaderboard.rules.calendars import FUNCTION
from leaderboard.rules.values import Key

BoardAndKey = Annotated[
    list[str], typer.Argument(metavar="[BOARD] KEY", help="Without a board: on every board.")
]


def remove(
    location: StoreLocation,
    name: options.BoardName,
    key: options.PlayerKey,
    part: options.PartOption = None,
    period: options.PeriodOption = None,
    yes: options.YesOption = False,
) -> None:
    """Take a player's score off a board, or one part of it.

    Examples:
      leaderboard remove arena ana --yes
      leaderboard remove series ana --part race-4
    """
    with location.open_existing() as store:
        board = stores.find_board(store, name, period)
        player = stores.key_on(board.rules, key)
        what = repr(player) if part is None else f"the part {part!r} of {player!r}"
        confirm(f"Remove {what}, who has {_held(board, player, part)}, from {name!r}?", yes)
        board.remove(player, part=part)
    say(f"Removed {what} from {name!r}.")


def _held(board: Board, player: Key, part: str | None) -> str:
    """What `remove` would take from the player. Having nothing is an error."""
    if part is not None:
        if (score := board.parts(player).get(part)) is None:
            raise InvalidInput(f"{player!r} has no part {part!r} on {board.name!r}")
        return f"{score_texts(board, [score])[0]} there"
    if (score := board.score(player)) is not None:
        return score_texts(board, [score])[0]
    if board.rules.parts and (parts := board.parts(player)):
        return counted(len(parts), "part")
    raise stores.no_score(board, player)


def hide(location: StoreLocation, target: BoardAndKey) -> None:
    """Keep a player out of all lists and ranks. Their scores stay.

    Examples:
      leaderboard hide arena cheater
      leaderboard hide cheater
    """
    _set_hidden("hide", location, target)


def unhide(location: StoreLocation, target: BoardAndKey) -> None:
    """Give a hidden player their place back.

    Example: leaderboard unhide arena ana
    """
    _set_hidden("unhide", location, target)


def _set_hidden(
    verb: Literal["hide", "unhide"], location: StoreLocation, target: list[str]
) -> None:
    *names, key = target
    if len(names) > 1:
        raise typer.BadParameter("give one KEY, or a BOARD and a KEY")
    with location.open_existing() as store:
        if names:
            board = stores.find_board(store, names[0])
            player = stores.key_on(board.rules, key)
            getattr(board, verb)(player)
            if board.rules.cycle != FUNCTION and player not in board:
                note(f"{key!r} has no score there now.")
        else:
            if key in store:
                note(f"{key!r} is also a board. For one of its players: {verb} BOARD KEY")
            for player in stores.possible_keys(key):
                getattr(store, verb)(player)
    state = "hidden" if verb == "hide" else "not hidden"
    say(f"The player {key!r} is {state} on {repr(names[0]) if names else 'all boards'}.")


def hidden(
    location: StoreLocation,
    name: Annotated[
        str | None, typer.Argument(metavar="[BOARD]", help="Without one: those hidden store-wide.")
    ] = None,
    format: options.FormatOption = "table",
) -> None:
    """List the hidden players.

    Example: leaderboard hidden arena
    """
    with location.open_readonly() as store:
        keys = (store if name is None else stores.find_board(store, name)).hidden()
    output.show([{"key": key} for key in keys], [output.field("key", "Key")], format)


def erase(
    location: StoreLocation,
    key: options.PlayerKey,
    keep_hidden: Annotated[
        bool, typer.Option("--keep-hidden", help="If they are hidden, they stay so.")
    ] = False,
    yes: options.YesOption = False,
) -> None:
    """Delete every trace of a player from all boards and periods.

    Example: leaderboard erase ana --yes
    """
    with location.open_existing() as store:
        what = "score and profile" if keep_hidden else "score, mark and profile"
        confirm(f"Erase every {what} of {key!r}, for good?", yes)
        for player in stores.possible_keys(key):
            store.erase(player, keep_hidden=keep_hidden)
    say(f"Erased every trace of {key!r}{', but for where they are hidden' * keep_hidden}.")
