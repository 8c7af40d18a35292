"""Wherever null means something in a request, there is a way to say it without null."""

import pytest

from leaderboard.server import player_token
from tests.server.running import SECRET, Board, bearer, ok, problem

CLEARED = {"clear": ["data"], "clear_segments": ["clan"]}
NULLS = {"data": None, "segments": {"clan": None}}


@pytest.mark.parametrize(
    "body", [{"clear": ["history", "max_score"]}, {"history": None, "max_score": None}]
)
def test_rules_are_taken_away(make, body):
    board = make(history=600, max_score=9, min_score=0)
    rules = ok(board.send("PATCH", "", body | {"attempts": 3}))["rules"]
    assert [rules[name] for name in ("history", "max_score", "min_score", "attempts")] == [
        None,
        None,
        0,
        3,
    ]


@pytest.mark.parametrize("nobody", ["none", None])
def test_a_newcomer_is_expected(make, nobody):
    board = make()
    board.submit("ana", 1, expect=nobody)
    again = board.send("POST", "/scores", {"key": "ana", "score": 2, "expect": nobody})
    problem(again, 409, "conflict")


@pytest.mark.parametrize("options", [CLEARED, NULLS])
def test_data_and_segments_are_taken_away_by_every_write(make, name, options):
    board = make(segments=["clan", "country"], update="replace")
    own = {"score": 2, **options}
    for method, path, body in [
        ("PATCH", board.path + "/entries/ana", options),
        ("POST", board.path + "/scores", {"key": "ana", **own}),
        ("POST", board.path + "/batch", {"scores": [{"key": "ana", **own}]}),
        ("POST", "/v1/scores", {"key": "ana", "scores": {name: 2}, **options}),
        ("POST", "/v1/scores", {"key": "ana", "scores": {name: own}}),
        ("POST", "/v1/commit", {"submissions": [{"board": name, "key": "ana", **own}]}),
    ]:
        board.submit("ana", 1, data="replay", segments={"clan": "owls", "country": "tr"})
        assert board.server.admin.request(method, path, json=body).is_success
        entry = ok(board.get("/entries/ana"))
        assert (entry["data"], entry["segments"]) == (None, {"country": "tr"}), body


def test_a_correction_and_a_player_take_data_away(public, name):
    board, body = Board(public, name), {"score": 2, "clear": ["data"]}
    board.submit("ana", 1, data="replay")
    board.submit("bo", 1, data="replay")
    ok(board.send("PUT", "/entries/ana/score", body))
    ok(board.send("POST", "/me", body, bearer(player_token(SECRET, "bo", submit=[name]))))
    assert [entry["data"] for entry in ok(board.get("/top"))["entries"]] == [None, None]


def test_a_title_and_columns_are_taken_away(make):
    board = make()
    ok(board.send("PUT", "/display", {"title": "Cup", "columns": [{"name": "Points"}]}))
    assert ok(board.send("PUT", "/display", {"clear": ["columns"]})) == {
        "title": "Cup",
        "columns": [],
    }
    assert ok(board.send("PUT", "/display", {"clear": ["title"]}))["title"] is None


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("", {"attempts": 5, "clear": ["attempts"]}, "attempts"),
        ("", {"clear": ["update"]}, "update"),
        ("/entries/ana", {"data": 0, "clear": ["data"]}, "data"),
        ("/entries/ana", {"segments": {"clan": "owls"}, "clear_segments": ["clan"]}, "clan"),
        ("/entries/ana", {"clear_segments": ["guild"]}, "guild"),
    ],
)
def test_what_cannot_be_cleared_is_refused(make, path, body, named):
    board = make({"ana": 1}, segments=["clan"], attempts=3)
    assert named in problem(board.send("PATCH", path, body), 400, "invalid_input")
