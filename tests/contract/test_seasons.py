"""Seasons between chosen moments."""

from datetime import datetime, timedelta

import pytest

from leaderboard import BoardClosed, InvalidInput, RulesMismatch, Submission
from tests.support.fixtures import shared
from tests.support.helpers import scores, utc

TICK, DAY = timedelta(microseconds=1), timedelta(days=1)
MOMENTS = FIRST, SECOND, THIRD, END = [utc(2027, *day) for day in [(1, 5), (2, 9), (2, 11), (6, 1)]]
KEYS = [moment.isoformat() for moment in MOMENTS[:-1]]


def play_each_season(board, clock):
    for number, clock.now in enumerate(MOMENTS[:-1]):
        board.submit("ana", number)


def test_a_season_lasts_from_one_moment_to_the_next(store, clock):
    board = store.periodic("b", cycle=MOMENTS, update="add")
    for clock.now in (FIRST, SECOND - TICK, SECOND, END - TICK):
        board.submit("ana", 1)
    assert [board.period(key).score("ana") for key in board.keys()] == [2, 1, 1]
    assert (board.keys(), board.key(), board.bounds(KEYS[1])) == (KEYS, KEYS[2], (SECOND, THIRD))
    assert board.submit("bo", 1, at=SECOND - TICK).period == KEYS[0]
    assert store["b"].rules.cycle == tuple(MOMENTS)
    store.periodic("b", cycle=[moment.timestamp() for moment in MOMENTS])
    with pytest.raises(RulesMismatch, match="cycle"):
        store.periodic("b", cycle=MOMENTS[:-1])


def test_a_key_is_the_start_in_the_boards_zone(store):
    board = store.periodic("b", cycle=MOMENTS, tz="Asia/Tokyo")
    assert board.key(FIRST) == "2027-01-05T09:00:00+09:00"
    for unknown in (KEYS[0], "2027-06-01T09:00:00+09:00", "winter"):
        with pytest.raises(InvalidInput, match="not a period"):
            board.period(unknown)


@pytest.mark.parametrize(
    ("when", "cause"), [(FIRST - TICK, "before the first"), (END, "after the last")]
)
def test_nothing_is_written_outside_the_seasons(store, clock, when, cause):
    board = store.periodic("b", cycle=MOMENTS, settles=True)
    clock.now = when
    for write in (board.submit, board.set_score, board.current().submit):
        with pytest.raises(BoardClosed, match=cause):
            write("ana", 1)
    clock.now = max(when, SECOND)
    with pytest.raises(BoardClosed, match=cause):
        board.submit_many([Submission("bo", 1, at=FIRST), Submission("ana", 1, at=when)])
    board.at(when).freeze()
    assert (board.at(when).top(), board.keys(), board.settle(print, grace=0)) == ([], [], [])


def test_the_last_seasons_are_kept_and_paid_after_the_end(store, clock):
    board, paid = store.periodic("b", cycle=MOMENTS, keep=2, settles=True), []
    play_each_season(board, clock)
    assert board.settle(lambda key, season: paid.append(scores(season))) == KEYS[:1]
    clock.now = END + DAY
    assert board.settle(lambda key, season: paid.append(scores(season))) == KEYS[1:]
    assert paid == [[("ana", number)] for number in range(3)]
    assert (board.keys(), board.top(), scores(board.previous())) == (KEYS[1:], [], paid[-1])


def test_a_league_promotes_from_season_to_season(store, clock):
    tiers = "tin", "iron", "gold", "gem"
    league = store.league("b", cycle=MOMENTS, tiers=tiers, size=5, promote=1, late=DAY)
    with pytest.raises(BoardClosed, match="before the first"):
        league.submit("ana", 1)
    play_each_season(league, clock)
    clock.now = END
    assert league.submit("ana", 5, at=END - TICK).score == 7
    assert (league.previous().seat("ana").tier, league.tier("ana")) == ("gold", "gem")


@pytest.mark.parametrize("more", [{}, {"ties": "key"}])
def test_moments_ahead_can_be_moved_and_added(store, clock, more):
    board = store.periodic("b", cycle=MOMENTS[:3], update="add")
    clock.now = FIRST
    board.submit("ana", 1)
    running, dropped = board.current(), board.at(SECOND)
    store.alter("b", cycle=[FIRST, THIRD, END], **more)
    assert board.bounds() == (FIRST, THIRD)
    clock.now = SECOND
    assert board.submit("ana", 1).score + 1 == running.submit("ana", 1, at=SECOND).score == 3
    with pytest.raises(BoardClosed, match="no longer a season"):
        dropped.submit("ana", 1)
    clock.now = END + DAY
    with pytest.raises(BoardClosed):
        board.submit("ana", 1)
    store.alter("b", cycle=[FIRST, THIRD, END, END + 9 * DAY])
    assert board.submit("ana", 1).period == END.isoformat()


@shared
@pytest.mark.parametrize("write", ["submit", "set_score"])
def test_another_process_follows_new_moments(place, clock, write):
    address = place.address()
    here, there = (place.open(address, clock=clock) for _ in range(2))
    board, start = here.periodic("b", cycle=MOMENTS), clock.now + DAY
    assert board.key() == "pre-season"
    there.alter("b", cycle=[start, END])
    clock.now = start
    assert getattr(board, write)("ana", 1).period == board.key() == start.isoformat()


def test_the_past_cannot_be_altered(store, clock):
    board = store.periodic("b", cycle=MOMENTS)
    clock.now = SECOND
    for cycle in (MOMENTS[1:], [FIRST, SECOND + TICK, END], [FIRST - DAY, *MOMENTS]):
        with pytest.raises(InvalidInput, match="has passed"):
            store.alter("b", cycle=cycle)
    with pytest.raises(InvalidInput, match="cycle cannot change"):
        store.alter("b", cycle="weekly")
    clock.now = THIRD - TICK
    board.submit("ana", 1, at=THIRD)
    with pytest.raises(InvalidInput, match="already in use"):
        store.alter("b", cycle=[FIRST, SECOND, END])
    assert board.rules.cycle == tuple(MOMENTS)


def test_seasons_travel_in_a_dump(store, clock, place, tmp_path):
    play_each_season(store.periodic("b", cycle=MOMENTS, history=999 * DAY), clock)
    store.dump(tmp_path / "dump")
    other = place.open(place.address(), clock=clock)
    other.load(tmp_path / "dump")
    assert (other["b"].keys(), other["b"].history("ana")) == (KEYS, store["b"].history("ana"))


@pytest.mark.parametrize(
    ("cycle", "cause"),
    [
        ([], "moments, not 0"),
        ([FIRST], "the end of the last"),
        (list(range(1002)), "up to 1,000"),
        ([SECOND, FIRST], "in order"),
        ([FIRST, FIRST], "in order"),
        ([datetime(2027, 1, 1), END], "naive"),
        (["2027-01-01", END], "aware datetime"),
    ],
)
def test_bad_moments_name_the_cause(store, cycle, cause):
    with pytest.raises(InvalidInput, match=cause):
        store.periodic("b", cycle=cycle)


@pytest.mark.parametrize("moments", [[FIRST, SECOND], [FIRST, END]])
def test_an_old_handle_walks_through_the_season_that_is_current_by_now(store, clock, moments):
    board = store.periodic("b", cycle=moments, segments=("land",))
    clock.now, land = FIRST, board.segment(land="tr")
    board.submit("ana", 1, segments={"land": "tr"})
    store.alter("b", cycle=[FIRST, SECOND, END])
    clock.now = SECOND
    store.submit("bo", {"b": 2}, segments={"land": "tr"})
    assert scores(board) == scores(land) == scores(board.find("bo")) == [("bo", 2)]
