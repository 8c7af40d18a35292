"""Copies of a store that are put in place of a store that crashed."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from leaderboard import StoreError, connect
from tests.support.files import stored
from tests.support.helpers import ROOT, scores


def backup(game, spawn, path, copy):
    game("store.backup(to)", to=copy)


def backup_that_was_opened(game, spawn, path, copy):
    backup(game, spawn, path, copy)
    connect(copy).close()


def copy_after_close(game, spawn, path, copy):
    game("store.close()")
    shutil.copy(path, copy)


def copy_after_exit(game, spawn, path, copy):
    game.process.stdin.close()
    game.process.wait()
    shutil.copy(path, copy)


def copy_after_workers_close_together(game, spawn, path, copy):
    workers = [game, *(spawn().connect(path) for _ in range(3))]
    for worker in workers:
        worker.send("store.close()")
    for worker in workers:
        worker.answer()
    shutil.copy(path, copy)


def copy_after_an_earlier_crash(game, spawn, path, copy):
    game.kill()
    connect(path).close()
    shutil.copy(path, copy)


@pytest.mark.parametrize("later", [1, 1500])
@pytest.mark.parametrize(
    "take",
    [
        backup,
        backup_that_was_opened,
        copy_after_close,
        copy_after_exit,
        copy_after_workers_close_together,
        copy_after_an_earlier_crash,
    ],
)
def test_a_copy_put_over_a_crashed_store_opens_whole(game, spawn, path, tmp_path, take, later):
    expected = {"a": 1, **{f"p{n}": n for n in range(3000)}}
    game("board.submit_many({f'p{n}': n for n in range(3000)})")
    take(game, spawn, path, copy := tmp_path / "copy.db")
    successor = spawn().connect(path, sync=False)
    successor("store['b'].remove_between(100, 2800)")
    successor("for n in range(later): store['b'].submit(f'later{n}', n)", later=later)
    game.process.kill()
    game.process.wait()
    successor.kill()
    assert Path(f"{path}-wal").stat().st_size
    shutil.copy(copy, path)
    with connect(path, readonly=True) as store:
        assert dict(scores(store["b"])) == expected
    with connect(path) as store:
        store["b"].submit("a", 1)
    assert stored(path) == expected | {"a": 2}


def test_a_copy_that_a_crashed_stores_wal_damages_is_refused_and_left_whole(game, path, tmp_path):
    spare = tmp_path / "spare.db"
    game("board.submit_many({f'p{n}': n for n in range(3000)}), store.backup(to)", to=spare)
    expected = stored(spare)
    with closing(sqlite3.connect(spare)) as db:
        db.execute("PRAGMA journal_mode = WAL")  # Now it cannot be told from the store's own file.
    game("for n in range(1500): board.submit(f'later{n}', n)")
    game.kill()
    spare.replace(path)
    with pytest.raises(StoreError, match=r"remove that one's .*scores.db-wal"):
        connect(path)
    os.unlink(f"{path}-wal")
    assert stored(path) == expected


@pytest.mark.parametrize("later", [1, 200])
def test_a_copy_from_before_the_upgrade_is_not_mixed_with_a_crashed_stores_wal(spawn, path, later):
    original = (ROOT / "tests/fixtures/format-1.sqlite").read_bytes()
    original = original[:18] + b"\2\2" + original[20:]  # As that release leaves a file.
    path.write_bytes(original)
    game = spawn().connect(path, sync=False)
    game("for n in range(later): store.board('later').submit(f'p{n}', n)", later=later)
    game.kill()
    path.write_bytes(original)
    with pytest.raises(StoreError, match=r"remove that one's .*scores.db-wal"):
        connect(path)
    assert path.read_bytes() == original


@pytest.mark.parametrize("later", [1, 60, 1500])
def test_a_crashed_store_that_is_put_back_with_its_wal_keeps_all(game, spawn, path, later):
    game("for n in range(later): board.submit('a', 1)", later=later)
    game.kill()
    saved = {file: file.read_bytes() for file in (path, Path(f"{path}-wal"))}
    successor = spawn().connect(path)
    successor("store['b'].submit('a', 1000)")
    successor.kill()
    for file, contents in saved.items():
        file.write_bytes(contents)
    assert stored(path) == {"a": later + 1}
