import gc
import sqlite3
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import repeat
from multiprocessing import Manager
from statistics import median

import pytest

from benchmarks.peers import Bare
from benchmarks.workload import MILLION, entries, lookups, race, submits
from leaderboard import Leaderboard, connect
from tests.support.helpers import python

ATTACHED = """
    import sys, leaderboard
    with leaderboard.connect(sys.argv[1]):
        print(flush=True)
        sys.stdin.read()
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A store, and a bare SQLite table, of a million entries each."""
    folder = tmp_path_factory.mktemp("files")
    with connect(folder / "ours.db") as store:
        store.board("b", update="replace").submit_many(entries(MILLION))
    with closing(sqlite3.connect(folder / "bare.db")) as db, db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("CREATE TABLE scores (key TEXT PRIMARY KEY, worst, at) WITHOUT ROWID")
        rows = enumerate(entries(MILLION), time.time_ns() // 1000)
        db.executemany("INSERT INTO scores VALUES (?, ?, ?)", ((k, -s, at) for at, (k, s) in rows))
    return folder / "ours.db", folder / "bare.db"


@pytest.mark.parametrize("sync", [True, False])
def test_submit_and_read(benchmark, target, files, sync):
    memory = Leaderboard(update="replace")
    memory.submit_many(entries(MILLION))
    db = sqlite3.connect(files[1], isolation_level=None)
    db.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
    db.execute("PRAGMA cache_size = -65536")
    run = db.cursor().execute

    def bare_submit(key, score):
        memory.submit(key, score)
        run(
            "INSERT INTO scores VALUES (?, ?, ?) "
            "ON CONFLICT (key) DO UPDATE SET worst = excluded.worst, at = excluded.at",
            (key, -score, time.time_ns() // 1000),
        )

    writes = partial(submits, MILLION, 1000 if sync else 10_000)
    reads = partial(lookups, MILLION, 20_000)
    with connect(files[0], sync=sync) as store, closing(db), python(ATTACHED, files[0]) as other:
        other.stdout.readline()
        board = store["b"]
        took = race(
            benchmark,
            submit=(board.submit, writes),
            bare=(bare_submit, writes),
            rank=(board.rank, reads),
            memory_rank=(memory.rank, reads),
        )
    name = f"file submit, sync={sync} / memory submit + upsert"
    target(name, took["submit"], took["bare"], "µs", at_most=1.3)
    if sync:
        name = "file rank, another process attached / memory"
        target(name, took["rank"], took["memory_rank"], "µs", at_most=1.2)


def test_writers_share_commits(benchmark, target, files):
    with connect(files[0]) as store, ThreadPoolExecutor(16) as pool:
        board = store["b"]

        def play(writes):
            for write in writes:
                board.submit(*write)

        def crowd(writes):
            list(pool.map(play, (writes[start::16] for start in range(16))))

        def batch():
            return [(submits(MILLION, 1600),)]

        took = race(benchmark, 5, crowd=(crowd, batch), alone=(play, batch))
    target("file submit, 16 threads / one", took["crowd"] / 1600, took["alone"] / 1600, "µs")


def play(path, writes, start):
    with connect(path, sync=False) as store:
        board = store["b"]
        start.wait()
        began = time.perf_counter()
        for write in writes:
            board.submit(*write)
        start.wait()
        return time.perf_counter() - began


def test_writing_processes(target, tmp_path):
    size, calls, path = 100_000, 40_000, tmp_path / "shared.db"
    with connect(path) as store:
        store.board("b", update="replace").submit_many(entries(size))

    def rate(processes):
        with Manager() as manager, ProcessPoolExecutor(processes) as pool:
            start = manager.Barrier(processes)
            shares = [submits(size, calls // processes) for _ in range(processes)]
            return calls / max(pool.map(play, repeat(path), shares, repeat(start)))

    four, one = zip(*((rate(4), rate(1)) for _ in range(3)), strict=True)
    name = "file submits, four processes / one"
    target(name, median(four), median(one), "a second", at_least=0.5)


def test_opening(benchmark, target, files):
    def bare():
        with closing(sqlite3.connect(files[1])) as db:
            Bare([]).adopt({row[2]: row for row in db.execute("SELECT worst, at, key FROM scores")})
        gc.collect()

    def ours():
        connect(files[0]).close()
        gc.collect()

    took = race(benchmark, 3, ours=(ours, lambda: [()]), bare=(bare, lambda: [()]))
    target("opening 1M entries / bare", took["ours"] / 1e6, took["bare"] / 1e6, "s", at_most=1.5)
