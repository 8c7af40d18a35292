"""What the logger `leaderboard` is told."""

import io
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaderboard.backends.waiting import finish
from tests.support.fixtures import blocking, local, on
from tests.support.helpers import output_of, python
from tests.support.servers import wait_for


@pytest.fixture(autouse=True)
def at_info(caplog):
    caplog.set_level(logging.INFO, "leaderboard")


def test_alters_drops_and_restores_are_logged_and_play_is_not(store, caplog, tmp_path):
    name, dump = "it's %s", io.BytesIO()
    board = store.board(name, attempts=5, history=60)
    board.submit("ana", 1, token="match-1")
    board.submit_many({"bo": 2}, token="batch-1")
    store.erase("ana")
    store.dump(dump)
    store.backup(tmp_path / "backup.db")
    assert caplog.messages == []
    store.alter(name, ties="latest")
    store.alter(name, ties="latest")
    assert (store.drop(name), store.drop(name)) == (True, False)
    store.load(io.BytesIO(dump.getvalue()))
    assert [line.partition(repr(name))[0] for line in caplog.messages] == [
        "Altered board ",
        "Dropped board ",
        "Restored board ",
    ]
    assert {(each.name, each.levelname) for each in caplog.records} == {("leaderboard", "INFO")}


@local
def test_a_move_is_logged(place, store, caplog):
    store.board("b").submit("ana", 1)
    store.move_to(place.open())
    assert [line.split()[0] for line in caplog.messages] == ["Moved"]


@blocking
def test_a_long_wait_for_a_pause_is_logged_once(store, caplog, monkeypatch):
    monkeypatch.setattr("leaderboard.api.session.LONG_WAIT", 0)
    board, session = store.board("b"), store._core._session
    pause = finish(session.pause([board._core._address.board], 60))
    with ThreadPoolExecutor(1) as writers:
        submit = writers.submit(board.submit, "ana", 1)
        wait_for(lambda: caplog.messages)
        finish(session.end_pause(pause))
        assert submit.result().rank == 1
    (line,) = caplog.messages
    assert line.endswith("on 'b' for a pause of its writers to end")


@on("file")
def test_a_long_wait_for_a_file_is_logged_once(place, caplog, monkeypatch):
    monkeypatch.setattr("leaderboard.backends.file.locks.LONG_WAIT", 0)
    address = place.address()
    board = place.open(address).board("b")
    holder = python(
        """
        import sqlite3, sys
        db = sqlite3.connect(sys.argv[1])
        db.execute("BEGIN IMMEDIATE")
        print(flush=True)
        sys.stdin.read()
        """,
        address[0],
    )
    holder.stdout.readline()
    with ThreadPoolExecutor(1) as writers:
        submit = writers.submit(board.submit, "ana", 1)
        wait_for(lambda: caplog.messages)
        output_of(holder)
        assert submit.result().rank == 1
    (line,) = caplog.messages
    assert line.endswith(f"{address[0].name}' for another process to release it")


def test_a_program_without_logging_prints_no_retries():
    program = python("""
        import sys, leaderboard
        sys.stderr, calls = sys.stdout, []
        store = leaderboard.connect("memory://", observe=calls.append)
        board, scores = store.board("b"), [1]
        def revision(_):
            while scores:
                board.submit("ana", scores.pop())
            return {"ana": 5}
        board.revise(["ana"], revision)
        print(calls[-1].retries)
    """)
    assert output_of(program) == "1\n"
