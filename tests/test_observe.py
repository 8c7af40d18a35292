"""Observing calls: what does not depend on the store."""

import asyncio

import pytest

import leaderboard
from leaderboard import aio


def names(calls):
    return [call.name for call in calls]


def test_an_observers_own_calls_are_not_reported():
    seen = []
    store = leaderboard.connect("memory://", observe=lambda call: seen.append(store.boards()))
    list(store.board("b").scan())
    assert seen == [["b"], ["b"]]


def test_an_observers_failure_does_not_bring_the_callers_error_into_the_log(caplog):
    def observe(call):
        try:
            raise ConnectionError
        except ConnectionError as error:
            raise RuntimeError from error

    board, key = leaderboard.connect("memory://", observe=observe).board("b"), "private"
    try:
        board.submit(key, 1, expect=0)
    except leaderboard.Conflict:
        board.score(key)
    assert [each.levelname for each in caplog.records] == ["ERROR"] * 3
    assert key not in caplog.text


def test_a_scan_that_is_dropped_or_closed_is_reported_once():
    calls = []
    board = leaderboard.connect("memory://", observe=calls.append).board("b")
    board.submit_many({"ana": 1, "bo": 2})
    calls.clear()
    board.scan()
    next(board.scan())
    scan = board.scan()
    scan.close()
    assert list(scan) == []
    del scan
    assert [(call.name, call.error) for call in calls] == [("scan", None)] * 3


def test_a_scan_that_feeds_another_call_leaves_that_one_running():
    calls = []
    store = leaderboard.connect("memory://", observe=calls.append)
    old, new = store.board("old"), store.board("new")
    old.submit_many({"ana": 1, "bo": 2})
    calls.clear()
    new.submit_many((entry.key, old.score(entry.key)) for entry in old.scan())
    assert names(calls) == ["scan", "submit_many"]


def test_a_wrapped_store_keeps_its_observer_and_a_cancellation_is_an_error():
    calls = []

    async def play():
        store = aio.wrap(leaderboard.connect("memory://", observe=calls.append))
        board = await store.board("b", feed=60)
        waiting = asyncio.create_task(board.changes(wait=60))
        await asyncio.sleep(0)
        await board.version
        await board.version()
        await board.scan().aclose()
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting

    asyncio.run(play())
    assert names(calls) == ["board", "version", "version", "scan", "changes"]
    assert isinstance(calls[-1].error, asyncio.CancelledError)


def test_a_task_that_outlives_the_call_that_started_it_is_observed():
    calls, tasks = [], []

    async def play():
        store = await aio.connect("memory://", observe=calls.append)
        board = await store.board("b", closes=1, settles=True)
        await board.settle(lambda key, board: tasks.append(asyncio.create_task(board.top())))
        await tasks[0]

    asyncio.run(play())
    assert names(calls) == ["board", "settle", "top"]
