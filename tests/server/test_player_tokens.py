"""What a game client can do with a token of its own, and all that it cannot."""

import time
from contextlib import ExitStack
from types import SimpleNamespace
from uuid import uuid4

import jwt
import pytest

import leaderboard
from leaderboard import InvalidInput
from leaderboard.server import event_streams, limits, player_token, player_tokens
from leaderboard.server.access import Access
from leaderboard.server.player_tokens import Grant
from leaderboard.server.routes import ROUTES
from leaderboard.server.routing import BOARD, Routes
from tests.server.running import (
    SECRET,
    TOKEN,
    Board,
    bearer,
    filled,
    in_process,
    ok,
    problem,
    serve,
)

# Adding to this list is a decision about what every game client may see.
OPEN_TO_PLAYERS = {
    ("GET", "/v1/me/entries"),
    *(("POST", BOARD + path) for path in ("/me", "/among")),
    *(("GET", BOARD + path) for path in ("", "/me", "/periods", "/segments/{segment}", "/events")),
    *(("GET", BOARD + path) for path in ("/entries", "/top", "/bottom", "/among", "/between")),
    *(("GET", BOARD + path) for path in ("/count", "/rank", "/histogram", "/search")),
    *(("GET", BOARD + "/entries/{key}" + path) for path in ("", "/around", "/percentile")),
    *(("GET", BOARD + path) for path in ("/cohorts", "/entries/{key}/seat", "/entries/{key}/tier")),
    *(("GET", BOARD + path) for path in ("/me/parts", "/entries/{key}/parts")),
}


@pytest.fixture(scope="module")
def public_on_redis(tmp_path_factory, redis_server):
    folder, options = tmp_path_factory.mktemp("players"), ("--public", "--prefix", uuid4().hex)
    with serve(folder, *options, store=redis_server.url, token=SECRET) as server:
        yield server
        assert server.errors() == ""


@pytest.fixture(params=["public", pytest.param("public_on_redis", marks=pytest.mark.slow)])
def server(request):
    return request.getfixturevalue(request.param)


def signed_in(key, **claims):
    return bearer(player_token(SECRET, key, **claims))


def post(board, headers, query=None, **body):
    return board.server.anyone.post(board.path + "/me", json=body, params=query, headers=headers)


def status(server, route, headers, **path):
    """Without reading the body, since a stream has no end."""
    with server.anyone.stream(route.method, filled(route, **path), headers=headers) as answer:
        return answer.status_code


def test_every_route_is_closed_unless_it_is_listed_and_the_board_is_named(server, name):
    for board in (name, f"{name}:other"):
        Board(server, board, {"x": 1}, cycle="yearly", segments=["x"], tiers=["x"], size=2)
    assert {(route.method, route.path) for route in ROUTES if route.players} == OPEN_TO_PLAYERS
    for route in (route for route in ROUTES if route.access is not Access.OPEN):
        if route.players is Grant.NONE:
            continue  # It names no board: see test_across_boards.py.
        key = uuid4().hex
        both = signed_in(key, read=[name], submit=[name])
        assert status(server, route, both, name=f"{name}:other") == 403, route.path
        if route.players:
            assert status(server, route, both, name=name) in (200, 400), route.path
            disguised = f"{filled(route, name='-')}?name={name}:other"
            problem(server.anyone.request(route.method, disguised, headers=both), 403)
            lesser = {"read" if route.players is Grant.SUBMIT else "submit": [name]}
            refused = status(server, route, signed_in(key, **lesser), name=name) == 403
            assert refused == (route.players is not Grant.EITHER), route.path
        else:
            everywhere = signed_in(key, read=["*"], submit=["*"])
            assert status(server, route, everywhere, name=name, key=key) == 403, route.path


def test_a_new_route_is_closed_and_cannot_be_opened_by_halves():
    async def handler(call: object) -> None: ...

    routes = Routes()
    routes.read("/news")(handler)
    assert routes[0].players is None
    for path, access in [(BOARD + "/history", Access.TOKEN), ("/v1/news", Access.READ)]:
        with pytest.raises(TypeError, match="no players"):
            routes.add("GET", path, access, players=Grant.READ)(handler)
    for path, access in [(BOARD + "/news", Access.PLAYER), ("/v1/news", Access.READ)]:
        with pytest.raises(TypeError, match="needs a grant"):
            routes.add("GET", path, access, players=Grant.NONE)(handler)


def test_expired_altered_and_unsigned_tokens_are_refused(make, name):
    board = make()
    claims = {"sub": name, "exp": time.time() + 600, "read": [name]}
    good = jwt.encode(claims | {"iat": int(time.time()) + 5}, SECRET)
    assert ok(board.get("/me", bearer(good))) == {"entry": None, "around": []}
    head, _, signature = good.split(".")
    others = jwt.encode(claims | {"sub": "bo"}, SECRET).split(".")[1]
    for wrong in [
        f"{head}.{others}.{signature}",
        good.removesuffix(signature),
        good + "!" * 4000,
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, SECRET + "2"),
        jwt.encode({"sub": name, "read": [name]}, SECRET),
        jwt.encode({"exp": claims["exp"], "read": [name]}, SECRET),
        jwt.encode(claims | {"read": "*"}, SECRET),
        "a.b.c",
    ]:
        problem(board.get("/top", bearer(wrong)), 401, "wrong_token")
    problem(
        board.get("/top", bearer(jwt.encode(claims | {"exp": 1}, SECRET))), 401, "expired_token"
    )
    problem(board.get("/me"), 401, "token_needed")
    problem(board.send("GET", "/me"), 403, "not_allowed")


def with_claims(board, **claims):
    usual = {"sub": "42", "exp": time.time() + 600, "read": [board.name]}
    return board.get("/me", bearer(jwt.encode(usual | claims, SECRET)))


@pytest.mark.parametrize(("keys", "key"), [("int", 42), ("str", "42")])
def test_claims_that_other_libraries_write_are_accepted(make, keys, key):
    board = make({key: 1}, keys=keys)
    for claims in [
        {"sub": 42},
        {"aud": "leaderboard"},
        {"aud": ["chat", "leaderboard"]},
        {"nbf": int(time.time()) + 2},
        {"iss": "login", "jti": 7},
        {"exp": 253_402_300_799},  # The last second of C#'s dates.
        dict.fromkeys(("submit", "segments", "parts", "aud", "nbf")),
    ]:
        assert ok(with_claims(board, **claims))["entry"]["key"] == key


@pytest.mark.parametrize(
    ("claim", "value"),
    [
        ("aud", "chat"),
        ("aud", ["chat"]),
        ("aud", 7),
        ("sub", 76561198000000000),
        ("sub", 4.2),
        ("sub", True),
        ("nbf", 2**33),
        ("nbf", "now"),
        ("sub", None),
        ("exp", None),
        ("exp", "never"),
        ("exp", 1_700_000_000_000),  # Milliseconds, as from JavaScript's Date.now().
        ("exp", float("nan")),
    ],
)
def test_a_claim_that_is_refused_is_named(make, claim, value):
    assert claim in problem(with_claims(make(), **{claim: value}), 401, "wrong_token")


@pytest.mark.parametrize(
    ("algorithm", "signature_bytes"), [("none", 0), ("HS512", 64), ("ES256", 64), ("RS256", 256)]
)
def test_another_algorithm_is_named(make, algorithm, signature_bytes):
    parts = b'{"alg": "%b"}' % algorithm.encode(), b'{"sub": "ana"}', bytes(signature_bytes)
    token = b".".join(map(jwt.utils.base64url_encode, parts)).decode()
    assert "HS256" in problem(make().get("/me", bearer(token)), 401, "wrong_token")


@pytest.mark.anyio
async def test_a_stream_ends_with_its_token_which_is_then_refused(monkeypatch):
    store = leaderboard.connect("memory://")
    store.board("arena")
    web = in_process(store, signed_in("ana", read=["arena"], ttl=600))
    later = SimpleNamespace(time=lambda: time.time() + 601)
    monkeypatch.setattr(event_streams, "time", later)
    assert "data: " in (await web.get("/v1/boards/arena/events")).text
    monkeypatch.setattr(player_tokens, "time", later)
    problem(await web.get("/v1/boards/arena/top"), 401, "expired_token")


@pytest.mark.filterwarnings("ignore:The HMAC key")
def test_a_short_server_token_signs_nothing(on_file):
    with pytest.raises(InvalidInput, match="32 characters"):
        player_token(TOKEN, "ana")
    token = jwt.encode({"sub": "ana", "exp": time.time() + 600, "read": ["*"]}, TOKEN)
    problem(on_file.anyone.get("/v1/boards/x/me", headers=bearer(token)), 401, "wrong_token")


@pytest.mark.parametrize("wrong", [{"read": "xp"}, {"submit": [1]}, {"segments": []}, {"ttl": 0}])
def test_wrong_claims_are_refused_when_signing(wrong):
    with pytest.raises(InvalidInput, match=next(iter(wrong))):
        player_token(SECRET, "ana", **wrong)


def test_only_a_star_is_special_in_a_pattern(server, name):
    headers = signed_in(name, read=[f"{name}:*", f"{name}[a]?"])
    for suffix, expected in {":x": 200, "[a]?": 200, "": 403, "ab": 403, "[a]?b": 403}.items():
        assert Board(server, name + suffix).get("/top", headers).status_code == expected


def test_a_player_submits_a_score_and_data_and_nothing_else(make, name):
    board = make({1: 50}, keys="int", update="add", segments=["country"], cycle="yearly")
    headers = signed_in(7, submit=[name], segments={"country": "tr", "clan": "owls"})
    for _ in range(2):
        result = ok(post(board, headers | {"Idempotency-Key": "m1"}, score=5, data={"lap": 1}))
        assert (result["rank"], result["score"]) == (2, 5)
    extras = {"key": 1, "at": 1, "update": "replace", "segments": {}, "token": "t", "only": "new"}
    for field, value in extras.items():
        assert field in problem(post(board, headers, score=1, **{field: value}), 400)
    problem(post(board, headers, {"period": "previous"}, score=1), 400)
    me = ok(board.get("/me", headers))
    assert [entry["key"] for entry in me["around"]] == [1, 7]
    assert (me["entry"]["data"], me["entry"]["segments"]) == ({"lap": 1}, {"country": "tr"})
    assert board.submit(7, -3, token="m1")["score"] == 2


@pytest.mark.parametrize("ranks", ["ordinal", "competition", "dense"])
@pytest.mark.parametrize("ties", ["earliest", "latest", "key"])
def test_a_hidden_player_sees_what_they_would_if_shown(make, name, ranks, ties):
    scores = {f"{name}{n}": score for n, score in enumerate([9, 7, 7, 7, 5, 3, 3, 1])}
    board = make(scores, ranks=ranks, ties=ties, cycle="yearly")
    for key, score in scores.items():
        headers = signed_in(key, read=[name], submit=[name])

        def seen(headers=headers, score=score):
            places = [ok(board.get("/me", headers, n=n)) for n in (0, 1, 2, 9)]
            return places, ok(post(board, headers, score=score - 1))

        shown = seen()
        ok(board.send("PUT", f"/hidden/{key}"), 204)
        assert seen() == shown
        problem(board.get(f"/entries/{key}", headers), 404)
        ok(board.send("DELETE", f"/hidden/{key}"), 204)


def test_a_player_sees_their_seat_and_attempts_hidden_or_not(make, name):
    scores = {f"{name}{n}": n for n in range(1, 7)}
    rules = {"tiers": ["low", "mid", "top"], "size": 3, "promote": 1, "demote": 1, "attempts": 5}
    board = make(cycle="yearly", **rules)
    for key, score in scores.items():
        ok(board.send("PUT", f"/entries/{key}/tier", {"tier": "mid"}), 204)
        board.submit(key, score)
    for rank, key in enumerate(list(scores)[2::-1], 1):
        headers = signed_in(key, submit=[name])
        me = ok(board.get("/me", headers))
        assert me["seat"] == {"tier": "mid", "cohort": "mid-1", "rank": rank, "move": 2 - rank}
        assert (me["entry"]["rank"], len(me["around"]), me["attempts"]) == (rank, 3, 4)
        ok(board.send("PUT", f"/hidden/{key}"), 204)
        assert ok(board.get("/me", headers)) == me
        assert ok(post(board, headers, score=0))["rank"] == rank
        ok(board.send("DELETE", f"/hidden/{key}"), 204)
    newcomer = ok(board.get("/me", signed_in(name, read=[name])))
    assert newcomer == {"entry": None, "around": [], "seat": None, "attempts": 5}


@pytest.mark.parametrize("view", [{}, {"period": "current"}, {"segment": "x:y"}, {"teams": True}])
def test_a_player_sees_attempts_as_soon_as_they_are_a_rule(make, name, view):
    board = make({name: 1}, cycle="yearly", segments=["x"], teams="x")
    headers = signed_in(name, read=[name])
    assert "attempts" not in ok(board.get("/me", headers, **view))
    ok(board.send("PATCH", body={"attempts": 3}))
    assert ok(board.get("/me", headers, **view))["attempts"] == 3


def test_a_player_sees_their_team(make, name):
    board = make(segments=["clan"], teams="clan")
    headers = signed_in(name, submit=[name], segments={"clan": "owls"})
    assert ok(board.get("/me", headers, teams=True))["entry"] is None
    ok(post(board, headers, score=3))
    assert ok(board.get("/me", headers, teams=True))["entry"]["key"] == "owls"


def test_a_hidden_player_seems_to_climb(make, name):
    board = make({"a": 9, "b": 5, name: 1})
    ok(board.send("PUT", f"/hidden/{name}"), 204)
    result = ok(post(board, signed_in(name, submit=[name]), score=7))
    assert (result["previous_rank"], result["rank"], board.keys()) == (3, 2, ["a", "b"])


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize(
    "view",
    [{}, {"period": "current"}, {"segment": "clan:owls"}, {"cohort": "x-1"}, {"teams": True}],
)
def test_a_token_that_cannot_read_gets_only_its_neighbours_places(make, name, view, hidden):
    board = make(cycle="yearly", tiers=["x"], size=9, segments=["clan", "town"], teams="clan")
    for key, clan in [(name, "owls"), (f"{name}a", "owls"), (f"{name}b", "bats")]:
        text = "mine" if key == name else "private"
        board.submit(key, 5, data=text, segments={"clan": clan, "town": text})
        ok(board.server.admin.put(f"/v1/players/{key}/profile", json=text), 204)
    ok(board.send("PUT" if hidden else "DELETE", f"/hidden/{name}"), 204)
    limited = signed_in(name, submit=[name], read=["another"])
    answer = board.get("/me", limited, n=50, profiles=True, **view)
    whole = ok(board.get("/me", signed_in(name, read=[name]), n=50, profiles=True, **view))
    assert "private" not in answer.text
    assert len(whole["around"]) > 1
    assert all("data" in entry for entry in whole["around"])
    whole["around"] = [
        entry if entry == whole["entry"] else {f: entry[f] for f in ("rank", "key", "score")}
        for entry in whole["around"]
    ]
    assert ok(answer) == whole
    assert ok(board.get("/me", limited, segment="town:private"))["around"] == []


def test_a_submit_tells_a_player_nothing_about_others(make, name):
    board, once = make(), {"Idempotency-Key": "m"}
    ok(post(board, signed_in(f"{name}a", submit=[name]) | once, score=1, data="private"))
    headers = signed_in(name, submit=[name]) | once
    assert "overtaken" in problem(post(board, headers, score=2, overtaken=5), 400)
    result = ok(post(board, headers, score=2))
    assert (result["score"], "overtaken" in result) == (2, False)


def test_a_flood_of_data_meets_the_byte_budget(make, name):
    board, data = make(history=600), "x" * 16_000
    answers = (
        post(board, signed_in(name, submit=[name], ttl=600 + n), score=n, data=data)
        for n in range(limits.PLAYER_BURST)
    )
    taken, refused = next(pair for pair in enumerate(answers) if pair[1].status_code != 200)
    problem(refused, 429, "too_many_bytes")
    assert taken >= limits.PLAYER_BYTE_BURST // (len(data) + 100)
    assert len(ok(board.send("GET", f"/entries/{name}/history"))["submits"]) == taken
    ok(board.get("/me", signed_in(name, submit=[name])))
    ok(post(board, signed_in(f"{name}2", submit=[name]), score=1, data=data))


def test_one_player_cannot_take_all_streams(make, name):
    board, headers = make(), signed_in(name, read=[name])
    with ExitStack() as stack:
        for _ in range(limits.PLAYER_STREAMS):
            stream = board.server.anyone.stream("GET", board.path + "/events", headers=headers)
            assert stack.enter_context(stream).status_code == 200
        problem(board.get("/events", headers), 429, "too_many_streams")
