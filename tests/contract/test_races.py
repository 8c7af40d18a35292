"""Several processes play on one board."""

import pytest

from tests.support.fixtures import on, slow_cases
from tests.support.helpers import scores
from tests.support.model import HOUR
from tests.support.remote import in_all
from tests.support.servers import wait_for

pytestmark = on("file", "redis")


def elo(winner, loser):
    gain = 32 / (1 + 10 ** ((winner - loser) / 400))
    return winner + gain, loser - gain


def ana_wins(entries):
    return dict(zip(entries, elo(entries["ana"].score, entries["bo"].score), strict=True))


@pytest.mark.parametrize("processes", [3, *slow_cases(8)])
def test_revisions_and_attempts_are_as_if_one_came_after_another(place, spawn, processes):
    """One test, as starting the processes is most of its time."""
    target, options = address = place.address()
    store, remotes = place.open(address), [spawn() for _ in range(processes)]
    for remote in remotes:
        remote.send(f"from {__name__} import ana_wins")
    for remote in remotes:
        remote.answer()
        remote.connect(target, **options)

    ladder, serial = store.board("ladder", history=HOUR), (1500, 1500)
    ladder.submit_many({"ana": 1500, "bo": 1500})
    for _ in range(processes * 25 + 1):
        serial = elo(*serial)
    code = """
        ladder = store["ladder"]
        for token in ["shared", *[None] * 25]:
            ladder.revise(["ana", "bo"], ana_wins, token=token)
    """
    in_all(remotes, code)
    assert [score for _, score in scores(ladder)] == pytest.approx(serial, abs=1e-6)

    cup = store.board("cup", update="add", attempts=21)
    code = """
        accepted = 0
        for turn in range(10):
            try:
                token = "shared" if turn == 0 else f"{number}-{turn}" if turn % 2 else None
                accepted += not store["cup"].submit("ana", 1, token=token).replayed
            except leaderboard.OutOfAttempts:
                pass
        accepted
    """
    assert (sum(in_all(remotes, code)), cup.score("ana"), cup.attempts_left("ana")) == (21, 21, 0)

    total = store.board("total", update="add", history=HOUR)
    code = """
        for turn in range(10):
            store["total"].submit("ana", 1000 if turn % 2 else 1, token=f"{number}-{turn}")
            if turn % 2:
                store["total"].void("ana", token=f"{number}-{turn}")
    """
    in_all(remotes, code)
    assert (total.score("ana"), len(total.history("ana"))) == (5 * processes, 10 * processes)


def test_a_slow_revise_finishes_beside_writers_that_never_rest(place, spawn):
    target, options = address = place.address()
    board = place.open(address).board("b", update="add")
    writers = [spawn().connect(target, **options) for _ in range(2)]
    code = """
        board, count = store["b"], 0
        while count < 200_000 and "stop" not in board:
            board.submit_many({"ana": 1, "bo": 1})
            count += 1
            if count == 1:
                say("started")
        count
    """
    assert in_all(writers, code) == ["started"] * 2

    def slowly(entries):
        sum(range(500_000))
        return {key: entry.score + 1_000_000 for key, entry in entries.items()}

    for _ in range(3):
        board.revise(["ana", "bo"], slowly)
    board.submit("stop", 0)
    counts = [writer.answer() for writer in writers]
    assert max(counts) < 200_000
    assert board.score("ana") == board.score("bo") == 3_000_000 + sum(counts)


@pytest.mark.slow
def test_a_closed_board_is_settled_once_across_a_crash(place, spawn, clock):
    target, options = address = place.address()
    cup = place.open(address, clock=clock).board("cup", closes=clock.now + HOUR, settles=True)
    cup.submit("ana", 1)
    paid = []

    def pay(name, board):
        paid.append((name, scores(board)))

    assert cup.settle(pay) == []
    clock.advance(hours=1)
    payer = spawn()
    code = """
        import threading, leaderboard
        store = leaderboard.connect(target, clock=lambda: now, **options)
        store["cup"].settle(lambda name, _: (say(name), threading.Event().wait(600)))
    """
    payer.send(code, target=target, options=options, now=clock())
    assert (payer.answer(), cup.settle(pay), cup.settled) == ("cup", [], False)
    payer.kill()
    wait_for(lambda: cup.settle(pay))
    assert (cup.settle(pay), cup.settled, paid) == ([], True, [("cup", [("ana", 1)])])
