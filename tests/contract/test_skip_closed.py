"""Matches that leave out the boards which are closed."""

import pickle
from datetime import timedelta
from unittest.mock import patch

import pytest

from leaderboard import BoardClosed, InvalidInput, OutOfAttempts, Submission
from leaderboard.api import submit
from tests.support.helpers import scores

HOUR = timedelta(hours=1)


@pytest.fixture
def boards(store, clock):
    store.board("g:all", update="add", max_score=100)
    store.board("g:over", closes=clock.now - HOUR, segments=("clan",))
    store.board("g:soon", opens=clock.now + HOUR)
    store.periodic("g:frozen", cycle="daily").freeze()
    return ["g:over", "g:all", "g:soon", "g:frozen"]


def test_the_error_names_the_board_that_refused(store, boards):
    for name in set(boards) - {"g:all"}:
        with pytest.raises(BoardClosed) as refusal:
            store.submit("ana", {"g:all": 1, name: 1})
        assert (refusal.value.board, refusal.value.key) == (name, None)
    assert pickle.loads(pickle.dumps(refusal.value)).board == name
    assert scores(store["g:all"]) == []


def test_closed_boards_are_left_out_also_of_a_repeat(store, boards):
    options = {"token": "m1", "segments": {"clan": "owls"}, "skip_closed": True}
    for is_repeat in (False, True):
        results = store.submit("ana", dict.fromkeys(boards, 5), **options)
        assert list(results) == boards
        assert [name for name in boards if results[name] is not None] == ["g:all"]
        assert (results["g:all"].score, results["g:all"].replayed) == (5, is_repeat)
    assert store.submit("ana", {"g:over": 1}, skip_closed=True) == {"g:over": None}


def test_a_repeat_gives_the_result_of_a_board_that_has_closed_since(store, clock):
    store.board("cup", closes=clock.now + HOUR)
    first = store.submit("ana", {"cup": 5}, token="m1", skip_closed=True)
    clock.advance(hours=2)
    assert store.submit("ana", {"cup": 5}, token="m1", skip_closed=True) == first != {"cup": None}


def test_the_rest_is_still_all_or_none(store, boards):
    match = [Submission("ana", 1, board=name) for name in boards]
    with pytest.raises(InvalidInput, match="max_score"):
        store.commit([*match, Submission("bo", 101, board="g:all")], skip_closed=True)
    assert scores(store["g:all"]) == []
    results = store.commit([*match, Submission("bo", 2, board="g:all")], skip_closed=True)
    assert [result and result.rank for result in results] == [None, 2, None, None, 1]


def test_a_player_without_attempts_costs_the_others_nothing(store):
    cup = store.board("cup", attempts=1, update="add")
    cup.submit("ana", 1)
    match = [Submission("ana", 5, board="cup"), Submission("bo", 5, board="cup")]
    with pytest.raises(OutOfAttempts) as refusal:
        store.commit(match)
    assert (refusal.value.board, refusal.value.key) == ("cup", "ana")
    for _ in range(2):
        results = store.commit(match, token="m1", skip_closed=True)
        assert [result and result.score for result in results] == [None, 5]


def test_only_what_is_refused_is_left_out(store, clock):
    cup = store.board("cup", closes=clock.now, late=HOUR, attempts=1, update="add")
    played = {"ana": clock.now - HOUR, "bo": clock.now, "cy": None}
    match = [Submission(key, 1, at=at, board="cup") for key, at in played.items()]
    results = store.commit([*match, match[0]], skip_closed=True)
    assert [result and result.score for result in results] == [1, None, None, None]
    assert scores(cup) == [("ana", 1)]


def test_a_repeat_gives_the_first_results_whatever_has_happened_since(store, boards, clock):
    cup = store.board("g:cup", attempts=1, closes=clock.now + HOUR, update="add")
    cup.submit("bo", 1)
    match = [Submission(key, 5, board="g:cup") for key in ("ana", "bo")]

    def send():
        both = store.submit("cy", {"g:all": 1, "g:soon": 1}, token="m2", skip_closed=True)
        return [*store.commit(match, token="m1", skip_closed=True), *both.values()]

    first = send()
    assert [result and result.score for result in first] == [5, None, 1, None]
    for change in (
        lambda: cup.grant_attempts("bo"),
        lambda: store.erase("bo"),
        lambda: clock.advance(hours=1),
    ):
        change()
        assert send() == first
    assert (scores(cup), scores(store["g:soon"])) == ([("ana", 5)], [])


def test_many_players_without_attempts_are_left_out_at_once(store):
    calls = []
    store.board("cup", attempts=1).submit_many({f"p{number}": 1 for number in range(50)})
    match = [Submission(f"p{number}", 2, board="cup") for number in range(51)]
    send = submit.send
    with patch.object(submit, "send", lambda *args: calls.append(args) or send(*args)):
        results = store.commit(match, skip_closed=True)
    assert (len(calls), results.count(None), results[-1].score) == (2, 50, 2)
