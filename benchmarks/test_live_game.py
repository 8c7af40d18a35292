"""What history, voids and commits cost."""

import gc
import tracemalloc
from functools import partial
from itertools import count

import pytest

from benchmarks.workload import entries, lookups, players, race, submits
from leaderboard import Submission

DAY = 86_400
HISTORY = 30 * DAY


def filled(game, name, size, **rules):
    return game.filled(game.store.board(name, update="add", **rules), entries(size))


def test_history_and_voids(benchmark, target, game):
    plain = filled(game, "g:plain", game.size)
    kept = filled(game, "g:kept", game.size, history=HISTORY)
    small = filled(game, "g:small", game.size // 100, history=HISTORY)
    writes, tokens = partial(submits, game.size, game.calls), map(str, count())

    def cheats(board, submits_each):
        """Newcomers, so that each history has just that length."""
        cheaters = [(f"cheat{next(tokens)}", next(tokens)) for _ in range(40)]
        for key, token in cheaters:
            board.submit(key, 1000, token=token)
            board.submit_many([(key, 1)] * (submits_each - 1))
        return [(board, *cheater) for cheater in cheaters]

    def void(board, key, token):
        board.void(key, token=token)

    took = race(
        benchmark,
        plain=(plain.submit, writes),
        kept=(kept.submit, writes),
        void=(void, partial(cheats, kept, 10)),
        small_void=(void, partial(cheats, small, 10)),
        long_void=(void, partial(cheats, kept, 100)),
    )
    for name, ours, peer, limit in [
        ("submit with history / without", "kept", "plain", 1.6),
        ("void / on a board a hundredth the size", "void", "small_void", 2),
        ("void among 100 submits / among ten", "long_void", "void", 10),
    ]:
        target(f"{name}, {game.where}", took[ours], took[peer], "µs", at_most=limit)


def test_a_board_without_the_rules(benchmark, target, game):
    """Both sides run the same code, so this finds only what rules leave behind or leak."""
    size, rules = game.size // 10, {"history": HISTORY, "attempts": 1000, "max_score": 10**9}
    alone, former = filled(game, "alone", size), filled(game, "g:former", size)
    game.store.alter(former.name, **rules)
    former.submit_many(submits(size, 100))
    game.store.alter(former.name, **dict.fromkeys(rules))
    cup = filled(game, "g:cup", size, attempts=1000, closes=game.now + DAY)
    writes = partial(submits, size, game.calls)
    took = race(
        benchmark,
        alone=(alone.submit, writes),
        former=(former.submit, writes),
        cup=(cup.submit, partial(submits, size, game.calls // 10)),
    )
    for name, ours, limit in [
        ("submit once those rules are off / never on", "former", 1.1),
        ("submit with attempts and a closing time / plain", "cup", None),
    ]:
        note = f"{size:,} players"
        target(f"{name}, {game.where}", took[ours], took["alone"], "µs", at_most=limit, note=note)


@pytest.mark.parametrize(("spread", "gap"), [("in an hour", 360), ("over 20 days", 2 * DAY)])
def test_bytes_of_a_kept_submit(target, game, spread, gap):
    size = game.size // 200

    def used():
        if game.server:  # By key, as the server's own buffers come and go.
            client = game.server.client
            return sum(client.memory_usage(key, samples=0) for key in client.keys())
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    def growth(board):
        before = used()
        for _ in range(10):
            board.submit_many(entries(size, 1000))
            game.now += gap
        return used() - before

    plain = game.store.board("g:plain", update="add")
    kept = game.store.board("g:kept", update="add", history=HISTORY)
    players(size)  # The keys are made before the counting starts.
    for board in (plain, kept):
        board.submit("regular", 1)  # So that its keys exist.
    tracemalloc.start()
    entries_alone = growth(plain)
    history = growth(kept) - entries_alone
    full = used()
    for wait in (2 * HISTORY, DAY):  # A jump of the clock is trusted after a day.
        game.now += wait
        kept.submit("regular", 1)
    for _ in range(10 + size // 20):  # Only one player ever returns.
        game.now += 61
        kept.submit("regular", 1)
    left = history - (full - used())
    tracemalloc.stop()
    assert kept.history(players(size)[0]) == []
    name = f"ten a player {spread}, {game.where}"
    target(f"a kept submit, {name}", history / size / 10, None, "bytes", at_most=150)
    target(f"history once expired / before, {name}", left, history, "bytes", at_most=0.25)


def test_a_commit_of_ten(benchmark, target, game):
    size = game.size // 10
    board = filled(game, "g:all", size)
    tokens = map(str, count())

    def matches():
        return [
            ([Submission(key, 5, board=board.name) for (key,) in lookups(size, 10)],)
            for _ in range(game.calls // 10)
        ]

    def commit(match):
        game.store.commit(match, token=next(tokens))

    def one_by_one(match):
        token = next(tokens)
        for each in match:
            board.submit(each.key, each.score, token=token)

    took = race(benchmark, 5, commit=(commit, matches), single=(one_by_one, matches))
    name = f"commit of ten / ten submits, {game.where}"
    target(name, took["commit"], took["single"], "µs", note=f"{size:,} players")
    if game.server:
        game.server.client.config_resetstat()
        for (match,) in (played := matches()):
            commit(match)
        scripts = sum(map(game.server.calls, ("evalsha", "evalsha_ro", "eval", "eval_ro")))
        target("commit of ten, Redis", scripts / len(played), None, "round trips", at_most=1)
