"""Any number of processes read and write one file."""

import os
import random
import time
from collections import Counter

import pytest

from leaderboard import BoardClosed, Submission, connect
from leaderboard.backends.file import database, log
from tests.contract.test_real_data import rounds, standings
from tests.support.files import files_with, size_of, slow
from tests.support.helpers import scores
from tests.support.remote import in_all

EVERYTHING = "[[e.rank, e.key, e.score, e.at.isoformat(), e.data] for e in store['b']]"
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture
def attach(spawn, path):
    """Starts processes that have the file open as `store`, with its adding board as `board`."""

    def start(count, **options):
        remotes = [spawn() for _ in range(count)]
        for remote in remotes:
            remote.connect(path, **{"sync": False, **options})
            remote("board = store.board('b', update='add')")
        return remotes

    return start


def fresh(path):
    with connect(path) as store:
        return [[e.rank, e.key, e.score, e.at.isoformat(), e.data] for e in store["b"]]


READS = {
    "board.score('a')": lambda n: n,
    "board.get('a').score": lambda n: n,
    "board.rank('anchor')": lambda n: n + 2,
    "len(board)": lambda n: n + 2,
    "board.top(1)[0].key": lambda n: f"p{n}",
    "board.around('anchor', 1)[-1].rank": lambda n: n + 2,
    "board.rank_for(0.5)": lambda n: n + 2,
    "f'p{n}' in board": lambda _: True,
}


def test_a_read_sees_every_write_acknowledged_before_it_began(attach, path):
    (reader,) = attach(1)
    with connect(path, sync=False) as store:
        board = store["b"]
        board.submit("anchor", 0)
        for n, (read, expected) in enumerate([*READS.items()] * 20, start=1):
            board.submit("a", 1)
            board.submit(f"p{n}", 1000 + n)
            assert reader(read, n=n) == expected(n), read


def test_every_kind_of_write_is_seen_by_the_other_process(attach):
    remotes = attach(2)
    steps = [
        ("board.submit_many({'a': 1, 'b': 2})", "len(board)", 2),
        ("board.amend('a', data=[1])", "board.get('a').data", [1]),
        ("board.hide('b')", "board.rank('a'), board.hidden()", [1, ["b"]]),
        ("store.unhide('b')", "board.submit('a', 0).rank", 2),
        ("board.submit('a', 5, token='t')", "board.submit('a', 5, token='t').score", 6),
        ("board.freeze()", "board.frozen", True),
        ("board.unfreeze()", "board.submit('a', 1).score", 7),
        ("board.remove('a')", "board.submit('a', 1).score", 1),
        ("store.set_profile('a', 'Ana')", "store.profiles(['a'])", {"a": "Ana"}),
        ("store.hide('c')", "store.board('new').hidden()", ["c"]),
        ("store.drop('new')", "store.boards()", ["b"]),
        ("board.clear()", "len(board)", 0),
        ("store.drop('b'), store.board('b', update='add').submit('z', 4)", "board.score('z')", 4),
    ]
    for number, (write, read, expected) in enumerate(steps):
        writer, reader = remotes[number % 2], remotes[1 - number % 2]
        writer(write)
        assert reader(read) == expected, write


def test_a_version_grows_with_a_write_by_another_process(attach, path):
    (reader,), versions = attach(1), []
    with connect(path, sync=False) as store:
        for _ in range(5):
            store["b"].submit("a", 1)
            versions.append(reader("board.version"))
    assert versions == sorted(set(versions))


def test_a_freeze_by_one_process_stops_the_plain_submits_of_another(attach, path):
    (other,) = attach(1)
    other("board.submit('a', 1), board.submit('a', 1)")
    with connect(path) as store:
        store["b"].freeze()
        with pytest.raises(BoardClosed):
            other("board.submit('a', 1)")
        assert store["b"].score("a") == 2


def test_racing_writers_take_turns(attach, path):
    remotes = attach(3)
    totals = in_all(remotes, "[board.submit('a', 1).score for _ in range(200)]")
    assert sorted(total for each in totals for total in each) == list(range(1, 601))
    once = in_all(remotes, "[board.submit('t', 1, token=str(n)).score for n in range(100)]")
    assert once == [list(range(1, 101))] * 3
    assert in_all(remotes, EVERYTHING) == [fresh(path)] * 3


def test_arrival_breaks_ties_across_processes_though_the_clock_stands_still(spawn, path):
    remotes = [spawn(), spawn()]
    opening = "import leaderboard\nstore = leaderboard.connect(path, clock=lambda: 1e9)"
    in_all(remotes, opening, path=path)
    for number, key in enumerate("zyxwvu"):
        remotes[number % 2]("store.board('b').submit(key, 1)", key=key)
    assert [row[1] for row in fresh(path)] == list("zyxwvu")


def test_a_snapshot_does_not_follow(attach, path):
    (writer,) = attach(1)
    writer("board.submit('a', 1)")
    with connect(path, readonly=True) as snapshot:
        writer("board.submit('a', 1)")
        assert snapshot["b"].score("a") == 1


@pytest.mark.parametrize(("sync", "turns"), [(True, 1), slow(False, 3), slow(True, 3)])
def test_writers_killed_at_random_lose_nothing_acknowledged(attach, path, sync, turns):
    code = """
        say(0)
        for _ in range(20_000):
            say(board.submit(name, 1).score)
            board.submit_many((f"shared{n}", 1) for n in range(20))
    """
    rng, survivors, acknowledged = random.Random(sync), attach(2, sync=sync), {}
    for turn in range(turns):
        writers = {f"w{turn}{n}": writer for n, writer in enumerate(attach(2, sync=sync))}
        for name, writer in writers.items():
            writer.send(code, name=name)
        for name, writer in writers.items():
            said = [writer.answer() for _ in range(rng.randrange(2, 40))]
            in_all(survivors, "board.submit('survivor', 1)")
            time.sleep(rng.random() / 200)
            acknowledged[name] = (said + writer.kill())[-1]
        seen = in_all(survivors, EVERYTHING)  # Before any write of theirs makes them catch up.
        assert seen == [fresh(path)] * 2
        totals = {row[1]: row[2] for row in seen[0]}
        assert all(totals[name] - said in (0, 1) for name, said in acknowledged.items())
        assert len({totals.get(f"shared{n}") for n in range(20)}) == 1
        assert totals["survivor"] == 4 * (turn + 1)


@pytest.mark.parametrize(
    "first_call", [slow("board.score('p0')"), "board.submit('p0', 0).score"], ids=["read", "write"]
)
@pytest.mark.parametrize("batches", [30, slow(10_000)])
def test_an_idle_process_catches_up_on_many_writes(attach, path, first_call, batches):
    (idle,) = attach(1)
    idle("board.submit('gone', 1), store.board('dropped').submit('a', 1)")
    with connect(path, sync=False) as store:
        board = store["b"]
        board.remove("gone")
        store.drop("dropped")
        first = board.submit("p0", 1, token="t")
        data = "x" * min(10_000, 300_000 // batches)  # Enough for the log to move on.
        for _ in range(batches):
            board.submit_many(Submission(f"p{n}", 1, data=data) for n in range(10))
        assert idle(first_call) == batches + 1
        assert idle("store.boards(), [*board.submit('p0', 1, token='t')]") == [["b"], list(first)]
        assert idle(EVERYTHING) == fresh(path)


def test_a_long_catching_up_is_not_done_while_others_wait_for_the_lock(attach, path, monkeypatch):
    (other,) = attach(1)
    bursts, under_the_lock, read_since = [4000, 2000, 1000], [], log.read_since

    def write_a_burst():
        other(f"board.submit_many({{f'p{{n}}': 1 for n in range({bursts.pop(0)})}})")

    def read_while_more_comes(*arguments):
        changes, place = read_since(*arguments)
        if database.already_open(str(path.resolve())).writer.in_transaction:
            under_the_lock.extend(changes)
        elif bursts:
            write_a_burst()
        return changes, place

    with connect(path, sync=False) as store:
        write_a_burst()
        monkeypatch.setattr(log, "read_since", read_while_more_comes)
        store.drop("absent")  # A write that reads nothing first.
        assert sum(len(getattr(each, "rows", ())) for each in under_the_lock) <= 1000
        assert (bursts, store["b"].score("p0")) == ([], 3)


@pytest.mark.parametrize("writes", [2000, slow(20_000)])
@pytest.mark.slow
def test_the_file_stays_bounded_under_endless_overwrites(attach, path, tmp_path, writes):
    """Each round writes 20 MB. A process that never catches up must not hold the log back."""
    _idle, writer = attach(2)
    code = "for n in range(writes): board.submit(f'p{n % 10}', 1, data=str(n).zfill(size))"
    sizes = []
    for _ in range(3):
        writer(code, writes=writes, size=20_000_000 // writes)
        sizes.append(size_of(tmp_path))
    assert sizes[2] < sizes[1] + 2_000_000
    assert sizes[2] < 50_000_000
    assert [row[2] for row in fresh(path)] == [3 * writes // 10] * 10


@needs_fork
@pytest.mark.parametrize("parent_ends_by", ["close", slow("exit")])
def test_a_forked_child_keeps_using_the_store(attach, path, parent_ends_by):
    (parent,) = attach(1)
    parent.send(
        """
        import os, signal
        board.submit("a", 1)
        (from_child, to_parent), (from_parent, to_child) = os.pipe(), os.pipe()
        if not os.fork():
            try:
                signal.alarm(60)
                os.close(to_child)
                say(board.submit("a", 10).score)
                os.write(to_parent, b".")
                os.read(from_parent, 1)
                say(board.score("a"))
                say([board.submit("a", 1000).score for _ in range(10)][-1])
            except Exception as error:
                say(repr(error))
            finally:
                os._exit(0)
        os.close(to_parent)
        os.read(from_child, 1)
        board.submit("a", 100)
        if ending == "close":
            store.close()
        os._exit(0)
        """,
        ending=parent_ends_by,
    )
    for expected in (11, 111, 10_111):
        assert parent.answer() == expected
    assert fresh(path)[0][2] == 10_111


@needs_fork
def test_children_forked_while_a_thread_writes_all_write(attach, path):
    (parent,) = attach(1)
    statuses, added = parent("""
        import os, signal, threading, warnings
        warnings.simplefilter("ignore")
        stop, added, statuses = threading.Event(), [], []
        def write():
            while not stop.wait(0.0001):
                added.append(board.submit_many([("x", 1), ("y", 1)]))
        thread = threading.Thread(target=write, daemon=True)
        thread.start()
        for _ in range(15):
            if not (child := os.fork()):
                status = 1
                try:
                    signal.alarm(60)
                    board.submit("child", 1)
                    status = len({entry.score for entry in board.among(["x", "y"])}) > 1
                finally:
                    os._exit(status)
            statuses.append(os.waitpid(child, 0)[1])
        stop.set()
        thread.join()
        statuses, len(added)
    """)
    assert statuses == [0] * 15
    assert Counter({row[1]: row[2] for row in fresh(path)}) == Counter(x=added, y=added, child=15)


@pytest.mark.parametrize("count", [3, slow(6)])
def test_many_processes_create_one_file_at_once(spawn, tmp_path, count):
    remotes = [spawn() for _ in range(count)]
    in_all(remotes, "import leaderboard")
    code = """
        with leaderboard.connect(path, sync=False) as store:
            total = store.board("b", update="add").submit("a", 1).score
        total
    """
    for turn in range(10):
        path = tmp_path / f"new{turn}.db"
        assert sorted(in_all(remotes, code, path=path)) == list(range(1, count + 1))
        assert fresh(path)[0][2] == count


def add_due_days(path, days):
    with connect(path) as store:
        daily = store.periodic("d", cycle="daily", settles=True)
        return [daily.submit("a", 1, at=86_400 * day).period for day in range(days)]


def test_racing_processes_settle_each_period_once(attach, path):
    due = add_due_days(path, 30)
    code = "paid = []\nstore['d'].settle(lambda key, _: paid.append(key)), paid"
    answers = in_all(attach(2), code)
    assert all(reported == paid for reported, paid in answers)
    assert sorted(key for _, paid in answers for key in paid) == due


def test_a_period_is_held_until_its_settler_is_killed(attach, path):
    due = add_due_days(path, 2)
    holder, other = attach(2)
    holder.send("import time\nstore['d'].settle(lambda key, _: (say(key), time.sleep(60)))")
    assert holder.answer() == due[0]
    settle = "store['d'].settle(lambda *_: None)"
    assert other(f"{settle}, board.submit('a', 1).score, store['d'].at(0).frozen") == [[], 1, True]
    holder.kill()
    assert other(settle) == due


def test_a_period_stays_held_when_its_settler_opens_and_closes_the_file_again(attach, path):
    due = add_due_days(path, 1)
    (other,) = attach(1)
    rivals = []

    def pay(*_):
        with connect(path) as again:
            rivals.append(again["d"].settle(lambda *_: None))
        rivals.append(other("store['d'].settle(lambda *_: None)"))

    with connect(path) as store:
        assert (store["d"].settle(pay), rivals) == (due, [[], []])


def test_an_erased_player_is_gone_from_every_process_and_every_file(attach, path, tmp_path):
    writer, eraser, idle = attach(3)
    writer("""
        store.set_profile("forget-me", {"name": "Private Name"})
        board.submit("forget-me", 5, token="t", data="private note")
        board.submit_many({"forget-me": 1, "stays": 1})
        store.periodic("d", cycle="daily").submit("forget-me", 1, at=0)
        store.rolling("r", window=3600, step=60).submit("forget-me", 1)
        store.hide("forget-me")
    """)
    assert files_with("forget-me", tmp_path)
    eraser("store.erase('forget-me')")
    for text in ("forget-me", "Private Name", "private note"):
        assert files_with(text, tmp_path) == []
    traces = """
        boards = [board, store["d"].at(0), store["r"]]
        [each.get("forget-me") for each in boards], board.hidden(), store.profiles(["forget-me"])
    """
    assert in_all([writer, eraser, idle], traces) == [[[None] * 3, [], {}]] * 3
    assert idle("board.submit('stays', 1).score") == 2
    assert writer("board.submit('forget-me', 7, token='t').score") == 7


def test_a_file_needs_neither_fcntl_nor_fork(spawn, path, tmp_path):
    due, remotes = add_due_days(path, 1), [spawn(), spawn()]
    code = """
        import os, sys
        sys.modules["fcntl"] = None
        del os.fork, os.register_at_fork
        import leaderboard
        store = leaderboard.connect(path)
        store.board("b", update="add").submit("a", 1).score
    """
    assert sorted(in_all(remotes, code, path=path)) == [1, 2]
    holder, other = remotes
    holder.send("import time\nstore['d'].settle(lambda key, _: (say(key), time.sleep(60)))")
    assert holder.answer() == due[0]
    assert other("store['d'].settle(print)") == []
    holder.kill()
    assert other("store['d'].settle(print)") == due
    other("store.erase('nobody'), store.backup(copy), store.close()", copy=tmp_path / "copy.db")
    assert fresh(tmp_path / "copy.db")[0][2] == 2


@pytest.mark.slow
def test_four_processes_share_the_formula_one_season(attach, path):
    published, checked, remotes = standings(), 0, attach(4)
    kinds = ("driver", "constructor")
    play = """
        for row in results[number::4]:
            for kind in kinds:
                store.board(kind, update="add").submit(row[kind], float(row["points"]))
    """
    for number, results in rounds("f1_2021_results.csv"):
        in_all(remotes, play, results=results, kinds=kinds)
        for kind in kinds:
            totals = published[number, kind]
            read = "{key: store[kind].score(key) for key in keys}"
            assert in_all(remotes, read, kind=kind, keys=list(totals)) == [totals] * 4
            checked += len(totals)
    assert checked == 668
    with connect(path) as store:
        assert [score for _, score in scores(store["driver"].top(3))] == [395.5, 387.5, 226]


@needs_fork
@pytest.mark.slow
def test_processes_that_end_without_closing_do_not_grow_a_file_without_bound(path, spawn):
    code = """
        import os, sqlite3, contextlib, leaderboard
        from leaderboard.backends.file import compaction
        compaction.SLACK = compaction.KEPT = 0
        compaction.LEAST_ITEM_WEIGHT = 1
        with leaderboard.connect(path, sync=False) as store:
            store.board("b", update="add").submit_many({f"p{n}": 1 for n in range(1500)})

        def weight():
            with contextlib.closing(sqlite3.connect(path)) as db:
                return db.execute("SELECT sum(length(body)) FROM log").fetchone()[0]

        weights = [weight()]
        for _ in range(90):
            if not (child := os.fork()):
                try:
                    board = leaderboard.connect(path, sync=False)["b"]
                    board.submit("p1", 1, data="x" * 5000)
                finally:
                    os._exit(0)
            os.waitpid(child, 0)
            weights.append(weight())
        weights
    """
    weights = spawn()(code, path=path)
    assert max(weights) < 8 * weights[0]
    with connect(path) as store:
        assert (store["b"].score("p1"), len(store["b"])) == (91, 1500)
