"""Only a full garbage collection walks every row, and a copy must not keep setting them off."""

import gc
import io
import sys
from contextlib import suppress
from itertools import count

import pytest

from leaderboard import connect
from tests.memory.test_concurrency import interrupt


@pytest.fixture
def generations():
    seen, usual = [], gc.get_threshold()
    gc.freeze()  # Among few old objects, a full collection is soon due.
    gc.collect()
    gc.set_threshold(100, 2, 2)
    gc.callbacks.append(lambda _, info: seen.append(info["generation"]))
    yield seen
    gc.callbacks.pop()
    gc.unfreeze()
    gc.set_threshold(*usual)


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="its collector has other generations")
@pytest.mark.parametrize("fails", [False, True])
def test_during_a_copy_all_collections_but_full_ones_go_on(generations, fails):
    store = connect("memory://")
    store.board("b").submit_many((f"p{n}", n) for n in range(5000))
    before, pages = gc.get_threshold(), []

    def progress(_):
        store.dump(io.BytesIO())  # Another job, which ends first.
        generations.clear()
        held = [[] for _ in range(2000)]
        pages.append((len(held), set(generations)))
        if fails and len(pages) == 5:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        store.dump(io.BytesIO(), progress=progress)
    assert pages == [(2000, {0, 1})] * 5
    assert gc.get_threshold() == before


def test_after_a_freeze_writes_do_not_bring_a_large_board_back_to_the_collector():
    board = connect("memory://").board("b")
    board.submit_many((f"p{n}", n) for n in range(50_000))
    gc.collect()
    gc.freeze()
    try:
        for n in range(1000):
            board.submit(f"p{n}", n + 1)
        assert len(gc.get_referents(*gc.get_objects())) < 20_000
    finally:
        gc.unfreeze()


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
def test_ctrl_c_in_a_write_never_leaves_the_collector_off(tmp_path):
    with connect(tmp_path / "scores.db", sync=False) as store:
        board = store.board("b", update="add")
        for point in count():
            came = interrupt(lambda: board.submit_many({"a": 1}), point)
            assert gc.isenabled()
            if not came:
                break
    assert point > 50
