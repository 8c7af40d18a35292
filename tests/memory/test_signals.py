"""A signal at every point of a write. Each sweep has its own process, since a fault is a hang."""

import signal
import threading
from contextlib import suppress
from itertools import count

import pytest

from leaderboard import LeaderboardError, StoreError, connect
from tests.support.fixtures import slow_cases
from tests.support.helpers import scores
from tests.support.work import at_each_call

WRITES = {
    "submit": lambda board: board.submit("a", 1),
    "token": lambda board: board.submit("a", 1, token=f"t{board.version}"),
    "batch": lambda board: board.submit_many([("a", 3), ("a", -2)]),
}


@pytest.fixture(params=["memory", "file"])
def target(request, tmp_path):
    return "memory://" if request.param == "memory" else tmp_path / "scores.db"


def write_with_sigterm_at(point, write, board):
    """Says whether the signal came, and whether the write was acknowledged."""
    calls = count()
    try:
        with at_each_call(lambda: next(calls) == point and signal.raise_signal(signal.SIGTERM)):
            WRITES[write](board)
    except StoreError:
        return next(calls) > point, False
    return next(calls) > point, True


def sweep_with_close(target, write):
    closed = []
    signal.signal(signal.SIGTERM, lambda *_: closed.append(store.close()))
    for point in range(5000):
        store = connect(target, sync=False)
        board = store.board("b", update="add")
        before = board.submit("a", 1).score
        came, acknowledged = write_with_sigterm_at(point, write, board)
        if not came:
            return point
        assert len(closed) == point + 1, "close raised"
        with pytest.raises(LeaderboardError, match="closed"):
            board.submit("a", 1)
        if target != "memory://":
            with connect(target, readonly=True) as reopened:
                assert reopened["b"].score("a") - before in ((1,) if acknowledged else (0, 1))
    return None


@pytest.mark.parametrize("write", ["submit", *slow_cases("token", "batch")])
def test_a_handler_can_close_the_store_during_a_write(spawn, target, write):
    assert spawn().call(sweep_with_close, target, write) > 3


def sweep_with_other_calls(target, write):
    board = connect(target, sync=False).board("b", update="add")
    board.submit_many({"a": 10**6, "handler": 0})
    seen, added = [], []

    def handle(*_):
        with suppress(LeaderboardError):
            seen.append(scores(board.top()))
        with suppress(LeaderboardError):
            added.append(board.submit("handler", 1))
        with suppress(LeaderboardError):
            connect(target, sync=False).close()

    signal.signal(signal.SIGTERM, handle)
    for point in range(5000):
        before, earlier = board.score("a"), len(added)
        came, acknowledged = write_with_sigterm_at(point, write, board)
        assert acknowledged
        assert scores(board) == [("a", before + 1), ("handler", len(added))]
        if seen:
            assert seen.pop() in ([("a", before + n), ("handler", earlier)] for n in (0, 1))
        if not came:
            break
    if target != "memory://":
        assert list(connect(target, readonly=True)["b"]) == list(board)
    return point


@pytest.mark.parametrize("write", ["submit", *slow_cases("token", "batch")])
def test_any_other_call_from_a_handler_works_or_raises_at_once(spawn, target, write):
    assert 3 < spawn().call(sweep_with_other_calls, target, write) < 4999


def interrupt_with_a_follower(board, joins_at, point):
    """Another thread submits at one point of our submit, and Ctrl-C comes at a later one."""
    answers, calls = [], count()

    def follow():
        try:
            answers.append(board.submit("follower", 1, data=1).score)
        except StoreError:
            answers.append(None)

    follower = threading.Thread(target=follow, daemon=True)

    def act():
        call = next(calls)
        if call == joins_at:
            follower.start()
            follower.join(0.002)  # It finishes, or waits for us.
        if call == point:
            raise KeyboardInterrupt

    before = board.score("follower")
    with suppress(KeyboardInterrupt), at_each_call(act):
        board.submit("leader", 1, data=1)
    if follower.ident:
        follower.join(60)
        assert answers, f"no answer after joining at {joins_at} and an interrupt at {point}"
        assert answers[0] in (None, board.score("follower"))
        assert board.score("follower") - before in ((1,) if answers[0] else (0, 1))
    return next(calls) > point


def sweep_with_followers(target):
    board = connect(target, sync=False).board("b", update="add")
    board.submit_many({"leader": 1, "follower": 1})
    for point in range(5000):
        joins = sorted({max(0, point - ahead) for ahead in (1, 3, 6, 12, 24, 48, point // 2)})
        if not sum(interrupt_with_a_follower(board, joins_at, point) for joins_at in joins):
            break
    if target != "memory://":
        assert list(connect(target, readonly=True)["b"]) == list(board)
    return point


@pytest.mark.slow
def test_a_thread_gets_its_answer_when_the_one_that_commits_for_it_is_interrupted(spawn, target):
    assert 3 < spawn().call(sweep_with_followers, target) < 4999
