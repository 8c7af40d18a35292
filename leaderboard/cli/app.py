"""The list of commands, and the one place where errors become messages and exit codes."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from leaderboard import LeaderboardError, __version__
from leaderboard.backends.opening import missing_extra
from leaderboard.backends.urls import redacted
from leaderboard.cli import options
from leaderboard.cli.commands import (
    across_boards,
    boards,
    copies,
    demo,
    display,
    export,
    feed,
    history,
    parts,
    players,
    rankings,
    sheets,
    sorted_sets,
    submit,
)
from leaderboard.cli.option_groups import Command, with_groups_expanded
from leaderboard.cli.repeated_options import StrictCommand
from leaderboard.cli.serve import serve
from leaderboard.cli.sheets.errors import BadRows
from leaderboard.cli.terminal import note
from leaderboard.rules.errors import shown

HELP_PANELS: dict[str, list[Command]] = {
    "Score sheets": [sheets.rank, sheets.import_, export.export],
    "Boards": [
        boards.create,
        copies.alter,
        display.describe,
        boards.boards,
        rankings.top,
        boards.freeze,
        boards.unfreeze,
        boards.drop,
    ],
    "Players": [
        rankings.show,
        rankings.find,
        across_boards.entries,
        submit.submit,
        players.remove,
        players.hide,
        players.unhide,
        players.hidden,
        across_boards.merge,
        across_boards.export_player,
        players.erase,
    ],
    "Scores made of parts": [parts.parts, parts.remove_part],
    "History": [history.history, history.void, history.unvoid, history.set_, feed.changes],
    "Copies": [
        copies.copy,
        copies.move,
        copies.dump,
        copies.load,
        copies.backup,
        copies.clone,
        sorted_sets.import_zset,
    ],
    "Running": [serve, demo.demo],
}

# The library's errors suggest Python arguments. These are the options to suggest instead.
REWORDED = {
    "Overwrite to replace": "Pass --overwrite to replace",
    "give part=": "say which with --part",
    "without parts=": "without --parts",
    "give it feed=": "alter it with --feed 1d",
    "give it history=": "alter it with --history 30d",
    "open it with store.periodic(name, cycle=function), or name a period": "pass --period",
}

# What each package is needed for. The `server` extra lacks them, so they are imported late.
SHEET_READERS = {
    "chardet": "Reading a score sheet",
    "openpyxl": "Reading a workbook",
    "dateutil": "Reading a date that is not in ISO 8601",
}

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, commands in HELP_PANELS.items():
    for command in commands:
        app.command(
            command.__name__.strip("_").replace("_", "-"),
            cls=StrictCommand if command in (sheets.rank, sheets.import_) else None,
            rich_help_panel=panel,
            # Otherwise a negative score would be taken for an option.
            context_settings={"ignore_unknown_options": command in (submit.submit, history.set_)},
        )(with_groups_expanded(command))


@app.callback(invoke_without_command=True)
def leaderboard(
    context: typer.Context,
    url: Annotated[
        str | None,
        typer.Option(
            "--store",
            metavar="URL",
            help=f"A file or a Redis URL. By default ${options.STORE_VARIABLE}, "
            f"or else {options.DEFAULT_STORE}.",
        ),
    ] = None,
    format: Annotated[options.Format | None, typer.Option(help="How to print.")] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Rank score sheets, and look after the boards in a file or on Redis.

    Examples:
      leaderboard rank scores.csv
      leaderboard import arena scores.csv
      leaderboard top arena --watch
      leaderboard copy leaderboard.db redis://localhost:6379
    """
    if version:
        print(f"leaderboard {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help(), end="")
        raise typer.Exit(2)
    # Both options may also stand before the command.
    if url is not None:
        os.environ[options.STORE_VARIABLE] = url
    context.default_map = {context.invoked_subcommand: options.given(format=format)}


@cache
def _parser() -> Callable[..., int | None]:
    """Typer would build every command anew for each call of `main`."""
    return typer.main.get_command(app)


def main(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit code."""

    def fail(*messages: str) -> None:
        for message in messages:
            for argument in arguments:
                message = _without_password(message, argument)
            for python, shell in REWORDED.items():
                message = message.replace(python, shell)
            note(f"Error: {message}")

    try:
        code = _parser()(arguments, prog_name="leaderboard", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        fail(error.format_message())
        if context := getattr(error, "ctx", None):
            note(f"Try '{context.command_path} --help'.")
        return error.exit_code
    except BadRows as error:
        fail(*error.details)
    except LeaderboardError as error:
        fail(str(error))
    except ModuleNotFoundError as error:
        if not (task := SHEET_READERS.get(str(error.name).partition(".")[0])):
            raise
        fail(missing_extra(task, "cli"))
    except BrokenPipeError:
        # Python flushes standard output at exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    else:
        return code or 0
    return 1


def _without_password(message: str, argument: str) -> str:
    """A URL typed in the wrong place may be quoted in any error, in any of these spellings."""
    if "://" not in argument:
        return message
    url = argument.partition("=")[2] if argument.startswith("--") else argument
    for spelled in (url, repr(url)[1:-1], shown(url)[1:-1], str(Path(url))):
        message = message.replace(spelled, redacted(url))
    return message


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may lack a name's letters.
    sys.exit(main(sys.argv[1:]))
