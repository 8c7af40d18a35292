"""Leagues.

The English seasons are from the Fjelstul English Football Database, © 2024 Joshua C. Fjelstul,
Ph.D., github.com/jfjelstul/englishfootball, CC BY-SA 4.0.
"""

import gc
import random
import sys
from collections import Counter, defaultdict
from functools import partial
from operator import itemgetter

import pytest

from leaderboard import BoardClosed, Conflict, InvalidInput, RulesMismatch, StoreError, Submission
from leaderboard.api.features import league_seats
from leaderboard.backends.memory.ranking import Ranking
from tests.support.faults import count_keys
from tests.support.fixtures import blocking, on, on_redis, shared, slow_cases
from tests.support.groups import cohorts_of
from tests.support.helpers import keys, scores, shared_rows, utc
from tests.support.work import work_of

TIERS = ("bronze", "silver", "gold")
RULES = {"cycle": "weekly", "tiers": TIERS, "size": 4, "promote": 1, "demote": 1}


def crowd(size):
    return {f"p{n}": n for n in range(size)}


def test_english_divisions_follow_from_the_first_season(store, clock):
    league = store.league(
        "england",
        cycle="yearly",
        order=("high", "high"),
        tiers=("4", "3", "2", "1"),
        size=(24, 24, 22, 22),
        promote=(4, 2, 2, 0),
        demote=(0, 4, 2, 2),
    )
    seasons, checked = defaultdict(list), 0
    for row in shared_rows("england_1958-65_divisions.csv"):
        seasons[int(row["season"])].append(row)
    for club in seasons[1958]:
        league.place(club["id"], club["division"])
    for year, clubs in sorted(seasons.items()):
        clock.now = utc(year + 70, 6, 1)
        clubs.sort(key=itemgetter("club"))  # The one true tie, in 1959, is published by name.
        for club in clubs:
            average = int(club["goals_for"]) / int(club["goals_against"])
            league.submit(club["id"], (int(club["points"]), average))
        for club in clubs:
            seat = league.seat(club["id"])
            assert (seat.tier, seat.rank) == (club["division"], int(club["position"])), club
            checked += 1
    assert checked == 735


@on("file", "redis")
@pytest.mark.parametrize("processes", [2, *slow_cases(8)])
def test_processes_join_at_the_turn_of_a_week(place, clock, spawn, processes):
    address, players = place.address(), crowd(103)
    league = place.open(address, clock=clock).league("xp", **RULES)
    league.submit_many(players)
    earned = {key: TIERS[max(0, league.seat(key).move)] for key in players}
    remotes = [spawn() for _ in range(processes)]
    for remote in remotes:
        code = """
            import leaderboard, random
            now = [start]
            league = leaderboard.connect(target, clock=lambda: now[0], **options)["xp"]
        """
        remote(code, start=clock(), target=address[0], options=address[1])
    clock.advance(weeks=1)
    for number, remote in enumerate(remotes):
        code = """
            now[0] = turn
            random.Random(number).shuffle(players)
            league.submit_many(dict.fromkeys(players[:5], 1))
            for key in players[5:]:
                league.submit(key, 1)
        """
        remote.send(code, turn=clock(), number=number, players=list(players))
    for remote in remotes:
        remote.answer()
    cohorts = league.cohorts()
    seated = [(entry.key, cohort.tier, entry.score) for cohort in cohorts for entry in cohort]
    assert sorted(seated) == sorted((key, tier, processes) for key, tier in earned.items())
    for tier, size in Counter(earned.values()).items():
        sizes = [len(cohort) for cohort in cohorts if cohort.tier == tier]
        assert sizes == [4] * (size // 4) + [size % 4] * bool(size % 4)


def test_a_hidden_player_keeps_their_tier_when_they_next_play(store, clock):
    league = store.league("xp", **RULES)
    league.submit_many({"cheat": 99, "ana": 3, "bo": 2, "cy": 1})
    league.hide("cheat")
    clock.advance(weeks=1)
    for key in ("bo", "ana", "cheat"):  # The first opens the week; the rest are ordinary submits.
        league.submit(key, 1)
    league.unhide("cheat")
    assert [league.seat(key).tier for key in ("cheat", "ana")] == ["bronze", "silver"]


@pytest.mark.parametrize(("idle", "keep"), [(0, None), (0, 1), (10, None), (10, 2)])
def test_the_tier_depends_neither_on_who_plays_first_nor_on_when(store, clock, idle, keep):
    players = crowd(8)
    leagues = [store.league(f"xp{n}", **RULES, keep=keep) for n in range(3)]
    for league in leagues:
        for key in players:
            league.place(key, "silver")
        league.submit_many(players)
    clock.advance(weeks=1 + idle)
    expected = dict(zip(players, ["bronze", "silver", "silver", "gold"] * 2, strict=True))
    for seed, league in enumerate(leagues):
        for key in random.Random(seed).sample(list(players), len(players)):
            clock.advance(minutes=2)  # Time for an expired week to be deleted between two players.
            assert league.tier(key) == expected[key]
            league.submit(key, 1)
        assert {key: league.seat(key).tier for key in players} == expected


def test_moderating_an_ended_week_changes_no_seat_that_was_taken(store, clock):
    league = store.league("xp", **RULES)
    league.submit_many(crowd(4))
    clock.advance(weeks=1)
    league.submit("p3", 1)
    league.previous().remove("p3")
    league.submit("p2", 1)
    assert [league.seat(key).cohort for key in ("p3", "p2")] == ["silver-1", "silver-1"]


@shared
def test_cohorts_are_there_after_reopening(place, clock):
    address = place.address()
    with place.open(address, clock=clock) as store:
        store.league("xp", **RULES).submit_many(crowd(6))
    league = place.open(address, clock=clock)["xp"]
    assert keys(league.cohort("p4")) == ["p5", "p4"]
    assert league.submit("p0", 9).rank == 1


@on_redis
def test_cohorts_add_no_boards_and_no_keys(place, clock):
    address = place.address()
    store = place.open(address, clock=clock)
    league = store.league("xp", **RULES)
    league.submit("p0", 1)
    with_one = count_keys(place, address)
    league.submit_many(crowd(1200))
    assert len(league.cohorts()) == 300
    assert (store.boards(), count_keys(place, address)) == (["xp"], with_one)


@blocking
@pytest.mark.slow
def test_no_call_grows_with_the_league_at_a_turn_or_an_expiry(place, store, clock, monkeypatch):
    monkeypatch.setattr("leaderboard.backends.memory.state.FREED_AT_ONCE", 20)
    monkeypatch.setattr("leaderboard.api.expiry.AT_ONCE", 20)
    monkeypatch.setattr("leaderboard.api.expiry.SWEPT_AT_ONCE", 0)  # Its order is random.
    monkeypatch.setattr("leaderboard.backends.file.compaction.SLACK", 2**30)

    def costs(size):
        league = store.league(f"xp{size}", **RULES | {"size": 10, "keep": 2})
        league.submit_many(crowd(size))
        first_week = league.current()
        clock.advance(weeks=1)
        turn = work_of(partial(league.submit, "p9", 1), place.servers)
        expiry = []
        for wait in ({"weeks": 1}, {"days": 1, "minutes": 2}):  # A jump is trusted after a day.
            clock.advance(**wait)
            for _ in range(size // 20 + 2 if "minutes" in wait else 1):
                expiry.append(work_of(partial(league.submit, "p0", 1), place.servers))
        assert [league.tier(f"p{n}") for n in (18, 19, size - 1)] == ["bronze", "silver", "silver"]
        left_for_alter = work_of(lambda: store.alter(league.name, keep=9))
        assert len(first_week) == 0
        return turn, max(expiry), left_for_alter

    costs(40)  # Loads the scripts.
    for small, large in zip(costs(600), costs(3000), strict=True):
        assert large <= 1.3 * small


@on("memory")
def test_discarded_cohorts_are_freed_a_few_at_a_time(store, monkeypatch):
    monkeypatch.setattr("leaderboard.backends.memory.state.FREED_AT_ONCE", 20)

    def rankings():
        return sys.getrefcount(Ranking)  # Each instance refers to its class.

    league = store.league("xp", **RULES)
    league.submit_many(crowd(400))
    gc.collect()
    full = rankings()
    league.clear()
    assert rankings() > full - 10
    for _ in range(80):
        league.submit("p0", 1)
    assert rankings() < full - 90


@blocking
def test_tier_is_right_while_the_last_week_played_is_being_deleted(store, clock, monkeypatch):
    league = store.league("xp", **RULES, keep=1)
    league.submit("ana", 1)
    clock.advance(weeks=1)
    league.submit("bo", 1)
    clock.advance(minutes=2)
    next_tiers = league_seats.next_tiers

    async def after_upkeep(*arguments):
        monkeypatch.setattr(league_seats, "next_tiers", next_tiers)
        league.submit("bo", 1)
        return await next_tiers(*arguments)

    monkeypatch.setattr(league_seats, "next_tiers", after_upkeep)
    assert league.tier("ana") == "silver"


def test_settle_gives_the_cohorts(store, clock):
    league = store.league("xp", **RULES | {"size": 2}, settles=True, keep=1)
    league.place("p0", "gold")
    league.submit_many(crowd(23))
    week, prizes = league.key(), []
    for _ in range(3):
        clock.advance(weeks=1)
        league.submit("p2", 1)

    def pay(period, board):
        if period == week:
            prizes.extend((each.id, each.top(1)[0].key) for each in cohorts_of(board))
            assert board.seat("p2").move == 1

    assert league.settle(pay)[0] == week
    assert prizes == [*((f"bronze-{n}", f"p{2 * n}") for n in range(1, 12)), ("gold-1", "p0")]
    for _ in range(2):
        clock.advance(minutes=2)
        league.submit("p2", 1)
    assert (league.settle(pay), league.tier("p4"), league.tier("p3")) == ([], "silver", "bronze")


@pytest.mark.parametrize("refusal", ["frozen", "closes", "opens"])
def test_set_score_seats_a_player_where_submits_are_refused(store, clock, refusal):
    times = {"closes": {"closes": clock.ago(hours=1)}, "opens": {"opens": clock.ago(hours=-1)}}
    league = store.league("xp", **RULES, attempts=1, **times.get(refusal, {}))
    if refusal == "frozen":
        league.freeze()
    with pytest.raises(BoardClosed):
        league.submit("bo", 1)
    assert league.set_score("ana", 5)[:2] == (1, 5)
    assert (scores(league.cohort("ana")), league.attempts_left("ana")) == ([("ana", 5)], 1)


def test_a_refused_submit_takes_no_seat(store):
    league = store.league("xp", **RULES | {"size": 2}, max_score=10)
    league.submit("ana", 1, token="t")
    for score, options in [(11, {}), (1, {"expect": 5})]:
        with pytest.raises((InvalidInput, Conflict)):
            league.submit("bo", score, **options)
    with pytest.raises(InvalidInput):
        league.submit_many([("bo", 1), Submission("ana", 2, token="t")])
    league.submit("cy", 2)
    assert (league.seat("bo"), keys(league.cohort("ana"))) == (None, ["cy", "ana"])


def test_revise_seats_players(store):
    league = store.league("xp", **RULES | {"size": 2})
    results = league.revise(["a", "b", "c"], lambda _: {"a": 1, "b": 2, "c": 0})
    assert {key: result.rank for key, result in results.items()} == {"a": 2, "b": 1, "c": 1}


@pytest.mark.parametrize(
    "changes",
    [
        {"tiers": ()},
        {"tiers": "gold"},
        {"tiers": ("a", "a")},
        {"tiers": ("a", "")},
        {"tiers": ("a", 1)},
        {"size": 0},
        {"size": None},
        {"size": 1001},
        {"size": True},
        {"size": (4, 4)},
        {"promote": 4},
        {"demote": -1},
        {"demote": 0.5},
        {"cycle": None},
        {"cycle": lambda _: "always"},
        {"cap": 5, "update": "best"},
        {"segments": ("",)},
    ],
    ids=min,
)
@on("memory")
def test_bad_rules_make_no_board(store, changes):
    with pytest.raises(InvalidInput):
        store.league("xp", **RULES | changes)
    assert store.boards() == []


def test_bad_input(store):
    league = store.league("xp", **RULES)
    for bad in (None, "", 7, ["ana"]):
        for call in (league.seat, league.cohort, league.tier, lambda k: league.place(k, "gold")):
            with pytest.raises(InvalidInput, match="key"):
                call(bad)
        with pytest.raises(InvalidInput, match="tier"):
            league.place("ana", bad)
    for call in (
        lambda: league.place("ana", "Gold"),
        lambda: league.submit("ana", 1, segments={"": "gold-1"}),
        lambda: league.segment(**{"": "gold-1"}),
        lambda: store.alter("xp", tiers=TIERS[1:]),
        lambda: store.alter("xp", tiers=()),
        lambda: store.alter("xp", size=1),
    ):
        with pytest.raises(InvalidInput):
            call()
    store.periodic("weekly", cycle="weekly")
    with pytest.raises(InvalidInput):
        store.alter("weekly", tiers=TIERS, size=4)
    with pytest.raises(RulesMismatch):
        store.league("weekly")
    assert (league.tier("ana"), len(league)) == ("bronze", 0)


@shared
def test_a_read_only_store_reads_seats_and_places_nobody(place, clock):
    address = place.address()
    place.open(address, clock=clock).league("xp", **RULES).submit("ana", 1)
    clock.advance(weeks=1)
    league = place.open(address, clock=clock, readonly=True).league("xp")
    assert (league.tier("ana"), league.previous().seat("ana").move) == ("silver", 1)
    with pytest.raises(StoreError, match="readonly"):
        league.place("ana", "gold")


@pytest.mark.parametrize(
    ("order", "form"),
    [("high", int), ("low", lambda n: 20 - n), (("high", "low"), lambda n: (n, 99 - n))],
)
def test_only_those_who_reach_promote_from_go_up(store, clock, order, form):
    rules = RULES | {"promote": 3, "keep": 2, "order": order, "promote_from": 10}
    league = store.league("xp", **rules)
    points = {"ana": 11, "bo": 10, "cy": 9, "di": 1, "alone": 2}
    league.submit_many({key: form(each) for key, each in points.items()})
    assert [league.seat(key).move for key in points] == [1, 1, 0, 0, 0]
    clock.advance(weeks=1)
    for key in ("ana", "cy"):
        league.submit(key, form(1))
    assert (league.seat("ana").tier, league.seat("cy").tier) == ("silver", "bronze")
    for _ in range(3):  # Until `keep` has made the first week's moves final.
        assert [league.tier(key) for key in ("bo", "di", "alone")] == ["silver", "bronze", "bronze"]
        clock.advance(weeks=1)
        league.submit("late", form(1))


def test_promote_from_needs_a_league(store):
    with pytest.raises(InvalidInput, match="promote_from needs tiers"):
        store.periodic("b", cycle="weekly", promote_from=1)
