"""One player is merged into another. The state machines mix this with everything else."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import leaderboard
from leaderboard import InvalidInput, StoreError, Submission
from leaderboard.api.session import Transaction
from tests.support import faults
from tests.support.fixtures import blocking, on, shared
from tests.support.helpers import scores
from tests.support.inside import all_stored

HOUR, WEEK = timedelta(hours=1), timedelta(weeks=1)
LEAGUE = {"cycle": "weekly", "tiers": ("tin", "gold"), "size": 2, "promote": 1}


@pytest.mark.parametrize(
    ("update", "score", "hours_ago"), [("best", 9, 3), ("replace", 4, 1), ("add", 13, 1)]
)
def test_a_score_counts_by_the_policy_with_its_own_time(store, clock, update, score, hours_ago):
    board = store.board("b", update=update)
    board.submit("guest", 9, at=clock.ago(hours=3))
    board.submit("ana", 4, at=clock.ago(hours=1))
    store.merge("guest", "ana")
    assert [(e.key, e.score, e.at) for e in board] == [("ana", score, clock.ago(hours=hours_ago))]


def test_no_rule_of_submits_keeps_a_score_out(store, clock):
    closed = store.board("g:closed", closes=clock.now + HOUR, settles=True, attempts=3)
    bounded = store.board("g:bounded", update="add", max_score=10)
    capped = store.board("g:capped", cap=2)
    daily = store.periodic("g:daily", cycle="daily", settles=True, keep=1)
    for board in (closed, bounded, bounded, capped, daily):
        board.submit("guest", 8)
    capped.submit_many({"bo": 9, "ana": 1})
    closed.submit("ana", 2)
    closed.grant_attempts("guest", 2)
    bounded.freeze()
    clock.advance(days=2)
    closed.settle(lambda *_: None)
    store.merge("guest", "ana")
    assert (scores(closed), closed.settled, closed.attempts_left("ana")) == ([("ana", 8)], True, 3)
    assert (scores(bounded), bounded.frozen) == ([("ana", 16)], True)
    assert scores(capped) == [("bo", 9), ("ana", 8)]
    paid = []
    daily.settle(lambda _, period: paid.append(scores(period)))
    assert paid == [[("ana", 8)]]


def test_each_step_expires_in_its_turn_and_one_void_takes_all_back(store, clock):
    recent = store.rolling("g:3h", window=3 * HOUR, step=HOUR, update="add", history=WEEK)
    daily = store.periodic("g:daily", cycle="daily", history=WEEK)
    recent.submit_many(Submission("guest", 10**n, at=clock.ago(hours=n)) for n in range(3))
    daily.submit_many(Submission("guest", 5, at=clock.ago(days=n)) for n in range(2))
    recent.submit("ana", 1000)
    store.merge("guest", "ana")
    assert [(p.score, p.token) for p in daily.history("ana")] == [(5, "merge:guest")] * 2
    store.void("g", "ana", token="merge:guest")
    assert (recent.score("ana"), daily.score("ana"), daily.previous().score("ana")) == (
        1000,
        None,
        None,
    )
    store.unvoid("g", "ana", token="merge:guest")
    for expected in (1111, 1011, 1001, None):
        assert recent.score("ana") == expected
        clock.advance(hours=1)


def test_a_score_stays_in_its_step_though_its_time_is_older(store, clock):
    board = store.rolling("b", window=2 * HOUR, step=HOUR, update="replace")
    for _ in range(2):
        board.submit("guest", 5)
        clock.advance(hours=1)
    clock.advance(minutes=-30)
    store.alter("b", update="add")
    clock.advance(minutes=30)
    store.merge("guest", "ana")
    assert scores(board) == [("ana", 5)]


def test_the_longest_key_can_be_voided(store):
    board, source = store.board("b", history=WEEK), "é" * 128
    board.submit(source, 5)
    store.merge(source, "ana")
    assert board.void("ana", token=f"merge:{source}").previous_score == 5


def test_segments_and_profile_are_those_of_into_where_it_has_them(store):
    board = store.board("b", update="add", segments=("country", "clan"), teams="clan")
    board.submit("guest", 5, segments={"country": "de", "clan": "owls"})
    board.submit("ana", 1, segments={"country": "tr"})
    store.set_profile("guest", {"name": "Visitor"})
    store.merge("guest", "ana")
    assert board.get("ana").segments == {"country": "tr", "clan": "owls"}
    assert (scores(board.teams()), store.find("visitor")) == ([("owls", 6)], ["ana"])
    store.set_profile("other", {"name": "Other"})
    store.merge("other", "ana")
    assert store.profiles(["ana", "other"]) == {"ana": {"name": "Visitor"}}
    assert store.find("other") == []


def test_a_newcomer_takes_over_the_seat_and_its_promotion(store, clock):
    league = store.league("l", **LEAGUE)
    league.submit_many({"guest": 9, "bo": 1, "cy": 1})
    clock.advance(weeks=1)
    store.merge("guest", "ana")
    assert (league.previous().seat("ana").cohort, league.tier("ana")) == ("tin-1", "gold")
    assert league.tier("guest") == "tin"


def test_a_veteran_is_seated_in_their_own_tier(store, clock):
    league = store.league("l", **LEAGUE)
    league.submit_many({"ana": 9, "bo": 1})
    clock.advance(weeks=1)
    league.submit_many({"guest": 5, "visitor": 3, "cy": 1})
    store.merge("guest", "ana")
    store.merge("visitor", "bo")
    assert [league.seat(key).cohort for key in ("ana", "bo")] == ["gold-1", "tin-1"]
    assert (league.submit("ana", 1).score, league.tier("ana")) == (6, "gold")


def test_the_player_is_hidden_where_either_was(store):
    first, second, third = (store.board(name) for name in "abc")
    for board in (first, second):
        board.submit_many({"guest": 5, "ana": 1})
    third.hide("guest")
    first.hide("guest")
    store.merge("guest", "ana")
    assert [board.hidden() for board in (first, second, third)] == [["ana"], [], ["ana"]]
    store.hide("ana")
    store.merge("ana", "bo")
    assert (store.hidden(), store.board("new").hidden(), scores(second)) == (["bo"], ["bo"], [])


def test_int_keys_and_text_keys_are_different_players(store):
    texts, numbers = store.board("g:texts"), store.board("g:numbers", keys=int, history=WEEK)
    texts.submit("7", 1)
    numbers.submit(7, 2)
    store.merge(7, 8)
    assert (scores(texts), scores(numbers)) == ([("7", 1)], [(8, 2)])
    assert numbers.history(8)[0].token == "merge:7"
    for source, into, why in [("7", 8, "one type"), (8, 8, "same player"), ("7", "", "empty")]:
        with pytest.raises(InvalidInput, match=why):
            store.merge(source, into)
    assert (scores(texts), scores(numbers)) == ([("7", 1)], [(8, 2)])


def test_a_sum_out_of_range_leaves_its_family_as_it_was(store):
    small, large = store.board("g:a"), store.board("g:b", update="add")
    small.submit("guest", 1)
    large.submit_many({"guest": 2**53, "ana": 1})
    with pytest.raises(InvalidInput, match=r"on 'g:b'.*range"):
        store.merge("guest", "ana")
    assert scores(small) == [("guest", 1)]
    large.remove("ana")
    store.merge("guest", "ana")
    assert list(store.entries("ana")) == ["g:a", "g:b"]


@shared
def test_periods_are_merged_without_their_cycle_function(place):
    address = place.address()
    board = place.open(address).periodic("b", cycle=lambda _: "season")
    board.submit("guest", 5)
    other = place.open(address)
    other.merge("guest", "ana")
    assert (scores(board), other.entries("ana")) == ([("ana", 5)], {})
    assert other.export_player("ana")["boards"]["b"]["entries"][0]["period"] == "season"


@on("file", "redis")
def test_a_read_only_store_refuses(place):
    place.open(address := place.address()).board("b").submit("guest", 1)
    with pytest.raises(StoreError, match="readonly"):
        place.open(address, readonly=True).merge("guest", "ana")


@blocking
@pytest.mark.parametrize("key", ["guest", "ana"])
@pytest.mark.parametrize("conflicts", [1, 6])
def test_a_submit_between_its_read_and_its_write_counts(store, monkeypatch, key, conflicts):
    board = store.board("b", update="add", history=WEEK, attempts=20)
    board.submit_many({"guest": 100, "ana": 10})
    write, left = Transaction.write, [conflicts]

    def interfere(transaction, batch, ranked=False):
        if not ranked and left[0]:
            left[0] -= 1
            with ThreadPoolExecutor(1) as pool:
                pool.submit(board.submit, key, 1).result()
        return write(transaction, batch, ranked)

    monkeypatch.setattr(Transaction, "write", interfere)
    store.merge("guest", "ana")
    assert (scores(board), board.attempts_left("ana")) == (
        [("ana", 110 + conflicts)],
        18 - conflicts,
    )


@pytest.mark.slow
def test_no_point_is_lost_while_both_players_submit(place):
    store = place.open()
    names = ["g:all", "g:yearly", "g:recent"]
    store.board(names[0], update="add", history=WEEK)
    store.league(names[1], **LEAGUE | {"cycle": timedelta(days=9000), "start": 1e9})
    store.rolling(names[2], update="add", window=WEEK, step=HOUR)

    def play(key):
        for _ in range(150):
            store.submit(key, dict.fromkeys(names, 1))

    with ThreadPoolExecutor(2) as pool:
        players = [pool.submit(play, key) for key in ("guest", "ana")]
        for _ in range(100):
            store.merge("guest", "ana")
        for each in players:
            each.result()
    store.merge("guest", "ana")
    assert [scores(store[name]) for name in names] == [[("ana", 300)]] * 3


def guest_and_account(store, now, banned):
    for family in "ab":
        store.board(f"{family}:all", update="add", attempts=9)
        store.periodic(f"{family}:daily", cycle="daily", update="add")
        for key, days in [("guest", 0), ("guest", 2), ("ana", 2), ("ana", 4), ("bo", 0)]:
            at = now - days * 86_400
            store.submit(key, {f"{family}:all": 1, f"{family}:daily": 1}, at=at)
    store.set_profile("guest", {"name": "Visitor"})
    (store if banned else store["b:daily"]).hide("guest")


def families_of(store):
    """What each family holds, and who is ranked in each of its periods."""
    stored = all_stored(store, but="U")  # Readings of the clock.
    return [
        (
            [stored[f"{family}:{name}"] for name in ("all", "daily")],
            [scores(daily.period(key)) for key in daily.keys()],
        )
        for family in "ab"
        for daily in [store[f"{family}:daily"]]
    ]


@pytest.mark.parametrize("banned", [False, pytest.param(True, marks=pytest.mark.slow)])
@on("file", "redis", slow=["cluster"])
def test_a_merge_that_is_killed_and_repeated_is_one_merge(place, victim, banned):
    code, now = "store.merge('guest', 'ana')", 1_700_000_000

    def run(*fault):
        store = place.open(address := place.address())
        guest_and_account(store, now, banned)
        before = families_of(store)
        return store, before, victim.call(faults.attempt, code, address, *fault)

    whole, _, report = run()
    after = families_of(whole)
    assert whole["a:all"].score("ana") == 4
    total = report["outputs"]
    for point in range(1, total, 5) if banned else faults.points(total, place.kind):
        store, before, _ = run("SIGKILL", point)
        for number, held in enumerate([] if banned else families_of(store)):
            assert held in (before[number], after[number])
        store.merge("guest", "ana")
        assert families_of(store) == after
        for key in ("guest", "ana"):
            assert store.export_player(key) == whole.export_player(key)


@pytest.mark.slow
@on("memory", "redis")
def test_thousands_of_steps_and_periods(store, clock):
    recent = store.rolling("g:recent", window=5000 * HOUR, step=HOUR, update="add", history=WEEK)
    hourly = store.periodic("g:hourly", cycle="hourly", history=WEEK, attempts=2)
    for board, hours in [(recent, 5000), (hourly, 1500)]:
        scores = [Submission("guest", 1, at=clock.ago(hours=n)) for n in range(hours)[::-1]]
        for start in range(0, hours, 100):  # A larger batch of so long a row would hold Redis up.
            board.submit_many(scores[start : start + 100])
    store.merge("guest", "ana")
    held = store.export_player("ana")["boards"]
    assert (recent.score("ana"), len(held["g:hourly"]["entries"])) == (5000, 1500)
    assert store.export_player("guest")["boards"] == {}
    assert recent.void("ana", token="merge:guest").score is None


@blocking
def test_a_ban_that_comes_during_a_merge_goes_to_the_merged_player(store, monkeypatch):
    for name in "ab":
        store.board(name).submit("guest", 5)
    write, banned = Transaction.write, []

    async def ban_after_the_first(*args):
        answers = await write(*args)
        if not banned:
            banned.append(True)
            store.hide("guest")
        return answers

    monkeypatch.setattr(Transaction, "write", ban_after_the_first)
    store.merge("guest", "bo")
    assert store.hidden() == ["bo"]
    assert [store[name].rank("bo") for name in "ab"] == [None, None]


def test_redis_keeps_no_key_of_a_merged_and_erased_player(redis_server, clock):
    with leaderboard.connect(redis_server.url, prefix="merged:", clock=clock) as store:
        board = store.board("b")
        for number in range(2):  # The second sweeps for expired tokens, and leaves its cursor.
            board.submit("a-guest", 1, token=f"t{number}")
            clock.advance(hours=1)
        store.merge("a-guest", "bo")
        store.erase("a-guest")
    for key in redis_server.client.scan_iter("merged:*", _type="hash"):
        assert "a-guest" not in repr(redis_server.client.hgetall(key))
