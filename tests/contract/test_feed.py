"""The feed. The state machine also folds one, and holds that to the model after every step."""

import asyncio
import io
import sqlite3
import threading
from contextlib import closing, nullcontext
from dataclasses import astuple

import pytest

import leaderboard
from leaderboard import FeedGap, InvalidInput, Submission
from leaderboard.api.copies.alter import Rebuild
from leaderboard.api.tooling import replace_whole
from leaderboard.backends.records import FEED
from tests.support.awaited import _wait
from tests.support.fixtures import blocking, on, quick_on
from tests.support.inside import stored_records
from tests.support.servers import RedisServer, wait_for

DAY = 86_400
AFRESH = (None,) * 3


def moves(changes):
    return [(each.key, each.previous_score, each.score) for each in changes]


@quick_on("memory", "file", "redis", "aio-redis")
def test_a_change_says_what_the_result_did(store, clock):
    board = store.periodic("g", cycle="daily", feed=DAY, order=("high", "low"))
    start = board.feed_end()
    assert board.changes() == board.changes(start) == []
    board.submit("ana", (30, 2))
    board.submit("bo", (20, 1.5))
    for _ in range(2):
        board.submit("bo", (40, 1), token="match")
    board.submit("bo", (1, 1))
    board.submit_many([Submission("cy", (5, 5), token="bulk"), ("cy", (6, 6))])
    changes = board.changes(start)
    assert [astuple(each)[1:] for each in changes] == [
        (key, "2026-12-30", score, before, rank, previous_rank, clock.now, token)
        for key, score, before, rank, previous_rank, token in [
            ("ana", (30, 2), None, 1, None, None),
            ("bo", (20, 1.5), None, 2, None, None),
            ("bo", (40, 1), (20, 1.5), 1, 2, "match"),
            ("cy", (5, 5), None, None, None, "bulk"),
            ("cy", (6, 6), (5, 5), None, None, None),
        ]
    ]
    assert board.changes(changes[0].cursor, limit=2) == changes[1:3]
    assert board.feed_end() == changes[-1].cursor


def test_a_commit_and_a_void_have_the_ranks_of_their_results(store):
    board = store.board("g", feed=DAY, history=DAY)
    board.submit_many({"ana": 1, "bo": 2})
    cursor = board.feed_end()
    results = store.commit([Submission("ana", 5, board="g"), Submission("cy", 9, board="g")])
    results += [board.submit("bo", 99, token="t"), board.void("bo", token="t")]
    board.submit("bo", 0, token="of no effect")
    board.void("bo", token="of no effect")
    assert [(each.rank, each.previous_rank) for each in board.changes(cursor)] == [
        (each.rank, each.previous_rank) for each in results
    ]


def test_a_leagues_ranks_are_those_in_the_cohort(store):
    league = store.league("g", cycle="weekly", tiers=("tin", "gold"), size=2, feed=DAY)
    results = [league.submit(key, score) for score, key in enumerate("abcab", 1)]
    assert [(each.rank, each.previous_rank) for each in league.changes()] == [
        (each.rank, each.previous_rank) for each in results
    ]
    assert league.mirror(max_age=0).top() == league.top()


@on("aio-file", "aio-redis", slow=["aio-memory", "aio-cluster"])
def test_submits_that_share_a_commit_are_each_listed_unless_refused(store):
    board = store.board("g", feed=DAY, update="add")
    board.submit("ana", 1)

    async def together():
        expects = [{"expect": -1} if number % 5 == 0 else {} for number in range(50)]
        submits = (board.inner.submit("ana", 1, **given) for given in expects)
        await asyncio.gather(*submits, return_exceptions=True)

    _wait(together())
    assert moves(board.changes()) == [("ana", n or None, n + 1) for n in range(41)]


def test_leaving_hiding_and_clearing(store):
    board = store.board("g", feed=DAY, cap=2, keys=int)
    board.submit_many({0: 10, 1: 20})
    cursor = board.feed_end()
    board.submit(2, 30)
    board.submit(3, 1)
    store.hide(2)
    board.submit(2, 40)
    board.amend(1, data="no score")
    board.unhide(2)
    board.remove(1)
    board.clear()
    expected = [(2, None, 30), (0, 10, None), (2, 30, None), (2, None, 40), (1, 20, None), AFRESH]
    assert moves(board.changes(cursor)) == expected


def test_a_step_that_expires_is_no_change(store, clock):
    board = store.rolling("g", window=120, step=60, update="add", feed=DAY)
    board.submit_many({"ana": 5, "bo": 1})
    store.hide("ana")
    clock.advance(seconds=60)
    board.submit("ana", 2)
    cursor = board.feed_end()
    clock.advance(seconds=60)
    store.unhide("ana")
    assert (len(board), moves(board.changes(cursor))) == (1, [("ana", None, 2)])


def test_changes_expire_and_a_cursor_that_missed_some_raises(store, clock):
    board = store.board("g", feed=600)
    start = board.feed_end()
    board.submit_many({"ana": 1, "bo": 2})
    first, last = board.changes()
    clock.advance(seconds=600)
    for _ in range(2):  # While the clock hides them, and once they are deleted.
        for cursor in (start, first.cursor):
            with pytest.raises(FeedGap):
                board.changes(cursor)
        assert board.changes() == board.changes(last.cursor) == []
        for _ in range(3):
            board.submit("ana", 0)
            clock.advance(minutes=2)
    assert stored_records(board, FEED) == []
    board.submit("cy", 3)
    assert moves(board.changes(last.cursor)) == moves(board.changes()) == [("cy", None, 3)]


@on("memory")
def test_bad_arguments(store):
    board = store.board("g", feed=DAY)
    for bad in (
        {"after": "x"},
        {"after": 7},
        {"after": "9" * 16 + "-1"},
        {"limit": 0},
        {"wait": -1},
    ):
        with pytest.raises(InvalidInput):
            board.changes(**bad)
    with pytest.raises(FeedGap):
        board.changes("1-1")
    with pytest.raises(InvalidInput, match="has no feed"):
        store.board("plain").changes()


@quick_on("file", "aio-redis")
def test_it_waits_for_a_first_change(store):
    board = store.board("g", feed=DAY)
    assert board.changes(wait=0.01) == []
    writer = threading.Timer(0.05, board.submit, ["ana", 1])
    writer.start()
    assert moves(board.changes(wait=60)) == [("ana", None, 1)]
    writer.join()


@blocking
@pytest.mark.parametrize("cycle", [None, "daily"])
def test_an_erased_player_leaves_the_feed_whole_and_no_trace(place, clock, cycle):
    store = place.open(address := place.address(), clock=clock)
    board = store.periodic("g", cycle=cycle, feed=DAY) if cycle else store.board("g", feed=DAY)
    board.submit("ana", 1)
    board.submit("secret-name", 2, token="secret-token")
    board.submit("bo", 3)
    board.submit("secret-name", 4)
    cursors = [each.cursor for each in board.changes()]
    store.erase("secret-name")
    for cursor, left in zip(cursors, (["bo"], ["bo"], [], []), strict=True):
        *found, last = [each.key for each in board.changes(cursor)]
        assert (list(filter(None, found)), last) == (left, None)
    store.dump(dump := io.BytesIO())
    assert b"secret" not in dump.getvalue()
    store.close()
    assert place.kind != "file" or b"secret" not in address[0].read_bytes()
    for server in place.servers:
        held = map(server.client.dump, server.client.keys(f"{address[1]['prefix']}*"))
        assert not any(b"secret" in each for each in held)


@blocking
def test_a_cursor_goes_on_through_an_alter_and_the_writes_during_it(store, monkeypatch):
    board, swap, late = store.board("g", feed=DAY), Rebuild._swap, ["cy"]
    board.submit("ana", 1)
    cursor = board.feed_end()
    board.submit("bo", 2)
    store.alter("g", feed=2 * DAY)

    async def end_the_pause_once(self, pause):
        if late:
            await self._session.end_pause(pause)
        if not (swapped := await swap(self, pause)):
            board.submit(late.pop(), 3)
        return swapped

    monkeypatch.setattr(Rebuild, "_swap", end_the_pause_once)
    store.alter("g", order="low")
    board.submit("ana", 0)
    assert moves(board.changes(cursor)) == [("bo", None, 2), ("cy", None, 3), AFRESH, ("ana", 1, 0)]


def test_no_cursor_goes_on_over_a_time_without_the_rule(store):
    board = store.board("g", feed=DAY)
    cursors = [board.feed_end(), board.submit("ana", 1) and board.feed_end()]
    store.alter("g", feed=None)
    board.submit("unseen", 2)
    assert stored_records(board, FEED) == []
    store.alter("g", feed=DAY)
    end = board.feed_end()
    board.submit("bo", 3)
    for cursor in cursors:
        with pytest.raises(FeedGap):
            board.changes(cursor)
    assert moves(board.changes(end)) == moves(board.changes()) == [("bo", None, 3)]


@blocking
def test_a_copy_has_the_feed_and_a_restore_undoes_later_cursors(place, store, clock):
    board = store.board("g", feed=DAY)
    board.submit_many({"ana": 1.5, "gone": 2})
    store.erase("gone")
    store.copy_to(other := place.open(clock=clock))
    assert other["g"].changes() == board.changes()
    store.dump(dump := io.BytesIO())
    saved = board.feed_end()
    board.submit("bo", 2)
    undone = board.feed_end()
    store.load(io.BytesIO(dump.getvalue()), overwrite=True)
    for _ in range(2):
        with pytest.raises(FeedGap):
            board.changes(undone)
        board.submit("bo", 2)
    assert moves(board.changes(saved)) == [AFRESH, ("bo", None, 2)]


@blocking
def test_an_import_that_replaces_all_entries_keeps_the_feed(store):
    board = store.board("g", feed=DAY)
    cursor = board.feed_end()
    board.submit("ana", 1)
    replace_whole(store, "g", board.rules, lambda new: new.submit("bo", 2), lambda: None)
    assert moves(board.changes(cursor)) == [("ana", None, 1), AFRESH]


CONSUMER = """
    while True:
        for change in store["g"].changes(cursor, limit=7, wait=60):
            say([cursor := change.cursor, change.score])
"""


class Consumer:
    """Runs in a process that is killed once it has seen a score, and goes on in the next."""

    def __init__(self, spawn, cursor):
        self.spawn, self.cursor, self.scores = spawn, cursor, []

    def run_until(self, score, target, **options):
        process = self.spawn().connect(target, **options)
        process.send(CONSUMER, cursor=self.cursor)
        while score not in self.scores:
            self.cursor, seen = process.answer()
            self.scores.append(seen)
        for self.cursor, seen in process.kill():
            self.scores.append(seen)


def play(board, count):
    for _ in range(count):
        board.submit("ana", 1)


@pytest.mark.slow
def test_a_killed_consumer_misses_nothing_across_compaction_and_an_alter(tmp_path, spawn):
    with leaderboard.connect(path := tmp_path / "s.db", sync=False) as store:
        board, other = store.board("g", update="add", feed=DAY), store.board("other", update="add")
        consumer = Consumer(spawn, board.feed_end())
        play(board, 500)
        consumer.run_until(100, path)
        play(board, 500)
        play(other, 30_000)
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("SELECT count(*) FROM log").fetchone()[0] < 30_000
        consumer.run_until(600, path)
        store.alter("g", ties="key")
        play(board, 10)
        consumer.run_until(1010, path)
    assert consumer.scores == [*range(1, 1001), None, *range(1001, 1011)]


@pytest.mark.slow
@pytest.mark.parametrize("mishap", ["restart", "failover"])
@pytest.mark.parametrize("loses_writes", [False, True])
def test_a_killed_consumer_misses_nothing_on_redis_or_is_told(
    tmp_path, spawn, mishap, loses_writes
):
    with (
        RedisServer(tmp_path) as primary,
        RedisServer(tmp_path, f"replicaof 127.0.0.1 {primary.port}") as replica,
    ):
        with leaderboard.connect(primary.url) as store:
            board = store.board("g", update="add", feed=DAY)
            consumer = Consumer(spawn, board.feed_end())
            play(board, 200)
            consumer.run_until(20, primary.url)
            play(board, 100)
            with wait_for(lambda: leaderboard.connect(replica.url, readonly=True)) as behind:
                wait_for(lambda: behind["g"].score("ana") == 300)
            primary.client.save()
            replica.run("REPLICAOF", "NO", "ONE")
            if loses_writes:
                play(board, 5)
                consumer.run_until(305, primary.url)
        primary.kill()
        if mishap == "restart":
            primary.start()
        url = (primary if mishap == "restart" else replica).url
        with leaderboard.connect(url) as store:
            play(store["g"], 20)
        with pytest.raises(FeedGap) if loses_writes else nullcontext():
            consumer.run_until(320, url)
        assert consumer.scores == list(range(1, 306 if loses_writes else 321))


def test_the_cursor_of_an_empty_feed_does_not_go_on_after_a_drop(store):
    cursor = store.board("b", feed=DAY).feed_end()
    store["b"].submit("ana", 1)
    store.drop("b")
    board = store.board("b", feed=DAY)
    board.submit("bo", 1)
    with pytest.raises(FeedGap):
        board.changes(cursor)


def test_a_players_export_has_their_changes(store, clock):
    board = store.board("b", feed=DAY, order=("high", "low"))
    board.submit("bo", (9, 9))
    board.submit("ana", (1, 2), token="m")
    board.remove("ana")
    first, last = store.export_player("ana")["boards"]["b"]["changes"]
    assert first == {
        "period": None,
        "score": [1, 2],
        "previous_score": None,
        "rank": 2,
        "previous_rank": None,
        "at": clock.now.isoformat(),
        "token": "m",
    }
    assert (last["previous_score"], last["score"]) == ([1, 2], None)


def test_a_commit_that_names_a_player_twice_lists_its_token_as_sent(store):
    board = store.board("b", feed=DAY, update="add")
    store.commit([Submission("ana", score, board="b") for score in (1, 2)], token="m")
    exported = store.export_player("ana")["boards"]["b"]["changes"]
    assert [change.token for change in board.changes()] == ["m", "m"]
    assert [change["token"] for change in exported] == ["m", "m"]
