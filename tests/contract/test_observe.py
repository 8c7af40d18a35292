"""`connect(observe=fn)` tells `fn` of each public call, once."""

import asyncio
import inspect
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import leaderboard
from leaderboard import InvalidInput, UnknownBoard, aio
from tests.support.awaited import Awaited
from tests.support.fixtures import quick_on

pytestmark = quick_on("memory", "file", "redis", "aio-memory", "aio-redis")
ATTRIBUTES = {"name", "rules", "id", "tier"}


class Calls(list):
    def taken(self):
        told, self[:] = [(call.name, call.board) for call in self], []
        return told


@pytest.fixture
def calls():
    return Calls()


@pytest.fixture
def store(place, clock, calls):
    return place.open(clock=clock, observe=calls.append)


def test_a_call_has_its_name_board_time_retries_and_error(store, calls):
    board = store.board("arena")
    board.submit("ana", 1)
    with pytest.raises(UnknownBoard) as raised:
        store.open(name="nowhere")
    store.erase("ana")
    assert [(each.name, each.board, each.retries, each.error) for each in calls] == [
        ("board", "arena", 0, None),
        ("submit", "arena", 0, None),
        ("open", "nowhere", 0, raised.value),
        ("erase", None, 0, None),
    ]
    assert all(isinstance(each, leaderboard.Call) and each.seconds > 0 for each in calls)


def test_every_public_member_of_every_handle_is_reported_once(store, calls):
    """Most are called without their arguments: a call that fails is reported too."""
    rules = {"segments": ("club",), "teams": "club"}
    board, weekly = store.board("b", **rules), store.periodic("w", cycle="weekly", **rules)
    league = store.league("l", cycle="weekly", tiers=("low", "high"), size=5)
    league.submit("ana", 1)
    mirror, cohort = board.mirror(), league.cohorts()[0]
    handles = [board, board.segment(club="a"), board.teams(), mirror, mirror.segment(club="a")]
    handles += [weekly, weekly.previous(), league, league.current(), league.cohort("ana")]
    handles += [Awaited(cohort) if isinstance(cohort, aio.AsyncView) else cohort, store]
    for handle in handles:
        public = type(handle.inner if isinstance(handle, Awaited) else handle)
        names = {name for name in dir(public) if not name.startswith("_")} - ATTRIBUTES
        assert len(names) > 15
        for name in sorted(names, key=lambda name: name == "close"):
            if name == "settle" and isinstance(handle, Awaited):
                continue  # The adapter has one of its own.
            calls.clear()
            with suppress(TypeError, leaderboard.LeaderboardError):
                if callable(member := getattr(handle, name)):
                    result = member()
                    if name == "scan":
                        list(result)
            assert calls.taken() == [(name, None if handle is store else handle.name)]


def test_calls_inside_another_are_not_reported(store, calls):
    weekly = store.periodic("w", cycle="weekly")
    calls.clear()
    weekly.previous_ranks(["ana"])
    weekly.clear()
    store.alter("w", ties="latest")
    store.clone("w", "copy")
    assert calls.taken() == [(n, "w") for n in ("previous_ranks", "clear", "alter", "clone")]


def test_operators_are_reported_as_their_methods(store, calls):
    store.board("b").submit("ana", 1)
    calls.clear()
    board = store["b"]
    assert (len(board), "ana" in board, [each.key for each in board]) == (1, True, ["ana"])
    assert calls.taken() == [("open", "b"), ("count", "b"), ("get", "b"), ("scan", "b")]


def test_a_scan_is_reported_when_it_ends_and_calls_in_its_loop_are_too(store, calls):
    board = store.board("b")
    board.submit_many({f"p{n}": n for n in range(300)})
    calls.clear()
    for entry in board.scan():
        if entry.rank == 200:
            board.rank(entry.key)
    assert calls.taken() == [("rank", "b"), ("scan", "b")]
    with pytest.raises(ZeroDivisionError):
        list(board.scan(lambda entry: 1 / 0))
    with pytest.raises(InvalidInput):
        board.scan(limit=-1)
    assert [type(call.error) for call in calls] == [ZeroDivisionError, InvalidInput]


def test_a_board_that_settle_gave_out_is_observed_afterwards(store, calls, clock):
    weekly = store.periodic("w", cycle="weekly", settles=True)
    weekly.submit("ana", 1)
    clock.advance(days=8)
    calls.clear()
    given = []
    weekly.settle(lambda key, board: given.append(board))
    given[0].top()
    assert calls.taken() == [("settle", "w"), ("top", "w")]


def test_copies_work_between_observed_stores(place, store, calls):
    store.board("b").submit("ana", 1)
    target, dump = place.open(observe=calls.append), io.BytesIO()
    calls.clear()
    store.copy_to(target)
    store.dump(dump)
    assert calls.taken() == [("copy_to", None), ("dump", None)]


def test_an_observer_may_fail(place, caplog):
    def observe(call):
        raise RuntimeError(f"cannot report {call.error}")

    store = place.open(observe=observe)
    assert store.board("b", keys=int).submit(7, 1).rank == 1
    assert [each.exc_info[0] for each in caplog.records] == [RuntimeError] * 2
    with pytest.raises(InvalidInput, match="ana"):
        store["b"].submit("".join("ana"), 1)
    assert "RuntimeError" in caplog.records[-1].getMessage()
    assert "'ana'" not in caplog.text


@pytest.mark.parametrize("observe", ["print", asyncio.sleep])
def test_an_observer_is_a_plain_function(place, observe):
    with pytest.raises(InvalidInput, match="observe must be a plain function"):
        place.open(observe=observe)


def test_other_stores_keep_the_plain_classes(place, store):
    store.board("b").submit("ana", 1)
    board = place.open().board("b")
    assert type(getattr(board, "inner", board)) in (leaderboard.Board, aio.AsyncBoard)
    assert "observing" not in inspect.getsourcefile(leaderboard.Board.submit)
    assert repr(getattr(store["b"], "inner", store["b"])).startswith(("<Board ", "<AsyncBoard "))


def test_a_newcomer_or_a_repeat_is_no_retry(store, calls, caplog):
    league = store.league("g:l", cycle="weekly", tiers=("low", "high"), size=5)
    board = store.board("g:b", history=60, segments=("club",))
    for _ in range(2):
        league.submit("ana", 1, token="one")
        league.submit_many({"bo": 1}, token="batch")
        board.submit("ana", 1, segments={"club": "red"})
        board.set_score("cy", 1)
        board.remove("ana")
        store.submit("di", {"g:l": 1, "g:b": 1}, token="both")
        store.commit([leaderboard.Submission("ed", 1, board="g:b")], token="match")
    assert ([call for call in calls if call.retries], caplog.messages) == ([], [])


def test_retries_count_for_the_call_that_made_them(place, calls, caplog):
    if place.name.startswith("aio"):
        pytest.skip("a revision cannot wait on the loop; tests/redis/test_observe.py has tasks")
    board = place.open(observe=calls.append).board("b")
    conflicts = iter(range(3))

    def revision(scores):
        if (n := next(conflicts, None)) is not None:
            others.submit(board.submit, "ana", n + 1).result()
        return {"ana": 100}

    with ThreadPoolExecutor(1) as others:
        others.submit(threading.get_ident).result()  # Started outside the call.
        board.revise(["ana"], revision)
    assert [(c.name, c.retries) for c in calls[1:]] == [("submit", 0)] * 3 + [("revise", 3)]
    assert caplog.messages == [f"Retry {n} on 'b': another writer came between" for n in (1, 2)]
