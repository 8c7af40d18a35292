"""Submits that wait together go in one script call, and each keeps its own outcome."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import leaderboard
from leaderboard import BoardClosed, Conflict, InvalidInput, StoreError, Submission
from leaderboard.backends.redis import groups
from tests.support.fixtures import slow_cases
from tests.support.helpers import output_of, python
from tests.support.servers import RedisServer, wait_for

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine a call could take so long that the others go without waiting for it."""
    monkeypatch.setattr(groups, "LONGEST_WAIT", 20)
    monkeypatch.setattr(groups, "LONGEST_SLEEP", 1)


@pytest.fixture
async def store(proxy, prefix, clock):
    async with await leaderboard.aio.connect(proxy.url, prefix=prefix, clock=clock) as opened:
        yield opened


async def together(board, *calls):
    """The outcomes of calls that find the board's lane busy, and so form one group."""
    ahead = [board.submit("ahead", 0, only="existing", at=0) for _ in range(groups.IN_FLIGHT)]
    outcomes = await asyncio.gather(*ahead, *calls, return_exceptions=True)
    return outcomes[groups.IN_FLIGHT :]


async def until(condition):
    await asyncio.to_thread(wait_for, condition)


RULES = [
    {},
    {"ranks": "dense", "ties": "key"},
    {"history": 3600, "segments": ("club",), "teams": "club"},
    {"update": "best", "cap": 5},
]


@pytest.mark.parametrize("rules", RULES, ids=str)
async def test_each_gets_what_it_would_have_got_alone(store, proxy, clock, rules):
    rules = {"update": "add", **rules}
    board = await store.board("b", **rules)
    alone = leaderboard.connect("memory://", clock=clock).board("b", **rules)
    # A player who is new to the family would be sent twice, and so come later.
    await (await store.board("b:known")).submit_many({f"p{n}": 0 for n in range(7)} | {"ahead": 0})
    await board.submit("p0", 0, token="t")  # The first with a token looks for expired ones.
    alone.submit("p0", 0, token="t")
    for round_ in range(2):  # The first loads the scripts.
        submits = [
            (f"p{n % 7}", n * 5 % 11, {"token": f"{round_}-{n % 28}", "overtaken": n % 3})
            for n in [*range(28), 0, 1]
        ]
        proxy.scripts = 0
        results = await together(board, *(board.submit(k, s, **given) for k, s, given in submits))
        scripts = proxy.scripts
        expected = [alone.submit(key, score, **given) for key, score, given in submits]
        assert [each.as_dict() for each in results] == [each.as_dict() for each in expected]
    assert scripts == groups.IN_FLIGHT + 1
    assert [each.as_dict() for each in await board.top()] == [e.as_dict() for e in alone.top()]


async def test_a_refusal_fails_no_other(store):
    board = await store.board("b", update="add")
    await board.submit("full", 2**53)
    await board.submit("a", 1, token="used")
    outcomes = await together(
        board,
        board.submit("a", 1),
        board.submit("a", 1, expect=99),
        board.submit("full", 1),
        board.submit("a", 7, token="used"),
        store.commit([Submission("a", 50, board="b"), Submission("full", 1, board="b")]),
        board.submit("a", 1),
    )
    first, unexpected, too_large, reused, commit, last = outcomes
    assert (first.score, last.score, await board.score("a")) == (2, 3, 3)
    assert type(unexpected) is Conflict
    assert all(isinstance(each, InvalidInput) for each in (too_large, reused, commit))
    assert "used" in str(reused)


async def test_a_correction_passes_a_frozen_board_beside_refused_submits(store):
    board = await store.board("b")
    await board.freeze()
    refused, corrected = await together(board, board.submit("a", 1), board.set_score("b", 2))
    assert (type(refused), corrected.score) == (BoardClosed, 2)


async def test_an_error_of_the_whole_call_is_each_callers_own(store):
    board = await store.board("b")
    await board.submit("a", 1)
    await store.drop("b")
    first, second = await together(board, board.submit("a", 1), board.submit("b", 1))
    assert type(first) is type(second) is leaderboard.UnknownBoard
    assert first is not second


async def test_a_lost_reply_applies_once(store, proxy):
    board = await store.board("b", update="add")
    for losses in ([], [None] * groups.IN_FLIGHT + ["hang up"]):
        proxy.losses = losses
        calls = [board.submit("a", 1, expect=-1), *(board.submit("a", 1) for _ in range(10))]
        refused, *results = await together(board, *calls)
    assert (type(refused), proxy.losses) == (Conflict, [])
    assert [result.score for result in results] == [*range(11, 21)]
    assert await board.score("a") == 20


async def test_a_submit_that_is_cancelled_while_it_waits_is_not_sent(store):
    board = await store.board("b", update="add")
    await board.submit("a", 0)
    tasks = [asyncio.create_task(board.submit("a", 2**n)) for n in range(6)]
    await asyncio.sleep(0)
    for task in tasks[2:4]:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    assert await board.score("a") == 0b110011


@pytest.mark.slow
async def test_the_others_finish_a_call_whose_sender_is_cancelled(store, proxy):
    board = await store.board("b", update="add")
    await together(board, board.submit("a", 0))
    proxy.losses = [None] * groups.IN_FLIGHT + ["stay silent"]
    ahead = [board.submit("ahead", 0, only="existing") for _ in range(groups.IN_FLIGHT)]
    tasks = list(map(asyncio.create_task, [*ahead, *(board.submit("a", 1) for _ in range(5))]))
    sender, *others = tasks[groups.IN_FLIGHT :]
    await until(lambda: not proxy.losses)
    while await board.score("a") < 5:
        await asyncio.sleep(0.01)
    sender.cancel()
    assert [result.score for result in await asyncio.gather(*others)] == [2, 3, 4, 5]
    assert (sender.cancelled(), await board.score("a")) == (True, 5)


async def test_a_stalled_call_holds_up_no_others(store, proxy, monkeypatch):
    board = await store.board("b", update="add")
    await together(board, board.submit("a", 0))
    await board.submit("a", 0)
    monkeypatch.setattr(groups, "LONGEST_WAIT", 0.01)
    proxy.losses = ["stay silent"] * groups.IN_FLIGHT
    stalled = [asyncio.create_task(board.submit("a", 0)) for _ in range(groups.IN_FLIGHT)]
    await until(lambda: not proxy.losses)
    assert (await board.submit("a", 1)).score == 1
    assert all(task.cancel() for task in stalled)


@pytest.mark.parametrize("kind", ["redis_server", *slow_cases("redis_cluster")])
def test_threads_and_event_loops_on_several_families(request, prefix, kind):
    names = ["x:all", "y:all", "z:all"]
    with leaderboard.connect(request.getfixturevalue(kind).url, prefix=prefix) as store:
        boards = [store.board(name, update="add") for name in names]

        def in_thread(number):
            return [boards[number % 3].submit("a", 1).score for _ in range(10)]

        async def in_tasks(number):
            board = await leaderboard.aio.wrap(store).board(names[number % 3], update="add")
            results = await asyncio.gather(*(board.submit("a", 1) for _ in range(10)))
            return [result.score for result in results]

        with ThreadPoolExecutor(30) as pool:
            loops = pool.map(lambda number: asyncio.run(in_tasks(number)), range(6))
            totals = [*pool.map(in_thread, range(24)), *loops]
    assert sorted(total for its in totals for total in its) == sorted([*range(1, 101)] * 3)


@pytest.mark.slow
async def test_a_group_waits_for_its_replica(tmp_path):
    with (
        RedisServer(tmp_path) as primary,
        RedisServer(tmp_path, f"replicaof 127.0.0.1 {primary.port}") as replica,
    ):
        wait_for(lambda: replica.client.info()["master_link_status"] == "up")
        async with await leaderboard.aio.connect(primary.url, replicas=1) as store:
            board = await store.board("b", update="add")
            await together(board, *(board.submit("a", 1) for _ in range(10)))
            with leaderboard.connect(replica.url, readonly=True) as reader:
                assert reader["b"].score("a") == 10
            replica.kill()
            outcomes = await together(board, board.submit("a", 1), board.submit("a", 1))
    assert all(isinstance(each, StoreError) and "0 of 1" in str(each) for each in outcomes)


def test_greenlets_share_calls_and_one_may_be_killed(own_server):
    pytest.importorskip("gevent")
    code = """
    import gevent.monkey; gevent.monkey.patch_all()
    import sys, redis, leaderboard
    from leaderboard.backends.redis import groups
    groups.LONGEST_WAIT = 20
    board = leaderboard.connect(sys.argv[1], timeout=30).board("b", update="add")
    board.submit("a", 0)
    admin, run = redis.Redis.from_url(sys.argv[1]), groups.GroupWriter._run

    def killed_after_sending(writer, group):
        groups.GroupWriter._run = run
        leaderboard.backends.waiting.finish(run(writer, group))
        raise gevent.GreenletExit

    groups.GroupWriter._run = killed_after_sending
    admin.config_resetstat()
    admin.client_pause(100_000, all=False)
    greenlets = [gevent.spawn(board.submit, "a", 1) for _ in range(50)]
    gevent.sleep(0.01)
    admin.client_unpause()
    gevent.joinall(greenlets)
    totals = {each.value.score for each in greenlets if not isinstance(each.value, BaseException)}
    print(len(totals), board.score("a"), admin.info("commandstats")["cmdstat_evalsha"]["calls"] < 9)
    """
    assert output_of(python(code, own_server.url)) == "49 50 True\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_does_not_send_its_parents_submits(own_server):
    code = """
    import os, sys, threading, time, redis, leaderboard
    from leaderboard.backends.redis import groups
    groups.LONGEST_WAIT, waiting, wait = 20, threading.Event(), groups.Member.wait
    groups.Member.wait = lambda *args: waiting.set() or wait(*args)
    board = leaderboard.connect(sys.argv[1], timeout=30).board("b", update="add")
    board.submit("a", 0)
    admin = redis.Redis.from_url(sys.argv[1])
    admin.client_pause(100_000, all=False)
    threads = [threading.Thread(target=board.submit, args=("a", 1)) for _ in range(3)]
    for thread in threads:
        thread.start()
    waiting.wait()
    if not (child := os.fork()):
        board.submit("a", 10)
        os._exit(0)
    admin.client_unpause()
    os.waitpid(child, 0)
    for thread in threads:
        thread.join()
    print(board.score("a"))
    """
    assert output_of(python(code, own_server.url)) == "13\n"


async def test_a_cancelled_submit_is_left_out_of_its_groups_next_attempt(store, monkeypatch):
    board = await store.board("b", update="replace")
    await board.submit_many({"ahead": 0, "ana": 0, "bo": 0, "cy": 0})
    in_group, may_go, run = asyncio.Event(), asyncio.Event(), groups.GroupWriter._run

    async def held_up(*args):  # As by a server that is down.
        in_group.set()
        await may_go.wait()
        return await run(*args)

    monkeypatch.setattr(groups.GroupWriter, "_run", held_up)
    ahead = [asyncio.create_task(board.submit("ahead", 0)) for _ in range(groups.IN_FLIGHT)]
    sender, other = (
        asyncio.create_task(board.submit(key, 9, overtaken=1)) for key in ("ana", "bo")
    )
    await in_group.wait()
    sender.cancel()
    await asyncio.gather(*ahead, sender, return_exceptions=True)
    may_go.set()
    assert len((await other).overtaken) == 1
    assert (await board.score("ana"), await board.score("bo")) == (0, 9)


async def test_only_the_first_of_a_crowd_keeps_watch(store, monkeypatch):
    board, watching, wait = await store.board("b", update="add"), [], groups.Member.wait
    await board.submit("ana", 0)
    monkeypatch.setattr(
        groups.Member, "wait", lambda *args: watching.append(args[1]) or wait(*args)
    )
    await asyncio.gather(*(board.submit("ana", 1) for _ in range(1000)))
    assert await board.score("ana") == 1000
    assert 0 < sum(watching) < 50


@pytest.mark.slow
def test_a_fork_under_gevent_does_not_double_the_waiting_submits(redis_server, prefix):
    pytest.importorskip("gevent")
    code = """
        import gevent.monkey; gevent.monkey.patch_all()
        import os, sys, leaderboard
        board = leaderboard.connect(sys.argv[1], prefix=sys.argv[2]).board("b", update="add")
        gevent.joinall([gevent.spawn(board.submit, "ana", 0) for _ in range(20)])
        waiting = [gevent.spawn(board.submit, "ana", 1) for _ in range(20)]
        gevent.sleep(0)
        if not (child := os.fork()):
            gevent.joinall(waiting, timeout=7)
            os._exit(0)
        gevent.joinall(waiting)
        os.waitpid(child, 0)
        print(board.score("ana"))
    """
    assert output_of(python(code, redis_server.url, prefix)) == "20\n"


async def test_a_group_is_sent_although_its_lane_is_forgotten(store, monkeypatch):
    monkeypatch.setattr(groups, "MOST_LANES", 1)
    one, other = [await store.board(name, update="add") for name in ("one", "other")]
    await together(one, *(board.submit("ana", 1) for board in [one, one, other] * 9))
    assert (await one.score("ana"), await other.score("ana")) == (18, 9)
