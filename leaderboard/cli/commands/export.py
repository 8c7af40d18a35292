"""`export`: a whole ranking, written as a score sheet."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import typer

from leaderboard import Entry, InvalidInput
from leaderboard.api.tooling import at_one_moment
from leaderboard.backends.opening import file_path
from leaderboard.backends.whole_files import written_whole
from leaderboard.cli import options, output, stores
from leaderboard.cli.seasons import why_no_season
from leaderboard.cli.stores import StoreLocation
from leaderboard.cli.terminal import confirm, counted, note, progress

EXTENSIONS: dict[str, options.Format] = {
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}


def export(
    location: StoreLocation,
    name: options.BoardName,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Where to write; - for standard output.")
    ] = "-",
    to: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="The same as FILE.")
    ] = None,
    format: Annotated[
        options.Format | None,
        typer.Option("--format", "-f", help="By default what FILE's name says, or else csv."),
    ] = None,
    segment: options.SegmentFilter = None,
    period: options.PeriodOption = None,
    yes: options.YesOption = False,
) -> None:
    """Write a whole ranking as CSV, TSV or JSON Lines.

    Examples:
      leaderboard export arena arena.csv
      leaderboard export arena --format jsonl | gzip > arena.jsonl.gz
    """
    path = Path(to or file)
    if format is None and path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InvalidInput("export writes no workbooks; name a .csv file, which spreadsheets open")
    form = format or EXTENSIONS.get(path.suffix.lower(), "csv")
    with location.open_readonly() as store:
        board = stores.find_board(store, name, period)
        view = at_one_moment(stores.find_view(board, segment))
        records = map(Entry.as_dict, view)
        fields = output.entry_fields(view.rules, board.display)
        if str(path) == "-":
            on_screen = sys.stdout.isatty()
            output.show(records if on_screen else _with_progress(records, len(view)), fields, form)
        else:
            if path.is_file() and path.stat().st_size:
                if (own := file_path(location.url)) and path.samefile(own):
                    raise InvalidInput(f"{path} is the store itself; export to another file")
                confirm(f"Replace {path}?", yes)
            with _replacing(path) as out:
                output.write(_with_progress(records, len(view)), fields, form, out)
            note(f"Exported {counted(len(view), 'player')} to {path}.")
        if hidden := sum(key in view for key in view.hidden()):
            note(f"left out {counted(hidden, 'hidden player')}; dump keeps everything")
        if view.rules.parts:
            note("wrote the ranked players' totals; dump keeps everyone's parts")
        if reason := why_no_season(board):
            note(reason)


def _with_progress(records: Iterator[output.JsonObject], total: int) -> Iterator[output.JsonObject]:
    with progress("Exporting", total) as advance:
        for number, record in enumerate(records, 1):
            yield record
            if not number % 10_000:
                advance(10_000)


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of `path` only when it is whole."""
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("w", encoding="utf-8", newline="") as out:
            yield out
        return
    if not path.parent.is_dir():
        raise InvalidInput(f"the folder {path.parent} does not exist")
    with (
        written_whole(str(path.resolve())) as partial,
        open(partial, "w", encoding="utf-8", newline="") as out,
    ):
        yield out
