"""A batch that is cut short says how far it came, and with a token is simply sent again."""

from contextlib import ExitStack

import pytest

import leaderboard
from leaderboard import InvalidInput, StoreError
from tests.support.fixtures import local, on, on_redis, slow_cases
from tests.support.helpers import scores


def points_for(count):
    return [(f"p{n}", 1) for n in range(count)]


def test_a_batch_error_is_a_store_error():
    from leaderboard import BatchError

    assert issubclass(BatchError, StoreError)
    assert "BatchError" in leaderboard.__all__


def test_a_batch_with_a_token_applies_once(store):
    board = store.board("b", update="add")
    items = [*points_for(2100), ("p0", 1), ("p0", 1)]
    assert [board.submit_many(items, token="t") for _ in range(2)] == [2102, 2102]
    assert (board.score("p0"), board.count(1, 1)) == (3, 2099)
    board.submit_many(items, token="another")
    assert (board.score("p0"), board.count(2, 2)) == (6, 2099)


def test_the_token_of_a_batch_expires_like_any(store, clock):
    board = store.board("b", update="add", token_ttl=3600)
    for minutes, total in [(0, 1), (59, 1), (2, 2)]:
        clock.advance(minutes=minutes)
        board.submit_many({"a": 1, "b": 1}, token="t")
        assert scores(board) == [("a", total), ("b", total)]


def overflowing_at(board, position):
    board.submit("full", 2**53)
    items = points_for(2500)
    items[position - 1] = ("full", 1)
    return items


@on("redis", "cluster", "aio-redis")
def test_an_overflow_after_the_first_part_says_what_was_applied(store):
    board = store.board("b", update="add")
    with pytest.raises(StoreError) as caught:
        board.submit_many(overflowing_at(board, 1501))
    assert isinstance(caught.value, leaderboard.BatchError)
    assert (caught.value.applied, caught.value.uncertain) == (1000, 0)
    assert scores(board)[1:] == points_for(1000)


def test_an_overflow_in_the_first_part_changes_nothing(store):
    board = store.board("b", update="add")
    with pytest.raises(InvalidInput):
        board.submit_many(overflowing_at(board, 501))
    assert len(board) == 1


@local
def test_a_late_overflow_changes_nothing_where_batches_are_atomic(store):
    board = store.board("b", update="add")
    with pytest.raises(InvalidInput):
        board.submit_many(overflowing_at(board, 1501))
    assert len(board) == 1


@on_redis
@pytest.mark.parametrize("options", [{"token": "t"}, *slow_cases({})], ids=["token", "plain"])
@pytest.mark.slow
def test_a_batch_that_redis_stalls_in_says_what_is_certain(place, clock, options):
    address, items = place.address(), points_for(5000)
    watched, stalls = place.open(address, clock=clock).board("b", update="add"), []

    def stalling_clock():
        """It is read before each part is sent."""
        if not stalls and len(watched) >= 2000:
            stalls.extend(stack.enter_context(server.silent()) for server in place.servers)
        return clock()

    board = place.open(address, clock=stalling_clock, timeout=2)["b"]
    with ExitStack() as stack, pytest.raises(StoreError) as caught:
        board.submit_many(items, **options)
    error = caught.value
    assert isinstance(error, leaderboard.BatchError)
    stored = scores(watched)
    assert stored == items[: len(stored)]
    assert 1000 <= error.applied <= len(stored) <= error.applied + error.uncertain <= len(items)
    if options:
        assert watched.submit_many(items, **options) == len(items)
        assert scores(watched) == items
