"""Copies are of one moment, replace a board whole or not at all, and lose nothing on the way."""

import csv
import io
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise

import pytest

import leaderboard
from leaderboard import LeaderboardError
from tests.support import ledger
from tests.support.copies import NEW, OLD, dump_of, in_another_thread, loaded, take_copy
from tests.support.faults import FAULTS, attempt, count_keys, under_fault
from tests.support.fixtures import blocking, combinations, local, on_redis, shared, slow_cases
from tests.support.helpers import keys, scores
from tests.support.remote import command_line, store_options
from tests.support.servers import RedisServer


def exported(text):
    return [(row["key"], int(row["score"])) for row in csv.DictReader(io.StringIO(text))]


def tidy_up(place, address):
    """What is to clear a crash's leavings: the next connect, and a load."""
    with place.open(address) as store:
        store.load(dump_of("g:tidy", {"a": 1}), overwrite=True)
        store.drop("g:tidy")
    return count_keys(place, address)


@pytest.mark.parametrize("how", ["backup", *slow_cases("dump", "copy_to")])
def test_a_copy_under_a_live_writer_is_of_one_moment(place, tmp_path, how):
    address = place.address()
    store = place.open(address)
    ledger.set_up(store)
    with ledger.playing(store, address if place.name == place.kind else None) as writer:
        for number in range(2):
            acknowledged = ledger.wait_for_more(writer)
            with take_copy(store, place, how, tmp_path / f"copy{number}") as copy:
                assert copy.boards() == ledger.BOARDS
                ledger.check(copy, at_least=acknowledged)
        steps = writer.stop()
    ledger.check(store, exactly=steps)


@blocking
@pytest.mark.parametrize("how", ["dump", "copy_to"])
@pytest.mark.slow
def test_writes_go_on_between_the_parts_of_a_copy(place, tmp_path, how):
    store = place.open()
    ledger.set_up(store)
    bank, steps = store[ledger.BANK], 0

    def play(_):
        nonlocal steps
        for _ in range(41):
            in_another_thread(ledger.take_step, store, bank, steps)
            steps += 1

    play(0)
    with take_copy(store, place, how, tmp_path / "copy", progress=play) as copy:
        ledger.check(copy, at_least=41)
    assert steps > 41
    ledger.check(store, exactly=steps)


@blocking
def test_two_copies_at_once_are_each_of_one_moment(place):
    store = place.open()
    ledger.set_up(store)
    dumps = [io.BytesIO(), io.BytesIO()]
    with ledger.playing(store) as writer, ThreadPoolExecutor(2) as pool:
        acknowledged = ledger.wait_for_more(writer)
        list(pool.map(store.dump, dumps))
    for dump in dumps:
        ledger.check(loaded(io.BytesIO(dump.getvalue())), at_least=acknowledged)


@shared
@pytest.mark.slow
def test_an_export_under_a_live_writer_lists_everyone_once(place):
    address = place.address()
    store = place.open(address)
    ledger.set_up(store)
    with ledger.playing(store) as writer:
        acknowledged = ledger.wait_for_more(writer)
        rows = exported(command_line("export", ledger.BANK, *store_options(address)))
    assert max(ledger.check_bank(rows)) >= acknowledged
    assert rows == sorted(rows, key=lambda row: -row[1])


@blocking
def test_a_token_that_arrives_during_a_dump_travels_with_its_score_or_not_at_all(place, tmp_path):
    store = place.open()
    board, tokens = store.board("b", update="add"), []
    board.submit_many({"ana": 10, **NEW})

    def add_five(_):
        tokens.append(f"t{len(tokens)}")
        in_another_thread(board.submit, "ana", 5, token=tokens[-1])

    store.dump(tmp_path / "dump", progress=add_five)
    restored = loaded(tmp_path / "dump")["b"]
    answers = [restored.submit("ana", 5, token=token).score for token in tokens]
    assert answers[-1] == restored.score("ana") == 10 + 5 * len(tokens)


@blocking
@pytest.mark.parametrize("how", ["load", "copy_to"])
@pytest.mark.parametrize("replaces", [True, False], ids=["replaced", "new"])
def test_readers_see_the_old_board_until_the_new_one_is_whole(place, how, replaces):
    store, seen = place.open(), []
    if replaces:
        store.board("b").submit_many(OLD)

    def look():
        return {name: dict(scores(store[name])) for name in store.boards()}

    before, after = look(), {"b": NEW}
    options = {"overwrite": True, "progress": lambda _: seen.append(in_another_thread(look))}
    if how == "load":
        store.load(dump_of("b", NEW), **options)
    else:
        loaded(dump_of("b", NEW)).copy_to(store, **options)
    assert seen
    assert all(state in (before, after) for state in seen)
    assert look() == after


@blocking
def test_a_load_that_its_progress_ends_leaves_the_old_board_and_its_handles(place):
    store = place.open()
    board = store.board("b")
    board.submit_many(OLD)

    def give_up(_):
        raise RuntimeError("enough")

    with pytest.raises(RuntimeError, match="enough"):
        store.load(dump_of("b", NEW), overwrite=True, progress=give_up)
    assert (store.boards(), dict(scores(board))) == (["b"], OLD)
    version = board.version
    store.load(dump_of("b", NEW), overwrite=True)
    assert dict(scores(board)) == NEW
    assert board.version > version


@shared
@combinations(
    how=["load", "copy_to", "import"],
    fault=FAULTS,
    quick=[("load", "SIGKILL")],
)
@pytest.mark.usefixtures("holders_are_dead")
def test_a_board_that_is_cut_short_appears_whole_or_not_at_all(place, victim, tmp_path, how, fault):
    address, source = place.address(), tmp_path / "source"
    if how == "import":
        source.write_text("key,score\n" + "".join(f"{k},{v}\n" for k, v in NEW.items()))
        code = f"run_command('import', 'g:new', {str(source)!r}, *{store_options(address)})"
    else:
        source.write_bytes(dump_of("g:new", NEW).read())
        code = f"store.load({str(source)!r}, overwrite=True)"
    if how == "copy_to":
        loaded(source).backup(tmp_path / "source.db")
        origin = f"leaderboard.connect({str(tmp_path / 'source.db')!r}, readonly=True)"
        code = f"store.boards(), {origin}.copy_to(store, overwrite=True)"
    store, old = place.open(address), None if how == "import" else OLD
    servers = place.servers if place.kind != "file" else ()

    def put_back():
        store.drop("g:new")
        if old:
            store.board("g:new").submit_many(old)

    ledger.set_up(store)
    put_back()
    with ledger.playing(store) as writer:
        ledger.wait_for_more(writer)
        usual_keys = tidy_up(place, address)
        for report in under_fault(victim, fault, code, address, tmp_path, servers):
            names = store.boards()
            found = dict(scores(store["g:new"])) if "g:new" in names else None
            assert set(names) - {"g:new"} == set(ledger.BOARDS)
            whole = found == NEW or (found == old and report["ending"] != "finished")
            assert whole, f"{report['ending']}, with {found and len(found)} players"
            if report["sizes"]:  # The process that was hit goes on, and sees the same.
                assert report["sizes"].get("g:new") == (found and len(found))
            put_back()
        assert tidy_up(place, address) <= usual_keys
        steps = writer.stop()
    ledger.check(place.open(address), exactly=steps)


@on_redis
@pytest.mark.slow
def test_what_a_killed_load_half_built_is_invisible_and_then_cleared(place, victim, tmp_path):
    address = place.address()
    store = place.open(address)
    store.board("g:b").submit_many(OLD)
    usual_keys = tidy_up(place, address)
    (tmp_path / "dump").write_bytes(dump_of("g:b", NEW).read())
    die = "lambda _: __import__('signal').raise_signal(9)"
    code = f"store.load({str(tmp_path / 'dump')!r}, overwrite=True, progress={die})"
    assert victim.call(attempt, code, address, "SIGKILL")["ending"] == "cut short"
    assert (store.boards(), len(store["g:b"])) == (["g:b"], len(OLD))
    assert tidy_up(place, address) <= usual_keys


@shared
def test_clearing_up_spares_a_load_that_is_still_running(place):
    address, tidied = place.address(), []
    store = place.open(address)
    store.load(
        dump_of("g:b", NEW),
        progress=lambda _: tidied.append(in_another_thread(tidy_up, place, address)),
    )
    assert tidied
    assert dict(scores(store["g:b"])) == NEW


@shared
@combinations(
    how=["backup", "dump", "export"],
    fault=FAULTS,
    quick=[("backup", "SIGKILL"), ("dump", "full disk")],
)
@pytest.mark.usefixtures("holders_are_dead")
def test_a_copy_that_is_cut_short_never_passes_for_whole(place, victim, tmp_path, how, fault):
    address, folder = place.address(), tmp_path / "copies"
    folder.mkdir()
    path = folder / "copy.csv" if how == "export" else folder / "copy"
    code = f"store.{how}({str(path)!r})"
    if how == "export":
        code = f"run_command('export', {ledger.BANK!r}, {str(path)!r}, *{store_options(address)})"
    store = place.open(address)
    ledger.set_up(store)
    with ledger.playing(store) as writer:
        acknowledged = ledger.wait_for_more(writer)
        usual_keys = tidy_up(place, address)
        for report in under_fault(victim, fault, code, address, folder):
            finished = report["ending"] == "finished"
            if how == "export" and finished:
                ledger.check_bank(exported(path.read_text()))
            elif how == "backup" and (finished or path.exists()):
                with leaderboard.connect(path, sync=False) as copy:
                    ledger.check(copy, at_least=acknowledged)
            elif how == "dump" and (finished or path.exists()):
                with suppress(*[LeaderboardError] * (not finished)):  # `load` may refuse it.
                    ledger.check(loaded(path), at_least=acknowledged)
            path.unlink(missing_ok=True)
            assert store.boards() == ledger.BOARDS
        assert tidy_up(place, address) <= usual_keys
        steps = writer.stop()
    ledger.check(store, exactly=steps)


@pytest.mark.parametrize("how", ["copy_to", "load"])
def test_a_copied_store_wide_hide_reaches_the_boards_that_the_target_had(place, tmp_path, how):
    source, target = place.open(), place.open()
    source.hide("cheat")
    source.board("pardoned").submit("cheat", 1)
    source["pardoned"].unhide("cheat")
    target.board("theirs").submit_many({"cheat": 99, "ana": 1})
    if how == "load":
        source.dump(tmp_path / "dump")
        target.load(tmp_path / "dump")
    else:
        source.copy_to(target)
    assert (keys(target["theirs"]), target["theirs"].hidden()) == (["ana"], ["cheat"])
    assert target.board("later").hidden() == ["cheat"]
    assert keys(target["pardoned"]) == ["cheat"]


def test_a_dump_loads_though_redis_scans_a_small_hash_all_at_once(tmp_path):
    settings = ("hash-max-listpack-entries 4096", "hash-max-listpack-value 1024")
    with RedisServer(tmp_path, *settings) as server, leaderboard.connect(server.url) as store:
        store.board("b").submit_many(NEW)
        for key in list(NEW)[:1200]:
            store.set_profile(key, 1)
        store.dump(tmp_path / "dump")
        restored = loaded(tmp_path / "dump")
        assert list(restored["b"]) == list(store["b"])
        assert len(restored.profiles(NEW)) == 1200


@local
def test_a_dump_frees_what_changed_meanwhile_a_piece_at_a_time(place, tmp_path):
    """All at once, it would hold the GIL in proportion to the board."""
    store, held = place.open(), []
    board = store.board("b", update="replace")
    board.submit("a", 1)

    def write_once(_):
        if not held:
            board.submit_many({f"p{n}": 1000 + n for n in range(30_000)})
            board.clear()
        held.append(sys.getallocatedblocks())

    store.dump(tmp_path / "dump", progress=write_once)
    held.append(sys.getallocatedblocks())
    assert max(before - after for before, after in pairwise(held[1:])) < 30_000
