import gc
import tracemalloc
from functools import partial
from itertools import cycle

import pytest

from benchmarks.peers import Bare, Sqlite
from benchmarks.workload import MILLION, SIZES, entries, label, lookups, race, submits
from leaderboard import Leaderboard

CALLS = 20_000


def filled(items, **rules):
    board = Leaderboard(update="replace", **rules)
    board.submit_many(items)
    return board


@pytest.mark.parametrize("size", SIZES, ids=label)
def test_submit_and_rank(benchmark, target, size):
    board, bare = filled(entries(size)), Bare(entries(size))
    writes, reads = partial(submits, size, CALLS), partial(lookups, size, CALLS)
    took = race(
        benchmark,
        submit=(board.submit, writes),
        bare_submit=(bare.submit, writes),
        rank=(board.rank, reads),
        bare_rank=(bare.rank, reads),
    )
    limit = {1000: 2.5, MILLION: 1.0}.get(size)
    name = f"at {label(size)} / bare"
    target(f"submit {name} submit + rank", took["submit"], took["bare_submit"], "µs", at_most=limit)
    limit = 0.8 if size == MILLION else None
    target(f"rank {name}", took["rank"], took["bare_rank"], "µs", at_most=limit)


def test_against_sqlite(benchmark, target):
    board, sqlite = filled(entries(MILLION)), Sqlite(entries(MILLION))
    pages = [(100,)] * 2000
    # Pages of two lengths in turn: each differs from the one before, so none can be reused.
    lengths = cycle((100, 101))

    def top_with_fields(n):
        return [(entry.key, entry.score) for entry in board.top(n)]

    took = race(
        benchmark,
        rank=(board.rank, partial(lookups, MILLION, CALLS)),
        count=(sqlite.rank, partial(lookups, MILLION, 20)),
        changed=(board.top, lambda: [(next(lengths),) for _ in pages]),
        unchanged=(board.top, lambda: pages),
        fields=(top_with_fields, lambda: [(next(lengths),) for _ in pages]),
        select=(sqlite.top, lambda: pages),
    )
    target("rank at 1M / SQLite count", took["rank"], took["count"], "µs", at_most=0.001)
    target("top(100) / SQLite", took["changed"], took["select"], "µs", at_most=0.7)
    target("top(100), unchanged / SQLite", took["unchanged"], took["select"], "µs", at_most=0.1)
    target("top(100), reading each key and score / SQLite", took["fields"], took["select"], "µs")


@pytest.mark.parametrize(
    ("name", "distinct", "ranks", "limit"),
    [("100 distinct scores", 100, "ordinal", 1.5), ("dense ranks", None, "dense", 2)],
)
def test_ties(benchmark, target, name, distinct, ranks, limit):
    usual, tied = filled(entries(MILLION)), filled(entries(MILLION, distinct), ranks=ranks)
    reads = partial(lookups, MILLION, CALLS)
    took = race(
        benchmark,
        submit=(tied.submit, partial(submits, MILLION, CALLS, distinct)),
        usual_submit=(usual.submit, partial(submits, MILLION, CALLS)),
        rank=(tied.rank, reads),
        usual_rank=(usual.rank, reads),
    )
    for call in ("submit", "rank"):
        target(f"{call}, {name} / usual", took[call], took[f"usual_{call}"], "µs", at_most=limit)


def test_submit_many(benchmark, target):
    def batch():
        gc.collect()
        return [(entries(MILLION),)]

    took = race(benchmark, 3, ours=(filled, batch), bare=(Bare, batch))
    target("submit_many of 1M / bare", took["ours"] / 1e6, took["bare"] / 1e6, "s", at_most=2)


def test_memory(target):
    items = entries(MILLION)
    tracemalloc.start()
    board = filled(items)
    for key, score in submits(MILLION, 300_000):
        board.submit(key, score)
    gc.collect()
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    target("memory for an entry, beside its key", used / len(board), None, "bytes", at_most=200)
