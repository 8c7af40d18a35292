"""Starting, stopping, and several workers."""

import os
import re
import signal
import socket
import sys
from contextlib import ExitStack

import pytest

import leaderboard
from tests.server.running import (
    BEARER,
    TOKEN,
    Board,
    Server,
    bearer,
    client,
    keys,
    ok,
    refused_start,
    serve,
)
from tests.support.servers import free_port, wait_for


@pytest.mark.parametrize(
    "stop", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_a_signal_ends_streams_and_closes_the_file(tmp_path, stop):
    with serve(tmp_path, store="scores.db") as server:
        with Board(server, "arena", {"a": 1}).events() as events:
            next(events)
            server.process.send_signal(stop)
            assert list(events) == []  # A stream that was cut, not ended, would raise.
        assert (server.process.wait(60), server.errors()) == (0, "")
    assert not (tmp_path / "scores.db-wal").exists()
    with leaderboard.connect(tmp_path / "scores.db") as store:
        assert store["arena"].score("a") == 1


def test_a_request_under_way_is_finished(tmp_path):
    body = b'{"key": "late", "score": 1}'
    head = (
        "POST /v1/boards/arena/scores HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
        f"Authorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with serve(tmp_path, store="scores.db", limits={"GRACE_SECONDS": 60}) as server:
        with Board(server, "arena").events() as events, server.raw(head.encode()) as begun:
            assert begun.recv(4096).startswith(b"HTTP/1.1 100")
            server.process.terminate()
            list(events)  # It ends once the worker has the signal.
            begun.sendall(body)
            assert begun.recv(4096).startswith(b"HTTP/1.1 200")
        assert server.process.wait(60) == 0


@pytest.mark.slow
def test_workers_can_be_spawned_as_on_macos(tmp_path):
    spawn = "import multiprocessing; multiprocessing.set_start_method('spawn')"
    main = "from leaderboard.__main__ import main; main()"
    with Server(tmp_path, "-c", f"{spawn}; {main}", "serve", "--port", 0) as server:
        assert Board(server, "arena", {"a": 1}).keys() == ["a"]
        assert (server.stop(), server.errors()) == (0, "")


@pytest.mark.slow
def test_a_client_that_does_not_read_cannot_prevent_a_clean_stop(tmp_path):
    with leaderboard.connect(tmp_path / "scores.db") as store:
        items = (leaderboard.Submission(str(n), n, data="x" * 16_000) for n in range(1000))
        store.board("arena").submit_many(items)
    path = "/v1/boards/arena/entries?limit=1000"
    with serve(tmp_path, store="scores.db") as server, server.raw_get(path, 1024) as stalled:
        Board(server, "other")
        assert stalled.recv(12) == b"HTTP/1.1 200"
        assert (server.stop(), server.errors()) == (0, "")
    assert not (tmp_path / "scores.db-wal").exists()


@pytest.mark.slow
def test_sighup_does_not_replace_the_worker_that_holds_the_store(tmp_path):
    with serve(tmp_path) as server:
        board = Board(server, "arena", {"a": 1})
        os.killpg(server.process.pid, signal.SIGHUP)
        for _ in range(100):
            with client(server.url, BEARER) as newcomer:
                assert keys(ok(newcomer.get(f"{board.path}/entries"))) == ["a"]
        assert (server.stop(), server.errors()) == (0, "")


def test_a_killed_parent_leaves_no_worker_behind(tmp_path):
    with serve(tmp_path, store="scores.db") as server:
        Board(server, "arena", {"a": 1})
        server.process.kill()

        def refused():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", server.port))

        wait_for(refused)
        with leaderboard.connect(tmp_path / "scores.db") as store:
            assert len(store["arena"]) == 1


def test_a_second_server_does_not_share_the_port(tmp_path, on_file):
    assert "in use" in refused_start(tmp_path, "--port", on_file.port, "--store", "memory://")


@pytest.mark.slow
def test_a_server_restarts_on_its_port_at_once(tmp_path):
    with serve(tmp_path) as first:
        ok(first.anyone.get("/healthz"))
        first.stop()
    with serve(tmp_path, port=first.port) as second:
        ok(second.anyone.get("/healthz"))


@pytest.mark.slow
def test_failures_to_start_are_one_line(tmp_path):
    assert "cannot share memory" in refused_start(tmp_path, "--workers", 2, "--store", "memory://")
    line = refused_start(tmp_path, "--store", f"redis://:hunter2@127.0.0.1:{free_port()}")
    assert ("redis://" in line, "hunter2" in line) == (True, False)
    (tmp_path / "notes.db").write_text("not a store")
    assert "notes.db" in refused_start(tmp_path, "--store", "notes.db")


@pytest.mark.skipif(sys.platform == "win32", reason="Granian has one worker there")
def test_workers_share_the_boards_and_the_metrics(tmp_path, redis_server, name):
    options = ("--workers", 2, "--prefix", name)
    with serve(tmp_path, *options, store=redis_server.url) as server, ExitStack() as stack:
        board = Board(server, "arena")
        readers = [
            stack.enter_context(client(server.url, bearer(server.read_token))) for _ in range(12)
        ]
        for score in (1, 2):
            board.submit("a", score)
            for reader in readers:
                assert ok(reader.get(f"{board.path}/top"))["entries"][0]["score"] == score
        labels = 'method="GET",route="/v1/boards/{name}/top"'
        for reader in readers:
            lines = reader.get("/metrics").text.splitlines()
            assert f'leaderboard_http_requests_total{{{labels},status="200"}} 24' in lines
            assert (
                f'leaderboard_http_request_duration_seconds_bucket{{{labels},le="+Inf"}} 24'
                in lines
            )
            assert all(
                re.fullmatch(r"# (HELP|TYPE) .+|\w+(\{.+\})? [\d.e-]+", line) for line in lines
            )
        assert (server.stop(), server.errors()) == (0, "")


def test_the_web_demo_plays_and_takes_no_writes(tmp_path):
    with Server(
        tmp_path, "-m", "leaderboard", "demo", "--web", "--port", 0, "--players", 50
    ) as demo:
        assert len(ok(demo.anyone.get("/v1/boards"))["boards"]) == 6
        first = ok(demo.anyone.get("/v1/boards/arena/top"))
        wait_for(lambda: ok(demo.anyone.get("/v1/boards/arena/top")) != first)
        assert demo.admin.put("/v1/boards/mine").status_code == 401
        assert (demo.stop(), demo.errors(), list(tmp_path.iterdir())) == (0, "", [])


@pytest.mark.slow
def test_the_web_demo_can_end_by_itself(tmp_path):
    options = ("--web", "--port", 0, "--players", 1, "--seconds", 0)
    with Server(tmp_path, "-m", "leaderboard", "demo", *options) as demo:
        assert (demo.process.wait(60), demo.errors()) == (0, "")
