"""An integer key beyond ±2^53 is sent as text, and any integer key is accepted as text."""

import pytest

from leaderboard.server import player_token
from tests.server.running import SECRET, Board, bearer, keys, ok, problem

STEAM = 76561198000000001
TEXT = str(STEAM)


def test_only_keys_that_javascript_would_round_are_text(make):
    edge = 2**53
    board = make({edge + 1: 5, edge: 4, 0: 3, -edge: 2, -edge - 1: 1}, keys="int")
    assert board.keys() == [str(edge + 1), edge, 0, -edge, str(-edge - 1)]


def test_every_read_sends_a_large_key_as_text(make):
    board = make({STEAM: 5}, keys="int", feed=600)
    ok(board.server.admin.put(f"/v1/players/{STEAM}/profile?keys=int", json={"name": "Ana"}), 204)
    for path in ("/entries", "/top", "/bottom", "/between", f"/entries/{STEAM}/around"):
        (entry,) = ok(board.get(path, profiles=True))["entries"]
        assert (entry["key"], entry["profile"]) == (TEXT, {"name": "Ana"})
    assert board.keys("/among", key=STEAM) == board.keys("/search", q=STEAM) == [TEXT]
    assert ok(board.get(f"/entries/{STEAM}"))["key"] == TEXT
    with board.events() as events:
        assert keys(next(events)) == [TEXT]
    assert [each["key"] for each in ok(board.send("GET", "/changes"))["changes"]] == [TEXT]
    assert board.submit(1, 9, overtaken=1)["overtaken"][0]["key"] == TEXT


def test_routes_about_a_player_send_a_large_key_as_text(make, name):
    key = STEAM + int(name[:8], 16)  # Hidden on all boards, so no other test may use it.
    board, player = make({key: 5}, keys="int"), f"/v1/players/{key}"
    admin = board.server.admin
    assert ok(admin.get(player + "/entries"))["entries"][name]["key"] == str(key)
    assert [each["key"] for each in ok(admin.get(player + "/export"))["exports"]] == [str(key)] * 2
    ok(admin.put(player + "/hidden"), 204)
    assert ok(board.send("GET", "/hidden")) == {"keys": [str(key)]}
    everywhere = ok(admin.get("/v1/hidden"))["keys"]
    ok(admin.delete(player + "/hidden"), 204)
    assert (everywhere.count(str(key)), everywhere.count(key)) == (1, 0)


@pytest.mark.parametrize("grant", ["read", "submit"])
def test_a_player_with_a_large_key_finds_themselves(public, name, grant):
    board = Board(public, name, {STEAM: 5, STEAM + 1: 4}, keys="int")
    me = ok(board.get("/me", bearer(player_token(SECRET, STEAM, **{grant: [name]}))))
    assert me["entry"]["key"] == TEXT
    assert [each["key"] for each in me["around"]] == [TEXT, str(STEAM + 1)]


@pytest.mark.parametrize("key", [STEAM, -7, 0])
def test_every_body_takes_an_integer_key_as_text(make, name, key):
    board, text = make({key: 1}, keys="int", update="add"), str(key)
    admin = board.server.admin
    board.submit(text, 1)
    ok(board.send("POST", "/batch", {"scores": [{"key": text, "score": 1}]}))
    ok(admin.post("/v1/scores", json={"key": text, "scores": {name: 1}}))
    ok(admin.post("/v1/commit", json={"submissions": [{"board": name, "key": text, "score": 1}]}))
    (entry,) = ok(board.send("POST", "/among", {"keys": [text, key]}))["entries"]
    assert (entry["score"], ok(board.get("/count"))["count"]) == (5, 1)


@pytest.mark.parametrize("text", ["ana", "007", "+7", " 7", "7.0", "-0", str(2**63)])
def test_other_text_is_refused_where_keys_are_integers(make, text):
    sent = make(keys="int").send("POST", "/scores", {"key": text, "score": 1})
    assert text in problem(sent, 400, "invalid_input")


def test_digits_stay_text_for_text_boards_and_teams(make, server, name):
    numbers = make(keys="int", segments=["clan"], teams="clan")
    texts = Board(server, f"{name}:texts")
    match = [{"board": board.name, "key": "7", "score": 1} for board in (numbers, texts)]
    match[0]["segments"] = {"clan": "8"}
    ok(server.admin.post("/v1/commit", json={"submissions": match}))
    assert (numbers.keys(), texts.keys()) == ([7], ["7"])
    assert keys(ok(numbers.send("POST", "/among", {"keys": ["8"]}, teams=True))) == ["8"]


@pytest.mark.parametrize("path", ["/v1/scores", "/v1/commit"])
def test_a_board_that_is_made_anew_takes_its_new_type_of_key(server, name, path):
    body = {
        "/v1/scores": {"key": "7", "scores": {name: 1}},
        "/v1/commit": {"submissions": [{"board": name, "key": "7", "score": 1}]},
    }[path]
    for key_type, stored in [("int", 7), ("str", "7"), ("int", 7)]:
        board = Board(server, name, keys=key_type)
        ok(server.admin.post(path, json=body))
        assert board.keys() == [stored]
        ok(board.send("DELETE"), 204)


def test_one_key_for_boards_with_both_types_of_key_is_refused_clearly(make, server, name):
    boards = make(keys="int"), Board(server, f"{name}:texts")
    body = {"key": TEXT, "scores": {board.name: 1 for board in boards}}
    assert "/v1/commit" in problem(server.admin.post("/v1/scores", json=body), 400, "invalid_input")
    assert [board.keys() for board in boards] == [[], []]
