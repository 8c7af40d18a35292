"""The token, hidden players, and what other sites' pages can do."""

import re
import stat

import pytest

from leaderboard.server.access import Access
from leaderboard.server.routes import ROUTES
from leaderboard.server.server_token import read_token_for
from tests.server.running import (
    BEARER,
    SECRET,
    TOKEN,
    Board,
    filled,
    ok,
    problem,
    refused_start,
    serve,
)

FOREIGN = "https://elsewhere.example"
SUBMIT = {"key": "a", "score": 1}


def test_every_write_needs_the_token(on_file):
    writes = [r for r in ROUTES if r.method != "GET" and not r.path.endswith("/among")]
    assert len(writes) > 20
    for route in writes:
        for sent in ["", "Bearer", "Bearer wrong", "Basic s3cret", "Bearer s3cret2"]:
            answer = on_file.anyone.request(
                route.method, filled(route), headers={"Authorization": sent}
            )
            problem(answer, 401)
            assert answer.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize(("league", "part"), [(False, None), (True, None), (False, "spa")])
def test_without_the_token_a_hidden_player_is_like_one_who_never_played(server, name, league, part):
    """Every read is compared between two boards that differ in the hidden player alone."""
    rules = {"cycle": "yearly", "segments": ["country"], "teams": "country", "attempts": 9}
    rules |= {"tiers": ["low", "high"], "size": 2} if league else {}
    rules |= {"parts": "all"} if part else {}
    plain, haunted = Board(server, f"{name}1", **rules), Board(server, f"{name}2", **rules)
    for board in (plain, haunted):
        board.submit("ana", 5, segments={"country": "tr"}, part=part)
    ok(haunted.send("PUT", "/hidden/ghost"), 204)
    if league:
        ok(haunted.send("PUT", "/entries/ghost/tier", {"tier": "high"}), 204)
    else:
        haunted.submit("ghost", 999, at="2020-06-01T00:00:00Z", part=part)
    haunted.submit("ghost", 999, segments={"country": "xx"}, part=part)
    held = haunted.send("GET", "/entries/ghost")
    assert (ok(held)["rank"], ok(held)["score"]) == (None, 999)
    queries = {"/among": {"key": "ghost"}, "/search": {"q": "ghost"}, "/rank": {"score": 6}}

    def seen(board, route, **view):
        path = filled(route, name=board.name, key="ghost", segment="country")
        query = queries.get(path.removeprefix(board.path), {}) | view
        answer = server.reader.get(path, params=query)
        text = re.sub(r'"(at|version|name)":[^,]+', "", answer.text)
        return answer.status_code, text

    reads = [r for r in ROUTES if r.method == "GET" and r.opens_board and "events" not in r.path]
    for route in reads:
        if (route.tag == "Leagues" and not league) or (route.path.endswith("/parts") and not part):
            continue
        for view in ({}, {"teams": True}, *[{"cohort": "high-1"}] * league):
            assert seen(haunted, route, **view) == seen(plain, route, **view), route.path
        assert seen(plain, route)[0] != 400
    problem(haunted.get("/entries/ghost", {"If-None-Match": held.headers["etag"]}), 404)
    problem(server.reader.get("/v1/players/ghost/profile"), 403)
    for board in (plain, haunted):
        assert "listed period" in problem(board.get("/periods", before="2020"), 400)
    assert "ghost" not in server.reader.get("/metrics").text


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": FOREIGN},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.rebound.example"},
    ],
    ids=str,
)
def test_no_auth_gives_a_foreign_page_nothing(trusting, headers):
    answer = trusting.anyone.get("/v1/boards", headers=headers)
    problem(answer, 403)
    assert "access-control-allow-origin" not in answer.headers
    problem(trusting.anyone.put("/v1/boards/intruder", headers=headers), 403)


@pytest.mark.parametrize(
    ("host", "status"),
    [("Host: localhost:80\r\n", b"200"), ("Host: [::1]:8000\r\n", b"200"), ("", b"403")],
)
def test_no_auth_answers_to_the_names_of_loopback(trusting, host, status):
    with trusting.raw(f"GET /v1/boards HTTP/1.0\r\n{host}\r\n".encode()) as connection:
        assert connection.recv(12).endswith(status)


def test_no_auth_takes_writes_from_this_machine(trusting):
    ok(trusting.anyone.put("/v1/boards/arena"), 201)
    own_page = {"Origin": trusting.url}
    assert ok(trusting.anyone.post("/v1/boards/arena/scores", json=SUBMIT, headers=own_page))[
        "changed"
    ]


def test_the_token_works_under_any_host_name(on_file):
    ok(
        on_file.admin.get(
            "/v1/boards", headers={"Host": "scores.example", "X-Real-IP": "203.0.113.5"}
        )
    )


def test_cors_admits_the_named_origin_alone(tmp_path, on_file):
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization, idempotency-key, if-none-match",
    }
    page = {"Origin": "https://game.example"}
    assert on_file.anyone.options("/v1/boards", headers=page | asking).status_code == 405
    with serve(tmp_path, "--cors", "https://Game.example/") as server:
        for answer in [
            server.anyone.options("/v1/boards", headers=page | asking),
            server.reader.get("/v1/boards", headers=page),
        ]:
            assert answer.status_code == 200
            assert answer.headers["access-control-allow-origin"] == page["Origin"]
        problem(server.anyone.put("/v1/boards/a", headers=page), 401)
        problem(server.anyone.get("/v1/boards", headers={"Origin": FOREIGN}), 403)


def test_reads_need_a_token_unless_public(on_file, public):
    for route in (route for route in ROUTES if route.access is Access.READ):
        problem(on_file.anyone.request(route.method, filled(route)), 401, "token_needed")
        for allowed in (on_file.reader, public.anyone):
            status = allowed.request(route.method, filled(route)).status_code
            assert status in (200, 400, 404), route.path
    problem(public.anyone.put("/v1/boards/arena"), 401)
    assert [on_file.anyone.get(path).status_code for path in ("/", "/healthz")] == [200, 200]


def test_the_read_token_opens_nothing_but_reads(on_file):
    for route in (route for route in ROUTES if route.access in (Access.TOKEN, Access.PLAYER)):
        problem(on_file.reader.request(route.method, filled(route)), 403, "not_allowed")


def test_only_a_long_token_has_a_lasting_read_token():
    assert read_token_for(SECRET) == read_token_for(SECRET) != read_token_for(f"{SECRET}2")
    assert read_token_for(TOKEN) != read_token_for(TOKEN)


def test_a_token_is_made_once_kept_private_and_pointed_out(tmp_path):
    file = tmp_path / "leaderboard.token"
    for status in (201, 200):
        with serve(tmp_path, store=None, token=None) as server:
            token = file.read_text().strip()
            assert str(file) in server.greeting
            assert (stat.S_IMODE(file.stat().st_mode), len(token)) == (0o600, 48)
            problem(server.anyone.put("/v1/boards/a", headers=BEARER), 401)
            ok(
                server.anyone.put("/v1/boards/a", headers={"Authorization": f"bearer {token}"}),
                status,
            )
            server.stop()
            assert token not in server.greeting + server.process.stdout.read() + server.errors()
    assert (tmp_path / "leaderboard.db").exists()
    file.chmod(0o644)
    assert "chmod 600" in refused_start(tmp_path, token=None)
    file.chmod(0o600)
    file.write_text("\n")
    assert str(file) in refused_start(tmp_path, token=None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--no-auth", "--host", "0.0.0.0"], "loopback only"),
        (["--no-auth", "--cors", "*"], "every web page"),
        (["--cors", "game.example"], "not an origin"),
    ],
)
def test_unsafe_options_are_refused(tmp_path, options, cause):
    assert cause in refused_start(tmp_path, *options)
    assert list(tmp_path.iterdir()) == []
