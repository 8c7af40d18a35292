"""The log is restated in small parts between random writes by two stores, and must stay true."""

import random
import sqlite3
from contextlib import closing

import pytest

from leaderboard import connect
from leaderboard.backends.file import compaction
from tests.support.inside import check_inside

KINDS = {
    "board": {"segments": ("club",)},
    "periodic": {"cycle": "hourly", "keep": 2, "keys": int},
    "rolling": {"window": 7200, "step": 3600, "update": "add"},
}


def contents(store):
    boards = {name: store[name] for name in store.boards()}
    seen = {
        name: (each.rules, each.version, list(each), each.hidden()) for name, each in boards.items()
    }
    return seen, store.profiles(map(str, range(30)))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.usefixtures("tiny_sublists")
def test_a_fresh_open_always_agrees(tmp_path, clock, monkeypatch, seed):
    for name, value in {"ROWS_AN_ENTRY": 2, "SLACK": 0, "KEPT": 0}.items():
        monkeypatch.setattr(compaction, name, value)
    rng, path = random.Random(seed), tmp_path / "scores.db"
    with connect(path, clock=clock, sync=False) as one, connect(path, clock=clock) as other:
        for turn in range(900):
            store, kind = rng.choice([one] * 5 + [other]), rng.choice(list(KINDS))
            board = store[kind] if kind in store else getattr(store, kind)(kind, **KINDS[kind])
            key, chance = board.rules.keys(rng.randrange(30)), rng.randrange(100)
            if chance < 75:
                board.submit(key, rng.randrange(9), token=rng.choice([None, f"t{turn}"]))
            elif chance < 85:
                rng.choice([board.remove, board.hide, board.unhide, store.erase])(key)
            elif chance < 90:
                store.set_profile(str(key), turn)
            elif chance < 96:
                clock.advance(minutes=rng.choice([1, 40, 40, -40]))
            elif chance < 98:
                store.alter(kind, ties=rng.choice(["key", "earliest"]))
            else:
                store.drop(kind) if rng.random() < 0.5 else board.clear()
            if turn % 5 == 0:
                with connect(path, clock=clock, readonly=True) as fresh:
                    assert contents(fresh) == contents(store)
        assert contents(one) == contents(other)
        check_inside(one)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(*) FROM log").fetchone()[0] < 500
