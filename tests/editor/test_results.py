"""Entries, pages and results in a user's handlers and tests."""

import json
from dataclasses import asdict, replace
from datetime import datetime

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from flask import Flask, jsonify

import leaderboard
from leaderboard import Entry, Leaderboard, Page, PastSubmit, Result, Seat
from tests.support.helpers import Clock, utc

NOON = utc(2026, 12, 30, 12)
ANA = {"rank": 1, "key": "ana", "score": 30, "data": {"car": 2}, "segments": {"country": "tr"}}
FIRST = {
    "rank": 2,
    "score": 5,
    "previous_rank": None,
    "previous_score": None,
    "changed": True,
    "period": None,
    "overtaken": [],
    "replayed": False,
}


@pytest.fixture
def board():
    board = Leaderboard(clock=Clock(), segments=("country",))
    board.submit("ana", 30, at=NOON, data={"car": 2}, segments={"country": "tr"})
    return board


def hidden(board):
    board.hide("ana")
    return board.get("ana")


def replayed(board):
    board.submit("bo", 5, token="m1")
    return board.submit("bo", 5, token="m1")


def pair(_):
    race = Leaderboard(order=("high", "low"), keys=int)
    race.submit(7, (3, 1.5))
    return race.get(7)


def past(_):
    board = Leaderboard(history=60)
    board.submit("ana", 30, token="m1")
    return replace(board.history("ana")[0], id="1")


VALUES = {
    "entry": (Entry, lambda board: board.get("ana"), ANA),
    "hidden": (Entry, hidden, ANA | {"rank": None}),
    "tuple": (Entry, pair, {"rank": 1, "key": 7, "score": [3, 1.5], "data": None, "segments": {}}),
    "entries": (list[Entry], lambda board: board.top(), [ANA]),
    "page": (Page, lambda board: board.page(), {"entries": [ANA], "next": None, "previous": None}),
    "result": (Result, lambda board: board.submit("bo", 5), FIRST),
    "replayed": (Result, replayed, FIRST | {"replayed": True}),
    "results": (dict[str, Result], lambda board: {"a": board.submit("bo", 5)}, {"a": FIRST}),
    "overtaken": (
        Result,
        lambda board: board.submit("bo", 50, overtaken=1),
        FIRST | {"rank": 1, "score": 50, "overtaken": [ANA | {"rank": 2}]},
    ),
    "seat": (
        Seat,
        lambda _: Seat("tin", "tin-1", 1, 0),
        {"tier": "tin", "cohort": "tin-1", "rank": 1, "move": 0},
    ),
    "past": (
        PastSubmit,
        past,
        {
            "id": "1",
            "score": 30,
            "token": "m1",
            "data": None,
            "period": None,
            "voided": False,
            "part": None,
        },
    ),
}
each_value = pytest.mark.parametrize(("kind", "make", "expected"), VALUES.values(), ids=VALUES)


def without_times(text):
    """Each framework spells a time in its own way."""
    return json.loads(text, object_hook=lambda one: {k: v for k, v in one.items() if k != "at"})


@each_value
@pytest.mark.parametrize("annotated", [False, True])
def test_fastapi_gives_objects(board, kind, make, expected, annotated):
    def handler():
        return make(board)

    if annotated:
        handler.__annotations__["return"] = kind
    app = FastAPI()
    app.get("/")(handler)
    client = TestClient(app)
    assert without_times(client.get("/").text) == expected
    assert client.get("/openapi.json").status_code == 200


@each_value
def test_flask_gives_objects(board, kind, make, expected):
    value, app = make(board), Flask(__name__)
    app.get("/")(lambda: value if isinstance(value, list | dict) else jsonify(value))
    assert without_times(app.test_client().get("/").text) == expected


def test_both_frameworks_give_the_time(board):
    fast, flask = FastAPI(), Flask(__name__)
    for app in (fast, flask):
        app.get("/")(lambda: board.top())
    assert datetime.fromisoformat(TestClient(fast).get("/").json()[0]["at"]) == NOON
    assert flask.test_client().get("/").json[0]["at"] == "Wed, 30 Dec 2026 12:00:00 GMT"


def test_a_result_as_a_dict(store):
    board = store.board("b")
    board.submit("ana", 30)
    assert board.submit("bo", 5).as_dict() == FIRST
    result = board.submit("bo", 50, overtaken=1)
    assert result.as_dict()["overtaken"] == [board.get("ana").as_dict()]
    assert result.as_dict() == asdict(result)


def test_a_built_entry_equals_a_real_one(board):
    built, real = Entry(**ANA, at=NOON), board.get("ana")
    assert (built, hash(built), repr(built)) == (real, hash(real), repr(real))
    assert board.top() == [built]
    assert Entry(1, "ana", 30) != real


def test_a_real_entry_or_result_can_be_varied(board):
    assert replace(board.get("ana"), score=31) == Entry(**ANA | {"score": 31}, at=NOON)
    assert replace(board.submit("bo", 5), rank=9).as_dict() == FIRST | {"rank": 9}


def test_a_built_result_equals_a_real_one(board):
    assert board.submit("bo", 5) == Result(**FIRST)


def test_profiles_take_entries_and_keys(store):
    board = store.board("b")
    board.submit_many({"ana": 2, "bo": 1})
    for key in ("ana", "cy", 7):
        store.set_profile(key, {"name": str(key)})
    assert list(store.profiles([*board.top(), "cy", Entry(1, 7, 0)])) == ["ana", "cy", 7]


def test_an_empty_board_is_true():
    with leaderboard.connect("memory://") as store:
        board = store.board("b", segments=("country",))
        views = [board, board.segment(country="tr"), store.periodic("p", cycle="daily")]
        assert [(len(view), bool(view)) for view in views] == [(0, True)] * 3


def test_settle_hands_over_a_blocking_board_of_the_right_kind(clock):
    store, handed = leaderboard.connect("memory://", clock=clock), []
    boards = [
        store.board("cup", closes=clock() + 60, settles=True),
        store.periodic("daily", cycle="daily", settles=True),
        store.league("xp", cycle="daily", tiers=["tin"], size=2, settles=True),
    ]
    for board in boards:
        board.submit("ana", 1)
    clock.advance(days=1)
    for board in boards:
        board.settle(lambda _, one: handed.append((type(one).__name__, one.rank("ana"))))
    assert handed == [("Board", 1), ("Board", 1), ("LeaguePeriod", 1)]
