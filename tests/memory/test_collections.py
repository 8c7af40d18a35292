"""A full garbage collection walks every row, so a copy must not keep setting them off."""

import gc
import io
import sys
from contextlib import suppress

import pytest

from leaderboard import connect


@pytest.fixture
def generations():
    seen, usual = [], gc.get_threshold()
    gc.collect()
    gc.set_threshold(100, 2)
    gc.callbacks.append(lambda _, info: seen.append(info["generation"]))
    yield seen
    gc.callbacks.pop()
    gc.set_threshold(*usual)


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="its collector has other generations")
@pytest.mark.parametrize("fails", [False, True])
def test_during_a_copy_only_young_objects_are_collected(generations, fails):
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
    assert pages == [(2000, {0})] * 5
    assert gc.get_threshold() == before
