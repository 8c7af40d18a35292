import gc
import sys
import tracemalloc
from datetime import timedelta
from itertools import pairwise

import pytest

import leaderboard
from leaderboard import Submission
from leaderboard.backends.memory import state
from tests.support.fixtures import combinations, slow_cases


@pytest.fixture
def used():
    def measure():
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    yield measure
    tracemalloc.stop()


def test_an_empty_board_takes_under_4_kb(used):
    store = leaderboard.connect("memory://")
    before = used()
    boards = [store.board(f"b{n}") for n in range(1000)]
    assert (used() - before) / len(boards) < 4000


@pytest.mark.parametrize("where", ["memory://", *slow_cases("file")])
@pytest.mark.slow
def test_memory_stays_flat_over_a_year(used, clock, where, tmp_path):
    day = timedelta(days=1)
    with leaderboard.connect(
        where if "/" in where else tmp_path / where, clock=clock, sync=False
    ) as store:
        store.periodic("g:daily", cycle="daily", keep=7)
        store.rolling("g:week", window=7 * day, step=day)
        for today in range(365):
            for player in range(8):
                store.submit(f"{today}-{player}", {"g:daily": 1, "g:week": 1}, token="t")
            clock.advance(days=1)
            if today == 60:
                early = used()
        assert used() - early < 30_000


@pytest.mark.parametrize("how", ["expire", *slow_cases("clear", "drop")])
def test_a_large_table_is_freed_a_piece_with_each_write(used, clock, monkeypatch, how):
    monkeypatch.setattr(state, "FREED_AT_ONCE", 1000)
    store = leaderboard.connect("memory://", clock=clock)
    other = store.board("other", update="add")
    empty = used()
    store.periodic("b", cycle="daily", keep=1).submit_many((f"p{n}", n) for n in range(20_000))
    full = used() - empty
    for _ in range(2 * (how == "expire")):
        clock.advance(days=1)
        store["b"].submit("a", 1)
    if how != "expire":
        store["b"].clear() if how == "clear" else store.drop("b")
    assert used() - empty > 0.7 * full
    for _ in range(50):
        other.submit("a", 1)
    assert used() - empty < 0.1 * full


@combinations(
    where=["memory://", "file"], how=["clear", "drop", "overwrite"], quick=[("memory://", "clear")]
)
def test_large_batches_free_as_much_as_they_discard(monkeypatch, tmp_path, where, how):
    monkeypatch.setattr(state, "FREED_AT_ONCE", 20)
    held = []
    with leaderboard.connect(where if "/" in where else tmp_path / where, sync=False) as store:
        for turn in range(8):
            board = store.board("b", update="replace", segments=("land",))
            board.submit_many(
                Submission(f"p{n}", n + turn, segments={"land": f"l{n % 9}"}) for n in range(4000)
            )
            if how != "overwrite":
                board.clear() if how == "clear" else store.drop("b")
            gc.collect()
            held.append(sys.getallocatedblocks())
    assert max(held[5:]) - max(held[:3]) < 4000


@pytest.mark.parametrize("how", ["alter", *slow_cases("drop")])
def test_a_replaced_board_is_freed_by_writes_and_none_frees_much(clock, monkeypatch, how):
    """The garbage collector would free it all in one go, and perhaps much later."""
    monkeypatch.setattr(state, "FREED_AT_ONCE", 500)
    store = leaderboard.connect("memory://", clock=clock)
    other = store.board("other", update="add")
    gc.collect()
    gc.disable()
    try:
        empty = sys.getallocatedblocks()
        board = store.board("b", history=86_400)
        for n in range(20_000):
            clock.advance(seconds=0.1)
            board.submit(f"p{n}", n, token="t")
        board.submit_many({"a": 1})
        size = sys.getallocatedblocks() - empty
        store.alter("b", order="low") if how == "alter" else store.drop("b")
        held = [sys.getallocatedblocks()]
        del board
        for _ in range(300):
            other.submit("a", 1)
            held.append(sys.getallocatedblocks())
    finally:
        gc.enable()
    assert held[0] - held[-1] > 0.4 * size
    assert max(before - after for before, after in pairwise(held)) < 0.05 * size
