"""Boards of 1M and 10M entries. A process of its own makes resident memory measurable."""

import gc
import json
import os
import time
from functools import partial
from pathlib import Path
from timeit import timeit

from benchmarks.workload import MILLION, lookups, players, race, submits
from leaderboard import Leaderboard


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def grow(size):
    """A board filled one submit at a time, its bytes an entry, and its worst calls in ms."""
    keys = players(size)
    gc.collect()
    gc.freeze()  # The pauses are then the board's, and not those of the benchmark's own lists.
    board, before, clock = Leaderboard(update="replace"), resident_bytes(), time.perf_counter
    collections = []
    gc.callbacks.append(lambda *_: collections.append(clock()))
    worst = {False: 0, True: 0}
    for number, key in enumerate(keys):
        start = clock()
        board.submit(key, number * 7919 % (size // 10))
        took = clock() - start
        collected = bool(collections)
        if took > worst[collected]:
            worst[collected] = took
        collections.clear()
    gc.callbacks.pop()
    gc.unfreeze()
    return board, [(resident_bytes() - before) / size, worst[False] * 1000, worst[True] * 1000]


def pause(board):
    """The longest call in ms, among a `clear` and the submits that then free its rows."""
    calls = [board.clear, *(partial(board.submit, "a", score) for score in range(5000))]
    return max(timeit(call, number=1) for call in calls) * 1000


def main():
    (small, small_costs), (large, large_costs) = grow(MILLION), grow(10 * MILLION)
    took = race(
        None,
        submit=(large.submit, partial(submits, 10 * MILLION, 20_000)),
        small_submit=(small.submit, partial(submits, MILLION, 20_000)),
        rank=(large.rank, partial(lookups, 10 * MILLION, 20_000)),
        small_rank=(small.rank, partial(lookups, MILLION, 20_000)),
    )
    calls = [(took[call], took[f"small_{call}"]) for call in ("submit", "rank")]
    costs = zip(large_costs, small_costs, strict=True)
    print(json.dumps([*calls, *costs, (pause(large), pause(small))]))


if __name__ == "__main__":
    main()
