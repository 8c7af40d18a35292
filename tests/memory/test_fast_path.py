"""The fast path when a call is cut short, or the clock is wrong for a moment."""

from contextlib import suppress
from datetime import timedelta
from itertools import count

import pytest

import leaderboard
from leaderboard.backends.records import HISTORY, TOKEN
from tests.support.inside import check_inside
from tests.support.work import at_each_call

DAY = timedelta(days=1)


def interrupted(point, call):
    """Says whether Ctrl-C came before the call was over."""
    calls = count()

    def act():
        if next(calls) == point:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt), at_each_call(act):
        call()
    return next(calls) > point


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("target", ["memory://", "scores.db"])
def test_an_interrupted_match_counts_once_on_every_board(target, clock, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with leaderboard.connect(target, clock=clock, sync=False) as store:
        rules = {"update": "add", "segments": ("land",)}
        boards = [
            store.board("g:all", history=DAY, **rules),
            store.rolling("g:days", window=7 * DAY, step=DAY, **rules),
            store.league("g:xp", cycle="weekly", tiers=("tin",), size=3, **rules),
        ]
        scores = {board.name: 1 for board in boards}
        for key in ("ana", "bo"):
            store.submit(key, scores, token="first")
        for point in count(0, 3 if target == "memory://" else 37):
            key = f"p{point}"

            def play(key=key):
                return store.submit(key, scores, token="m", segments={"land": "se"})

            came = interrupted(point, play)
            assert [board.score(key) for board in boards] in ([None] * 3, [1] * 3)
            assert [result.score for result in play().values()] == [1] * 3
            assert len(boards[0].history(key)) == 1
            if not came:
                break
        check_inside(store)
        assert {len(cohort) for cohort in boards[2].cohorts()[:-1]} == {3}


@pytest.mark.parametrize(
    ("kind", "rules", "token"), [(TOKEN, {"token_ttl": 60}, "t"), (HISTORY, {"history": 60}, None)]
)
def test_expired_records_leave_after_the_clock_was_far_ahead(clock, kind, rules, token):
    store = leaderboard.connect("memory://", clock=clock)
    board = store.board("b", **rules)
    board.submit("ana", 1, token=token)
    clock.advance(days=365)
    board.submit("bo", 1, token=token)
    clock.advance(days=-365)
    for number in range(200):
        clock.advance(seconds=30)
        board.submit(f"p{number}", 1, token=token)
    assert len(list(store._core._backend.engine.state.boards["b"].records[kind])) < 20


@pytest.mark.parametrize("rules", [{}, {"cycle": "daily"}])
def test_a_polled_version_is_the_one_that_a_new_handle_reads(clock, tmp_path, rules):
    with (
        leaderboard.connect(tmp_path / "scores.db", clock=clock) as store,
        leaderboard.connect(tmp_path / "scores.db", clock=clock) as other,
    ):
        board = (store.periodic if rules else store.board)("b", **rules)
        for change in [
            lambda: board.submit("ana", 1),
            lambda: other["b"].submit("bo", 2),
            lambda: clock.advance(days=1),
            lambda: store.alter("b", segments=("land",)),
            board.freeze,
        ]:
            change()
            assert [board.version, board.version] == [other["b"].version] * 2
        assert board._core._fast.version() is not None
