"""A player's entries on all boards, their export, and boards by prefix."""

import json
from datetime import timedelta

import pytest

from leaderboard import InvalidInput, Submission
from tests.support.fixtures import blocking, on
from tests.support.inside import all_stored

HOUR, WEEK = timedelta(hours=1), timedelta(weeks=1)


def test_boards_by_prefix(store):
    for name in ("level", "level:1", "level:10", "level:2", "levels:1", "zone"):
        store.board(name)
    assert store.boards("level:1") == ["level:1", "level:10"]
    assert store.boards(prefix="level:") == ["level:1", "level:10", "level:2"]
    assert (len(store.boards("lev")), len(store.boards())) == (5, 6)
    assert store.boards(":") == store.boards("{:") == store.boards("x:") == []
    with pytest.raises(InvalidInput, match="prefix must be text"):
        store.boards(None)


def test_entries_are_those_of_now(store, clock):
    store.board("g:all").submit_many({"ana": 1, "bo": 2})
    store.board("hidden").hide("ana")
    store["hidden"].submit("ana", 1)
    store.periodic("g:hourly", cycle="hourly").submit("ana", 3)
    store.rolling("g:recent", window=HOUR, step=HOUR).submit("ana", 4)
    store.periodic("season", cycle=lambda _: "one").submit("ana", 5)
    store.board("numbers", keys=int).submit(7, 1)
    store.board("dropped").submit("ana", 1)
    store.drop("dropped")
    names = ["g:all", "g:hourly", "g:recent", "hidden", "season"]
    assert store.entries("ana") == {name: store[name].get("ana") for name in names}
    assert store.entries("ana")["hidden"].rank is None
    assert (list(store.entries(7)), store.entries("7")) == (["numbers"], {})
    clock.advance(hours=1)
    assert list(store.entries("ana", prefix="g")) == ["g:all"]


@on("file", "redis")
def test_a_board_that_another_process_made_anew_is_followed(place):
    store, other = place.open(address := place.address()), place.open(address)
    for keys, key in [(int, 7), (str, "ana"), (str, "bo")]:
        other.drop("b")
        other.board("b", keys=keys).submit(key, 1)
        assert store.entries(key)["b"].score == 1
    other.alter("b", order="low", history=WEEK).submit("bo", 0)
    assert len(store.export_player("bo")["boards"]["b"]["history"]) == 1


def fill(store, clock, key, mark):
    """Stores something of every kind. Each text that the player brings starts with their `mark`."""
    rules = {"history": WEEK, "segments": ("clan",), "attempts": 50}
    boards = [
        store.board("g:all", teams="clan", **rules),
        store.periodic("g:daily", cycle="daily", keep=2, **rules),
        store.rolling("g:recent", window=3 * HOUR, step=HOUR, **rules),
        store.league("league", cycle="weekly", tiers=("tin", "gold"), size=5, **rules),
    ]
    texts = (f"{mark}{number}" for number in range(100, 999))
    for board in boards:
        for score in (1, 3, 2):
            details = {"data": next(texts), "segments": {"clan": next(texts)}}
            board.submit(key, score, token=(token := next(texts)), overtaken=5, **details)
        board.amend(key, data=next(texts), segments={"clan": next(texts)})
        board.void(key, token=token)
        board.set_score(key, 7, data=next(texts))
        board.grant_attempts(key, 2, token=next(texts))
        board.revise([key, "third"], lambda _: {"third": 1}, token=next(texts))
        board.submit(key, 8, data=next(texts))
    boards[1].submit(key, 4, at=clock.ago(days=1), data=next(texts))
    boards[2].submit(key, 4, at=clock.ago(hours=2), data=next(texts))
    store.commit([Submission(key, n, board="g:all") for n in (1, 2)], token=next(texts))
    boards[3].place(key, "gold")
    store.board("no-score").hide(key)
    store.set_profile(key, {"name": next(texts)})


@blocking
@pytest.mark.parametrize("days_later", [0, 30])
def test_an_export_has_all_that_erase_deletes_and_nothing_of_others(store, clock, days_later):
    fill(store, clock, "bo", "theirs")
    fill(store, clock, "ana", "mine")
    store.alter("g:all", attempts=None, order="low", team_best=1)
    clock.advance(days=days_later)  # What has expired is stored until a submit deletes it.
    export, before = store.export_player("ana"), all_stored(store)
    text = json.dumps(export)
    assert json.loads(text) == export
    assert not any(word in text for word in ('"bo"', "theirs", "third"))
    store.erase("ana")
    after = all_stored(store)
    assert "'ana'" not in repr(after)
    assert store.export_player("ana") == {
        "key": "ana",
        "profile": None,
        "hidden": False,
        "boards": {},
    }
    deleted = {
        name: [each for each in held if each not in after[name]] for name, held in before.items()
    }
    marks = [f"mine{number}" for number in range(100, 999)]
    assert [m for m in marks if m in repr(deleted)] == [m for m in marks if m in text] != []
    assert {each[0] for each in deleted.pop(":store")} >= {"I", "M"}
    assert {name for name, held in deleted.items() if held} == set(export["boards"])
    for name, held in export["boards"].items():
        kinds = [each[0] for each in deleted[name]]
        assert set(kinds) <= {"row", *"TACLYH"}, "a new kind of record belongs in the export"
        assert kinds.count("row") == len(held["entries"]) or held["steps"]
        assert kinds.count("T") + kinds.count("A") == len(held["tokens"])
        assert kinds.count("C") == len(held["attempts"])
        assert ("L" in kinds, "H" in kinds) == (bool(held["seat"]), held["hidden"])
        assert ("Y" in kinds) == bool(held["history"])


def test_an_export_says_what_things_mean(store, clock):
    league = store.league("l", cycle="weekly", tiers=("tin",), size=2, attempts=3, history=WEEK)
    league.submit("ana", 5, token="m1", data={"n": 1})
    at = "2026-12-30T12:00:00+00:00"
    score, period = {"score": 5, "at": at, "data": {"n": 1}, "segments": {}}, {"period": "2026-W53"}
    submit = {"id": league.history("ana")[0].id, "received": at, "update": "add", "only": None}
    result = {"rank": 1, "score": 5, "previous_rank": None, "previous_score": None, "changed": True}
    token = {"token": "m1", "expires": "2026-12-31T12:00:00+00:00", "call": "submit", "score": 5}
    assert store.export_player("ana")["boards"]["l"] == {
        "hidden": False,
        "entries": [period | score | {"cohort": "tin-1"}],
        "steps": [],
        "history": [period | score | submit | {"token": "m1", "voided": False, "part": None}],
        "earlier": [],
        "names": [],
        "changes": [],
        "attempts": [period | {"used": 1, "granted": 0}],
        "seat": period | {"tier": "tin", "cohort": "tin-1", "placed": None},
        "tokens": [token | {"result": result | period}],
    }


def test_an_earlier_entry_keeps_its_sign_after_the_order_turns(store, clock):
    board = store.board("b", history=2 * HOUR)
    for score in (5, 6):
        board.submit("ana", score)
        clock.advance(hours=1)
    store.alter("b", order="low").submit("ana", 2)
    earlier = store.export_player("ana")["boards"]["b"]["earlier"]
    assert [each["score"] for each in earlier] == [5, 6]


@on("file", "redis")
def test_a_read_only_store_can_read_both(place, clock):
    store = place.open(address := place.address(), clock=clock)
    board = store.rolling("b", window=2 * HOUR, step=HOUR, update="add")
    board.submit_many([("ana", 1), Submission("ana", 10, at=clock.ago(hours=1))])
    clock.advance(hours=1)
    reader = place.open(address, clock=clock, readonly=True)
    assert reader.export_player("ana")["boards"]["b"]["entries"][0]["score"] == 1
    assert reader.entries("ana")["b"].score == 1
