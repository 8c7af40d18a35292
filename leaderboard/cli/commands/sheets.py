"""`rank` and `import`: a score sheet, printed or stored."""

import gc
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import repeat
from typing import Annotated, Any

import typer

from leaderboard import Board, InvalidInput, Leaderboard, PeriodicBoard, Rules, Store
from leaderboard.api.tooling import blocking_index_names, build_whole
from leaderboard.cli import options, output
from leaderboard.cli.seasons import season_dates, why_no_season
from leaderboard.cli.sheets.display import columns_of, display_of
from leaderboard.cli.sheets.errors import BadCells, BadRows, convert_all
from leaderboard.cli.sheets.options import SheetOptions
from leaderboard.cli.sheets.parts import group_change_remarks, unranked_remarks
from leaderboard.cli.sheets.reader import merge_remarks, read_sheet
from leaderboard.cli.sheets.sheet import Sheet
from leaderboard.cli.standings import Standings
from leaderboard.cli.stores import StoreLocation
from leaderboard.cli.terminal import counted, note, progress, say
from leaderboard.rules.sums import add_numbers
from leaderboard.rules.times import MAX_AHEAD, MICROSECOND, check_time
from leaderboard.rules.values import MAX_SCORE, Key, Number, check_board_name

File = Annotated[
    str, typer.Argument(metavar="FILE", help="CSV, TSV, JSON Lines or xlsx; - for a pipe.")
]
Top = Annotated[
    int | None, typer.Option("--top", "-n", min=0, metavar="N", help="Print the best N.")
]


def rank(
    file: File,
    asked: SheetOptions,
    ranks: options.RanksOption = None,
    top: Top = None,
    format: options.FormatOption = "table",
) -> None:
    """Print the ranking of a score sheet. It needs no store.

    Examples:
      leaderboard rank scores.csv
      leaderboard rank laps.xlsx --key Driver --score Time:low --at Date
      leaderboard rank season.csv --key Team --score Points --update add
      leaderboard rank season.csv --key Driver --score Points --part Round --parts 11
    """
    with _bulk_work(file):
        sheet = read_sheet(file, asked)
        rules = _rules(sheet) | options.given(update=asked.update, ranks=ranks, ties=asked.ties)
        names = list(sheet.segments) if asked.segment else []
        groups = _grouped(sheet, names)
        if asked.adds_rows:
            _check_sums(sheet)
        with progress("Ranking"):
            boards = {values: _board_of(rows, rules) for values, rows in groups.items()}
        if sum(map(len, boards.values())) < len(sheet.keys):
            sheet.remarks += merge_remarks(sheet, names, asked.update)
        if names:
            sheet.remarks += group_change_remarks(sheet, "they have a total in each group")
        for values, board in boards.items():
            sheet.remarks += unranked_remarks(groups[values], board, ", ".join(values))
        for remark in sheet.remarks:
            note(remark)
        records = (
            {"rank": entry.rank, "key": entry.key, "score": entry.score}
            | ({"at": entry.at} if sheet.times else {})
            | ({"segments": dict(zip(names, values, strict=True))} if names else {})
            for values, board in boards.items()
            for entry in board.scan(limit=top)
        )
        output.show(records, _fields(sheet, names), format)


def import_(
    location: StoreLocation,
    name: options.BoardName,
    file: File,
    asked: SheetOptions,
    ranks: options.RanksOption = None,
    keys: options.KeysOption = None,
    top: Top = None,
    format: options.FormatOption = "table",
) -> None:
    """Submit a score sheet to a board, creating the board if need be.

    One bad row, and nothing is imported. A board that exists keeps its rules.

    Examples:
      leaderboard import arena scores.csv
      leaderboard import laps laps.xlsx --key Driver --score Time:low
      leaderboard import series season.csv --part Round --parts 11
      cat scores.jsonl | leaderboard import arena -
    """
    update = asked.update
    asked_rules = options.given(ranks=ranks, ties=asked.ties, keys=keys, parts=asked.counted_parts)
    with _bulk_work(file), location.open_or_create() as store:
        existing = store[name].rules if check_board_name(name) in store else None
        if existing:
            existing.require(name, existing.kind, asked_rules | _order_asked(asked, existing))
            ties = asked.ties if existing.ties == "earliest" else existing.ties
            asked = replace(
                asked, update=update or existing.update, ties=ties, tz=asked.tz or existing.tz
            )
        sheet = read_sheet(file, asked, existing, {"str": str, "int": int}.get(keys or ""))
        _check_not_ahead(sheet)
        if existing:
            _check_in_seasons(sheet, existing)
        if asked.adds_rows:
            _check_sums(sheet)
        rules = None if existing else _rules(sheet) | asked_rules | options.given(update=update)
        board = _submit(store, name, sheet, rules, update)

        if isinstance(board, PeriodicBoard) and sheet.times:
            sheet.periods = convert_all(sheet.times, board.key)
        players = len(board)
        if existing or players < len(sheet.keys):
            sheet.remarks += merge_remarks(sheet, (), asked.update)
        sheet.remarks += group_change_remarks(sheet, "the total goes to their last group")
        sheet.remarks += unranked_remarks(sheet, board)
        for remark in sheet.remarks:
            note(remark)
        if expired := _expired(board, sheet.times or ()):
            note(f"left out {counted(expired, 'row')} from before the time that the board keeps")
        if reason := why_no_season(board):
            note(reason)
        taken = ", ".join([sheet.key_title, *sheet.score_titles])
        done = f"Imported {counted(len(sheet.keys) - expired, 'row')} ({taken}) into {name!r}"
        period = " in the current period" if board.rules.cycle else ""
        prints = top is not None or format != "table"
        (note if prints else say)(f"{done}, which has {counted(players, 'player')}{period}.")
        if prints:
            Standings.of(board, board, board.scan(limit=10 if top is None else top)).show(format)


@contextmanager
def _bulk_work(file: str) -> Iterator[None]:
    """Put the file's name in errors, and pause garbage collection, which would walk every row."""
    gc.disable()
    source = "standard input" if file == "-" else file
    try:
        yield
    except MemoryError:
        raise InvalidInput(f"{source}: there is not enough memory to hold its rows") from None
    except BadRows as error:
        raise BadRows([f"{source}: {detail}" for detail in error.details]) from None
    finally:
        gc.freeze()  # Otherwise the rows are walked once more, just before the process ends.
        gc.enable()


def _rules(sheet: Sheet) -> dict[str, Any]:
    order = tuple(sheet.order) if len(sheet.order) > 1 else sheet.order[0]
    return {
        "order": order,
        "keys": sheet.key_type,
        "segments": tuple(sheet.segments),
        "parts": sheet.counted_parts,
    }


def _order_asked(asked: SheetOptions, existing: Rules) -> dict[str, object]:
    """A --score without :low or :high goes the board's way."""
    own = existing.order if isinstance(existing.order, tuple) else (existing.order,)
    if len(asked.scores) != len(own):
        return {}
    order = tuple(score.direction or usual for score, usual in zip(asked.scores, own, strict=True))
    return {"order": order if isinstance(existing.order, tuple) else order[0]}


def _check_not_ahead(sheet: Sheet) -> None:
    limit = datetime.now(UTC) + MAX_AHEAD * MICROSECOND
    if sheet.times and max(sheet.times) > limit:
        hint = "is in the future; if its zone is wrong, pass --tz"
        reasons = {at: f"{at.isoformat(' ')} {hint}" for at in sheet.times if at > limit}
        raise BadCells(reasons).located("date", sheet.times, sheet.lines, sheet.counted_in)


def _check_in_seasons(sheet: Sheet, rules: Rules) -> None:
    if sheet.times and isinstance(rules.cycle, tuple):
        start, end, dates = rules.cycle[0], rules.cycle[-1], season_dates(rules)
        hint = f"is outside the seasons, which start on {dates[0]} and end on {dates[-1]}"
        if outside := {
            at: f"{at.isoformat(' ')} {hint}" for at in sheet.times if not start <= at < end
        }:
            raise BadCells(outside).located("date", sheet.times, sheet.lines, sheet.counted_in)


def _check_sums(sheet: Sheet) -> None:
    """Redis applies a long file in chunks, so an overflow must be found before the first."""
    for title, column in zip(sheet.score_titles, sheet.scores, strict=True):
        if sum(map(abs, column)) > MAX_SCORE:
            totals: dict[Key, Number] = {}
            for line, key, value in zip(sheet.lines, sheet.keys, column, strict=True):
                try:
                    totals[key] = add_numbers(totals.get(key, 0), value)
                except InvalidInput as error:
                    raise BadRows([f"{sheet.counted_in} {line}, {title}: {error}"]) from None


def _grouped(sheet: Sheet, names: Sequence[str]) -> dict[tuple[str, ...], Sheet]:
    """The rows of each segment, in the order in which the file first has them."""
    if not names:
        return {(): replace(sheet, segments={}, data=None)}
    groups = defaultdict(list)
    for row, values in enumerate(zip(*sheet.segments.values(), strict=True)):
        groups[values].append(row)
    return {values: sheet.only(rows) for values, rows in groups.items()}


def _board_of(sheet: Sheet, rules: dict[str, Any]) -> Board:
    # A board refuses future dates. Here they only break ties, so the clock is set to the latest.
    now = max(sheet.times).timestamp() if sheet.times else time.time()
    board = Leaderboard(clock=lambda: now, **rules)
    board.submit_many(sheet.items(len(sheet.scores) > 1))
    return board


def _fields(sheet: Sheet, segments: Sequence[str]) -> list[output.Field]:
    fields = output.standing_fields(columns_of(sheet), sheet.key_title)
    if sheet.times:
        fields.append(output.TIME_FIELD)
    return [*fields, *map(output.segment_field, segments)]


def _submit(
    store: Store, name: str, sheet: Sheet, new_rules: dict[str, Any] | None, update: Any
) -> Board:
    def fill(board: Board) -> None:
        rules = board.rules
        items = sheet.items(isinstance(rules.order, tuple))
        board.submit_many(items, update=None if update == rules.update else update)
        blocking_index_names(board, zip(sheet.keys, sheet.data or repeat(None), strict=False))
        if new_rules is not None:
            display = display_of(sheet)
            board.describe(title=display.title, columns=display.columns)

    with progress("Writing"):
        if new_rules is None:
            fill(store[name])
        else:
            build_whole(store, name, Rules.of(new_rules), fill)
    return store[name]


def _expired(board: Board, times: Sequence[datetime]) -> int:
    """How many rows were older than the board's window, or than the periods that it keeps."""
    if isinstance(board, PeriodicBoard) and board.rules.keep and times:
        kept = board.keys()
        oldest, _ = board.bounds(kept[0] if kept else None)
        return sum(at < oldest for at in times)
    if layout := board.rules.window and board.rules.layout:
        first = layout.oldest_step(check_time(time.time(), "now"))
        return sum(check_time(at, "at") // layout.step < first for at in times)
    return 0
