"""Scores made of parts. test_parts_machine.py holds them to the model."""

import asyncio
import json
from datetime import timedelta

import pytest

from leaderboard import BoardClosed, InvalidInput, StoreError, Submission, aio
from leaderboard.api.features import parts
from leaderboard.api.session import Session
from leaderboard.backends.records import PARTS
from tests.support.fixtures import blocking, quick_on, shared, slow_cases
from tests.support.helpers import scores
from tests.support.inside import all_stored, stored_records
from tests.support.remote import in_all

DAY = timedelta(days=1)


def give(board, key, **by_part):
    for part, score in by_part.items():
        result = board.submit(key, score, part=part)
    return result


def test_the_best_parts_count_and_the_latest_of_them_gives_the_time(store, clock):
    series, began = store.board("series", parts=2), clock.now
    for part, score in {"a": 0.1, "b": 0.2, "c": 0.1, "d": 0}.items():
        result = series.submit("ana", score, part=part)
        clock.advance(days=1)
    assert (result.score, result.changed, series.get("ana").at) == (0.3, False, began + DAY)
    assert list(series.parts("ana").items()) == [("b", 0.2), ("a", 0.1), ("c", 0.1), ("d", 0)]
    assert series.parts("nobody") == {}


def test_where_lower_wins_a_player_is_ranked_once_they_have_all_parts(store):
    rally = store.board("rally", order="low", parts=2, segments=("team",))
    first = rally.submit("ana", 50, part="one", segments={"team": "red"}, data="car 7")
    assert (first.rank, first.score, rally.get("ana"), len(rally)) == (None, None, None, 0)
    assert tuple(rally.submit("ana", 40, part="two")) == (1, 90, None, None, True, None)
    assert (rally.get("ana").data, scores(rally.segment(team="red"))) == ("car 7", [("ana", 90)])
    assert rally.remove("ana", part="one")
    assert (rally.rank("ana"), rally.parts("ana")) == (None, {"two": 40})
    assert scores(store.alter("rally", parts=1)) == [("ana", 40)]
    store.alter("rally", parts=2).clear()
    assert give(rally, "ana", one=1).score is None


@blocking
def test_a_bad_or_missing_part_changes_nothing(store):
    series, plain = store.board("g:series", parts="all", attempts=9), store.board("g:plain")
    give(series, "ana", a=1)
    before = all_stored(store)
    for call, cause in [
        (lambda: series.submit("ana", 1), "give part="),
        (lambda: series.set_score("ana", 1), "give part="),
        (lambda: series.submit_many([Submission("bo", 1, part="a"), ("cy", 1)]), "item 1.*part="),
        (lambda: store.submit("ana", {"g:plain": 1, "g:series": 1}), "give part="),
        (lambda: store.commit([Submission("ana", 1, board="g:series")]), "give part="),
        (lambda: series.submit("ana", 1, part=4), "part must be text"),
        (lambda: series.submit("ana", 1, part=""), "part must not be empty"),
        (lambda: series.remove("ana", part="x" * 257), "longer than 256"),
        (lambda: series.remove_part(None), "part must be text"),
        (lambda: series.submit("ana", 2**53, part="b"), "range of scores"),
        (lambda: series.revise(["ana"], lambda _: {"ana": 1}), "revise cannot"),
        (lambda: plain.submit("ana", 1, part="a"), "no parts"),
        (lambda: store.submit("ana", {"g:plain": 1}, part="a"), "no parts"),
        (lambda: plain.parts("ana"), "no parts"),
        (lambda: plain.remove_part("a"), "no parts"),
        (lambda: store.alter("g:plain", parts=3), "parts cannot change"),
        (lambda: store.alter("g:series", parts=None), "parts cannot change"),
        (lambda: store.alter("g:series", order="low"), "must be a number"),
        (lambda: store.board("new", parts=2, cap=5), "cap"),
        (lambda: store.rolling("new", parts=2, window=60, step=1), "rolling window"),
        *((lambda n=n: store.board("new", parts=n), "1 to 1,000") for n in (0, 1001, True, "3")),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            call()
    assert all_stored(store) == before


def test_a_player_has_at_most_a_thousand_parts(store):
    board = store.board("b", parts="all", update="add")
    board.submit_many([Submission("ana", 1, part=str(number)) for number in range(1000)])
    with pytest.raises(InvalidInput, match="1,000 parts"):
        board.submit("ana", 1, part="more")
    assert board.submit("ana", 1, part="7").score == 1001


def test_a_token_stands_for_one_part(store):
    board = store.board("b", parts="all", update="add")
    match = [Submission("ana", 2, part=part, board="b") for part in "xy"]
    for is_repeat in (False, True):
        assert board.submit("ana", 1, part="x", token="one").replayed == is_repeat
        assert store.commit(match, token="match")[1].replayed == is_repeat
        board.submit_many({"ana": 4}, part="z", token="batch")
    for call in [
        lambda: board.submit("ana", 1, part="y", token="one"),
        lambda: store.commit([Submission("ana", 2, part="q", board="b")] * 2, token="match"),
        lambda: board.submit_many({"ana": 4}, part="y", token="batch"),
    ]:
        with pytest.raises(InvalidInput, match="was used for"):
            call()
    assert board.parts("ana") == {"z": 4, "x": 3, "y": 2}


def test_teams_follow_the_totals(store):
    board = store.board("b", parts=1, segments=("clan",), teams="clan")
    for key, part, score in [("ana", "x", 5), ("ana", "y", 3), ("bo", "x", 1)]:
        board.submit(key, score, part=part, segments={"clan": "owls"})
    totals = [board.teams().score("owls")]
    board.remove_part("x")
    assert [*totals, board.teams().score("owls")] == [6, 3]


def test_a_league_seats_a_player_at_their_first_part(store, clock):
    rules = {"cycle": "daily", "tiers": ("tin", "gold"), "size": 2, "promote": 1, "late": 60}
    league = store.league("b", **rules, order="low", parts=2)
    for key in ("ana", "bo", "cy"):
        give(league, key, x=1)
    assert [give(league, key, y=2).rank for key in ("cy", "bo")] == [1, 1]
    assert [league.seat(key).cohort for key in ("bo", "cy")] == ["tin-1", "tin-2"]
    played, clock.now = clock.now, league.bounds()[1]
    assert league.submit("ana", 1, part="y", at=played).rank == 1
    with pytest.raises(BoardClosed, match="no seat"):
        league.submit("di", 1, part="y", at=played)
    with pytest.raises(InvalidInput, match="no seat"):
        league.set_score("di", 1, part="y", at=played)
    assert (league.tier("ana"), league.parts("ana")) == ("gold", {})
    assert store.clone("b", "copy", period=league.key(played)).parts("ana") == {"x": 1, "y": 1}


def test_parts_go_with_their_period_but_wait_for_it_to_be_settled(store, clock):
    daily = store.periodic("b", cycle="daily", keep=1, settles=True, parts="all")
    first, seen = daily.current(), []
    give(daily, "ana", x=1)

    def play_on():
        for _ in range(8):
            clock.advance(hours=7)
            give(daily, "bo", x=1)

    play_on()
    daily.settle(lambda key, day: seen.append(day.parts("ana")))
    play_on()
    assert (seen[0], first.parts("ana")) == ({"x": 1}, {})
    assert "ana" not in {record.key for record in stored_records(daily, PARTS)}


def test_a_cycle_function_has_parts_too(store, clock):
    board = store.periodic("b", cycle=lambda when: f"{when:%a}", parts="all")
    give(board, "ana", x=1, y=2)
    clock.advance(hours=1)
    give(board, "bo", x=1)
    assert (board.remove_part("x"), scores(board)) == (2, [("ana", 2)])


def test_a_clone_goes_on_from_its_parts(store):
    give(store.board("b", parts=2), "ana", x=1, y=2)
    clone = store.clone("b", "copy")
    clone.unfreeze()
    assert (give(clone, "ana", z=5).score, store["b"].score("ana")) == (7, 3)


def test_an_unranked_player_is_dumped_exported_and_erased(store, place, clock, tmp_path):
    board = store.periodic("b", cycle="daily", order="low", parts=3, history=DAY)
    give(board, "secret", x=1, y=2, gone=3)
    board.remove("secret", part="gone")
    store.dump(tmp_path / "dump")
    other = place.open(place.address(), clock=clock)
    other.load(tmp_path / "dump")
    (entry,) = json.loads(json.dumps(other.export_player("secret")))["boards"]["b"]["entries"]
    assert {name: part["score"] for name, part in entry["parts"].items()} == {"x": 1, "y": 2}
    other["b"].void("secret", other["b"].history("secret")[-1].id)
    assert other["b"].parts("secret") == {"y": 2}
    other.erase("secret")
    other.dump(tmp_path / "erased")
    assert "secret" not in (tmp_path / "erased").read_text()


@quick_on("memory")
@pytest.mark.parametrize(
    "damage", [('"x"]', "7]"), ('"x"]', '"y"]'), ("false,[[", "false,[[1,"), (',"parts":2', "")]
)
def test_a_dump_with_damaged_parts_is_refused(store, tmp_path, damage):
    give(store.board("b", parts=2, update="add"), "ana", x=1, y=2)
    store.dump(path := tmp_path / "dump")
    text = path.read_text()
    old, new = damage if damage[0] in text else (damage[0].replace(",", "") + ",", "")
    assert old in text
    path.write_text(text.replace(old, new))
    with pytest.raises((InvalidInput, StoreError), match="line"):
        store.load(path, overwrite=True)


@blocking
def test_writers_get_their_turn_during_remove_part_and_lose_nothing(store, monkeypatch):
    board = store.board("b", parts="all", update="add")
    for part in "xy":
        board.submit_many({f"p{number}": 1 for number in range(250)}, part=part)
    rests = []

    async def rest(*_, **__):
        rests.append(board.submit_many({f"p{number}": 1 for number in range(250)}, part="y"))

    monkeypatch.setattr(parts.Pace, "rest", rest)
    assert board.remove_part("x") == 250
    assert (len(rests), board.count(3, 3)) == (2, 250)


@shared
@pytest.mark.parametrize("processes", [3, *slow_cases(8)])
def test_processes_that_submit_parts_for_one_player_lose_none(place, spawn, processes):
    target, options = address = place.address()
    board = place.open(address).board("b", parts="all", update="add", history=DAY)
    remotes = [spawn().connect(target, **options) for _ in range(processes)]
    code = """
        for turn in range(20):
            store["b"].submit("ana", 1, part=f"{number}-{turn}")
            store["b"].submit("ana", 1, part="shared", token=str(turn))
    """
    in_all(remotes, code)
    count = 20 * processes
    assert (board.score("ana"), len(board.parts("ana"))) == (count + 20, count + 1)
    assert len(board.history("ana", 1000)) == count + 20


def two_players(number):
    """In either order, in which tasks could wait for each other."""
    keys = ("ana", "bo") if number % 2 else ("bo", "ana")
    return [Submission(key, 2, board="b", part=str(number)) for key in keys]


WRITES = {  # Each for the part with the number n, and what that part is worth afterwards.
    "submit": (lambda store, board, n: board.submit("ana", 2, part=str(n)), 2),
    "skip_closed": (
        lambda store, board, n: store.submit("ana", {"b": 2}, part=str(n), skip_closed=True),
        2,
    ),
    "commit": (lambda store, board, n: store.commit(two_players(n)), 2),
    "submit_many": (lambda store, board, n: board.submit_many({"ana": 2}, part=str(n)), 2),
    "set_score": (lambda store, board, n: board.set_score("ana", 2, part=str(n)), 2),
    "amend": (lambda store, board, n: board.amend("ana", data={"n": n}), 1),
    "remove": (lambda store, board, n: board.remove("ana", part=str(n)), 0),
    "void": (lambda store, board, n: board.void("ana", token=str(n)), 0),
}


@shared
def test_one_players_tasks_take_turns_and_so_never_conflict(place):
    (target, options), calls = place.address(), []

    async def play(store, write):
        board = await store.board("b", parts="all", history=600)
        await board.submit_many(
            [Submission("ana", 1, part=str(n), token=str(n)) for n in range(20)]
        )
        await asyncio.gather(*(write(store, board, n) for n in range(20)))
        score = await board.score("ana") or 0
        await store.drop("b")
        return score

    async def play_all():
        async with await aio.connect(target, **options, observe=calls.append) as store:
            for name, (write, worth) in WRITES.items():
                score, retries = await play(store, write), sum(call.retries for call in calls)
                assert (score, retries) == (20 * worth, 0), name

    asyncio.run(play_all())


@pytest.mark.parametrize("step", [0, 1], ids=["the same players", "a chain of players"])
def test_in_an_outage_tasks_do_not_time_out_one_after_another(monkeypatch, step):
    events = []

    async def time_out(*arguments):
        events.append("sent")
        for _ in range(100):
            await asyncio.sleep(0)
        events.append("failed")
        raise StoreError("no answer")

    def match(first):
        return [Submission(f"p{n}", 1, board="b", part="x") for n in (first, first + 1)]

    async def play():
        async with await aio.connect("memory://") as store:
            await store.board("b", parts="all")
            monkeypatch.setattr(Session, "transact", time_out)
            for _ in range(2):  # The second time, they take turns again.
                events.clear()
                commits = (store.commit(match(8 - step * n)) for n in range(6))
                errors = await asyncio.gather(*commits, return_exceptions=True)
                assert set(map(type, errors)) == {StoreError}
                assert events == ["sent", "failed", *["sent"] * 5, *["failed"] * 5]

    asyncio.run(play())


def test_parts_that_outlast_their_period_are_still_exported(store, clock, monkeypatch):
    monkeypatch.setattr("leaderboard.api.expiry.AT_ONCE", 2)
    daily = store.periodic("b", cycle="daily", keep=1, parts="all")
    daily.submit_many({f"p{number}": 1 for number in range(40)}, part="x")
    while len(held := stored_records(daily, PARTS)) >= 40:
        clock.advance(hours=13)
        daily.submit("bo", 1, part="x", only="existing")
    assert held
    for record in held:
        assert store.export_player(record.key)["boards"]["b"]["entries"]
