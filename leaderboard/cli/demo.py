"""`leaderboard demo`: a simulated game on the in-process engine."""

import sys
import time
from collections.abc import Iterator
from typing import Annotated

import typer
from rich.columns import Columns
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from leaderboard import Entry, Leaderboard
from leaderboard.backends.opening import missing_extra
from leaderboard.simulation import Game

FRAME_SECONDS = 0.1


def demo(
    players: Annotated[int, typer.Option(min=1, max=10_000_000, help="How many play.")] = 100_000,
    seconds: Annotated[
        float | None,
        typer.Option(min=0, max=86_400, help="How long it runs: 6, or with --web until Ctrl-C."),
    ] = None,
    web: Annotated[bool, typer.Option("--web", help="Show it on the live page.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port for --web.")] = 8000,
) -> None:
    """Simulate a busy game and watch its ranks move.

    Example: leaderboard demo --players 1000000
    """
    if web:
        try:
            from leaderboard.server.launch import launch_demo
        except ModuleNotFoundError:
            sys.exit(missing_extra("The live page", "server"))
        launch_demo(players, port, seconds)
        return
    frames = _frames(Game(players), 6 if seconds is None else seconds)
    console = Console()
    if not console.is_terminal:
        for frame in frames:  # noqa: B007
            pass
        console.print(frame)
        return
    with Live(console=console, auto_refresh=False) as live:
        for frame in frames:
            live.update(frame, refresh=True)


def _frames(game: Game, seconds: float) -> Iterator[Group]:
    board = Leaderboard(update="add")
    board.submit_many(game.opening_scores())
    followed = game.players[len(game.players) // 100]
    submits, busy = 0, 0.0
    end = time.monotonic() + seconds
    while True:
        frame_end = time.monotonic() + FRAME_SECONDS
        while not submits or time.monotonic() < frame_end:
            wins = game.play(500)
            start = time.perf_counter()
            for player, points in wins:
                board.submit(player, points)
            busy += time.perf_counter() - start
            submits += len(wins)
        tables = [
            _table("Top ten", board.top(10), game, followed),
            _table(f"Around {followed}", board.around(followed, 4), game, followed),
        ]
        yield Group(
            Columns(tables, padding=(0, 4)),
            Text(
                f"\n{len(board):,} players, {submits:,} submits, "
                f"{submits / busy:,.0f} submits a second, each with its exact rank"
            ),
        )
        if time.monotonic() >= end:
            return


def _table(title: str, entries: list[Entry], game: Game, followed: str) -> Table:
    table = Table(title=title, title_justify="left", title_style="bold", box=None, pad_edge=False)
    table.add_column("Rank", justify="right", style="cyan", min_width=6)
    table.add_column("Player", min_width=15)
    table.add_column("", style="dim")
    table.add_column("Points", justify="right", min_width=7)
    for entry in entries:
        name = str(entry.key)
        cells = (f"{entry.rank:,}", name, game.countries[name], f"{entry.score:,}")
        table.add_row(*cells, style="bold yellow" if name == followed else None)
    return table
