"""Periodic boards."""

from datetime import datetime

import pytest

import leaderboard
from tests.server.running import SECRET, Board, bearer, in_process, ok, problem


def test_periods_are_listed_read_and_frozen_one_by_one(make):
    board = make(cycle="monthly", tz="Europe/Istanbul")
    for month in (1, 2, 3):
        assert (
            board.submit(f"p{month}", 1, at=f"2020-0{month}-15T00:00:00Z")["period"]
            == f"2020-0{month}"
        )
    latest = ok(board.get("/periods", limit=2))
    assert [period["key"] for period in latest["periods"]] == ["2020-02", "2020-03"]
    (january,) = ok(board.get("/periods", before=latest["earlier"]))["periods"]
    assert datetime.fromisoformat(january["start"]).hour == 21
    assert (board.keys(period="2020-02"), board.keys()) == (["p2"], [])
    ok(board.send("PUT", "/frozen", period="2020-02"), 204)
    assert (ok(board.get(period="2020-02"))["frozen"], ok(board.get())["frozen"]) == (True, False)
    assert "not a period" in problem(board.get("/entries", period="soon"), 400)
    assert "period" in problem(board.send("DELETE", period="2020-02"), 400)
    assert board.keys(period="2020-02") == ["p2"]


def test_the_times_outside_the_seasons_have_one_bound(server, name):
    first, last = "2190-01-01T00:00:00Z", "2190-03-01T00:00:00Z"
    ahead = Board(server, f"{name}:ahead", cycle=[first, last])
    assert ok(ahead.get())["current_period"] == {"key": "pre-season", "start": None, "end": first}
    assert ok(ahead.get("/periods")) == {"periods": [], "current": "pre-season", "earlier": None}
    assert ahead.keys() == ahead.keys(period="previous") == []
    problem(ahead.send("POST", "/scores", {"key": "ana", "score": 1}), 409, "board_closed")

    first, last = "2020-01-01T00:00:00Z", "2020-03-01T00:00:00Z"
    over = Board(server, f"{name}:over", cycle=[first, last])
    key = over.submit("ana", 1, at=first)["period"]
    assert ok(over.get())["current_period"] == {"key": "post-season", "start": last, "end": None}
    assert ok(over.get("/periods"))["periods"] == [{"key": key, "start": first, "end": last}]
    assert (over.keys(), over.keys(period="previous"), over.keys(period=key)) == (
        [],
        ["ana"],
        ["ana"],
    )


def test_seasons_come_back_as_seconds_and_those_ahead_can_change(make):
    board = make(cycle=["2020-01-01T03:00:00+03:00", 1583020800])
    moments = ok(board.get())["rules"]["cycle"]
    assert moments == [1577836800, 1583020800]
    ok(board.send("PUT", body={"cycle": moments}))
    altered = ok(board.send("PATCH", body={"cycle": [*moments, "2190-01-01T00:00:00Z"]}))
    assert altered["current_period"]["end"] == "2190-01-01T00:00:00Z"
    assert board.submit("ana", 1)["period"] == altered["current_period"]["key"]
    for wrong in ([], moments[1:], moments[::-1], ["2020-01-01T00:00:00", 1583020800]):
        problem(board.send("PATCH", body={"cycle": wrong}), 400, "invalid_input")


@pytest.mark.anyio
@pytest.mark.parametrize("back_end", ["file", "redis"])
async def test_answers_follow_the_clock_and_seasons_that_another_process_adds(
    request, tmp_path, name, back_end
):
    url = tmp_path / "s.db" if back_end == "file" else request.getfixturevalue("redis_server").url
    now = start = 4_000_000_000
    options = {"prefix": f"{name}:", "clock": lambda: now}
    with leaderboard.connect(url, **options) as store, leaderboard.connect(url, **options) as other:
        store.periodic("b", cycle=[start + 100, start + 200])
        web, seen = in_process(store, bearer(SECRET)), []
        for seconds in (0, 150, 250, 260):
            now = start + seconds
            if seconds == 260:
                other.alter("b", cycle=[start + 100, start + 200, start + 300])
            seen.append(ok(await web.get("/v1/boards/b"))["current_period"]["key"])
            assert ok(await web.get("/v1/boards/b/periods"))["current"] == seen[-1]
        first, second = (other["b"].key(start + seconds) for seconds in (100, 200))
    assert seen == ["pre-season", first, "post-season", second]
