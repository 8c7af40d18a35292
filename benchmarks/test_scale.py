import gc
import json
import subprocess
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from benchmarks.workload import MILLION, at_scale, lookups, players, race, submits
from leaderboard import Leaderboard, connect


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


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
    return board, (resident_bytes() - before) / size, worst[False] * 1000, worst[True] * 1000


@at_scale
def test_ten_million(benchmark, target):
    (small, *small_costs), (large, *large_costs) = grow(MILLION), grow(10 * MILLION)
    took = race(
        benchmark,
        submit=(large.submit, partial(submits, 10 * MILLION, 20_000)),
        small_submit=(small.submit, partial(submits, MILLION, 20_000)),
        rank=(large.rank, partial(lookups, 10 * MILLION, 20_000)),
        small_rank=(small.rank, partial(lookups, MILLION, 20_000)),
    )
    for call in ("submit", "rank"):
        target(f"{call} at 10M / at 1M", took[call], took[f"small_{call}"], "µs", at_most=2)
    for (name, unit), ours, peer in zip(
        [
            ("resident memory an entry", "bytes"),
            ("worst submit while growing", "ms"),
            ("worst submit that ran the garbage collector", "ms"),
        ],
        large_costs,
        small_costs,
        strict=True,
    ):
        target(f"{name}, to 10M / to 1M", ours, peer, unit)
    players.cache_clear()


@pytest.mark.parametrize("where", ["memory", "file", "Redis"])
def test_many_boards(benchmark, target, request, tmp_path, where):
    def store_of(boards):
        address = {"memory": "memory://", "file": tmp_path / f"{boards}.db"}.get(where)
        address = address or request.getfixturevalue("redis_server").url
        store = connect(address, sync=False, prefix=f"{boards}:")
        for number in range(boards):
            store.board(f"level{number}").submit("a", 1)
        names = (f"level{number * 7919 % boards}" for number in count())
        return store, lambda: [(next(names),) for _ in range(2000)]

    (few, few_names), (many, many_names) = store_of(10), store_of(50_000)
    with few, many:
        took = race(benchmark, few=(few.board, few_names), many=(many.board, many_names))
    target(f"opening a board among 50,000 / among ten, {where}", took["many"], took["few"], "µs")


@pytest.mark.parametrize("python", [sys.executable, ".venv-free-threaded/bin/python"])
def test_reader_scaling(target, python):
    if not Path(python).exists():
        pytest.skip("not run: make test-pythons installs the free-threaded build")
    output = subprocess.run(
        [python, "-m", "benchmarks.readers"], check=True, stdout=subprocess.PIPE
    )
    version, runs = json.loads(output.stdout)
    for readers, writing, reads, writes in runs:
        threads = f"{readers} reading" + ", 1 writing" * writing
        name = f"{version}, threads: {threads} / one alone"
        note = f"{writes:,.0f} submits a second" if writing else ""
        target(name, reads, runs[0][2], "ranks a second", note=note)
