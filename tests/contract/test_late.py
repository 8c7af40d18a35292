"""Results that arrive just after a board has closed, or a league's period has ended."""

from datetime import timedelta

import pytest

from leaderboard import BoardClosed, OutOfAttempts, Submission
from tests.support.helpers import scores, utc

MINUTE = timedelta(minutes=1)
TICK = timedelta(microseconds=1)
END = utc(2027, 1, 4)  # Of the week in which the clock starts.
LEAGUE = {"cycle": "weekly", "tiers": ("tin", "gold"), "size": 2, "promote": 1}


@pytest.fixture
def league(store, clock):
    league = store.league("g:league", **LEAGUE, late=10 * MINUTE, settles=True)
    league.submit_many({"ana": 5, "bo": 3, "gone": 1})
    league.remove("gone")
    clock.now = END + MINUTE
    return league


@pytest.mark.parametrize("cycle", [{}, {"cycle": "monthly"}])
def test_a_closed_board_takes_what_is_dated_before_its_end_for_a_while(store, clock, cycle):
    make = store.periodic if cycle else store.board
    cup = make("cup", closes=END, late=MINUTE, update="add", **cycle)
    for clock.now in (END - TICK, END, END + MINUTE - TICK):
        cup.submit("ana", 1, at=END - TICK)
        for when in ({}, {"at": END}) if clock.now >= END else ():
            with pytest.raises(BoardClosed, match="closed at"):
                cup.submit("ana", 10, **when)
    clock.now += TICK
    with pytest.raises(BoardClosed, match="closed at"):
        cup.submit("ana", 10, at=END - TICK)
    assert scores(cup) == [("ana", 3)]


def test_a_batch_is_in_time_only_if_all_of_it_is(store, clock):
    cup = store.board("cup", closes=END, late=MINUTE, attempts=1)
    clock.now, in_time = END, [Submission(key, 1, at=END - MINUTE) for key in ("ana", "bo")]
    with pytest.raises(BoardClosed):
        cup.submit_many([*in_time, ("cy", 1)])
    assert cup.submit_many(in_time) == len(cup) == 2
    with pytest.raises(OutOfAttempts):
        cup.submit("ana", 2, at=END - MINUTE)


def test_a_frozen_board_takes_nothing_late(store, clock):
    cup = store.board("cup", closes=END, late=MINUTE)
    cup.freeze()
    clock.now = END
    with pytest.raises(BoardClosed, match="frozen"):
        cup.submit("ana", 1, at=END - TICK)


def test_a_match_across_the_end_of_a_week_counts_on_all_of_its_boards(store, league):
    store.board("g:all")
    results = store.submit("bo", {"g:league": 4, "g:all": 4}, at=END - TICK, token="m")
    assert tuple(results["g:league"]) == (1, 7, 2, 3, True, "2026-W53")
    assert (league.tier("bo"), league.tier("ana"), len(league)) == ("gold", "tin", 0)


def test_a_late_result_needs_a_seat(store, league):
    with pytest.raises(BoardClosed, match="'cy' has no seat") as refusal:
        league.submit("cy", 9, at=END - TICK)
    assert (refusal.value.board, refusal.value.key) == ("g:league", "cy")
    match = [Submission(key, 2, at=END - TICK, board="g:league") for key in ("cy", "gone")]
    match.append(Submission("cy", 1, board="g:league"))
    results = store.commit(match, skip_closed=True)
    assert [result and result.period for result in results] == [None, "2026-W53", "2027-W01"]
    assert league.previous().seat("gone").cohort == "tin-2"
    assert [cohort.id for cohort in league.cohorts()] == ["tin-1"]


def test_a_seat_in_the_new_week_stays_as_it_is(league):
    league.submit("bo", 1)
    league.submit("bo", 9, at=END - TICK)
    assert (league.previous().seat("bo").move, league.seat("bo").tier) == (1, "tin")


def test_a_leagues_period_is_closed_to_all_else(league, clock):
    with pytest.raises(BoardClosed, match="not the current one"):
        league.previous().submit("ana", 1)
    with pytest.raises(BoardClosed, match="not the current one"):
        league.submit("ana", 1, at=END - timedelta(days=8))
    clock.now = END + 10 * MINUTE
    with pytest.raises(BoardClosed, match="not the current one"):
        league.submit("ana", 1, at=END - TICK)


def test_settling_waits_for_late_results(store, league, clock):
    cup = store.board("cup", closes=END, late=10 * MINUTE, settles=True)
    clock.now = END + 10 * MINUTE - TICK
    assert league.settle(print, grace=0) == cup.settle(print) == []
    clock.now += TICK
    assert league.settle(print, grace=11 * MINUTE) == []
    assert league.settle(lambda *_: None) + cup.settle(lambda *_: None) == ["2026-W53", "cup"]


@pytest.mark.parametrize("has_parts", [False, True])
def test_a_seat_counts_without_an_entry_also_after_playing_on(store, clock, has_parts):
    rules = {"order": "low", "parts": 2} if has_parts else {"history": 9999 * MINUTE}
    league = store.league("b", **LEAGUE, **rules, late=MINUTE)
    clock.now = END - MINUTE

    def play(part, **options):
        return league.submit("ana", 1, part=part if has_parts else None, **options)

    play("x", token="first")
    if not has_parts:
        league.void("ana", token="first")
    clock.now = END
    play("x")
    assert play("y", at=END - TICK).rank == 1
    assert league.previous().seat("ana").cohort == "tin-1"
