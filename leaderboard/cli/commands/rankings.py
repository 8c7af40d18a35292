"""`top`, `show` and `find`: part of a ranking. They create and change nothing."""

import sys
import time
from collections.abc import Iterator
from typing import Annotated

import typer

from leaderboard import Board, Entry, InvalidInput, LeaguePeriod, Store
from leaderboard.backends.opening import file_path
from leaderboard.cli import options, output, stores
from leaderboard.cli.seasons import why_no_season
from leaderboard.cli.standings import Standings
from leaderboard.cli.stores import StoreLocation
from leaderboard.cli.terminal import escape_controls, note, say
from leaderboard.rules.names import names_in


def top(
    location: StoreLocation,
    name: options.BoardName,
    count: Annotated[
        int, typer.Option("--top", "--limit", "-n", min=0, metavar="N", help="How many.")
    ] = 10,
    offset: Annotated[int, typer.Option(min=0, metavar="N", help="How many to skip.")] = 0,
    segment: options.SegmentFilter = None,
    cohort: options.CohortOption = None,
    teams: options.TeamsOption = False,
    period: options.PeriodOption = None,
    watch: Annotated[bool, typer.Option("--watch", help="Follow changes until Ctrl-C.")] = False,
    interval: Annotated[
        float, typer.Option(min=0.01, max=86_400, metavar="SECONDS", help="How often to look.")
    ] = 0.5,
    format: options.FormatOption = "table",
) -> None:
    """Print the best players.

    Examples:
      leaderboard top arena -n 25 --segment country=tr
      leaderboard top arena:weekly --period previous --format json
      leaderboard top xp:league --cohort gold-3
      leaderboard top arena --watch
    """

    def look(store: Store) -> Standings:
        board = stores.find_board(store, name, period)
        view = stores.find_view(board, segment, cohort, teams)
        return Standings.of(board, view, view.top(count, offset), teams)

    if watch:
        _follow(map(look, _poll(location, interval)), format)
        return
    with location.open_readonly() as store:
        standings = look(store)
        if reason := why_no_season(stores.find_board(store, name, period)):
            note(reason)
    standings.show(format)


def _poll(location: StoreLocation, interval: float) -> Iterator[Store]:
    """The store as it is now, once every `interval` seconds."""
    from leaderboard.backends.file.opening import signature

    path = file_path(location.url)
    while True:
        # A read-only file is a snapshot, so it is opened again when it has changed.
        opened_as = path and signature(path.resolve())
        with location.open_readonly() as store:
            while True:
                yield store  # Also without a change: periods and windows move with the clock.
                time.sleep(interval)
                if path and signature(path.resolve()) != opened_as:
                    break


def _follow(frames: Iterator[Standings], form: options.Format) -> None:
    if form == "table" and sys.stdout.isatty():
        from rich.live import Live
        from rich.text import Text

        with Live(auto_refresh=False) as live:
            for frame in frames:
                header, *lines = output.table_lines(frame.records, frame.fields)
                title = f"{escape_controls(frame.title)}\n" if frame.title else ""
                table = Text.assemble(title, (header, "bold"), "\n", "\n".join(lines))
                live.update(table, refresh=True)
        return
    last = None
    for frame in frames:
        if frame != last:
            if form in ("json", "jsonl"):  # One line for each change, for a program to follow.
                print(output.to_json(frame.records), flush=True)
            else:
                print(end="" if last is None else "\n")
                frame.show(form)
        last = frame


def show(
    location: StoreLocation,
    name: options.BoardName,
    key: options.PlayerKey,
    around: Annotated[
        int, typer.Option("--around", "-n", min=0, metavar="N", help="Neighbours on each side.")
    ] = 2,
    segment: options.SegmentFilter = None,
    cohort: options.CohortOption = None,
    teams: options.TeamsOption = False,
    period: options.PeriodOption = None,
    format: options.FormatOption = "table",
) -> None:
    """Print a player's rank, percentile and neighbours.

    In a league these are from their cohort. With --teams, KEY is a team.

    Example: leaderboard show arena ana --around 5
    """
    with location.open_readonly() as store:
        board = stores.find_board(store, name, period)
        view = stores.find_view(board, segment, cohort, teams)
        player = stores.key_on(view.rules, key)
        if view is board and isinstance(board, LeaguePeriod):
            view = board.cohort(player)
        entry = view.get(player)
        if entry is None and teams:
            raise InvalidInput(f"{player!r} has no score on {name!r}")
        if entry is None:
            where = (
                f" in segment {segment}" if segment else f" in cohort {cohort}" if cohort else ""
            )
            raise stores.no_score(board, player, where)
        near = Standings.of(board, view, view.around(player, around) or [entry], teams)
        records = [
            each | {"percentile": view.percentile(each["key"]), "self": each["key"] == player}
            for each in near.records
        ]
        if format != "table":
            more = map(output.field, ("percentile", "self"))
            output.show(records, [*near.fields, *more], format)
            return
        if (percentile := view.percentile(player)) is None:
            say(f"{player} is hidden, and has no rank")
        else:
            say(f"{player} has rank {entry.rank} of {len(view)}, percentile {percentile:.4g}")
        if not teams:
            _print_details(store, board, entry)
    print()
    marker = output.Field("self", lambda record: ">" if record["self"] else "", "")
    Standings(near.title, records, [marker, *near.fields]).show(format)


def _print_details(store: Store, board: Board, entry: Entry) -> None:
    if isinstance(board, LeaguePeriod) and (seat := board.seat(entry.key)):
        move = {1: "going up from", 0: "staying in", -1: "going down from"}[seat.move]
        say(f"seat: cohort {seat.cohort}, {move} {seat.tier}")
    profile = store.profiles([entry.key]).get(entry.key)
    for title, value in (("data", entry.data), ("profile", profile)):
        if value is not None:
            say(f"{title}: {output.to_json(value)}")


def find(
    location: StoreLocation,
    name: options.BoardName,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A key or a name, or part of one.")],
    count: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many.")] = 20,
    segment: options.SegmentFilter = None,
    period: options.PeriodOption = None,
    format: options.FormatOption = "table",
) -> None:
    """Find players by key or name, at any rank. Letter case and accents do not matter.

    Example: leaderboard find arena "jose alvarez"
    """
    with location.open_readonly() as store:
        board = stores.find_board(store, name, period)
        view = stores.find_view(board, segment, None, False)
        entries = view.find(text, count + 1)
        found = Standings.of(board, view, entries[:count])
        profiles = store.profiles(entries)
    for record, entry in zip(found.records, entries, strict=False):
        names = names_in(profiles.get(entry.key)) + names_in(entry.data)
        record["name"] = names[0] if names else None
    fields = [*found.fields, output.field("name", "Name")]
    Standings(found.title, found.records, fields).show(format)
    if len(entries) > count:
        note("There are more matches. Raise --limit to see them.")
