import gc
import threading
import tracemalloc
from datetime import timedelta

import pytest

import leaderboard
from leaderboard.backends.memory import disposal
from tests.support.servers import wait_for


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


@pytest.mark.parametrize("where", ["memory://", "file"])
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


@pytest.mark.parametrize("how", ["clear", "drop", "expire"])
def test_a_large_table_is_freed_outside_the_call(used, clock, monkeypatch, how):
    may_free, free = threading.Event(), disposal._free
    monkeypatch.setattr(disposal, "LARGE", 1000)
    monkeypatch.setattr(disposal, "_free", lambda pieces: may_free.wait(30) and free(pieces))
    store = leaderboard.connect("memory://", clock=clock)
    empty = used()
    store.periodic("b", cycle="daily", keep=1).submit_many((f"p{n}", n) for n in range(20_000))
    full = used() - empty
    if how == "expire":
        clock.advance(days=1)
        store["b"].submit("a", 1)
    else:
        store["b"].clear() if how == "clear" else store.drop("b")
    assert used() - empty > 0.8 * full
    may_free.set()
    wait_for(lambda: used() - empty < 0.1 * full)
