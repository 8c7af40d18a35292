"""An alter that builds its board anew, with writes put between its steps."""

import io
from itertools import cycle, islice

import pytest

from leaderboard.api.copies import alter, lower_cap, read
from leaderboard.api.copies.pacing import Pace
from leaderboard.api.copies.stage import Staging
from leaderboard.api.session import Session
from leaderboard.backends.operations import PutRows
from leaderboard.backends.redis.backend import RedisBackend
from tests.support.fixtures import blocking, on_redis
from tests.support.helpers import keys, scores


@blocking
def test_an_alter_there_and_back_during_a_rebuild_loses_no_write(store, monkeypatch):
    board = store.board("b", update="add")
    board.submit_many({f"p{n}": n for n in range(1500)})
    pages, acknowledged = read.pages, []

    async def interrupted(*arguments):
        async for page in pages(*arguments):
            yield page
            if not acknowledged and type(page[1]) is PutRows:  # The best rows have been copied.
                store.alter("b", update="replace")
                acknowledged.append(board.submit("p1499", 99_999).score)
                store.alter("b", update="add")

    monkeypatch.setattr(read, "pages", interrupted)
    store.alter("b", order="low")
    assert acknowledged == [99_999]
    assert (scores(board.bottom(1)), len(board)) == ([("p1499", 99_999)], 1500)


@blocking
def test_a_rebuild_puts_a_busy_players_row_once_more_and_not_for_each_write(store, monkeypatch):
    board = store.board("b", update="add")
    board.submit_many({f"p{n}": n for n in range(4500)})
    put, seen = Staging.put, []

    async def put_and_play(stage, name, period, edit):
        await put(stage, name, period, edit)
        rows = getattr(edit, "rows", ())
        seen.extend(row for row in rows if "p4499" in row)
        if len(rows) > 1:
            board.submit("p4499", 1)

    monkeypatch.setattr(Staging, "put", put_and_play)
    store.alter("b", order="low")
    assert (len(seen), scores(board.bottom(1))) == (2, [("p4499", 4504)])


@blocking
def test_a_rebuild_gains_on_writers_that_keep_up_with_it(store, monkeypatch):
    """Each rest lets in more writes than a step of the rebuild would put by itself."""
    board, rests = store.board("b", update="add"), []
    players = [f"p{n}" for n in range(9000)]
    board.submit_many(dict.fromkeys(players, 1))
    turns = cycle(players)

    async def play(*_):
        rests.append(board.submit_many((key, 1) for key in islice(turns, 4500)))
        assert len(rests) < 40

    monkeypatch.setattr(Pace, "rest", play)
    store.alter("b", order="low")
    assert sum(score for _, score in scores(board)) == len(players) + sum(rests)


@blocking
@pytest.mark.parametrize("change", ["unhide", "erase"])
def test_a_record_that_a_rebuild_read_before_it_changed_does_not_return(store, monkeypatch, change):
    board, players = store.board("b"), [f"p{n}" for n in range(1100)]
    for key in players:
        board.hide(key)
    put, changed = Staging.put, []

    async def put_and_change(stage, name, period, edit):
        await put(stage, name, period, edit)
        if not changed:  # The others have been read, and are not yet put.
            changed.extend(sorted(set(players) - {record.key for record in edit.records})[:5])
            for key in changed:
                board.unhide(key) if change == "unhide" else store.erase(key)

    monkeypatch.setattr(Staging, "put", put_and_change)
    store.alter("b", order="low")
    assert set(players) - set(board.hidden()) == set(changed) != set()


@on_redis
def test_an_erase_reaches_a_board_that_is_swapped_in_meanwhile(store, place, monkeypatch):
    store.board("b").submit_many({"ana": 1, "eve": 2})
    target, install, write = place.open(), Staging.install, RedisBackend.write
    target.board("b")

    async def install_within_an_erase(stage, overwrite):
        async def install_and_write(backend, batch, ranked=False):
            if any(scope.board.name.startswith("b") for scope, _ in batch):
                monkeypatch.undo()
                await install(stage, overwrite)
            return await write(backend, batch, ranked)

        monkeypatch.setattr(RedisBackend, "write", install_and_write)
        target.erase("eve")

    monkeypatch.setattr(Staging, "install", install_within_an_erase)
    store.copy_to(target, overwrite=True)
    assert [entry.key for entry in target["b"]] == ["ana"]


@blocking
def test_a_rebuild_ends_though_a_large_batch_comes_in_every_gap(store, monkeypatch):
    monkeypatch.setattr(alter, "LARGE_BACKLOG", 1000)
    board, batches = store.board("b", update="add"), []
    players = [f"p{n}" for n in range(6000)]
    board.submit_many(dict.fromkeys(players, 1))
    turns = cycle(players)

    async def play(*_):
        batches.append(board.submit_many((key, 1) for key in islice(turns, 2500)))
        assert len(batches) < 25

    monkeypatch.setattr(Pace, "rest", play)
    monkeypatch.setattr(Session, "sleep", play)
    store.alter("b", order="low")
    assert sum(score for _, score in scores(board)) == len(players) + sum(batches)


def before_the_first_pause(monkeypatch, act):
    """Act when the new board is built but for the last changes."""
    pause, acts = Session.pause, [act]

    async def act_and_pause(*arguments):
        if acts:
            acts.pop()()
        return await pause(*arguments)

    monkeypatch.setattr(Session, "pause", act_and_pause)


LEAVING = {
    "remove": lambda store, board, key: board.remove(key),
    "hide": lambda store, board, key: board.hide(key),
    "erase": lambda store, board, key: store.erase(key),
    "worse": lambda store, board, key: board.set_score(key, -1),
}


@blocking
@pytest.mark.parametrize("leaving", LEAVING)
@pytest.mark.parametrize(("leaders", "days"), [(3, 0), (12, 0), (3, 1)])
def test_leaders_who_leave_while_a_cap_is_lowered_make_room_for_the_next(
    store, clock, monkeypatch, leaving, leaders, days
):
    monkeypatch.setattr(lower_cap, "SPARE", 5)
    daily = store.periodic("b", cycle="daily")
    board = daily.current()
    board.submit_many({f"p{n}": 100 - n for n in range(40)})
    clock.advance(days=days)
    daily.submit("last", 0)

    def leave():
        for n in range(leaders):
            LEAVING[leaving](store, board, f"p{n}")

    before_the_first_pause(monkeypatch, leave)
    store.alter("b", cap=10)
    assert keys(board) == [f"p{n}" for n in range(leaders, leaders + 10)]
    assert board.score("p0") == (100 if leaving == "hide" else None)


@blocking
def test_only_the_period_that_falls_short_of_a_lower_cap_is_read_again(store, clock, monkeypatch):
    board, rows, periods_read = store.periodic("b", cycle="daily"), read.rows, []
    for day in range(4):
        clock.advance(days=1)
        board.submit_many({f"d{day}p{n}": 100 - n for n in range(5)})

    def count_and_read(session, definition, period, segment=None):
        periods_read.extend([period] * (segment is None))
        return rows(session, definition, period, segment)

    monkeypatch.setattr(read, "rows", count_and_read)
    before_the_first_pause(monkeypatch, lambda: store.hide("d1p0"))
    store.alter("b", cap=2)
    periods = board.keys()
    assert periods_read == [*periods, periods[1]]
    assert [keys(board.period(key))[-1] for key in periods] == ["d0p1", "d1p2", "d2p1", "d3p1"]


@blocking
@pytest.mark.parametrize("job", ["alter", "dump"])
@pytest.mark.slow
def test_rows_that_keep_moving_ahead_of_the_scan_do_not_hold_it(store, monkeypatch, job):
    board, rounds = store.board("b", order="low", update="add"), []
    players = {f"p{n}": 1 for n in range(2500)}
    board.submit_many({**players, "far behind": 10**9})

    async def play(*_):
        if len(rounds) < 20:
            rounds.append(board.submit_many(players))

    monkeypatch.setattr(Pace, "rest", play)
    store.alter("b", ties="key") if job == "alter" else store.dump(io.BytesIO())
    assert len(rounds) < 20
    assert {score for _, score in scores(board)} == {1 + len(rounds), 10**9}


@blocking
def test_a_player_who_is_hidden_while_a_cap_is_lowered_keeps_their_score(store, clock, monkeypatch):
    monkeypatch.setattr(lower_cap, "SPARE", 1)
    board = store.board("b")
    board.submit_many({f"p{n}": 100 - n for n in range(40)})
    before_the_first_pause(monkeypatch, lambda: board.hide("p30"))
    store.alter("b", cap=2)
    assert (keys(board), board.score("p30")) == (["p0", "p1"], 70)


@blocking
def test_lowering_a_cap_takes_no_step_that_grows_with_the_board(store, monkeypatch):
    board = store.board("b")
    board.submit_many({f"p{n}": n for n in range(6000)})
    write, removed = type(store._core._backend).write, [0]

    def count_and_write(backend, batch, *rest):
        removed[-1] += sum(len(getattr(each, "removed", ())) for _, each in batch)
        return write(backend, batch, *rest)

    async def rest(*_):
        removed.append(0)

    monkeypatch.setattr(type(store._core._backend), "write", count_and_write)
    monkeypatch.setattr(Pace, "rest", rest)
    assert keys(store.alter("b", cap=2, order="low")) == ["p0", "p1"]
    assert (max(removed), sum(removed)) == (1000, 5998)


@blocking
def test_a_period_that_expires_during_a_rebuild_does_not_come_back(store, clock, monkeypatch):
    board = store.periodic("d", cycle="daily", keep=1)
    board.submit("a", 1)
    days = [1]

    async def pass_midnight(*_):
        clock.advance(days=days.pop() if days else 0)

    monkeypatch.setattr(Pace, "rest", pass_midnight)
    store.alter("d", keep=5, order="low")
    assert (days, board.keys(), list(board.previous())) == ([], [], [])
