"""The calls that the manual recommends: with a token, to several boards, from asyncio."""

import asyncio
import gc
import sys
import time
import tracemalloc
from datetime import timedelta
from functools import partial
from itertools import count
from statistics import median

import pytest
import redis

from benchmarks.peers import Bare, SortedSet
from benchmarks.workload import LIVE_SIZES, MILLION, entries, lookups, players, race, submits
from leaderboard import Submission, aio, connect

CALLS = 20_000
COUNTRIES = [a + b for a in "abcdefg" for b in "abcdefg"]
_matches = count()


def token():
    return f"{next(_matches):036}"  # As long as a UUID.


def with_tokens(size, calls):
    return [(key, score, token()) for key, score in submits(size, calls)]


@pytest.fixture(scope="module")
def million():
    """The same board, blocking and async."""
    store = asyncio.run(_opened())
    board = asyncio.run(store.board("b", update="replace"))
    asyncio.run(board.submit_many(entries(MILLION)))
    blocking = connect("memory://").board("b", update="replace")
    blocking.submit_many(entries(MILLION))
    return blocking, board


async def _opened():
    return await aio.connect("memory://")


def test_a_token(benchmark, target, million):
    board, _ = million
    calls = partial(with_tokens, MILLION, CALLS)
    took = race(
        benchmark,
        token=(lambda key, score, token: board.submit(key, score, token=token), calls),
        plain=(lambda key, score, _: board.submit(key, score), calls),
    )
    target("submit with a token / without, at 1M", took["token"], took["plain"], "µs", at_most=1.5)


def test_reads(benchmark, target, million):
    board, bare = million[0], Bare(entries(MILLION))
    reads = partial(lookups, MILLION, CALLS)

    def neighbours():
        return [(key, 5) for (key,) in lookups(MILLION, CALLS // 4)]

    took = race(
        benchmark,
        rank=(board.rank, reads),
        get=(board.get, reads),
        score=(board.score, reads),
        len=(len, lambda: [(board,)] * CALLS),
        around=(board.around, neighbours),
        bare=(bare.around, neighbours),
    )
    for call, limit in [("get", 1.3), ("score", 0.5), ("len", 0.2)]:
        target(f"{call} / rank, at 1M", took[call], took["rank"], "µs", at_most=limit)
    target("around at 1M / bare", took["around"], took["bare"], "µs", at_most=1)


@pytest.mark.parametrize(("call", "make"), [("submit", submits), ("rank", lookups)])
def test_async(target, million, call, make):
    blocking, awaited = (getattr(board, call) for board in million)

    async def one_round():
        ours, theirs = make(MILLION, CALLS), make(MILLION, CALLS)
        start = time.perf_counter()
        for each in ours:
            await awaited(*each)
        middle = time.perf_counter()
        for each in theirs:
            blocking(*each)
        return (middle - start) * 1e6 / CALLS, (time.perf_counter() - middle) * 1e6 / CALLS

    took = map(median, zip(*(asyncio.run(one_round()) for _ in range(9)), strict=True))
    target(f"async {call} / blocking, at 1M", *took, "µs", at_most=1.2)


def test_a_match(benchmark, target, game):
    store, size = game.store, 100_000
    rules = {"update": "add", "segments": ("country",)}
    week = timedelta(days=7)
    boards = [
        store.board("g:all", **rules),
        store.periodic("g:weekly", cycle="weekly", keep=12, **rules),
        store.rolling("g:7d", window=week, step=week / 168, **rules),
    ]
    homes = {key: {"country": COUNTRIES[n % 49]} for n, key in enumerate(players(size))}
    for board in boards:
        game.filled(board, [Submission(*each, segments=homes[each[0]]) for each in entries(size)])
    plain = game.filled(store.board("g:plain", update="add"), entries(size))

    def match(key, score, token, home):
        scores = {"g:all": score, "g:weekly": score, "g:7d": score}
        store.submit(key, scores, segments=home, token=token)

    def matches():
        return [(*each, homes[each[0]]) for each in with_tokens(size, game.calls)]

    took = race(
        benchmark, match=(match, matches), plain=(plain.submit, partial(submits, size, game.calls))
    )
    name, limit = f"a match / a plain submit, {game.where} at 100k", 3.5 if game.server else 8
    target(name, took["match"], took["plain"], "µs", at_most=limit)


def test_a_token_on_redis(benchmark, target, redis_server):
    size, client = LIVE_SIZES["Redis"], redis.Redis(port=redis_server.port)
    peer = SortedSet(client, "plain", entries(size))
    with connect(redis_server.url) as store:
        board = store.board("b", update="add")
        board.submit_many(entries(size))
        calls = partial(with_tokens, size, 2000)
        took = race(
            benchmark,
            ours=(lambda key, score, token: board.submit(key, score, token=token), calls),
            peer=(lambda key, score, _: peer.add(key, score), calls),
        )
    client.flushall()
    name = "Redis submit with a token / ZINCRBY + ZREVRANK, at 200k"
    target(name, took["ours"], took["peer"], "µs", at_most=1)


def test_the_bytes_of_a_token(target, game):
    size = 50_000
    board = game.filled(game.store.board("b"), entries(1000))
    tracemalloc.start()

    def used():
        gc.collect()
        if game.server:
            return game.server.client.info()["used_memory"]
        return tracemalloc.get_traced_memory()[0]

    before = used()
    if game.server:
        board.submit_many(Submission(key, 0, token=token()) for key, _ in submits(1000, size))
    else:
        for (key,) in lookups(1000, size):
            board.submit(key, 0, token=token())
    each = (used() - before) / size
    tracemalloc.stop()
    if game.server:
        target("a live token with its text, Redis", each, None, "bytes", at_most=320)
    else:
        each -= sys.getsizeof(token())
        target("a live token beside its text, memory", each, None, "bytes", at_most=250)
