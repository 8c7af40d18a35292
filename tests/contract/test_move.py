"""A move: what arrives, what the source does afterwards, and what a failure leaves."""

import io
import random
from contextlib import suppress
from itertools import count

import pytest

from leaderboard import InvalidInput, StoreError, StoreMoved, Submission, connect
from leaderboard.api.copies import move, read
from leaderboard.api.copies.arrival import Notes
from leaderboard.api.copies.stage import Staging
from leaderboard.api.session import Session
from leaderboard.backends.contract import STORE, Scope
from leaderboard.backends.operations import PutRecords, PutRows
from leaderboard.backends.records import MOVE, PAUSE, PERIOD, Record
from leaderboard.backends.waiting import finish
from tests.support.copies import NEW, in_another_thread, memory
from tests.support.fixtures import combinations, local, on, on_redis

PLAYERS = [f"p{n}" for n in range(6)]
BOARDS = {
    "g:plain": lambda store, name: store.board(name, history=3600, feed=10**6),
    "g:capped": lambda store, name: store.board(name, cap=3),
    "hourly": lambda store, name: store.periodic(name, cycle="hourly", feed=10**6),
    "league": lambda store, name: store.league(name, cycle="hourly", tiers=("a", "b"), size=2),
    "rolling": lambda store, name: store.rolling(name, window=3600, step=600, update="add"),
}


def contents(store):
    def of_board(board):
        periods = [board.period(key) for key in board.keys()] if board.rules.cycle else [board]
        feed = board.rules.feed and (board.changes(), board.feed_end())
        return board.rules, board.hidden(), board.frozen, [list(each) for each in periods], feed

    boards = {name: of_board(store[name]) for name in store.boards()}  # This moves windows too.
    players = [store.export_player(key) for key in PLAYERS]
    for player in players:  # A ban may or may not be noted on a board where they have nothing.
        player["boards"] = {
            n: b for n, b in player["boards"].items() if store[n].get(player["key"])
        }
    return boards, players, store.hidden(), sorted(store.find("name"))


def play(store, clock, rng):
    name, key = rng.choice(list(BOARDS)), rng.choice(PLAYERS)
    board = BOARDS[name](store, name)
    acts = [
        *[lambda: board.submit(key, rng.randrange(9), token=str(rng.random()))] * 10,
        *(lambda act=act: act(key) for act in (board.hide, board.unhide, board.remove)),
        *(lambda act=act: act(key) for act in (store.hide, store.unhide)),
        lambda: store.erase(key, keep_hidden=rng.random() < 0.5),
        lambda: store.set_profile(key, rng.choice([None, {"name": f"name {rng.random()}"}])),
        lambda: rng.choice([board.clear, lambda: store.drop(name)])(),
        lambda: store.alter(name, **rng.choice([{"order": "low"}, {"max_score": 99}])),
        lambda: clock.advance(minutes=7),
    ]
    rng.choice(acts)()


def is_paused(store):
    return finish(store._core._session.record(Scope(STORE), Record(PAUSE))).value


@pytest.fixture
def before_writes(monkeypatch):
    """Has `act` called before each of a store's writes, in place of the last one given."""
    unpaused = Session._unpaused

    def install(store, act):
        async def meddling(session, *arguments):
            if session is store._core._session:
                act()
            return await unpaused(session, *arguments)

        monkeypatch.setattr(Session, "_unpaused", meddling)

    return install


@combinations(
    source=["memory", "file"],
    seed=range(12),
    quick=[("memory", 0), ("file", 1)],
)
@on("memory", "redis", slow=["file", "cluster"])
def test_all_that_is_written_at_any_step_arrives(
    place, clock, tmp_path, before_writes, source, seed
):
    address = "memory://" if source == "memory" else tmp_path / "source.db"
    with connect(address, clock=clock, sync=False) as store:
        target, rng, left = place.open(clock=clock), random.Random(seed), iter(range(250))
        for _ in range(60):
            play(store, clock, rng)

        def meddle():
            if not is_paused(store) and next(left, None) is not None:
                with suppress(StoreMoved):
                    play(store, clock, rng)

        before_writes(target, meddle)
        assert store.move_to(target) == store.boards()
        assert contents(target) == contents(store)


@on("memory", "redis")
def test_a_capped_board_loses_nobody_to_an_unhide_that_overtakes_a_removal(place, monkeypatch):
    store, target, finishing = memory(), place.open(), move._StoreCopy._try_to_finish
    board = store.board("b", cap=2)
    board.hide("bo")
    board.submit_many({"ana": 3, "bo": 2, "cy": 1})

    async def late_writes(copy, seconds):
        board.remove("ana")
        board.unhide("bo")
        return await finishing(copy, seconds)

    monkeypatch.setattr(move._StoreCopy, "_try_to_finish", late_writes)
    store.move_to(target)
    assert [entry.key for entry in target["b"]] == ["bo", "cy"]


@on("memory", "file", "aio-file", slow=["aio-memory", "general-file"])
def test_the_source_is_then_read_and_copied_but_not_written(place, tmp_path):
    store, target = place.open(), place.open()
    board = store.board("g:a", update="add")
    board.submit("ana", 1, token="t")
    board.submit("ana", 1)
    assert store.move_to(target) == ["g:a"]
    for write in [
        lambda: board.submit("ana", 1),
        lambda: board.submit("ana", 1, token="t"),
        lambda: board.submit_many({"bo": 1}),
        lambda: store.submit("ana", {"g:a": 1}),
        lambda: store.commit([Submission("ana", 1, board="g:a")]),
        lambda: store.board("new"),
        lambda: store.alter("g:a", max_score=5),
        lambda: store.alter("g:a", order="low"),
        lambda: store.clone("g:a", "g:b"),
        lambda: store.drop("g:a"),
        lambda: store.set_profile("ana", {}),
        lambda: store.hide("ana"),
        lambda: store.erase("ana"),
        lambda: store.move_to(place.open()),
        board.freeze,
        board.clear,
    ]:
        with pytest.raises(StoreMoved, match="has moved to"):
            write()
    assert (store.board("g:a").score("ana"), store.dump(io.BytesIO())) == (2, ["g:a"])
    assert target["g:a"].submit("ana", 1, token="t").score == 1  # The first answer.
    assert target["g:a"].submit("ana", 1).score == 3
    assert (store.move_to(target), target["g:a"].score("ana")) == (["g:a"], 3)
    store.backup(tmp_path / "back.db")
    with connect(tmp_path / "back.db") as back:
        assert back["g:a"].submit("ana", 5).score == 7


def own_things(target):
    target.board("own").submit("p0", 1)
    target.set_profile("p5", {"name": "name of its own"})
    target.hide("p4")


def game():
    store = memory()
    for name in ("a", "b"):
        store.board(name).submit_many({"p0": 1, "p1": 2})
    store.set_profile("p1", {"name": "name"})
    store.hide("p2")
    store.hide("p4")
    return store


@on("memory", slow=["file", "redis", "cluster"])
@pytest.mark.parametrize("dies", [False, True])
def test_a_failure_at_any_step_leaves_the_source_and_a_repeat_succeeds(place, before_writes, dies):
    for step in count():
        store, target, writes = game(), place.open(), count()
        own_things(target)
        untouched = contents(target)

        def fail(step=step, writes=writes):
            if (number := next(writes)) == step or (dies and step < number):
                raise StoreError("cut off")

        before_writes(target, fail)
        with suppress(StoreError):
            store.move_to(target)
            break
        before_writes(target, lambda: None)
        assert dies or contents(target) == untouched
        store.drop("b")
        store.erase("p1")
        store.unhide("p2")
        store["a"].submit("p3", 7)
        assert store.move_to(target) == ["a"]
        assert (target.boards(), list(target["a"])) == (["a", "own"], list(store["a"]))
        assert (target.hidden(), list(target.profiles(PLAYERS))) == (["p4"], ["p5"])
        assert len(finish(target._core._session.records(Scope(STORE), MOVE))) == 1  # Its id.
    assert step > 10


@on("memory", "redis", slow=["file", "cluster"])
@pytest.mark.parametrize("is_used", [False, True])
def test_a_repeat_replaces_what_a_dead_move_left_unless_it_was_used(place, monkeypatch, is_used):
    store, target = game(), place.open()

    async def die(*_):
        monkeypatch.setattr(Notes, "take_back", die)
        raise StoreError("dead")

    monkeypatch.setattr(move._StoreCopy, "_try_to_finish", die)
    with pytest.raises(StoreError, match="dead"):
        store.move_to(target)
    monkeypatch.undo()
    store["b"].submit("old", 9)
    if is_used:
        target["b"].submit("new", 9)
        with pytest.raises(InvalidInput, match="'b' of its own"):
            store.move_to(target)
        assert (target.boards(), target["b"].rank("new")) == (["a", "b"], 1)
    else:
        store.move_to(target)
        assert contents(target) == contents(store)


@local
def test_a_writer_that_has_waited_too_long_goes_on_and_its_write_arrives(place, monkeypatch):
    monkeypatch.setattr(move, "PAUSES", ((0.001, 0), (60, 0)))
    store, target, round_ = place.open(), memory(), move._StoreCopy._round
    board, tries = store.board("b"), count()

    async def stalling(copy, _):
        await round_(copy, 60)
        if is_paused(store) and not next(tries):
            in_another_thread(store.board, "late")
            board.submit("ana", 1)
        return True

    monkeypatch.setattr(move._StoreCopy, "_round", stalling)
    assert (store.move_to(target), next(tries)) == (["b", "late"], 2)
    assert (target.boards(), target["b"].score("ana")) == (["b", "late"], 1)


def test_a_backlog_is_worked_off_in_several_pauses(monkeypatch):
    monkeypatch.setattr(move, "PAUSES", ((1e-9, 0), (60, 0)))
    store, target, draw_near = game(), memory(), move._StoreCopy._draw_near

    async def outrun(copy):
        await draw_near(copy)
        store["a"].submit_many(NEW)

    monkeypatch.setattr(move._StoreCopy, "_draw_near", outrun)
    store.move_to(target)
    assert contents(target) == contents(store)


def test_a_move_begins_again_if_it_has_missed_changes():
    store, target, calls = game(), memory(), count()

    def lose_the_watch(_):
        if not next(calls):
            store._core._backend.engine.state.own.watchers.clear()
            store.erase("p1")

    store.move_to(target, progress=lose_the_watch)
    assert contents(target) == contents(store)


def test_refusals_change_nothing(tmp_path):
    store, target = game(), memory()
    target.board("b").submit("own", 1)
    before = contents(target)
    for other, cause in [(target, "'b' of its own"), (store, "same store"), ("x.db", "not str")]:
        with pytest.raises(InvalidInput, match=cause):
            store.move_to(other)
    with pytest.raises(StoreError, match="being moved already"):
        store.move_to(memory(), progress=lambda _: store.move_to(memory()))
    assert (contents(target), store["a"].submit("p0", 5).score) == (before, 5)


@on_redis
def test_redis_cannot_be_the_source(place):
    with pytest.raises(InvalidInput, match="only a memory or file store"):
        place.open().move_to(memory())


def give_up(_rows):
    raise KeyboardInterrupt


@on("memory", "redis", slow=["file", "cluster"])
def test_a_failed_move_leaves_the_targets_own_hides_and_profiles(place):
    store, target = memory(), place.open()
    store.board("b").submit("ana", 1)
    own = target.board("own")
    for key in ("hidden here", "banned but here", "in view"):
        own.submit(key, 9)
        store.hide(key)
        store.set_profile(key, {"name": "theirs"})
    own.hide("hidden here")
    target.hide("banned but here")
    own.unhide("banned but here")
    target.set_profile("in view", {"name": "ours"})

    def state():
        return target.hidden(), own.hidden(), list(own), target.profiles(["in view", "hidden here"])

    before = state()
    with pytest.raises(KeyboardInterrupt):
        store.move_to(target, progress=give_up)
    assert state() == before


@on("memory", "redis")
@pytest.mark.parametrize("call", ["unhide", "erase"])
def test_an_unban_during_a_move_leaves_the_targets_own_boards(place, call):
    store, target = memory(), place.open()
    store.board("b").submit_many({"ana": 1, "cheat": 9})
    store.hide("cheat")
    own = target.board("own", cap=2, feed=3600)
    own.submit("cheat", 9)
    own.hide("cheat")
    own.submit_many({"bo": 2, "cy": 1})
    cursor = own.feed_end()
    store.move_to(target, progress=lambda _: getattr(store, call)("cheat"))
    assert (target.hidden(), target["b"].hidden(), own.hidden()) == ([], [], ["cheat"])
    assert ([entry.key for entry in own], own.changes(cursor)) == (["bo", "cy"], [])


@on("memory", "redis")
def test_an_unban_reaches_a_board_that_another_copy_puts_in_meanwhile(place, monkeypatch):
    store, target = memory(), place.open()
    store.board("b").submit("ana", 1)
    store.hide("bo")
    target.board("own").hide("bo")
    session, rules = target._core._session, store["b"].rules
    other_copy, boards_of = Staging(session, "other", None), type(session.backend).boards_of

    async def boards_before_it_ends(backend, key, under=None, kinds=None):
        names = await boards_of(backend, key, under, kinds)
        if not kinds:
            await other_copy.install(overwrite=False)
        return names

    def begin_a_copy_and_unban(_rows):
        finish(other_copy.begin("new", rules))
        finish(other_copy.put("new", "", PutRecords([Record(PERIOD)])))
        finish(other_copy.put("new", "", PutRows([rules.layout.row("bo", 1, 0)])))
        store.unhide("bo")
        monkeypatch.setattr(type(session.backend), "boards_of", boards_before_it_ends)

    store.move_to(target, progress=begin_a_copy_and_unban)
    assert (target["new"].rank("bo"), target["own"].hidden()) == (1, ["bo"])


@on("memory", "redis")
def test_a_player_who_arrives_just_after_their_unban_is_in_view(place, monkeypatch):
    store, target, rows = memory(), place.open(), read.rows
    store.board("b").submit("ana", 1)
    store.hide("bo")
    own = target.board("own")
    own.hide("bo")

    def rows_after_a_play(*arguments):  # So the row is copied before the unban is.
        store.unhide("bo")
        store["b"].submit("bo", 2)
        return rows(*arguments)

    monkeypatch.setattr(read, "rows", rows_after_a_play)
    store.move_to(target)
    assert [entry.key for entry in target["b"]] == ["bo", "ana"]
    assert (target.hidden(), own.hidden()) == ([], ["bo"])


@on("memory", "redis")
def test_an_erasure_that_keeps_a_ban_does_so_during_a_move(place):
    store, target, calls = memory(), place.open(), count()
    store.board("b").submit_many({"ana": 1, "cheat": 9})
    store.hide("cheat")
    store.move_to(target, progress=lambda _: next(calls) or store.erase("cheat", keep_hidden=True))
    assert target.hidden() == store.hidden() == ["cheat"]


@on("memory", "redis")
@pytest.mark.parametrize("call", ["move_to", "copy_to"])
def test_a_feed_tells_that_the_target_hides_one_of_its_players(place, call):
    store, target = memory(), place.open()
    cursors = {}
    for name, key in {"with": "cheat", "without": "ana"}.items():
        store.board(name, feed=3600).submit(key, 5)
        cursors[name] = store[name].feed_end()
    target.hide("cheat")
    getattr(store, call)(target)
    assert [change.key for change in target["with"].changes(cursors["with"])] == [None]
    assert target["without"].changes(cursors["without"]) == []


def test_a_store_that_has_moved_is_refused_as_a_target():
    store, target = memory(), memory()
    target.move_to(memory())
    with pytest.raises(InvalidInput, match="has itself moved"):
        store.move_to(target)
    assert store.board("b").submit("ana", 1).rank == 1
