"""The server's log, and the store's metrics."""

import logging
import re
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

import leaderboard
from leaderboard.aio import AsyncBoard
from leaderboard.server.logs import PLAY, OnceAMinute
from leaderboard.server.metrics import CALLS
from leaderboard.server.routes import ROUTES
from tests.server.running import SECRET, Board, bearer, filled, in_process, ok, serve
from tests.support.proxy import Proxy

ODD_NAME = 'a" b %s'


def lines(server, logger):
    start = rf"^\d{{4}}-\S+Z INFO {logger}\[\d+\] "
    return re.findall(start + "(.*)", server.log(), re.M)


def samples(text):
    return {
        (each.name.removeprefix("leaderboard_store_"), *map(each.labels.get, labels)): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
        if (labels := [name for name in ("call", "error") if name in each.labels])
    }


def test_changes_are_logged_but_not_play_reads_or_refusals(tmp_path):
    with serve(tmp_path) as server:
        board = Board(server, ODD_NAME, {"ana": 1})
        board.submit("bo", 2)
        board.keys()
        ok(board.send("PUT", "/hidden/ana"), 204)
        ok(server.reader.delete("/v1/players/ana"), 403)
        ok(server.admin.delete("/v1/boards/nowhere"), 404)
        ok(server.admin.delete("/v1/players/ana"), 204)
        on_board = f"board={ODD_NAME!r} client='127.0.0.1'"
        assert lines(server, "leaderboard.server") == [
            f"Operator's put_board: PUT /v1/boards/{{name}} {on_board} status=201",
            f"Operator's hide: PUT /v1/boards/{{name}}/hidden/{{key}} {on_board} status=204",
            "Operator's erase: DELETE /v1/players/{key} client='127.0.0.1' status=204",
        ]
        assert len(server.log().splitlines()) == 3


def test_removing_a_part_is_logged_without_the_player(tmp_path):
    with serve(tmp_path) as server:
        board = Board(server, "series", parts=2)
        board.submit("ana", 1, part="spa")
        ok(board.send("DELETE", "/entries/ana/parts", part="spa"), 204)
        ok(board.send("DELETE", "/parts", part="spa"))
        actions = [line.partition(":")[0] for line in lines(server, "leaderboard.server")[1:]]
        assert actions == ["Operator's remove_players_part", "Operator's remove_part"]
        assert "ana" not in server.log()


def test_the_routes_of_play_exist():
    assert {(route.method, route.path) for route in ROUTES} >= PLAY


def test_no_route_puts_a_key_a_search_or_a_token_in_the_log(tmp_path):
    with serve(tmp_path, "--access-log", "--log-level", "debug", token=SECRET) as server:
        Board(server, "b", {"private": 1})
        routes = [route for route in ROUTES if not route.path.endswith("/events")]
        headers = {"Idempotency-Key": "private"}
        for route in routes:
            path = filled(route, name="b", key="private", id="private")
            server.admin.request(route.method, path, headers=headers)
            server.admin.request(route.method, path + "?q=private")
            if route.body:  # A body that is left unread can reset the connection.
                server.admin.request(route.method, path, json={"key": "private"})
        server.anyone.get("/private/private", headers=bearer("private"))
        logged = lines(server, "leaderboard.access")
        assert len(logged) == sum(3 if route.body else 2 for route in routes) + 3
        assert re.fullmatch(r"unmatched client='127.0.0.1' status=404 ms=[\d.]+", logged[-1])
        assert not re.search(f"private|{SECRET}|{server.read_token}", server.log())


def test_a_name_in_a_request_cannot_forge_a_line(tmp_path):
    with serve(tmp_path, "--access-log") as server:
        ok(server.reader.get("/v1/boards/a%0Ab%1B" + "c" * 1000), 400)
        (line,) = server.log().splitlines()
        assert r"board='a\nb\x1bccc" in line
        assert len(line) < 500


def test_the_level_silences_changes_but_not_the_access_log(tmp_path):
    with serve(tmp_path, "--log-level", "WARNING", "--access-log") as server:
        ok(Board(server, "b").send("DELETE"), 204)
        assert len(lines(server, "leaderboard.access")) == len(server.log().splitlines()) == 2


def test_the_stores_calls_retries_and_errors_are_summed_over_workers(tmp_path, redis_server, name):
    options = "--workers", 2, "--prefix", f"{name}:"
    with Proxy(redis_server.port) as proxy, serve(tmp_path, *options, store=proxy.url) as server:
        board = Board(server, ODD_NAME)
        board.submit("ana", 1)
        proxy.losses = ["hang up"]
        for score in range(9):
            ok(
                board.send(
                    "POST", "/scores", {"key": "ana", "score": score}, {"Connection": "close"}
                )
            )
        ok(server.reader.get("/v1/boards/nowhere/entries"), 404)
        found = samples(server.reader.get("/metrics").text)
        assert found["calls_total", "submit"] == 10
        assert found["call_seconds_total", "submit"] > 0
        assert sum(count for key, count in found.items() if key[0] == "retries_total") == 1
        assert found["errors_total", "open", "UnknownBoard"] == 2  # Creating a board looks first.
        assert " WARNING leaderboard[" in server.log()


def test_reads_that_use_no_public_method_are_counted_too(tmp_path):
    with serve(tmp_path, token=SECRET) as server:
        board = Board(server, "b", {"ana": 1, "bo": 2})
        league = Board(server, "l", {"ana": 1}, cycle="yearly", tiers=["tin"], size=5)
        ok(board.get("/entries/ana/around"))
        ok(board.get("/search", q="ana"))
        ok(board.get("/search", q="ana", cursor="0.wrong"), 400)
        with server.reader.stream("GET", "/v1/boards/b/events") as events:
            assert next(events.iter_lines())
        ok(league.get("/cohorts"))
        ok(server.reader.get("/v1/boards/l/entries/ana/tier"))
        ok(server.admin.get("/v1/players/ana/entries"))
        found = samples(server.reader.get("/metrics").text)
        counts = {call: found["calls_total", call] for call in ("around", "find", "top", "cohorts")}
        assert counts == {"around": 1, "find": 2, "top": 1, "cohorts": 1}
        assert found["calls_total", "is_hidden"] == 1
        assert found["calls_total", "profiles"] == 2  # The search's, and that for `store_up`.
        assert found["calls_total", "entries"] == found["errors_total", "find", "InvalidInput"] == 1


def test_each_name_that_is_reported_has_its_metrics():
    sources = Path(leaderboard.__file__).parent.rglob("*.py")
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    assert set() < set(re.findall(r'@reported_as\("(\w+)"\)', text)) <= set(CALLS)


def test_repeated_retries_are_all_counted_but_do_not_flood_the_log(tmp_path, redis_server, name):
    options = "--prefix", f"{name}:"
    with Proxy(redis_server.port) as proxy, serve(tmp_path, *options, store=proxy.url) as server:
        board = Board(server, "b", {"ana": 1})
        for score in range(10):
            proxy.losses = ["hang up"]
            board.submit("ana", score)
        found = samples(server.reader.get("/metrics").text)
        assert sum(count for key, count in found.items() if key[0] == "retries_total") == 10
        minutes = re.findall(r"(?m)^(\S+T\d\d:\d\d)\S+ WARNING ", server.log())
        assert len(minutes) == len(set(minutes)) > 0


def test_only_a_warnings_repeats_within_its_minute_are_dropped():
    once = OnceAMinute()

    def passes(second, line, level=logging.WARNING):
        return once.filter(
            logging.makeLogRecord({"created": second, "msg": line, "levelno": level})
        )

    assert [passes(0, "a"), passes(1, "b"), passes(59, "a")] == [True, True, False]
    assert [passes(60, "a"), passes(61, "a")] == [True, False]
    assert all(passes(62, "a", level) for level in (logging.INFO, logging.ERROR) * 2)


@pytest.mark.anyio
async def test_a_mounted_app_tells_the_stores_own_observer_too(caplog, monkeypatch):
    async def fail(self, record):
        raise KeyError(record.key)

    calls = []
    store = leaderboard.connect("memory://", observe=calls.append)
    store.board("b")
    caplog.set_level(logging.INFO, "leaderboard")
    async with in_process(store, bearer(SECRET)) as client:
        ok(await client.post("/v1/boards/b/scores", json={"key": "private", "score": 1}))
        assert caplog.messages == []
        monkeypatch.setattr(AsyncBoard, "_put_record", fail)
        ok(await client.put("/v1/boards/b/hidden/private"), 500)
        found = samples((await client.get("/metrics")).text)
    assert found["calls_total", "submit"] == [call.name for call in calls].count("submit") == 1
    assert found["errors_total", "hide", "other"] == 1
    failure, change = caplog.messages
    assert (failure.splitlines()[-1], change.split()[-1]) == ("KeyError", "status=500")
    assert "private" not in caplog.text
