"""Commands that copy whole boards: to another store, to a file, or under new rules."""

import sys
from typing import Annotated, Any

import typer

from leaderboard import InvalidInput, Rules
from leaderboard.api.tooling import blocking_period_key
from leaderboard.backends.opening import file_path
from leaderboard.backends.urls import redacted
from leaderboard.cli import options, stores
from leaderboard.cli.rule_options import read_rules, rules_text, takes_rules
from leaderboard.cli.seasons import why_no_season
from leaderboard.cli.stores import StoreLocation
from leaderboard.cli.terminal import confirm, counted, note, progress, say

Target = Annotated[str, typer.Argument(metavar="TARGET", help="A file or a Redis URL.")]
Boards = Annotated[
    list[str] | None, typer.Option("--board", metavar="NAME", help="Only this board. Repeatable.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", "--yes", "-y", help="Replace boards that are already there.")
]

_DELETED_BY_LOWERING = {
    "cap": "the players beyond the cap",
    "keep": "the older periods",
    "window": "the older scores",
}


def copy(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A file or a Redis URL.")],
    target: Target,
    board: Boards = None,
    overwrite: Overwrite = False,
    prefix: options.PrefixOption = options.DEFAULT_PREFIX,
    target_prefix: Annotated[
        str | None, typer.Option(help="The target's Redis prefix, if it is another.")
    ] = None,
) -> None:
    """Copy boards and profiles from one store to another.

    Example: leaderboard copy leaderboard.db redis://localhost:6379
    """
    target_prefix = prefix if target_prefix is None else target_prefix
    with (
        StoreLocation(source, prefix).open_readonly() as origin,
        StoreLocation(target, target_prefix).open_or_create() as destination,
        progress("Copying") as advance,
    ):
        names = origin.copy_to(destination, boards=board, overwrite=overwrite, progress=advance)
    say(f"Copied {counted(len(names), 'board')} to {file_path(target) or redacted(target)}.")


def move(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A file.")],
    target: Target,
    prefix: options.PrefixOption = options.DEFAULT_PREFIX,
) -> None:
    """Move a file store to another store, while the game runs.

    The source can then still be read, but takes no more writes. If the move fails, repeat it.

    Example: leaderboard move leaderboard.db redis://localhost:6379
    """
    with (
        StoreLocation(source, prefix).open_existing() as origin,
        StoreLocation(target, prefix).open_or_create() as destination,
        progress("Moving") as advance,
    ):
        names = origin.move_to(destination, progress=advance)
    say(f"Moved {counted(len(names), 'board')} to {file_path(target) or redacted(target)}.")


def dump(
    location: StoreLocation,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A new file; - for standard output.")
    ] = "-",
    board: Boards = None,
) -> None:
    """Write a store as JSON Lines, for `load` to read.

    Examples:
      leaderboard dump season.dump
      leaderboard dump --store redis://localhost:6379 | gzip > season.dump.gz
    """
    if file == "-" and sys.stdout.isatty():
        raise typer.BadParameter("name a FILE, or send the dump to a pipe")
    with location.open_readonly() as store, progress("Dumping") as advance:
        names = store.dump(
            sys.stdout.buffer if file == "-" else file, boards=board, progress=advance
        )
    if file != "-":
        note(f"Dumped {counted(len(names), 'board')} to {file}.")


def load(
    location: StoreLocation,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A dump; - for a pipe.")],
    board: Boards = None,
    overwrite: Overwrite = False,
) -> None:
    """Read a dump into a store. A damaged dump changes nothing.

    Example: leaderboard load season.dump --store redis://localhost:6379
    """
    source = sys.stdin.buffer if file == "-" else file
    with location.open_or_create() as store, progress("Loading") as advance:
        names = store.load(source, boards=board, overwrite=overwrite, progress=advance)
    say(f"Loaded {counted(len(names), 'board')}.")


def backup(
    location: StoreLocation,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A new file.")],
) -> None:
    """Save a store, also one in use, as a file that --store opens.

    Example: leaderboard backup monday.db
    """
    if file == "-" or not (path := file_path(file)):
        raise InvalidInput("a backup is a file; use copy for another store, or dump for a pipe")
    with location.open_readonly() as store, progress("Backing up"):
        store.backup(path)
    say(f"Backed up to {file}.")


def clone(
    location: StoreLocation,
    name: options.BoardName,
    new_name: Annotated[str, typer.Argument(metavar="NEW", help="The clone's name.")],
    period: options.PeriodOption = None,
    overwrite: Overwrite = False,
) -> None:
    """Make a frozen board from one moment of a board or period.

    Examples:
      leaderboard clone arena arena:yesterday --overwrite
      leaderboard clone arena:weekly arena:final --period previous
    """
    with location.open_existing() as store, progress("Cloning"):
        board = stores.find_board(store, name, period)
        if reason := why_no_season(board):
            note(reason)
        key = blocking_period_key(board)
        players = len(store.clone(name, new_name, period=key, overwrite=overwrite))
    say(f"Cloned {name!r} to {new_name!r}, frozen with {counted(players, 'player')}.")


@takes_rules(removable=True)
def alter(
    location: StoreLocation, name: options.BoardName, yes: options.YesOption = False, **typed: Any
) -> None:
    """Change the rules of a board in use. Those that you leave out stay as they are.

    --segment replaces the list, so name every segment that the board is to have.
    The keys, the number of columns, the kind of board, its calendar and its step cannot change.

    Examples:
      leaderboard alter laps --ranks dense --segment country --segment club
      leaderboard alter arena:weekly --keep 52 --no-settles
    """
    if not options.given(**typed):
        raise typer.BadParameter("give a rule to change, such as --ranks dense")
    with location.open_existing() as store:
        present = stores.find_board(store, name).rules
        changes = read_rules(typed, present)
        if lost := _data_deleted(present, present.altered(changes)):
            confirm(f"Delete {' and '.join(lost)} from {name!r}, for good?", yes)
        rules = store.alter(name, **changes).rules
    if rules.parts and rules.layout.sign > 0 and changes.keys() & {"parts", "order"}:
        note(f"A player is ranked from {counted(rules.layout.counted_parts, 'part')} on.")
    say(f"Altered {name!r}: {rules_text(rules)}")


def _data_deleted(old: Rules, new: Rules) -> list[str]:
    lost = [
        what
        for rule, what in _DELETED_BY_LOWERING.items()
        if (after := getattr(new, rule)) and (not (before := getattr(old, rule)) or after < before)
    ]
    if old.history and not (new.history and new.history >= old.history):
        lost.append("the older history" if new.history else "the history")
    return lost + [f"each player's {name}" for name in old.segments if name not in new.segments]
