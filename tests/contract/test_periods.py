from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from leaderboard import BoardClosed, InvalidInput, Submission
from tests.support.helpers import keys, scores, utc

HOUR = timedelta(hours=1)


def test_the_new_period_is_there_when_the_clock_crosses(store, clock):
    weekly = store.periodic("w", cycle="weekly", tz="Europe/Istanbul", update="add")
    clock.now = utc(2027, 1, 3, 20, 59, 59, 999999)
    assert [weekly.submit("ana", 5).period for _ in range(3)] == ["2026-W53"] * 3
    pinned, version = weekly.current(), weekly.version
    assert (weekly.rank("ana"), keys(weekly.top())) == (1, ["ana"])
    clock.advance(microseconds=1)
    assert (weekly.rank("ana"), weekly.top(), weekly.key()) == (None, [], "2027-W01")
    assert weekly.version > version
    assert scores(pinned) == scores(weekly.previous()) == [("ana", 15)]
    assert weekly.submit("ana", 1) == (1, 1, None, None, True, "2027-W01")


def test_keys_and_bounds(store):
    assert store.periodic("w", cycle="weekly").key(utc(2024, 12, 31)) == "2025-W01"
    start, end = store.periodic("d", cycle="daily", tz="America/New_York").bounds("2022-03-13")
    assert end - start == 23 * HOUR


def test_reading_creates_nothing(store, clock):
    daily = store.periodic("d", cycle="daily")
    assert (daily.period("2020-01-01").top(), len(daily), daily.previous().rank("a")) == (
        [],
        0,
        None,
    )
    daily.submit("a", 1, only="existing")
    assert daily.keys() == []
    daily.submit_many(Submission("a", 1, at=clock.ago(days=days)) for days in (0, 9, 2))
    assert daily.keys() == ["2026-12-21", "2026-12-28", "2026-12-30"]


def test_keep_counts_calendar_periods(store, clock):
    daily = store.periodic("d", cycle="daily", keep=3)
    daily.submit("a", 1)
    first = daily.current()
    clock.advance(days=2)
    assert (daily.keys(), first.rank("a")) == (["2026-12-30"], 1)
    clock.advance(days=1)
    assert (daily.keys(), first.rank("a"), first.top()) == ([], None, [])
    assert not daily.submit("a", 2, at=clock.ago(days=3)).changed
    assert not first.submit("a", 2).changed
    assert daily.submit("a", 2, at=clock.ago(days=2)).changed


def test_tokens_and_hiding_span_periods(store, clock):
    hourly = store.periodic("h", cycle="hourly", update="add")
    hourly.submit_many(Submission("a", 1, at=clock.ago(hours=hours)) for hours in range(1, 450))
    first = hourly.submit("a", 5, token="t")
    clock.advance(hours=1)
    assert hourly.submit("a", 5, token="t") == first
    hourly.hide("a")
    assert [len(hourly.period(key)) for key in hourly.keys()[::7]] == [0] * 65
    assert (hourly.get("a"), hourly.submit("a", 1).rank) == (None, None)
    hourly.previous().unhide("a")
    assert hourly.rank("a") == hourly.at(clock.ago(hours=449)).rank("a") == 1


def test_freezing_one_period_or_all(store, clock):
    daily = store.periodic("d", cycle="daily")
    daily.previous().freeze()
    with pytest.raises(BoardClosed, match="2026-12-29"):
        daily.submit("a", 1, at=clock.ago(days=1))
    assert daily.submit("a", 1).changed
    daily.freeze()
    clock.advance(days=1)
    with pytest.raises(BoardClosed):
        daily.submit("a", 1)


def test_a_period_takes_only_its_own_times(store, clock):
    yesterday = store.periodic("d", cycle="daily").previous()
    assert yesterday.submit("late", 1).period == "2026-12-29"
    with pytest.raises(InvalidInput, match="not in period 2026-12-29"):
        yesterday.submit_many([*[("a", 1)] * 1500, Submission("b", 1, at=clock.now)])
    assert keys(yesterday) == ["late"]


def test_rank_movement(store, clock):
    daily = store.periodic("d", cycle="daily")
    daily.submit_many({"a": 3, "b": 2})
    clock.advance(days=1)
    daily.submit_many({"b": 9, "new": 5, "a": 1})
    assert daily.previous_ranks(daily.top()) == {"b": 2, "new": None, "a": 1}


def test_a_scan_stays_in_its_period(store, clock):
    daily = store.periodic("d", cycle="daily")
    daily.submit_many((f"p{n}", n) for n in range(200))
    entries = iter(daily)
    next(entries)
    clock.advance(days=1)
    assert len(list(entries)) == 199


def test_a_day_that_turns_at_four(store):
    berlin = ZoneInfo("Europe/Berlin")
    start = datetime(2026, 1, 1, 4, tzinfo=berlin)
    store.periodic("d", cycle=timedelta(days=1), start=start, tz="Europe/Berlin")
    result = store["d"].submit("a", 1, at=datetime(2026, 7, 2, 3, 59, tzinfo=berlin))
    assert result.period == "2026-07-01T04:00:00+02:00"
    assert keys(store["d"].period(result.period)) == ["a"]


def test_a_cycle_function(place, clock):
    def quarter(local):
        return f"Q{(local.month + 2) // 3} {local.year}"

    address = place.address()
    store = place.open(address, clock=clock)
    board = store.periodic("q", cycle=quarter, tz="Asia/Tokyo")
    clock.now = utc(2026, 12, 31, 14, 59, 59, 900000)
    assert [board.submit("a", n).period for n in (1, 2)] == ["Q4 2026"] * 2
    clock.advance(seconds=0.1)
    assert (board.rank("a"), board.submit("a", 1).period) == (None, "Q1 2027")
    assert store.submit("b", {"q": 1}, at=utc(2026, 2, 1))["q"].period == "Q1 2026"
    assert board.keys() == ["Q1 2026", "Q4 2026", "Q1 2027"]
    assert scores(board.previous()) == [("a", 2)]
    with pytest.raises(InvalidInput, match="bounds"):
        board.bounds("Q4 2026")
    if place.kind != "memory":
        store.close()
        reopened = place.open(address, clock=clock)["q"]
        assert scores(reopened.period("Q4 2026")) == [("a", 2)]
        assert reopened.version == reopened.period("Q4 2026").version
        with pytest.raises(InvalidInput, match="cycle=function"):
            reopened.top()


def test_unknown_names_show_a_valid_one(store):
    with pytest.raises(InvalidInput, match=r"'Europe/Istambul'.*'Europe/Istanbul'"):
        store.periodic("p", cycle="daily", tz="Europe/Istambul")
    with pytest.raises(InvalidInput, match=r"'weekly'.*'fortnightly'"):
        store.periodic("p", cycle="fortnightly")
    with pytest.raises(InvalidInput, match="needs a cycle"):
        store.periodic("p")
    with pytest.raises(InvalidInput, match=r"'2025-W53'.*'2026-W53'"):
        store.periodic("p", cycle="weekly").period("2025-W53")


@pytest.mark.parametrize(
    ("update", "by_hour"),
    [("add", [9, 4, 1, None]), ("best", [5, 3, 1, None]), ("replace", [1, 1, 1, None])],
)
def test_a_window_folds_its_live_steps(store, clock, update, by_hour):
    board = store.rolling("r", window=3 * HOUR, step=HOUR, update=update)
    for hours, score in [(1, 3), (0, 1), (2, 5)]:
        board.submit("a", score, at=clock.ago(hours=hours))
    assert not board.submit("a", 99, at=clock.ago(hours=2, microseconds=1)).changed
    for expected in by_hour:
        assert (board.rank("a"), board.score("a")) == (expected and 1, expected)
        clock.advance(hours=1)


def test_data_returns_with_the_next_best_score(store, clock):
    board = store.rolling("r", window=2 * HOUR, step=HOUR)
    board.submit("a", 9, data="first")
    clock.advance(hours=1)
    board.submit("a", 4, data="second")
    assert board.get("a").data == "first"
    clock.advance(hours=1)
    assert (board.score("a"), board.get("a").data) == (4, "second")


def test_retiring_more_players_than_a_chunk(store, clock):
    board = store.rolling("r", window=2 * HOUR, step=HOUR, update="add")
    board.submit_many((f"p{n}", 100) for n in range(2500))
    clock.advance(hours=1)
    board.submit_many((f"p{n}", n) for n in range(1200))
    clock.advance(hours=1)
    assert board.submit("p0", 1200) == (1, 1200, 1200, 0, True, None)
    with pytest.raises(InvalidInput, match="rolling"):
        board.submit("p0", 1, update="best")
