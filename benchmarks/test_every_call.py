"""Every public call, through every interface, on a small and a large store. Worst gaps come first.

The calls are rows of the tables in every_call/. A gap is a call's CPU time over a yardstick:

- growth: its own time at 1,000 entries, scaled by its documented cost.
- work: the library call whose work it does, plus what its interface costs when it does nothing.

To keep the run short, the file has 50,000 entries, and calls that cost O(N) are timed there alone.
BENCH_SCALE=1 times everything at a million. All figures are in .benchmarks/every_call.md.
"""

import asyncio
import inspect
import math
import os
import resource
import statistics
import time
from functools import partial

import typer

import leaderboard
from benchmarks.conftest import RESULTS
from benchmarks.every_call import commands, routes
from benchmarks.every_call.game import Game, Handles, Play
from benchmarks.every_call.library import LIBRARY
from benchmarks.workload import MILLION, label
from leaderboard import aio
from leaderboard.cli.app import app
from leaderboard.server import create_app
from leaderboard.server.routes import ROUTES

AT_SCALE = bool(os.environ.get("BENCH_SCALE"))
SMALL = 1000
LARGE = {"memory": MILLION, "file": MILLION if AT_SCALE else 50_000}
TABLES = {"library": LIBRARY, "async": LIBRARY, "HTTP": routes.HTTP, "command": commands.COMMANDS}
SECONDS_FOR_A_ROW, MOST_CALLS = 0.05, 25
GAPS_SHOWN = 40


def test_no_method_is_missing():
    named = {row.name.split()[0] for row in LIBRARY}
    missing = []
    for module in (leaderboard, aio):
        for name in module.__all__:
            public = getattr(module, name)
            if inspect.isfunction(public) and name not in named:
                missing.append(name)
            elif inspect.isclass(public) and public.__module__.startswith("leaderboard.api"):
                owners = [each.__name__.removeprefix("Async") for each in public.__mro__]
                missing += [
                    f"{name}.{method}"
                    for method in dir(public)
                    if method[0] != "_" and not any(f"{each}.{method}" in named for each in owners)
                ]
    assert missing == []


def test_no_route_is_missing():
    named = {tuple(row.name.split()[:2]) for row in routes.HTTP}
    assert named == {(route.method, route.path) for route in ROUTES}


def test_no_command_is_missing():
    named = {row.name.split()[0] for row in commands.COMMANDS}
    assert named == {commands.EMPTY_COMMAND, *typer.main.get_command(app).commands}


def test_every_call(target, tmp_path_factory, redis_server):
    took = {}
    for where, large in LARGE.items():
        for size in (SMALL, large):
            game = Game(where, size, tmp_path_factory.mktemp(where))
            game.redis = redis_server
            with game.store:
                took[where, size] = asyncio.run(time_all(game))
    gaps = sorted(find_gaps(took), key=lambda gap: gap[1] / gap[2], reverse=True)
    worst = {}
    for call, ours, yardstick, note in gaps:
        worst.setdefault(call, (ours, yardstick, note))
    for call, (ours, yardstick, note) in list(worst.items())[:GAPS_SHOWN]:
        target(call, ours, yardstick, "µs", note=note)
    write_figures(took)


async def time_all(game):
    """For each interface and row, its median microseconds and the calls that it is `like`."""
    store = aio.wrap(game.store)
    blocking = game.board, game.league, game.cup, game.series
    boards = [await store.open(each.name) for each in blocking]
    awaited, service = Handles(store, *boards), create_app(store, token=routes.TOKEN)
    preparers = {
        "library": lambda row, play: partial(row.call, game, play),
        "async": lambda row, play: partial(row.call, awaited, play),
        "HTTP": lambda row, play: routes.prepared(service, row.name, row.call(play)),
    }
    if game.where == "file":
        preparers["command"] = lambda row, play: partial(
            commands.run, game, row.name.split()[0], row.call(play)
        )
    skips_linear = game.size == MILLION and not AT_SCALE
    took = {}
    for interface, prepare in preparers.items():
        clock = children_time if interface == "command" else time.process_time
        for row in TABLES[interface]:
            if not (row.linear and skips_linear):
                times = row.times(game) if callable(row.times) else row.times
                took[interface, row.name] = await time_row(game, row, prepare, clock), times
    return took


async def time_row(game, row, prepare, clock):
    samples, deadline = [], clock() + SECONDS_FOR_A_ROW
    while len(samples) < MOST_CALLS and (clock() < deadline or may_be_a_fluke(samples)):
        play = Play(game)
        for board in (game.board, game.league):  # In a live game, cached answers are stale.
            board.submit(play.regulars[0], play.score)
        if row.before:
            row.before(play)
        call = prepare(row, play)
        start = clock()
        result = call()
        # Not `isawaitable`, whose own time would drown that of the quickest calls.
        if hasattr(result, "__await__"):
            await result
        elif hasattr(result, "__anext__"):
            [each async for each in result]
        elif hasattr(result, "__next__"):
            list(result)
        samples.append(clock() - start)
    return statistics.median(samples) * 1e6


def may_be_a_fluke(samples):
    """One garbage collection can use up a quick call's time, and would then be its median."""
    return len(samples) < 3 and sum(samples) < 4 * SECONDS_FOR_A_ROW


def children_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def find_gaps(took):
    """Yields a call's name, its time, a yardstick's, and what that is."""
    for (where, size), figures in took.items():
        for interface, table in TABLES.items():
            for row in table:
                if (interface, row.name) not in figures:
                    continue
                call, (ours, _) = f"{interface}: {row.name}", figures[interface, row.name]
                if work := work_of(interface, row, figures):
                    yield call, ours, work, f"work, {where} at {label(size)}"
                if size > SMALL:
                    small, _ = took[where, SMALL][interface, row.name]
                    growth = math.log(size, SMALL) * (size / SMALL if row.linear else 1)
                    yield call, ours, small * growth, f"growth, {where} at {label(size)}"


def work_of(interface, row, figures):
    def time_of(*call):
        return figures[call][0]

    if interface == "async":
        return time_of("library", row.name)
    if not row.like:
        return None
    _, times = figures[interface, row.name]
    if interface == "HTTP":
        return times * time_of("async", row.like) + time_of("HTTP", routes.EMPTY_REQUEST)
    work = times * time_of("library", row.like)
    if interface == "command":
        work += time_of("command", commands.EMPTY_COMMAND)
        work += time_of("library", "connect") * (row.name not in commands.NEED_NO_STORE)
    return work


def write_figures(took):
    calls = dict.fromkeys(call for figures in took.values() for call in figures)
    lines = [["µs of CPU", *(f"{where}, {label(size)}" for where, size in took)]]
    lines.append(["---"] * len(lines[0]))
    for call in calls:
        cells = (f"{each[call][0]:,.1f}" if call in each else "" for each in took.values())
        lines.append([": ".join(call), *cells])
    RESULTS.mkdir(exist_ok=True)
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    (RESULTS / "every_call.md").write_text(text, encoding="utf-8")
