"""What earlier releases stored, by running their own code, is upgraded safely."""

import hashlib
import json
import shutil
import subprocess
from contextlib import suppress
from itertools import count

import pytest

from leaderboard import LeaderboardError, StoreError, connect
from leaderboard.backends.records import HIDDEN
from leaderboard.backends.redis.net.link import Link
from leaderboard.backends.waiting import finish
from leaderboard.rules.times import SECOND
from tests.support import hosted
from tests.support.faults import attempt, count_keys, points
from tests.support.fixtures import on, on_redis, shared, slow_cases
from tests.support.helpers import ROOT, scores
from tests.support.inside import stored_records
from tests.support.remote import Remote
from tests.support.sample import fill, observe
from tests.support.servers import RedisServer, wait_for

FORMAT_1, FORMAT_2 = "2d2aeda", "1fdf7d6"
MANY = {f"p{n}": n for n in range(2200)}  # Enough for an upgrade to take several parts.


@pytest.fixture(scope="module", params=[FORMAT_2, *slow_cases(FORMAT_1)])
def commit(request):
    return request.param


@pytest.fixture(scope="module")
def release(commit, tmp_path_factory):
    if not shutil.which("git"):
        pytest.skip("needs git, to unpack an earlier release")
    folder = tmp_path_factory.mktemp("release")
    archive = folder / "release.tar"
    command = ["git", "archive", "--output", archive, commit, "leaderboard"]
    if subprocess.run(command, cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"needs a clone that has commit {commit}, an earlier release")
    subprocess.run(["tar", "-xf", archive], cwd=folder, check=True)
    return folder


@pytest.fixture(autouse=True)
def no_wait_for_quiet(monkeypatch):
    monkeypatch.setattr("leaderboard.backends.legacy.redis.upgrade.QUIET", 0)


@pytest.fixture
def old(release):
    """A process of the earlier release."""
    with Remote(release) as remote:
        assert remote("import leaderboard\nleaderboard.__file__").startswith(str(release))
        remote("""
            from tests.support.helpers import Clock
            from tests.support.sample import fill, observe
            clock = Clock()
        """)
        yield remote


@pytest.fixture
def own_redis(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


def open_in(old, address):
    code = "store = leaderboard.connect(target, clock=clock, **options)"
    old(code, target=address[0], options=address[1])


def store_sample(old, place):
    address = place.address()
    open_in(old, address)
    old("fill(store, clock), store.board('many').submit_many(many), store.close()", many=MANY)
    return address


@pytest.fixture
def address(old, place):
    return store_sample(old, place)


@pytest.fixture
def expected(clock):
    with connect("memory://", clock=clock) as store:
        fill(store, clock)
        store.board("many").submit_many(MANY)
        return observe(store, clock)


def content(client, key):
    """A hash's dump depends on how far Redis has rehashed it, which a read can change."""
    return client.hgetall(key) if client.type(key) == b"hash" else client.dump(key)


def fingerprint(place, address):
    target, options = address
    if place.kind == "file":
        return hashlib.sha256(target.read_bytes()).hexdigest()
    return {
        key: content(each, key)
        for each in (server.client for server in place.servers)
        for key in each.keys(options["prefix"] + "*")
    }


@shared
def test_it_opens_whole(place, address, clock, expected):
    place.open(address, clock=clock).close()
    assert observe(place.open(address, clock=clock), clock) == expected


@shared
def test_an_upgrade_is_logged_once(place, address, commit, clock, caplog):
    caplog.set_level("INFO", "leaderboard")
    for _ in range(2):
        place.open(address, clock=clock)
    (line,) = [line for line in caplog.messages if line.startswith("Upgraded")]
    assert line.endswith(f"from format {1 if commit == FORMAT_1 else 2}")


@shared
def test_the_connection_that_upgrades_sees_it_whole(place, address, clock, expected):
    assert observe(place.open(address, clock=clock), clock) == expected


@shared
def test_a_read_only_store_reads_it_and_changes_nothing(place, address, old, clock, expected):
    before = fingerprint(place, address)
    with place.open(address, clock=clock, readonly=True) as reader:
        assert scores(reader["g:all"].segment(country="tr")) == [("ana", 1.5)]
        assert (reader["many"].rank("p0"), reader["laps"].hidden()) == (len(MANY), [3])
        assert (reader["g:3h"].score("ana"), len(reader["g:daily"].keys())) == (2, 4)
        with connect("memory://", clock=clock) as copy:
            reader.copy_to(copy)
            assert observe(copy, clock) == expected
    assert fingerprint(place, address) == before
    open_in(old, address)
    assert old("store['many'].submit('late', -1).rank") == len(MANY) + 1


@shared
def test_it_is_not_upgraded_under_a_live_process_of_the_release(place, address, old, clock):
    open_in(old, address)
    old("board, added = store['g:all'], []")

    async def write(*_):
        old("added.append(board.submit('live', 1))")

    with pytest.MonkeyPatch.context() as patch:
        if place.kind != "file":  # On Redis only its writes give it away: one now, one in the wait.
            finish(write())
            patch.setattr("leaderboard.backends.legacy.redis.upgrade.QUIET", 3600 * SECOND)
            patch.setattr("leaderboard.backends.redis.keyspace.Keyspace.sleep", write)
        with pytest.raises(StoreError):
            place.open(address, clock=clock)
    total = old("board.submit('live', 1).score")
    assert total == old("store.close()\nlen(added)") + 1
    assert place.open(address, clock=clock)["g:all"].score("live") == total


OPEN_ANEW = "leaderboard.connect(target, clock=Clock(), **options)"
IMPORTS = """
import leaderboard
from leaderboard.backends.legacy.redis import upgrade
from tests.support.helpers import Clock
upgrade.QUIET = 0
"""


@shared
@pytest.mark.slow
def test_several_processes_upgrade_at_once(place, address, spawn, clock, expected):
    remotes = [spawn() for _ in range(3)]
    for remote in remotes:
        remote(IMPORTS, target=address[0], options=address[1])
    for remote in remotes:
        remote.send(f"store = {OPEN_ANEW}\nstore.board('count', update='add').submit('a', 1).score")
    assert sorted(remote.answer() for remote in remotes) == [1, 2, 3]
    store = place.open(address, clock=clock)
    assert store.drop("count")
    assert observe(store, clock) == expected


@on("file", slow=["redis", "cluster"])
@pytest.mark.usefixtures("holders_are_dead")
def test_an_upgrade_killed_at_any_point_opens_whole(place, address, old, victim, clock, expected):
    victim(IMPORTS)
    code = IMPORTS + OPEN_ANEW
    outputs, endings = victim.call(attempt, code, address)["outputs"], []
    usual_keys = count_keys(place, address)
    for point in points(outputs, place.kind):
        address = store_sample(old, place)
        endings.append(victim.call(attempt, code, address, "SIGKILL", point)["ending"])
        with place.open(address, clock=clock) as store:
            assert count_keys(place, address) <= usual_keys
            assert observe(store, clock) == expected, f"killed at {point} of {outputs}"
    assert "cut short" in endings


@shared
@pytest.mark.parametrize("readonly", [False, *slow_cases(True)])
def test_the_release_refuses_what_was_upgraded(place, address, old, clock, readonly):
    place.open(address, clock=clock).close()
    with pytest.raises(StoreError, match="newer"):
        open_in(old, (address[0], address[1] | {"readonly": readonly}))


@on_redis
def test_handles_that_the_release_already_had_are_refused(place, address, old, clock, expected):
    """A file is never upgraded while the release has it open, so this is for Redis alone."""
    open_in(old, address)
    old("many, arena, daily, recent = map(store.__getitem__, ['many', 'g:all', 'g:daily', 'g:3h'])")
    assert old("many.rank('p0')") == len(MANY)
    store = place.open(address, clock=clock)
    for call in (
        "many.submit('stale', 1)",
        "many.submit_many({'stale': 1})",
        "many.rank('p0')",
        "many.top()",
        "many.remove('p0')",
        "many.clear()",
        "arena.submit('stale', 1, token='t')",
        "arena.hide('ana')",
        "daily.submit('stale', 1)",
        "daily.settle(print)",
        "recent.submit('stale', 1)",
        "store.submit('stale', {'g:all': 1, 'g:daily': 1})",
    ):
        with pytest.raises(LeaderboardError):
            old(call)
    assert observe(store, clock) == expected


@on_redis
@pytest.mark.parametrize(
    "call",
    [
        "store.drop('many')",
        "store.set_profile('ana', 0)",
        "store.erase('ana')",
        "store.board('stale').submit('a', 1)",
    ],
    ids=["drop", "set_profile", "erase", "create"],
)
@pytest.mark.slow
def test_a_store_that_the_release_had_open_cannot_write(place, address, old, clock, expected, call):
    open_in(old, address)
    store = place.open(address, clock=clock)
    with pytest.raises(LeaderboardError):
        old(call)
    assert observe(store, clock) == expected


@on_redis
def test_a_reader_follows_the_upgrade(place, address, clock):
    reader = place.open(address, clock=clock, readonly=True)
    many = reader["many"]
    assert many.rank("p0") == len(MANY)
    store = place.open(address, clock=clock)
    store["many"].submit("p0", len(MANY))
    store.board("later").submit("a", 1)
    store.set_profile("bo", 1)
    assert (many.rank("p0"), reader["later"].score("a")) == (1, 1)
    assert (reader.boards(), reader.profiles(["bo"])) == (store.boards(), store.profiles(["bo"]))


@on_redis
@pytest.mark.slow
def test_an_upgrade_is_finished_after_each_of_its_writes(place, old, clock, expected):
    class CutShort(BaseException):
        pass

    run = Link.run

    async def run_and_stop(link, script, *arguments):
        reply = await run(link, script, *arguments)
        if script.awaits_replicas and next(writes) == point:
            raise CutShort
        return reply

    for point in count():
        address, writes = store_sample(old, place), count()
        with pytest.MonkeyPatch.context() as patch, suppress(CutShort):
            patch.setattr(Link, "run", run_and_stop)
            place.open(address, clock=clock).close()
            break
        with place.open(address, clock=clock) as store:
            assert observe(store, clock) == expected, f"cut short after write {point}"
    assert point > 10


@on_redis
def test_it_is_not_upgraded_while_the_release_settles(place, address, old, clock):
    open_in(old, address)
    old("import threading; inside, done = threading.Event(), threading.Event()")
    old("pay = lambda *_: inside.set() or done.wait(60)")
    old("settler = threading.Thread(target=store['g:daily'].settle, args=[pay])")
    assert old("settler.start() or inside.wait(60)")
    with pytest.raises(StoreError, match="Stop those first"):
        place.open(address, clock=clock)
    old("done.set(), settler.join()")
    assert place.open(address, clock=clock)["g:daily"].settle(print) == []


@on_redis
@pytest.mark.slow
def test_odd_names_and_many_periods_are_kept_apart(place, old, clock):
    names = ["a", "a:)", "a:%29", "a:(", "a:%28", "a:%", "a:%25", "(ş) *"]
    open_in(old, address := place.address())
    old("[store.board(name).submit(name, 1) for name in names]", names=names)
    old("daily = store.periodic('a:d', cycle='daily', keep=500)")
    old("[daily.submit('a', days, at=clock.ago(days=days)) for days in range(450)]")
    store = place.open(address, clock=clock)
    assert [scores(store[name]) for name in names] == [[(name, 1)] for name in names]
    daily = store["a:d"]
    assert sorted(daily.period(key).score("a") for key in daily.keys()) == [*range(450)]


@on_redis
@pytest.mark.parametrize("commit", [FORMAT_2], indirect=True)
@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.slow
def test_what_a_crashed_copy_left_is_upgraded_too(place, old, clock, swapped):
    """It died just before its swap, or just after it, when the board was not yet listed."""
    open_in(old, address := place.address())
    old(
        """
        import os
        from leaderboard.backends.redis.backend import RedisBackend
        source, swap = leaderboard.connect("memory://"), RedisBackend.swap
        source.board("g:b").submit("a", 1)
        async def die(*arguments):
            if swapped:
                await swap(*arguments)
            os._exit(0)
        RedisBackend.swap = die
        """,
        swapped=swapped,
    )
    with pytest.raises(EOFError):
        old("source.copy_to(store)")
    wait_for(lambda: place.open(address) is not None)  # Until Redis has seen it hang up.
    store = place.open(address)
    assert ("g:b" in store and scores(store["g:b"])) == (swapped and [("a", 1)])
    store.drop("g:b")
    with connect("memory://") as source:
        source.copy_to(store)  # This clears what was staged.
    assert count_keys(place, address) == 4  # The format, the marker, and the store's own two.


@pytest.mark.parametrize("commit", [FORMAT_2], indirect=True)
@pytest.mark.slow
def test_what_could_be_stored_where_the_last_braces_are_hashed(own_redis, old):
    with hosted.Service(own_redis.port, hosted.hashes_the_last_braces) as service:
        open_in(old, (service.url, {}))
        old("store.board('arena').submit('a', 1)")
        with pytest.raises(StoreError, match="CROSSSLOT"):  # This leaves a staged name listed.
            old("store.alter('arena', order='low')")
        with connect(service.url) as store:
            assert scores(store.alter("arena", order="low")) == [("a", 1)]


@pytest.mark.parametrize("commit", [FORMAT_2], indirect=True)
@pytest.mark.slow
def test_what_was_written_after_redis_was_emptied_opens_whole(own_redis, old):
    open_in(old, (own_redis.url, {}))
    own_redis.client.flushall()
    old("store.board('arena').submit('a', 1)")
    for readonly in (True, False):
        with connect(own_redis.url, readonly=readonly) as store:
            assert (store.boards(), scores(store["arena"])) == (["arena"], [("a", 1)])


@pytest.mark.parametrize("commit", [FORMAT_2], indirect=True)
@pytest.mark.slow
def test_an_upgrade_that_format_2s_release_began_is_finished(own_redis, old, clock):
    for line in (ROOT / "tests/fixtures/format-1.redis.jsonl").read_text("ascii").splitlines():
        own_redis.run(*(word.encode("latin-1") for word in json.loads(line)))
    old("""
        import os
        from leaderboard.backends.redis.format1 import UpgradingBackend
        UpgradingBackend._convert = lambda *_: os._exit(0)
    """)
    with pytest.raises(EOFError):
        open_in(old, (own_redis.url, {}))
    with pytest.raises(StoreError, match="being upgraded"):
        connect(own_redis.url, readonly=True)
    with connect("memory://", clock=clock) as whole, connect(own_redis.url, clock=clock) as store:
        fill(whole, clock)
        assert observe(store, clock) == observe(whole, clock)


@on("file")
@pytest.mark.parametrize("commit", [FORMAT_2], indirect=True)
@pytest.mark.slow
def test_a_process_that_had_no_connection_during_the_upgrade_is_refused(place, address, old, clock):
    """As a forked child has none until its first call."""
    open_in(old, address)
    old("""
        from leaderboard.backends.file import database
        many = store["many"]
        [each._disconnect() for each in database._open.values()]
    """)
    store = place.open(address, clock=clock)
    with pytest.raises(StoreError, match="newer"):
        old("many.submit('stale', 1)")
    assert "stale" not in store["many"]


BANS = """
    for name in ("b", "spared", "empty"):
        store.board(name).submit_many({"ana": 1, "cheat": 9} if name != "empty" else {})
    for key in ("cheat", "absent", 7):
        store.hide(key)
    store["spared"].unhide("cheat"), store["spared"].unhide("absent"), store["b"].hide("local")
    store.dump(dump), store.close()
"""


@shared
def test_bans_come_to_be_stored_once_and_stay_lifted_where_they_were(place, old, clock, tmp_path):
    def assert_as_before(store):
        hidden = [store[name].hidden() for name in ("b", "spared", "empty")]
        assert hidden == [["absent", "cheat", "local"], [], ["absent", "cheat"]]
        assert (store["b"].rank("cheat"), store["spared"].rank("cheat")) == (None, 1)
        assert store.hidden() == [7, "absent", "cheat"]
        assert list(store.entries("ana")) == ["b", "spared"]
        assert store.export_player("cheat")["boards"]["spared"]["hidden"] is False

    open_in(old, address := place.address())
    old(BANS, dump=tmp_path / "dump")
    copied, loaded = place.open(clock=clock), place.open(clock=clock)
    with place.open(address, clock=clock, readonly=True) as reader:
        assert_as_before(reader)
        reader.copy_to(copied)
    loaded.load(tmp_path / "dump")
    for store in (copied, loaded, place.open(address, clock=clock)):
        assert_as_before(store)
        marks = [len(stored_records(store[name], HIDDEN)) for name in ("b", "spared", "empty")]
        assert marks == [2, 2, 0]
        assert [store[name].submit("absent", 5).rank for name in ("b", "spared")] == [None, 2]
        store.hide("ana"), store.unhide("local")
        assert (store["b"].rank("ana"), "local" in store["b"].hidden()) == (None, False)
