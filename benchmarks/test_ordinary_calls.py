"""No cliff: a call with an option, a rule or a fresh handle, against the plain one beside it."""

import asyncio
import random
import time
from datetime import timedelta
from functools import partial
from itertools import count

import pytest

from benchmarks.workload import entries, lookups, players, race, submits
from leaderboard import Submission, aio, connect

SIZE = 200_000
CALLS = 2000
ROUNDS = 21
COUNTRIES = [a + b for a in "abcdefg" for b in "abcdefg"]
LAND = {key: {"land": COUNTRIES[number % 49]} for number, key in enumerate(players(SIZE))}
_tokens = count()
scores = partial(submits, SIZE, CALLS)
keys = partial(lookups, SIZE, CALLS)


def filled(board):
    if board.rules.segments:
        board.submit_many(Submission(*each, segments=LAND[each[0]]) for each in entries(SIZE))
    else:
        board.submit_many(entries(SIZE))
    return board


def with_tokens(calls=CALLS):
    return [(key, score, f"{next(_tokens):036}") for key, score in submits(SIZE, calls)]


@pytest.fixture(scope="module")
def store():
    with connect("memory://") as store:
        filled(store.board("plain", update="replace"))
        yield store


@pytest.fixture
def compare(benchmark, target):
    """Races each named side, a call and a maker of arguments and a limit, against `peer`."""

    def run(peer_name, peer, sides):
        racing = {name: (call, make) for name, (call, make, _) in sides.items()}
        took = race(benchmark, ROUNDS, peer=peer, **racing)
        for name, (_, _, limit) in sides.items():
            target(f"{name} / {peer_name}", took[name], took["peer"], "µs", at_most=limit)

    return run


def test_options(compare, store):
    board = store["plain"]

    def dated():
        return [(key, score, time.time() + 1) for key, score in scores()]

    compare(
        "a plain submit",
        (lambda key, score: board.submit(key, score), scores),
        {
            "store[name].submit": (lambda key, n: store["plain"].submit(key, n), scores, 1.15),
            "submit with only": (lambda k, n: board.submit(k, n, only="existing"), scores, 1.4),
            "submit with update": (lambda k, n: board.submit(k, n, update="add"), scores, 1.4),
            "submit with overtaken=5": (lambda k, n: board.submit(k, n, overtaken=5), scores, 2.5),
            "submit with at": (lambda k, n, at: board.submit(k, n, at=at), dated, 1.6),
        },
    )


@pytest.mark.parametrize(("call", "make", "limit"), [("submit", scores, 1.5), ("rank", keys, 2)])
def test_observing(compare, store, call, make, limit):
    with connect("memory://", observe=lambda call: None) as other:
        observed = getattr(filled(other.board("plain", update="replace")), call)
        plain = getattr(store["plain"], call)
        compare(f"a plain {call}", (plain, make), {f"{call} with observe": (observed, make, limit)})


def test_expect(compare, store):
    board = store["plain"]

    def calls(parity):  # Each side has its own players, so that what it expects still holds.
        own = {key: score for key, score in submits(SIZE, 2 * CALLS) if int(key[-1]) % 2 == parity}
        known = {entry.key: entry.score for entry in board.among(own)}
        return [(key, score, known[key]) for key, score in own.items()]

    expecting = (lambda k, n, old: board.submit(k, n, expect=old), partial(calls, 1), 1.4)
    plain = (lambda key, score, _: board.submit(key, score), partial(calls, 0))
    compare("a plain submit", plain, {"submit with expect": expecting})


def test_rules(compare, store):
    def board(name, **rules):
        return filled(store.board(name, update="replace", **rules)).submit

    def newcomers():  # Each one pushes a player off, or is turned away.
        return [(f"new{next(_tokens)}", score) for _, score in scores()]

    capped = board("capped", cap=SIZE)
    compare(
        "a plain submit",
        (store["plain"].submit, scores),
        {
            "submit with closes": (board("closes", closes=time.time() + 9999), scores, 1.2),
            "submit with attempts": (board("attempts", attempts=1000), scores, 2),
            "submit with cap": (capped, scores, 2),
            "a new player's submit at the cap": (capped, newcomers, 2),
        },
    )
    for name in ("capped", "closes", "attempts"):
        store.drop(name)


def test_a_commit(compare, store):
    board = store["plain"]

    def matches():
        return [(submits(SIZE, 10), f"{next(_tokens):036}") for _ in range(CALLS // 10)]

    def commits():
        return [
            ([Submission(*each, board="plain") for each in match], token)
            for match, token in matches()
        ]

    def one_by_one(match, _):
        for key, score in match:
            board.submit(key, score)

    compare(
        "ten submits",
        (one_by_one, matches),
        {
            "a commit of ten": (lambda match, _: store.commit(match), commits, 2),
            "the same with a token": (lambda m, token: store.commit(m, token=token), commits, None),
        },
    )


def test_fresh_views(compare, store):
    board = filled(store.periodic("weekly", cycle="weekly", segments=("land",)))
    lands = {land: board.segment(land=land) for land in COUNTRIES}

    def members():
        return [(key, LAND[key]["land"], lands[LAND[key]["land"]]) for (key,) in keys()]

    compare(
        "a held segment's",
        (lambda key, _, view: view.rank(key), members),
        {"segment(…).rank": (lambda k, land, _: board.segment(land=land).rank(k), members, 1.5)},
    )
    store.drop("weekly")


def test_a_fresh_period(compare, store):
    board = filled(store.periodic("daily", cycle="daily"))
    held = board.current()
    fresh = (lambda key: board.current().rank(key), keys, 1.5)
    compare("a held period's", (lambda key: held.rank(key), keys), {"current().rank": fresh})
    store.drop("daily")


def test_a_fresh_top(compare, store):
    board = store["plain"]
    fresh = (lambda _: store["plain"].top(10), keys, 1.5)
    compare("a held board's", (lambda _: board.top(10), keys), {"store[name].top(10)": fresh})


def test_among(compare, store):
    board = store["plain"]

    def friends():
        return [(random.sample(players(SIZE), 200),) for _ in range(20)]

    def by_hand(keys):
        return sorted(((board.score(key), key) for key in keys), reverse=True)

    reranked = (partial(board.among, rerank=True), friends, 1.5)
    compare("their scores and a sort", (by_hand, friends), {"among(200, rerank=True)": reranked})


def test_pages(compare, store):
    board, cursors = store["plain"], [None]
    while len(cursors) < SIZE // 100:
        cursors.append(board.page(100, cursors[-1]).next)

    def offsets():
        return [(25, random.randrange(SIZE - 25)) for _ in range(500)]

    def pages():
        return [(25, cursor) for cursor in random.choices(cursors, k=500)]

    compare("top with an offset", (board.top, offsets), {"page": (board.page, pages, 1.5)})


def test_a_file(compare, tmp_path):
    with connect(tmp_path / "scores.db", sync=False) as store:
        rules = {"update": "add", "segments": ("land",)}
        week = timedelta(days=7)
        board = filled(store.board("plain", update="replace"))
        match = [
            filled(store.board("g:all", **rules)).name,
            filled(store.periodic("g:week", cycle="weekly", **rules)).name,
            filled(store.rolling("g:days", window=week, step=week / 7, **rules)).name,
        ]

        def play(key, score, token):
            store.submit(key, dict.fromkeys(match, score), token=token, segments=LAND[key])

        calls = partial(with_tokens, 500)
        compare(
            "a plain one, on a file",
            (lambda key, score, _: board.submit(key, score), calls),
            {
                "a submit with a token": (lambda k, n, t: board.submit(k, n, token=t), calls, 1.5),
                "a match": (play, calls, 3.5),
            },
        )


@pytest.mark.parametrize("sync", [True, False])
def test_an_async_file(compare, tmp_path, sync):
    with connect(tmp_path / "scores.db", sync=sync) as store, asyncio.Runner() as loop:
        board = filled(store.board("plain", update="replace"))
        awaited = loop.run(aio.wrap(store).open("plain"))

        def blocking(calls):
            for key, score in calls:
                board.submit(key, score)

        async def on_the_loop(calls):
            for key, score in calls:
                await awaited.submit(key, score)

        def calls():
            return [(submits(SIZE, 250),)]

        side = (lambda each: loop.run(on_the_loop(each)), calls, 3)
        compare(
            f"blocking, on a file with sync={sync}", (blocking, calls), {"250 async submits": side}
        )
