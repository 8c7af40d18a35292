"""Faults that no other test would notice if they came back."""

import os
import shutil

import pytest

from leaderboard import connect
from leaderboard.api import copying
from leaderboard.backends.operations import PutRows
from tests.support.fixtures import blocking
from tests.support.helpers import scores


def test_erasing_a_key_that_is_also_a_family_name_leaves_the_boards(store):
    names = ["arena", "arena:weekly", "cup"]
    for name in names:
        store.board(name).submit_many({"arena": 5, "ana": 1, "cheat": 9})
    store.erase("arena")
    store.hide("cheat")
    assert store.boards() == names
    assert [scores(store[name]) for name in names] == [[("ana", 1)]] * 3


@blocking
def test_an_alter_there_and_back_during_a_rebuild_loses_no_write(store, monkeypatch):
    board = store.board("b", update="add")
    board.submit_many({f"p{n}": n for n in range(1500)})
    pages, acknowledged = copying.pages, []

    async def interrupted(*arguments):
        async for page in pages(*arguments):
            yield page
            if not acknowledged and type(page[1]) is PutRows:  # The best rows have been copied.
                store.alter("b", update="replace")
                acknowledged.append(board.submit("p1499", 99_999).score)
                store.alter("b", update="add")

    monkeypatch.setattr(copying, "pages", interrupted)
    store.alter("b", order="low")
    assert acknowledged == [99_999]
    assert (scores(board.bottom(1)), len(board)) == ([("p1499", 99_999)], 1500)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_processes_that_end_without_closing_do_not_grow_a_file_without_bound(tmp_path, spawn):
    path = tmp_path / "scores.db"
    code = """
        import os, sqlite3, contextlib, leaderboard
        from leaderboard.backends.file import compaction
        compaction.SLACK = compaction.KEPT = 0
        compaction.LEAST_ITEM_WEIGHT = 1
        with leaderboard.connect(path, sync=False) as store:
            store.board("b", update="add").submit_many({f"p{n}": 1 for n in range(1500)})

        def weight():
            with contextlib.closing(sqlite3.connect(path)) as db:
                return db.execute("SELECT sum(length(body)) FROM log").fetchone()[0]

        weights = [weight()]
        for _ in range(90):
            if not (child := os.fork()):
                try:
                    board = leaderboard.connect(path, sync=False)["b"]
                    board.submit("p1", 1, data="x" * 5000)
                finally:
                    os._exit(0)
            os.waitpid(child, 0)
            weights.append(weight())
        weights
    """
    weights = spawn()(code, path=path)
    assert max(weights) < 8 * weights[0]
    with connect(path) as store:
        assert (store["b"].score("p1"), len(store["b"])) == (91, 1500)


@pytest.mark.parametrize("in_use", [False, True])
def test_a_snapshot_of_hard_links_does_not_lock_the_store_out(tmp_path, spawn, in_use):
    (live := tmp_path / "live").mkdir()
    path = live / "scores.db"
    writer = spawn().connect(path)
    writer("store.board('b', update='add').submit('ana', 1)")
    if not in_use:
        writer("store.close()")
    shutil.copytree(live, tmp_path / "snapshot", copy_function=os.link)  # As `cp -al` does.
    with connect(path, readonly=True) as store:
        assert store["b"].score("ana") == 1
    with connect(path) as store:
        assert store["b"].submit("ana", 1).score == 2
