"""Attempts, and the clock for countdowns."""

import time
from datetime import datetime

import pytest

from leaderboard import connect
from tests.server.running import in_process, ok, problem


def test_attempts_run_out_and_are_granted(make):
    board = make({"ana": 1}, attempts=1)
    problem(board.send("POST", "/scores", {"key": "ana", "score": 2}), 409, "out_of_attempts")
    problem(board.get("/entries/ana/attempts"), 403)
    assert ok(board.send("POST", "/entries/ana/attempts", {"count": 2})) == {"left": 2}
    board.submit("ana", 2)
    assert ok(board.send("GET", "/entries/ana/attempts")) == {"left": 1}
    for _ in range(2):
        again = board.send("POST", "/entries/ana/attempts", {}, {"Idempotency-Key": "paid"})
        assert ok(again) == {"left": 2}


@pytest.mark.anyio
async def test_the_time_is_the_stores_and_is_never_cached(clock):
    answer = await in_process(connect("memory://", clock=clock)).get("/v1/time")
    assert datetime.fromisoformat(ok(answer)["now"]) == clock.now
    assert "etag" not in answer.headers


def test_a_late_result_counts_until_the_rule_is_cleared(make):
    closes = int(time.time()) - 60
    board = make(closes=closes, late=3600)
    assert ok(board.get())["rules"]["late"] == 3600
    assert board.submit("ana", 1, at=closes - 1)["rank"] == 1
    problem(board.send("POST", "/scores", {"key": "bo", "score": 1}), 409, "board_closed")
    assert ok(board.send("PATCH", body={"clear": ["late"]}))["rules"]["late"] is None
    late = {"key": "bo", "score": 1, "at": closes - 1}
    problem(board.send("POST", "/scores", late), 409, "board_closed")
