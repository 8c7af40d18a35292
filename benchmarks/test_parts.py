"""What a score made of parts costs, beside a plain one."""

import random
import threading
import time
from functools import partial

from benchmarks.workload import entries, race, submits

PARTS = [f"level-{number}" for number in range(20)]


def with_parts(game, name, size, **rules):
    board = game.store.board(name, update="replace", **rules)
    for part in PARTS:
        board.submit_many(entries(size), part=part)
    return board


def test_a_submit_among_twenty_parts(benchmark, target, game):
    size, calls = game.size // 50, game.calls // 5
    plain = game.filled(game.store.board("g:plain", update="replace"), entries(size))
    every, best = (with_parts(game, f"g:{count}", size, parts=count) for count in ("all", 11))

    def to_parts(fraction=0):
        return [(key, n + fraction, random.choice(PARTS)) for key, n in submits(size, calls)]

    def submit(board):
        return lambda key, score, part: board.submit(key, score, part=part)

    took = race(
        benchmark,
        plain=(lambda key, score: plain.submit(key, score), partial(submits, size, calls)),
        every=(submit(every), to_parts),
        best=(submit(best), partial(to_parts, 0.5)),
    )
    for name, ours in [("all counted", "every"), ("the best 11, with fractions", "best")]:
        name = f"submit with 20 parts, {name} / plain, {game.where}"
        target(name, took[ours], took["plain"], "µs", at_most=4, note=f"{size:,} players")


def test_writers_go_on_during_remove_part(target, game):
    size = game.size // 50
    board = with_parts(game, "g:series", size, parts=11)

    def write_until(is_done):
        waits = []
        while not is_done():
            for key, score in submits(size, 100):
                began = time.perf_counter()
                board.submit(key, score, part=PARTS[1])
                waits.append(time.perf_counter() - began)
        return len(waits) / sum(waits), max(waits)

    began = time.perf_counter()
    alone, _ = write_until(lambda: time.perf_counter() > began + 1)
    removal = threading.Thread(target=board.remove_part, args=(PARTS[0],))
    began = time.perf_counter()
    removal.start()
    rate, longest = write_until(lambda: not removal.is_alive())
    took = time.perf_counter() - began
    note = f"{size:,} players in {took:.1f} s; longest wait {longest * 1000:.0f} ms"
    name = f"submits during remove_part / before, {game.where}"
    target(name, rate, alone, "a second", at_least=1 / 3, note=note)
