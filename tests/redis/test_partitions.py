"""A primary that may be replaced behind its back acknowledges nothing alone."""

import asyncio
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest

import leaderboard
import leaderboard.aio
from leaderboard import StoreError
from leaderboard.backends.redis.shards import RECOUNT
from tests.support import servers
from tests.support.partition import cluster_bus, cut_replication
from tests.support.replication import is_caught_up, replicated_shard, writers
from tests.support.servers import wait_for


@contextmanager
def all_silent(nodes):
    with ExitStack() as stack:
        for node in nodes:
            stack.enter_context(node.silent())
        yield


def refuses(store, cause):
    with pytest.raises(StoreError, match=cause):
        store["b"].submit("z", 1)


@pytest.fixture
def cluster(tmp_path):
    """The nodes, and the primary and the replica that have the board "b"."""
    with replicated_shard(tmp_path, "cluster-node-timeout 4000") as (nodes, primary, replica):
        for node in nodes:
            wait_for(lambda node=node: len(max(node.run("CLUSTER", "SLOTS"), key=len)) == 4)
        yield nodes, primary, replica


def test_writers_wait_for_the_successor_of_a_cluster_primary_that_is_cut_off(connect, cluster):
    nodes, primary, replica = cluster
    with (
        cluster_bus([*nodes, replica]) as set_apart,
        connect(f"redis+cluster://127.0.0.1:{primary.port}", timeout=15) as store,
        writers(store),
    ):
        set_apart(primary)
        cut_replication(primary, replica)
        wait_for(lambda: replica.client.info()["role"] == "master")


@pytest.mark.parametrize("links", ["silent", "reset"])
def test_old_and_new_stores_on_a_cluster_primarys_side_acknowledge_nothing(cluster, links):
    nodes, primary, replica = cluster
    for node in (*nodes, replica):
        node.client.config_set("cluster-node-timeout", 60_000)  # So Redis refuses nothing itself.
    url = f"redis+cluster://127.0.0.1:{primary.port}"
    with leaderboard.connect(url, timeout=0.5) as old, leaderboard.connect(url, timeout=0.5) as new:
        old["b"].submit("a", 1)
        with all_silent({*nodes, replica} - {primary}):
            if links == "reset":
                primary.client.client_kill_filter(_type="replica")
            for _ in range(4):  # By the end the primary shows its replica as lagging.
                refuses(old, "cut off|timed out")
            refuses(new, "cut off|timed out")
        assert old["b"].submit("a", 1).score == 2


def test_a_store_that_never_saw_the_replica_acknowledges_nothing_either(tmp_path):
    with servers.cluster(tmp_path) as nodes, leaderboard.connect(nodes.url, timeout=1) as store:
        store.board("b").submit("a", 1)
        primary, recounted = nodes.owner("{b}")[1], time.monotonic() + 2.1
        with (
            servers.cluster_replica(tmp_path, nodes, primary) as replica,
            all_silent({*nodes, replica} - {primary}),
        ):
            primary.client.client_kill_filter(_type="replica")
            time.sleep(max(0, recounted - time.monotonic()))
            refuses(store, "cut off")


def test_a_primary_that_went_on_alone_stops_when_it_is_cut_off_too(cluster):
    nodes, primary, replica = cluster
    with (
        cluster_bus([*nodes, replica]) as set_apart,
        leaderboard.connect(nodes.url, timeout=0.5) as store,
    ):
        cut_replication(primary, replica)
        set_apart(next(node for node in nodes if node is not primary))  # One witness is enough.
        wait_for(lambda: store["b"].submit("a", 1))
        set_apart(primary)
        time.sleep(1)
        refuses(store, "cut off")


@pytest.mark.parametrize(("companions", "goes_on"), [(1, False), (2, True)])
def test_of_five_primaries_two_must_hear_the_one_without_its_replica(tmp_path, companions, goes_on):
    with (
        replicated_shard(tmp_path, size=5) as (nodes, primary, replica),
        cluster_bus([*nodes, replica]) as set_apart,
        leaderboard.connect(nodes.url, timeout=1) as store,
    ):
        store["b"].submit("a", 1)
        set_apart(primary, *[node for node in nodes if node is not primary][:companions])
        cut_replication(primary, replica)
        if goes_on:
            assert wait_for(lambda: store["b"].submit("a", 1, token="t"), seconds=8).score == 2
        else:
            refuses(store, "cut off|timed out")
            refuses(store, "cut off|timed out")


def test_a_primary_that_is_heard_again_when_its_replica_is_about_to_be_elected(cluster):
    nodes, primary, replica = cluster
    primary.client.config_set("cluster-node-timeout", 60_000)  # So Redis refuses nothing itself.
    witness = next(node for node in nodes if node is not primary)
    with (
        cluster_bus([*nodes, replica]) as set_apart,
        leaderboard.connect(nodes.url, timeout=15) as store,
        writers(store),
    ):
        set_apart(primary)
        cut_replication(primary, replica)
        wait_for(lambda: b"master,fail " in witness.run("CLUSTER", "NODES"))
        set_apart()
        wait_for(lambda: primary.client.info()["role"] == "slave")


def test_a_primary_that_the_others_know_to_be_replaced_acknowledges_nothing(cluster):
    nodes, primary, replica = cluster
    with (
        cluster_bus([*nodes, replica]) as set_apart,
        leaderboard.connect(nodes.url, timeout=0.5) as store,
    ):
        store["b"].submit("a", 1)
        set_apart(primary, deaf=True)
        cut_replication(primary, replica)
        replica.run("CLUSTER", "FAILOVER", "TAKEOVER")
        total = wait_for(lambda: store["b"].submit("a", 1, token="t")).score
        assert primary.client.info()["role"] == "master"
        assert replica.calls("evalsha") + replica.calls("eval")
        assert total == 2


def test_a_word_from_before_a_second_replica_went_is_not_enough(cluster, tmp_path):
    nodes, primary, first = cluster
    with (
        servers.cluster_replica(tmp_path, nodes, primary) as second,
        cluster_bus([*nodes, first, second]) as set_apart,
        leaderboard.connect(nodes.url, timeout=0.3) as store,
    ):
        cut_replication(primary, first)
        wait_for(lambda: store["b"].submit("a", 1) and primary.calls("publish") > 1)
        set_apart(primary)
        cut_replication(primary, second)
        refuses(store, "cut off|timed out")


def test_going_on_alone_asks_the_witnesses_seldom_and_leaves_no_subscription(connect, cluster):
    nodes, primary, replica = cluster
    with connect(nodes.url, timeout=0.5) as store:
        replica.kill()
        for _ in range(200):
            store["b"].submit("a", 1)
        assert 0 < primary.calls("publish") < 20
        assert not [channel for node in nodes for channel in node.client.pubsub_channels()]


@pytest.fixture
def group(tmp_path):
    with servers.sentinel_set(tmp_path, sentinels=3) as group:
        for sentinel in group.sentinels:
            wait_for(lambda each=sentinel: len(each.client.sentinel_sentinels("game")) == 2)
        with leaderboard.connect(group.url) as store:
            store.board("b", update="add")
        yield group


def url_of(*sentinels):
    return "redis+sentinel://" + ",".join(f"127.0.0.1:{each.port}" for each in sentinels) + "/game"


def check_links_often(group):
    for sentinel in group.sentinels:
        sentinel.run("SENTINEL", "DEBUG", "info-period", 200)


@pytest.mark.parametrize(("listed", "still_hearing"), [(3, 0), (3, 1), (1, 1)])
def test_writers_wait_for_the_successor_of_a_primary_that_most_sentinels_lost(
    connect, group, listed, still_hearing
):
    (replica,) = group.replicas
    for server in group.primary, replica:
        server.run("ACL", "SETUSER", "game", "on", ">game", "~*", "&*", "+@all")
    for sentinel in group.sentinels:  # Time enough to see the replica's link go down.
        sentinel.run("SENTINEL", "SET", "game", "down-after-milliseconds", 4000)
    for sentinel in group.sentinels[:still_hearing]:
        sentinel.run("SENTINEL", "SET", "game", "auth-user", "game", "auth-pass", "game")
    check_links_often(group)
    url = url_of(*group.sentinels[:listed]).replace("://", "://game:game@")
    with connect(url, timeout=15) as store, writers(store):
        group.primary.run("ACL", "SETUSER", "default", "-ping", "-psync", "-sync")
        group.primary.client.client_kill_filter(_type="replica")
        wait_for(lambda: replica.client.info()["role"] == "master")
        wait_for(lambda: replica.calls("evalsha") + replica.calls("eval"))


def test_a_slow_replica_is_waited_for_while_an_unlisted_sentinel_fails_over_to_it(group):
    (replica,), leader = group.replicas, group.sentinels[0]
    for sentinel in group.sentinels:
        sentinel.run("SENTINEL", "SET", "game", "down-after-milliseconds", 30_000)
        sentinel.run("SENTINEL", "SET", "game", "failover-timeout", 30_000)
    with leaderboard.connect(url_of(*group.sentinels[1:])) as store, writers(store):
        with replica.silent():
            group.primary.client.client_kill_filter(_type="replica")
            leader.run("SENTINEL", "FAILOVER", "game")
            time.sleep(3)
        wait_for(lambda: replica.calls("evalsha") + replica.calls("eval"))


def test_a_replica_that_the_sentinels_do_not_know_yet_answers_for_no_other(tmp_path):
    with servers.sentinel_set(tmp_path) as (url, primary, (known,), (sentinel,)):
        sentinel.run("SENTINEL", "DEBUG", "info-period", 60_000)
        with (
            servers.RedisServer(tmp_path, f"replicaof 127.0.0.1 {primary.port}"),
            leaderboard.connect(url, timeout=0.3) as store,
        ):
            wait_for(lambda: store.board("b").submit("a", 1) and primary.client.wait(2, 50) == 2)
            time.sleep(RECOUNT)
            store["b"].submit("a", 2)
            with known.silent():
                refuses(store, "1 of 2 replicas")


def test_calls_that_wait_for_a_replica_share_their_questions_to_the_sentinels(group):
    def connections():
        return group.sentinels[0].client.info()["total_connections_received"]

    async def wait_together():
        async with await leaderboard.aio.connect(group.url) as store:
            board = await store["b"]
            with group.replicas[0].silent():
                await asyncio.gather(*(board.submit(str(n), 1) for n in range(32)))

    before = connections()
    asyncio.run(wait_together())
    assert connections() - before < 40


def test_the_only_listed_sentinel_dies_after_the_replica(connect, group):
    group.replicas[0].kill()
    with connect(url_of(group.sentinels[0]), timeout=2) as store, writers(store):
        group.sentinels[0].kill()
        time.sleep(2)


def test_a_replica_whose_link_breaks_is_left_out_before_the_sentinels_know(group):
    primary, (replica,) = group.primary, group.replicas
    for sentinel in group.sentinels:
        sentinel.run("SENTINEL", "DEBUG", "info-period", 60_000)
    with leaderboard.connect(group.url, timeout=2) as store:
        with writers(store):
            cut_replication(primary, replica)
        replica.client.config_set("masterauth", "")
        wait_for(lambda: is_caught_up(primary))
        time.sleep(0.05)
        waits = primary.calls("wait")
        store["b"].submit("z", 1)
        assert primary.calls("wait") > waits


def test_a_killed_replica_is_left_out_at_once_beside_one_that_has_no_link(tmp_path):
    with servers.sentinel_set(tmp_path, (100, 100)) as group:
        check_links_often(group)
        cut_replication(group.primary, group.replicas[0])
        listed = group.sentinels[0].client.sentinel_slaves
        wait_for(lambda: max(each["master-link-down-time"] for each in listed("game")) >= 3000)
        with leaderboard.connect(group.url, timeout=0.7) as store, writers(store):
            group.replicas[1].kill()


def test_a_silent_sentinel_does_not_starve_callers_that_give_up_sooner(group):
    async def answers():
        async with await leaderboard.aio.connect(group.url) as store:
            board, count = await store["b"], 0
            with group.sentinels[2].silent():
                for _ in range(20):
                    await asyncio.sleep(0.1)
                    with suppress(TimeoutError):
                        count += bool(await asyncio.wait_for(board.submit("a", 1), 0.3))
            return count

    assert asyncio.run(answers()) > 16


@pytest.mark.parametrize("listed", [1, 3])
@pytest.mark.parametrize("links", ["silent", "reset"])
def test_a_minority_of_sentinels_lets_no_replica_be_left_out(group, listed, links):
    url, beyond = url_of(*group.sentinels[:listed]), [*group.sentinels[1:], *group.replicas]
    with leaderboard.connect(url, timeout=0.5) as old:
        old["b"].submit("a", 1)
        with all_silent(beyond):
            for server in beyond if links == "reset" else ():
                server.kill()
            for _ in range(5):
                refuses(old, "0 of 1 replicas")
            with leaderboard.connect(url, timeout=2) as new:
                refuses(new, "too few sentinels")


@pytest.mark.parametrize("listed", [1, 3])
def test_a_majority_of_sentinels_goes_on_without_a_machine(connect, group, listed):
    with connect(url_of(*group.sentinels[:listed])) as store, writers(store):
        group.sentinels[2].kill()
        group.replicas[0].kill()


def test_a_replica_that_died_before_the_sentinels_did_stays_left_out(group):
    group.replicas[0].kill()
    time.sleep(3)
    for sentinel in group.sentinels[1:]:
        sentinel.kill()
    with leaderboard.connect(group.url, timeout=1) as store:
        assert store["b"].submit("a", 1).score == 1


def test_an_idle_store_that_reaches_no_sentinel_allows_for_a_replica_that_came_back(tmp_path):
    with (
        servers.sentinel_set(tmp_path) as (url, primary, (replica,), (sentinel,)),
        leaderboard.connect(url, timeout=1) as store,
    ):
        replica.kill()
        store.board("b")
        replica.start()
        wait_for(lambda: is_caught_up(primary))
        time.sleep(1.5)
        with all_silent([sentinel, replica]):
            refuses(store, "too few sentinels")
