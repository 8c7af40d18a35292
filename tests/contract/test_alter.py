"""A board's rules change while it is in use, and it keeps everything."""

import gc
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import cycle, islice

import pytest

from leaderboard import BoardClosed, InvalidInput, RulesMismatch, StoreError, UnknownBoard
from leaderboard.api import altering, copying, trimming
from leaderboard.api.altering import Rebuild
from leaderboard.api.pacing import Pace
from leaderboard.api.session import Session
from leaderboard.api.staging import Staging
from leaderboard.backends.operations import PutRows
from tests.support import ledger
from tests.support.faults import FAULTS, count_keys, under_fault
from tests.support.fixtures import blocking, shared
from tests.support.helpers import keys, ranks, scores
from tests.support.work import work_of

HOUR = timedelta(hours=1)


def test_it_keeps_segments_bans_tokens_periods_and_what_was_paid(store, clock):
    board = store.periodic("w", cycle="weekly", settles=True, update="add", segments=("country",))
    board.submit("ana", 5, segments={"country": "tr"}, data="replay")
    clock.advance(days=8)
    first = board.submit("bo", 3, token="t", segments={"country": "de"})
    board.submit_many({"cheat": 99, "cy": 3})
    board.hide("cheat")
    assert board.settle(lambda *_: None) == ["2026-W53"]
    paid, version = list(board.previous()), board.version

    altered = store.alter("w", order="low", ranks="dense", segments=("club", "country"))

    for handle in (board, altered, store["w"]):
        assert (keys(handle), ranks(handle)) == (["bo", "cy"], [1, 1])
        assert (handle.rules.order, handle.rules.update) == ("low", "add")
        assert keys(handle.segment(country="de")) == ["bo"]
        assert (handle.hidden(), handle.score("cheat")) == (["cheat"], 99)
        assert handle.keys() == ["2026-W53", "2027-W01"]
        assert (list(handle.previous()), handle.previous().frozen) == (paid, True)
        assert handle.settle(lambda *_: None) == []
        assert (handle.submit("bo", 3, token="t"), handle.score("bo")) == (first, 3)
        assert handle.version > version


def test_a_frozen_board_can_be_altered_and_stays_frozen(store):
    board = store.board("b")
    board.submit_many({"a": 1, "b": 2})
    board.freeze()
    assert keys(store.alter("b", order="low")) == ["a", "b"]
    with pytest.raises(BoardClosed):
        board.submit("c", 0)


def test_a_window_keeps_its_steps(store, clock):
    board = store.rolling("r", window=3 * HOUR, step=HOUR, update="add")
    for hours, points in enumerate([1, 10, 100]):
        board.submit("a", points, at=clock.ago(hours=hours))
    store.alter("r", order="low", ties="key")
    for total in (111, 11, 1, None):
        assert board.score("a") == total
        clock.advance(hours=1)


def test_a_replayed_token_gives_its_first_result_in_the_users_scores(store):
    board = store.board("b", order=("high", "low"), update="add")
    board.submit_many({"a": (1, 2), "b": (9, 9)})
    first = board.submit("a", (3, 4), token="t")
    store.alter("b", order=("low", "high"))
    assert board.submit("a", (3, 4), token="t") == first == (2, (4, 6), 2, (1, 2), True, None)
    with pytest.raises(InvalidInput):
        board.submit("a", (-3, -4), token="t")
    assert scores(board) == [("a", (4, 6)), ("b", (9, 9))]


def test_segments_are_followed_by_name(store):
    board = store.board("b", segments=("club", "country"))
    board.submit("a", 1, segments={"club": "x", "country": "tr"})
    turks = board.segment(country="tr")
    store.alter("b", segments=("country", "club"))
    assert (keys(turks), keys(board.segment(club="tr"))) == (["a"], [])
    store.alter("b", segments=("country",))
    with pytest.raises(InvalidInput, match="club"):
        board.submit("b", 1, segments={"club": "x"})
    store.alter("b", segments=("club", "country"))
    assert (keys(turks), board.segment_values("club")) == (["a"], [])
    assert board.get("a").segments == {"country": "tr"}


def test_a_cap_keeps_the_best_visible_players_and_lifting_it_brings_nobody_back(store):
    board = store.board("b")
    board.submit_many({"a": 4, "b": 3, "c": 2, "d": 1, "hidden": 0})
    board.hide("hidden")
    assert keys(store.alter("b", cap=2)) == ["a", "b"]
    assert board.submit("e", 1).rank is None
    assert keys(store.alter("b", cap=None)) == ["a", "b"]
    assert (board.submit("e", 1).rank, board.score("hidden")) == (3, 0)


@pytest.mark.parametrize("expired_by", ["time", "alter"])
def test_what_had_expired_does_not_come_back_when_keep_grows(store, clock, expired_by):
    board = store.periodic("d", cycle="daily", keep=1 if expired_by == "time" else 5)
    board.submit("a", 1)
    clock.advance(days=1)
    if expired_by == "alter":
        store.alter("d", keep=1)
    store.alter("d", keep=5)
    assert (board.keys(), list(board.previous())) == ([], [])
    board.submit("late", 1, at=clock.ago(days=1))
    assert "a" not in board.previous()
    board.submit("b", 1)
    clock.advance(days=3)
    assert keys(board.period("2026-12-31")) == ["b"]


@pytest.mark.parametrize(
    ("kind", "rule", "value"),
    [
        ("board", "keys", int),
        ("board", "order", ("high", "low")),
        ("board", "cycle", "daily"),
        ("periodic", "cycle", "daily"),
        ("periodic", "tz", "Asia/Tokyo"),
        ("periodic", "week_start", "sunday"),
        ("rolling", "step", 2 * HOUR),
        ("board", "cap", 5),
        ("board", "ranks", "olympic"),
    ],
)
def test_a_rule_that_cannot_change_is_refused_by_name(place, store, kind, rule, value):
    rules = {"periodic": {"cycle": "weekly"}, "rolling": {"window": 4 * HOUR, "step": HOUR}}
    board = getattr(store, kind)("b", update="add", **rules.get(kind, {}))
    board.submit("a", 1)
    before = board.rules, list(board), board.version
    with pytest.raises(InvalidInput, match=rule):
        store.alter("b", ties="key", **{rule: value})
    assert (store["b"].rules, list(board), board.version) == before


def test_an_unknown_board_is_not_created(store):
    with pytest.raises(UnknownBoard):
        store.alter("missing", ties="key")
    assert store.boards() == []


@shared
def test_a_read_only_store_cannot_alter(place):
    address = place.address()
    store = place.open(address)
    store.board("b")
    with pytest.raises((StoreError, InvalidInput), match=r"read-?only"):
        place.open(address, readonly=True).alter("b", ties="key")
    assert store["b"].rules.ties == "earliest"


def test_opening_goes_by_the_new_rules(store):
    store.board("b", order="high")
    store.alter("b", order="low")
    assert store.board("b", order="low").rules.order == "low"
    with pytest.raises(RulesMismatch):
        store.board("b", order="high")


@shared
def test_handles_in_another_process_follow(place, spawn):
    address = place.address()
    store = place.open(address)
    store.board("g:b").submit_many({"a": 1, "b": 2})
    other = spawn().connect(address[0], **address[1])
    other(
        "board = store['g:b']\nboard.submit('c', 3), board.rank('a'), store.submit('c', {'g:b': 3})"
    )
    store.alter("g:b", order="low")
    assert other("board.submit('d', 0)[:2], board.rank('a')") == [[1, 0], 2]
    store.alter("g:b", order="high", segments=("club",))
    assert other("board.rank('d'), board.submit('e', 9, segments={'club': 'x'}).rank") == [4, 1]
    store.alter("g:b", update="add")
    assert other("store.submit('e', {'g:b': 1})['g:b'].score") == 10
    assert scores(place.open(address)["g:b"].segment(club="x")) == [("e", 10)]


def test_no_write_is_lost_while_boards_are_altered(place):
    address = place.address()
    store = place.open(address)
    ledger.set_up(store)
    with ledger.playing(store, address if place.name == place.kind else None) as writer:
        for changes in (
            {"order": "low"},
            {"segments": ("club",)},
            {"ranks": "dense", "ties": "key"},
        ):
            ledger.wait_for_more(writer)
            for name in ledger.BOARDS:
                store.alter(name, **changes)
        ledger.wait_for_more(writer)
        steps = writer.stop()
    bank = scores(store[ledger.BANK])
    assert bank == sorted(bank, key=lambda pair: (pair[1], pair[0]))
    ledger.check(store, exactly=steps)


@blocking
def test_readers_see_the_old_order_or_the_new_and_never_a_part(store):
    board = store.board("b")
    board.submit_many({f"p{n}": n for n in range(2500)})
    with ThreadPoolExecutor(1) as pool:
        altering = pool.submit(store.alter, "b", order="low")
        while True:
            done = altering.done()
            assert len(board) == 2500
            assert board.get("p1").score == 1
            assert scores(board.top(2)) in (
                [("p2499", 2499), ("p2498", 2498)],
                [("p0", 0), ("p1", 1)],
            )
            if done:
                break
    assert keys(altering.result().top(1)) == keys(board.top(1)) == ["p0"]


@blocking
def test_of_two_alters_at_once_neither_undoes_the_other(store):
    board = store.board("b")
    board.submit_many({f"p{n}": n // 2 for n in range(2500)})
    changes = [{"order": "low"}, {"ties": "latest"}]
    with ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(store.alter, "b", **change) for change in changes]
    for call, change in zip(calls, changes, strict=True):
        if call.exception():  # One may be told to try again.
            assert isinstance(call.exception(), StoreError)
            store.alter("b", **change)
    assert (keys(board.top(3)), len(board)) == (["p1", "p0", "p3"], 2500)


@blocking
@pytest.mark.parametrize(
    "changes", [{"keep": 9}, {"segments": ("club",)}, {"token_ttl": 60}], ids=min
)
def test_an_alter_that_needs_no_new_order_costs_the_same_at_any_size(place, store, changes):
    def cost(name, size):
        store.periodic(name, cycle="daily", keep=3).submit_many({f"p{n}": n for n in range(size)})
        servers = place.servers if place.kind in ("redis", "cluster") else ()
        return work_of(lambda: store.alter(name, **changes), servers)

    small = cost("g:small", 10)
    assert cost("g:large", 3000) <= 1.5 * small


@shared
@pytest.mark.parametrize("fault", FAULTS)
def test_an_alter_that_is_cut_short_happens_wholly_or_not_at_all(place, victim, tmp_path, fault):
    address = place.address()
    store = place.open(address)
    servers = place.servers if place.kind != "file" else ()
    code = f"store.alter({ledger.BANK!r}, order='low', ranks='dense')"
    ledger.set_up(store)

    def put_back():
        with place.open(address) as fresh:
            fresh.alter(ledger.BANK, order="high", ranks="ordinal")
        return count_keys(place, address)

    with ledger.playing(store) as writer:
        ledger.wait_for_more(writer)
        usual_keys = put_back()
        for report in under_fault(victim, fault, code, address, tmp_path, servers):
            assert store.boards() == ledger.BOARDS
            bank = store[ledger.BANK]
            rules = bank.rules.order, bank.rules.ranks
            assert rules == ("low", "dense") or (
                rules == ("high", "ordinal") and report["ending"] != "finished"
            )
            rows = scores(bank.top(1000))
            assert rows == sorted(rows, key=lambda row: row[1], reverse=rules[0] == "high")
            assert len(bank) - ledger.PLAYERS in (1, 2)
            ledger.wait_for_more(writer)
            assert put_back() <= usual_keys
        steps = writer.stop()
    ledger.check(place.open(address), exactly=steps)


@blocking
def test_an_alter_there_and_back_during_a_rebuild_loses_no_write(store, monkeypatch):
    board = store.board("b", update="add")
    board.submit_many({f"p{n}": n for n in range(1500)})
    pages, acknowledged = copying.pages, []

    async def interrupted(*arguments):
        async for page in pages(*arguments):
            yield page
            if not acknowledged and type(page[1]) is PutRows:  # The best rows have been copied.
                store.alter("b", update="replace")
                acknowledged.append(board.submit("p1499", 99_999).score)
                store.alter("b", update="add")

    monkeypatch.setattr(copying, "pages", interrupted)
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


@blocking
def test_no_collection_runs_while_writers_wait_for_an_alter(store, monkeypatch):
    store.board("b").submit("a", 1)
    swap, collecting = Rebuild._swap, []

    async def look_and_swap(*arguments):
        collecting.append(gc.isenabled())
        return await swap(*arguments)

    monkeypatch.setattr(Rebuild, "_swap", look_and_swap)
    store.alter("b", order="low")
    assert [*collecting, gc.isenabled()] == [False, True]


@blocking
def test_a_rebuild_ends_though_a_large_batch_comes_in_every_gap(store, monkeypatch):
    monkeypatch.setattr(altering, "OUTRUN", 1000)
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
    monkeypatch.setattr(trimming, "SPARE", 5)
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
    board, rows, read = store.periodic("b", cycle="daily"), copying.rows, []
    for day in range(4):
        clock.advance(days=1)
        board.submit_many({f"d{day}p{n}": 100 - n for n in range(5)})

    def count_and_read(session, definition, period, segment=None):
        read.extend([period] * (segment is None))
        return rows(session, definition, period, segment)

    monkeypatch.setattr(copying, "rows", count_and_read)
    before_the_first_pause(monkeypatch, lambda: store.hide("d1p0"))
    store.alter("b", cap=2)
    periods = board.keys()
    assert read == [*periods, periods[1]]
    assert [keys(board.period(key))[-1] for key in periods] == ["d0p1", "d1p2", "d2p1", "d3p1"]


@blocking
@pytest.mark.parametrize("job", ["alter", "dump"])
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
    monkeypatch.setattr(trimming, "SPARE", 1)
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
