"""Bad and oversized input: a problem that names the cause, and never a 500."""

import socket

import pytest

from leaderboard import InvalidInput
from leaderboard.server import limits
from leaderboard.server.responses import http_error_for
from tests.server.running import TOKEN, Board, ok, problem, serve
from tests.support.servers import RedisServer, wait_for


@pytest.fixture
def board(on_file, name):
    return Board(on_file, name, {"a": 1})


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "missing"),
        (b"{", "truncated"),
        (b"[]", "object"),
        (b'{"key": "a"}', "score"),
        (b'{"key": "a", "score": "5"}', "score"),
        (b'{"key": "a", "score": true}', "score"),
        (b'{"key": "a", "score": NaN}', "malformed"),
        (b'{"key": "a", "score": 1e999}', "range"),
        (b'{"key": "a", "score": 9007199254740993}', "score"),
        (b'{"key": "a", "score": %b}' % (b"9" * 5000), "range"),
        (b'{"key": "a", "score": [1, 2]}', "score"),
        (b'{"key": 5, "score": 2}', "key"),
        (b'{"key": "\\u0000", "score": 2}', "NUL"),
        (b'{"key": "\\ud800", "score": 2}', "body"),
        (b'{"key": "\xff", "score": 2}', "UTF-8"),
        (b'{"key": "a", "score": 2, "scroe": 3}', "scroe"),
        (b'{"key": "a", "score": 2, "at": "2020-01-01T00:00:00"}', "timezone"),
        (b'{"key": "a", "score": 2, "at": "0001-01-01T00:00:00+23:00"}', "1700"),
        (b'{"key": "a", "score": 2, "at": 1e300}', "at"),
        (b'{"key": "a", "score": 2, "segments": {"x": "y"}}', "segment"),
        (b'{"key": "a", "score": 2, "data": "%b"}' % (b"x" * 20_000), "16 KiB"),
        (b'{"key": "a", "score": 2, "data": %b}' % (b"[" * 100_000), "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_submit_changes_nothing(board, body, cause):
    version = ok(board.get())["version"]
    assert cause in problem(board.server.admin.post(f"{board.path}/scores", content=body), 400)
    assert ok(board.get())["version"] == version


@pytest.mark.parametrize(
    ("tail", "status", "cause"),
    [
        ("/entries?limit=0", 400, "limit"),
        (f"/entries?limit={limits.PAGE + 1}", 400, "1000"),
        ("/entries?limit=ten", 400, "limit"),
        ("/entries?limit=1&limit=2", 400, "more than once"),
        ("/entries?cursor=%ff", 400, "UTF-8"),
        ("/entries?period=previous", 400, "no periods"),
        (f"/entries?cursor={'x' * limits.QUERY_BYTES}", 414, "16,384"),
        ("/entries/%ff", 400, "UTF-8"),
        ("/entries/%00", 400, "NUL"),
        ("/entries/a/around?n=500", 400, "499"),
        (f"/events?limit={limits.STREAM_ENTRIES + 1}", 400, "100"),
        ("/count?low=nan", 400, "low"),
        ("/count?low=null", 400, "low"),
        ("/nothing", 404, "openapi"),
        ("/scores", 405, "POST"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_url(board, tail, status, cause):
    assert cause in problem(board.server.reader.get(board.path + tail), status)


@pytest.mark.parametrize(
    "rules",
    [{"order": "up"}, {"cap": 0}, {"cycle": "daily", "tz": "../x"}, {"window": 1e300}, {"x": 1}],
)
def test_bad_rules_create_nothing(on_file, name, rules):
    problem(on_file.admin.put(f"/v1/boards/{name}", json=rules), 400)
    problem(on_file.admin.get(f"/v1/boards/{name}"), 404)


def test_a_batch_has_a_limit(board):
    items = [{"key": f"p{n}", "score": n} for n in range(limits.BATCH + 1)]
    assert "1000" in problem(board.send("POST", "/batch", {"scores": items}), 400)
    assert ok(board.send("POST", "/batch", {"scores": items[1:]})) == {"applied": limits.BATCH}


def post(board, *headers):
    lines = [f"POST {board.path}/scores HTTP/1.1", "Host: localhost", *headers, "", ""]
    return "\r\n".join(lines).encode()


def test_a_large_body_is_refused_before_it_is_sent(board):
    with board.server.raw(
        post(board, f"Authorization: Bearer {TOKEN}", "Content-Length: 9999999999")
    ) as sent:
        assert sent.recv(4096).startswith(b"HTTP/1.1 413")
    with board.server.raw(post(board, "Content-Length: 100")) as sent:
        assert sent.recv(4096).startswith(b"HTTP/1.1 401")


def test_a_body_without_a_length_is_cut_off_at_the_limit(board):
    head = post(board, f"Authorization: Bearer {TOKEN}", "Transfer-Encoding: chunked")
    size = limits.BODY_BYTES + 1
    with board.server.raw(head + b"%x\r\n" % size + b" " * size) as sent:
        assert sent.recv(4096).startswith(b"HTTP/1.1 413")


def test_half_a_body_is_not_applied(board):
    head = post(board, f"Authorization: Bearer {TOKEN}", "Content-Length: 100")
    with board.server.raw(head + b'{"key": "b", "score": 5}') as sent:
        sent.shutdown(socket.SHUT_WR)
        assert not sent.recv(4096).startswith(b"HTTP/1.1 200")
    assert board.keys() == ["a"]


@pytest.mark.slow
def test_a_store_that_is_down_gives_503_until_it_is_back(tmp_path):
    with RedisServer(tmp_path) as redis, serve(tmp_path, store=redis.url) as server:
        board = Board(server, "arena", {"a": 1})
        assert board.keys() == ["a"]
        redis.run("SAVE")
        with board.events() as events:
            next(events)
            redis.kill()
            for path in ["/healthz", f"{board.path}/entries"]:
                answer = server.reader.get(path)
                assert str(redis.port) not in problem(answer, 503, "store_unavailable")
                assert answer.headers["retry-after"] == "1"
            assert str(redis.port) in problem(
                board.send("POST", "/scores", {"key": "b", "score": 2}), 503
            )
            assert "leaderboard_store_up 0\n" in server.reader.get("/metrics").text
            assert next(events)["code"] == "store_unavailable"
            redis.start()
            assert next(event for event in events if "count" in event)["count"] == 1
        wait_for(lambda: ok(server.reader.get("/healthz")) == {"status": "ok"})
        assert server.errors() == ""


def test_a_code_does_not_follow_from_the_wording():
    error = InvalidInput("the player's history has no submit like it")
    assert http_error_for(error, True).problem.code == "invalid_input"
