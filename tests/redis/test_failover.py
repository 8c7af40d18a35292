import asyncio
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import redis
import redis.asyncio

import leaderboard
import leaderboard.aio
from leaderboard import StoreError
from tests.support import servers
from tests.support.awaited import connect_awaited
from tests.support.clients import quick_on_aio, quick_on_blocking
from tests.support.helpers import keys, scores
from tests.support.proxy import Proxy
from tests.support.replication import is_caught_up, replicated_shard, writers
from tests.support.sentinels import await_peers, await_settled, fail_over
from tests.support.servers import RedisServer, wait_for


@pytest.mark.parametrize(
    ("priorities", "sentinels", "library", "connect"),
    [
        ((100,), 1, None, leaderboard.connect),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ((100, 100), 3, None, leaderboard.connect),
                ((100, 100), 1, None, connect_awaited),
                ((100, 0), 1, redis, leaderboard.connect),
                ((100,), 3, redis.asyncio, connect_awaited),
                ((100, 100), 3, redis, connect_awaited),
            ]
        ),
    ],
)
def test_a_planned_sentinel_failover_loses_nothing(
    tmp_path, priorities, sentinels, library, connect
):
    with servers.sentinel_set(tmp_path, priorities, sentinels) as group:
        addresses = [("127.0.0.1", each.port) for each in group.sentinels]
        target = library.Sentinel(addresses).master_for("game") if library else group.url
        with connect(target) as store, connect(target) as reader:
            with writers(store):
                reader["b"].top()
                promoted = fail_over(group)
            with leaderboard.connect(promoted.url) as direct:
                assert scores(direct["b"]) == scores(store["b"]) == scores(reader["b"])


@pytest.mark.slow
def test_a_failover_led_by_a_sentinel_that_the_url_omits(tmp_path, caplog):
    caplog.set_level("INFO", "leaderboard")
    with servers.sentinel_set(tmp_path, sentinels=3) as group:
        url = f"redis+sentinel://127.0.0.1:{group.sentinels[0].port}/game"
        await_peers(group)
        with leaderboard.connect(url) as store, writers(store):
            promoted = fail_over(group)
    assert f"The primary of 'game' is now 127.0.0.1:{promoted.port}" in caplog.messages


@pytest.mark.parametrize("priorities", [(), (0,)])
@quick_on_aio
def test_with_nobody_to_promote_writes_wait_for_nobody(connect, tmp_path, priorities):
    with servers.sentinel_set(tmp_path, priorities) as group, connect(group.url) as store:
        waits = group.primary.calls("wait")
        assert store.board("b").submit("a", 1).rank == 1
        assert group.primary.calls("wait") == waits


@pytest.mark.slow
def test_a_killed_replica_is_soon_not_waited_for(connect, tmp_path):
    with servers.sentinel_set(tmp_path) as group, connect(group.url) as store:
        with writers(store):
            group.replicas[0].kill()
        waits = group.primary.calls("wait")
        assert store["b"].submit("z", -1).rank == 4
        assert group.primary.calls("wait") == waits


def test_replicas_0_never_waits(tmp_path):
    with (
        servers.sentinel_set(tmp_path) as group,
        leaderboard.connect(group.url, replicas=0) as store,
    ):
        waits = group.primary.calls("wait")
        assert store.board("b").submit("a", 1).rank == 1
        assert group.primary.calls("wait") == waits


@pytest.mark.slow
def test_a_silent_sentinel_is_asked_once_and_a_dead_one_does_no_harm(connect, tmp_path):
    # Without replicas, as one that is slow to confirm has every sentinel asked.
    with servers.sentinel_set(tmp_path, (), sentinels=3) as group:
        await_settled(group)
        silent, dead, last = group.sentinels
        dead.kill()
        with Proxy(silent.port) as door, silent.silent():
            url = group.url.replace(f":{silent.port},", f":{door.port},")
            with connect(url) as store, writers(store):
                time.sleep(1.5)  # Several views grow old.
                last.kill()
            assert door.connections == 1


@quick_on_aio
def test_a_planned_cluster_failover_loses_nothing(connect, tmp_path, caplog):
    caplog.set_level("INFO", "leaderboard")
    with (
        replicated_shard(tmp_path) as (nodes, primary, replica),
        connect(nodes.url) as store,
        writers(store),
    ):
        replica.run("CLUSTER", "FAILOVER")
        wait_for(lambda: primary.client.info()["role"] == "slave")
    assert f"The cluster has a new primary, 127.0.0.1:{replica.port}" in caplog.messages


@quick_on_blocking
def test_a_cluster_primary_that_dies_loses_nothing(connect, tmp_path):
    with (
        replicated_shard(tmp_path) as (nodes, primary, replica),
        connect(nodes.url) as store,
        writers(store),
    ):
        with replica.silent():
            primary.client.client_kill_filter(_type="replica")  # So it falls behind.
            time.sleep(0.3)
            primary.kill()
        replica.run("CLUSTER", "FAILOVER", "TAKEOVER")


@quick_on_blocking
@pytest.mark.slow
def test_a_takeover_from_a_running_cluster_primary_loses_nothing(connect, tmp_path):
    with (
        replicated_shard(tmp_path) as (nodes, primary, replica),
        connect(nodes.url) as store,
        writers(store),
    ):
        replica.run("CLUSTER", "FAILOVER", "TAKEOVER")
        wait_for(lambda: primary.client.info()["role"] == "slave")


@pytest.mark.parametrize("timeout", [0.5, 5])
@pytest.mark.slow
def test_a_cluster_goes_on_without_a_replica_and_waits_again_when_it_is_back(tmp_path, timeout):
    with (
        replicated_shard(tmp_path) as (nodes, primary, replica),
        leaderboard.connect(nodes.url, timeout=timeout) as store,
    ):

        def waits():
            before = primary.calls("wait")
            store["b"].submit("z", 1)
            return primary.calls("wait") > before

        assert waits()
        with replica.silent():
            assert [waits() for _ in range(20)] == [True] + [False] * 19
        wait_for(lambda: is_caught_up(primary))
        time.sleep(0.05)
        assert waits()
        replica.kill()
        assert [waits(), waits()] == [True, False]


@pytest.mark.parametrize("seconds", [0.04, 0.8])
@pytest.mark.slow
def test_a_dead_replica_is_left_out_even_if_every_caller_gives_up_sooner(tmp_path, seconds):
    async def answered(url, replica):
        async with await leaderboard.aio.connect(url) as store:
            board = await store["b"]
            await board.submit("a", 1)
            replica.kill()
            for _ in range(int(8 / seconds)):
                with suppress(TimeoutError):
                    return await asyncio.wait_for(board.submit("a", 1), seconds)
            return None

    with replicated_shard(tmp_path) as (nodes, _, replica):
        assert asyncio.run(answered(nodes.url, replica))


@pytest.mark.slow
def test_a_new_store_gives_a_replica_that_has_just_left_time_to_take_over(tmp_path):
    with replicated_shard(tmp_path, "cluster-node-timeout 4000") as (_, primary, replica):
        slots = primary.client.execute_command
        wait_for(lambda: any(len(each) == 4 for each in slots("CLUSTER", "SLOTS")))
        with ThreadPoolExecutor(1) as pool:
            with replica.silent():
                primary.client.client_kill_filter(_type="replica")
                store = leaderboard.connect(f"redis+cluster://127.0.0.1:{primary.port}")
                submit = pool.submit(store["b"].submit, "a", 1)
                time.sleep(0.3)
                assert not submit.done()
            replica.run("CLUSTER", "FAILOVER", "TAKEOVER")
            with store:
                assert submit.result().score == 1
                wait_for(lambda: primary.client.info()["role"] == "slave")
                assert store["b"].score("a") == 1


@pytest.mark.slow
def test_a_cluster_primary_without_replicas_is_seldom_asked_and_never_waited_on(connect, tmp_path):
    with servers.cluster(tmp_path) as nodes, connect(nodes.url) as store:
        board, primary = store.board("b", update="add"), nodes.owner("{b}")[1]
        asked = primary.calls("info")
        for _ in range(100):
            board.submit("a", 1)
        assert primary.calls("info") - asked < 20
        assert primary.calls("wait") == 0


@pytest.mark.slow
def test_a_cluster_that_has_no_wait_takes_writes(connect, tmp_path):
    with (
        replicated_shard(tmp_path, 'rename-command WAIT ""') as (nodes, _, _),
        connect(nodes.url) as store,
    ):
        assert [store["b"].submit("a", 1).score for _ in range(3)] == [1, 2, 3]


@pytest.mark.slow
def test_a_replica_that_is_loading_its_first_copy_is_not_waited_for(connect, tmp_path):
    with replicated_shard(tmp_path) as (nodes, primary, replica):
        primary.client.mset({f"{{b}}{n}": os.urandom(2000) for n in range(300)})
        for setting in ("key-load-delay", 100_000), ("loading-process-events-interval-bytes", 1024):
            replica.client.config_set(*setting)
        replica.run("CLUSTER", "RESET")
        wait_for(lambda: "slave0" not in primary.client.info())
        bus = primary.client.config_get("cluster-port")["cluster-port"]
        replica.run("CLUSTER", "MEET", "127.0.0.1", primary.port, bus)
        wait_for(lambda: replica.run("CLUSTER", "REPLICATE", primary.run("CLUSTER", "MYID")))
        wait_for(lambda: replica.client.info()["loading"])
        wait_for(lambda: primary.client.info()["slave0"]["state"] == "online")
        with connect(nodes.url) as store:
            assert store["b"].submit("a", 1).score == 1
        assert primary.calls("wait") == 0
        assert replica.client.info()["loading"]


@pytest.mark.slow
def test_a_cluster_replica_takes_over_from_the_only_node_in_the_url(connect, tmp_path):
    with servers.cluster(tmp_path) as nodes:
        primary = nodes.owner("{b}")[1]
        with (
            servers.cluster_replica(tmp_path, nodes, primary) as replica,
            connect(f"redis+cluster://127.0.0.1:{primary.port}") as store,
        ):
            board = store.board("b")
            board.submit("a", 1)
            wait_for(lambda: replica.client.info()["slave_repl_offset"] >= offset(primary))
            primary.kill()
            replica.run("CLUSTER", "FAILOVER", "TAKEOVER")
            assert board.submit("z", 0).rank == 2


def offset(primary):
    return primary.client.info()["master_repl_offset"]


@pytest.mark.slow
def test_a_slot_that_is_half_moved_is_followed_by_ask(connect, tmp_path):
    with servers.cluster(tmp_path) as nodes, connect(nodes.url) as store:
        board = store.board("b", update="add")
        board.submit("a", 1)
        migrate(nodes, "{b}", finish=False)
        assert (board.score("a"), board.rank("a")) == (1, 1)


@quick_on_blocking
def test_after_a_resend_a_real_write_comes_before_wait(connect, tmp_path):
    with (
        RedisServer(tmp_path) as primary,
        RedisServer(tmp_path, f"replicaof 127.0.0.1 {primary.port}") as replica,
        Proxy(primary.port) as proxy,
    ):
        wait_for(lambda: replica.client.info()["master_link_status"] == "up")
        with connect(proxy.url, replicas=1) as store:
            store.set_profile("a", 1)
            store.set_profile("a", None)
            deletions = replica.calls("del")
            store.set_profile("a", 1)
            proxy.losses = [None, "hang up"]  # It reads the old name first.
            store.set_profile("a", None)  # The resend finds nothing left to remove.
            assert replica.calls("del") == deletions + 1
            assert not replica.client.keys("*:wait") + replica.client.keys("*profiles")


def unconfirmed():
    return pytest.raises(StoreError, match="0 of 1 replicas")


CHANGES = {
    "drop": lambda store: store.drop("old"),
    "new board": lambda store: store.board("new"),
    "removed profile": lambda store: store.set_profile("a", None),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.slow
def test_a_change_that_a_repeat_would_not_make_again_waits_for_the_replica(tmp_path, change):
    with (
        RedisServer(tmp_path) as primary,
        RedisServer(tmp_path, f"replicaof 127.0.0.1 {primary.port}") as replica,
        leaderboard.connect(primary.url, replicas=1, timeout=2) as store,
    ):
        wait_for(lambda: primary.run("WAIT", 1, 50))
        wait_for(lambda: store.board("old").submit("a", 1))
        store.set_profile("a", 1)
        with replica.silent(), unconfirmed():
            CHANGES[change](store)


@quick_on_aio
def test_sentinel_failover_keeps_what_a_replica_confirmed(connect, tmp_path):
    with servers.sentinel_set(tmp_path) as (url, primary, _, _):
        with connect(url, replicas=1) as careful, connect(url) as store:
            for _ in range(20):
                careful.board("b", update="add").submit("a", 1)
            board = store["b"]
            primary.kill()
            assert wait_for(lambda: board.submit("a", 1, token="t")).score == 21
        with connect(url, replicas=1, timeout=2) as careful, unconfirmed():
            careful["b"].submit("a", 1)


@pytest.mark.slow
def test_waiting_for_replicas_on_a_cluster(connect, redis_cluster, prefix):
    with connect(redis_cluster.url, prefix=prefix) as store:
        board = store.board("b", update="add")
        board.submit("a", 0)  # A newcomer's write would stop at the index of players.
        careful = connect(redis_cluster.url, prefix=prefix, replicas=1, timeout=2)
        with careful, unconfirmed():
            careful["b"].submit("a", 1)
        assert board.score("a") == 1
        store.periodic("d", cycle="daily")
        with connect(redis_cluster.url, prefix=prefix, replicas=1) as careful:
            assert careful["d"].version == store["d"].version  # Reads wait for no replica.


def migrate(nodes, key, finish=True):
    slot, source = nodes.owner(key)
    target = next(node for node in nodes if node is not source)
    target_id = target.run("CLUSTER", "MYID")
    target.run("CLUSTER", "SETSLOT", slot, "IMPORTING", source.run("CLUSTER", "MYID"))
    source.run("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    while moving := source.run("CLUSTER", "GETKEYSINSLOT", slot, 1):
        source.run("MIGRATE", "127.0.0.1", target.port, moving[0], 0, 5000)
    for node in (target, *nodes) if finish else ():
        node.run("CLUSTER", "SETSLOT", slot, "NODE", target_id)


@pytest.mark.slow
def test_slot_migration_and_an_unrelated_node_going_down(connect, tmp_path):
    with servers.cluster(tmp_path) as nodes, connect(nodes.url) as store:
        board, moved = store.board("b", update="add"), threading.Event()
        board.submit("a", 0)

        def play():
            done = 0
            while not moved.is_set() or done < 50:
                with suppress(StoreError):
                    assert board.submit("a", 1, token=str(done)).score == done + 1
                    done += 1
            return done

        with ThreadPoolExecutor(1) as pool:
            player = pool.submit(play)
            try:
                wait_for(lambda: board.score("a") > 5)
                migrate(nodes, "{b}")
            finally:
                moved.set()
            assert board.submit("z", -1).rank == 2
            assert player.result() == board.score("a")

        owner = nodes.owner("{b}")[1]
        owner.run("CONFIG", "SET", "cluster-require-full-coverage", "no")
        owner.run("SCRIPT", "FLUSH")
        next(node for node in nodes if node is not owner).kill()
        assert keys(board) == ["a", "z"]
