"""Servers that Sentinel could promote though they are no replicas of the primary."""

import time

import pytest

import leaderboard
from leaderboard.backends.redis.net.sentinel_reports import read_report
from leaderboard.backends.redis.net.sentinels import FRESH_WHILE_WAITING
from leaderboard.backends.redis.net.shards import RECOUNT_WHILE_SHORT
from tests.support import servers
from tests.support.clients import quick_on_blocking
from tests.support.fixtures import slow_cases
from tests.support.partition import cut_replication
from tests.support.replication import is_caught_up, refuses, writers
from tests.support.sentinels import (
    await_peers,
    await_settled,
    check_links_often,
    check_links_seldom,
    convert_soon,
    fail_over,
    follow,
    hold_back_full_copies,
    unannounce,
    url_of,
)
from tests.support.servers import wait_for


def record_of(server, sentinel):
    return {each["port"]: each for each in sentinel.client.sentinel_slaves("game")}[server.port]


def chain(group, replica, behind):
    group.sentinels[0].run("SENTINEL", "SET", "game", "failover-timeout", 60_000)
    check_links_often(group)
    follow(replica, "127.0.0.1", behind)
    wait_for(lambda: record_of(replica, group.sentinels[0])["master-port"] == behind.port)


@pytest.mark.slow
def test_with_the_defaults_of_redis_no_call_fails_in_a_planned_failover(tmp_path):
    with servers.sentinel_set(tmp_path, (100, 100), sentinels=3) as group:
        await_peers(group)
        for server in group.primary, *group.replicas:
            server.client.config_set("repl-diskless-sync-delay", 5)
        with leaderboard.connect(group.url) as store, writers(store):
            fail_over(group)
            wait_for(lambda: group.primary.client.info()["role"] == "slave")


@pytest.mark.parametrize("priorities", [(200, 200), *slow_cases((100, 0))])
@quick_on_blocking
@pytest.mark.slow
def test_a_second_failover_back_to_the_former_primary(connect, tmp_path, priorities):
    with (
        servers.sentinel_set(tmp_path, priorities) as group,
        connect(group.url) as store,
        writers(store),
    ):
        fail_over(group)
        time.sleep(3)
        assert fail_over(group) is group.primary
        convert_soon(group)


@pytest.mark.parametrize("advantage", ["offset", "priority", "priority, unannounced"])
@pytest.mark.slow
def test_a_second_failover_while_the_former_primary_waits_for_its_copy(tmp_path, advantage):
    with (
        servers.sentinel_set(tmp_path, (100, 100)) as group,
        leaderboard.connect(group.url) as store,
        writers(store),
    ):
        former = group.primary
        hold_back_full_copies(promoted := fail_over(group))
        if advantage == "offset":
            former.run("SET", "from a client that missed the failover", bytes(10_000_000))
        else:
            former.client.config_set("replica-priority", 1)
            former.client.config_set("replica-announced", "no" if "," in advantage else "yes")
        convert_soon(group)
        wait_for(lambda: former.client.info()["master_port"] == promoted.port)
        time.sleep(2)
        assert fail_over(group) is former


@pytest.mark.slow
def test_a_failover_to_a_replica_that_a_dying_leader_left_with_the_former_primary(tmp_path):
    with servers.sentinel_set(tmp_path, (10, 100, 20), sentinels=3) as group:
        await_peers(group)
        (promoted, moved, left), leader = group.replicas, group.sentinels.pop()
        for sentinel in leader, *group.sentinels:
            sentinel.run("SENTINEL", "SET", "game", "failover-timeout", 60_000, "parallel-syncs", 2)
        left.run("ACL", "SETUSER", "default", "-slaveof", "-replicaof")
        with leaderboard.connect(url_of(*group.sentinels)) as store, writers(store):
            leader.run("SENTINEL", "FAILOVER", "game")
            wait_for(lambda: moved.client.info()["master_port"] == promoted.port)
            wait_for(lambda: record_of(group.primary, group.sentinels[-1]))
            leader.kill()
            left.run("ACL", "SETUSER", "default", "+@all")
            time.sleep(4)
            assert fail_over(group) is left
            convert_soon(group)


@pytest.mark.parametrize("is_cut", [False, True])
@pytest.mark.slow
def test_a_planned_failover_to_a_replica_behind_another(connect, tmp_path, is_cut):
    with servers.sentinel_set(tmp_path, (100, 10)) as group:
        first, second = group.replicas
        chain(group, second, behind=first)
        with connect(group.url) as store, writers(store):
            if is_cut:
                cut_replication(first, second)
                time.sleep(3)
            assert fail_over(group) is second
            convert_soon(group)


@pytest.mark.slow
def test_a_young_replica_that_is_being_promoted_is_not_taken_for_a_restarted_one(tmp_path):
    with servers.sentinel_set(tmp_path) as group:
        await_settled(group)
        check_links_often(group)
        with servers.RedisServer(tmp_path, f"replicaof 127.0.0.1 {group.primary.port}") as young:
            wait_for(lambda: record_of(young, group.sentinels[0]))
            chain(group, young, behind=group.replicas[0])
            with leaderboard.connect(group.url) as store:
                store.board("b")
            check_links_seldom(group)
            young.run("REPLICAOF", "NO", "ONE")  # As another sentinel would.
            with leaderboard.connect(group.url, timeout=0.5) as store:
                refuses(store, f"could promote 127.0.0.1:{young.port}")


@pytest.mark.slow
def test_a_replica_behind_another_is_waited_for_again_once_it_is_back(tmp_path):
    with servers.sentinel_set(tmp_path, (100, 100)) as group:
        first, second = group.replicas
        chain(group, second, behind=first)
        with leaderboard.connect(group.url, timeout=2) as store:
            with writers(store):
                with second.silent():
                    wait_for(lambda: record_of(second, group.sentinels[0])["is_sdown"])
                    store.board("written without it")
                time.sleep(3)
            cut_replication(first, second)
            refuses(store, f"could promote 127.0.0.1:{second.port}")


@pytest.mark.parametrize("cure", ["let it catch up", "stop it"])
@pytest.mark.slow
def test_a_new_store_names_the_former_primary_and_what_helps(tmp_path, cure):
    with servers.sentinel_set(tmp_path, (100, 100)) as group:
        with leaderboard.connect(group.url) as store:
            store.board("b")
        former, promoted = group.primary, fail_over(group)
        wait_for(lambda: record_of(former, group.sentinels[0])["runid"])
        with leaderboard.connect(group.url, timeout=1.5) as store:
            refuses(store, f"could promote 127.0.0.1:{former.port}, .*{cure}")
            former.kill() if cure == "stop it" else follow(former, "127.0.0.1", promoted)
            assert store["b"].submit("a", 2).rank == 1


def record(port, run_id):
    return [b"ip", b"", b"port", port, b"runid", run_id, b"flags", b"", b"last-ok-ping-reply", b"0"]


@pytest.mark.parametrize(
    ("watched", "listed"),
    [
        pytest.param(record(b"1", b"new"), [record(b"2", b"former")], id="after the switch"),
        pytest.param(record(b"2", b""), [record(b"1", b"new")], id="soon after another failover"),
        pytest.param(record(b"2", b"former"), [], id="the new primary is not listed"),
    ],
)
def test_the_former_primary_counts_though_the_sentinels_records_are_incomplete(watched, listed):
    settings = b"quorum 1 num-slaves 2 config-epoch 1 down-after-milliseconds 1000".split()
    replicas = [*listed, record(b"3", b"")]
    roles = read_report(b"name", watched + settings, replicas, [], [b"", b"1"], []).announced
    assert (roles.running, roles.detached) == ({("", 2), ("", 3)}, {("", 2)})


@pytest.mark.slow
def test_the_former_primary_is_waited_for_as_soon_as_the_new_one_gets_a_replica(tmp_path):
    with (
        servers.sentinel_set(tmp_path) as group,
        leaderboard.connect(group.url, timeout=1) as store,
    ):
        with writers(store):
            promoted = fail_over(group)
        with servers.RedisServer(tmp_path, f"replicaof 127.0.0.1 {promoted.port}"):
            wait_for(lambda: promoted.client.wait(1, 50))
            time.sleep(RECOUNT_WHILE_SHORT)
            refuses(store, f"could promote 127.0.0.1:{group.primary.port}")


@pytest.mark.slow
def test_a_former_primary_is_a_replica_before_the_sentinel_has_seen_it_link(tmp_path):
    with (
        servers.sentinel_set(tmp_path) as group,
        leaderboard.connect(group.url, timeout=2) as store,
    ):
        with writers(store):
            former, promoted = group.primary, fail_over(group)
        follow(former, "127.0.0.1", promoted)
        wait_for(lambda: promoted.client.wait(1, 50))
        time.sleep(FRESH_WHILE_WAITING)
        store.board("written to both")
        cut_replication(promoted, former)
        refuses(store, f"could promote 127.0.0.1:{former.port}")
        with leaderboard.connect(group.url, timeout=0.5) as new:
            refuses(new, f"could promote 127.0.0.1:{former.port}")


@pytest.mark.parametrize("first_priority", [100, 0])
@pytest.mark.slow
def test_failovers_in_a_row_that_leave_two_former_primaries_and_no_replica(
    tmp_path, first_priority
):
    with (
        servers.sentinel_set(tmp_path, (10, 20)) as group,
        leaderboard.connect(group.url) as store,
        writers(store),
    ):
        group.primary.client.config_set("replica-priority", first_priority)
        hold_back_full_copies(group.replicas[1])
        assert [fail_over(group), wait_for(lambda: fail_over(group))] == group.replicas
        time.sleep(3)
        fail_over(group)
        convert_soon(group)


@pytest.mark.slow
def test_each_former_primary_is_waited_for_in_its_turn(tmp_path):
    with (
        servers.sentinel_set(tmp_path, (200, 200)) as group,
        leaderboard.connect(group.url) as store,
        writers(store),
    ):
        convert_soon(group)
        first = fail_over(group)
        store.board("once it has caught up")
        assert fail_over(group) is group.primary
        group.sentinels[0].run("SENTINEL", "DEBUG", "publish-period", 2000)
        first.client.config_set("replica-priority", 1)
        time.sleep(3)
        assert fail_over(group) is first
        convert_soon(group)


@pytest.mark.slow
def test_writes_go_on_after_a_failover_that_leaves_the_primary_without_a_replica(connect, tmp_path):
    with servers.sentinel_set(tmp_path) as group, connect(group.url) as store:
        with writers(store):
            promoted = fail_over(group)
        waits = promoted.calls("wait")
        store["b"].submit("z", 1)
        assert (promoted.calls("wait"), group.primary.client.info()["role"]) == (waits, "master")


@pytest.mark.parametrize("fault", ["crash", "crash after a snapshot", "silence"])
@pytest.mark.slow
def test_a_former_primary_that_was_down_holds_up_no_write_when_it_returns(tmp_path, fault):
    with servers.sentinel_set(tmp_path, (100, 100)) as group:
        former, (sentinel,) = group.primary, group.sentinels
        with leaderboard.connect(group.url, timeout=4) as store:
            store.board("b", update="add")
            if "snapshot" in fault:
                former.client.save()
            with former.silent():
                wait_for(lambda: sentinel.client.sentinel_master("game")["port"] != former.port)
                store.board("written without it")
                time.sleep(1)  # Uptime is in whole seconds.
            hold_back_full_copies(*group.replicas)
            if "crash" in fault:
                former.kill()
                former.start()
            wait_for(lambda: record_of(former, sentinel)["runid"])
            if "crash" in fault:
                store = leaderboard.connect(group.url, timeout=1)  # One that has not seen it down.
            with store, writers(store):
                convert_soon(group)
                wait_for(lambda: former.client.info()["role"] == "slave")
                time.sleep(2)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.slow
def test_a_replica_that_was_down_during_a_failover_holds_up_no_write(tmp_path, host):
    with servers.sentinel_set(tmp_path, (100, 100, 100)) as group:
        absent, (sentinel,) = group.replicas[0], group.sentinels
        follow(absent, host, group.primary)
        absent.run("ACL", "SETUSER", "default", "-slaveof", "-replicaof")  # Or it is moved later.
        sentinel.run("SENTINEL", "SET", "game", "parallel-syncs", 2)
        with leaderboard.connect(group.url, timeout=2) as store:
            with absent.silent():
                wait_for(lambda: record_of(absent, sentinel)["is_sdown"])
                with group.primary.silent():
                    wait_for(lambda: record_of(group.primary, sentinel))
                    store.board("written without them")
            with writers(store):
                time.sleep(3)
        assert absent.client.info()["master_port"] == group.primary.port


@pytest.mark.slow
def test_a_replica_that_restarts_as_a_primary_from_its_snapshot_holds_up_no_write(tmp_path):
    with servers.sentinel_set(tmp_path) as group:
        (replica,), (sentinel,) = group.replicas, group.sentinels
        check_links_often(group)
        with leaderboard.connect(group.url, timeout=2) as store, writers(store):
            replica.client.save()
            replica.kill()
            config = replica.folder / "redis.conf"
            config.write_text(config.read_text().replace("replicaof", "# replicaof"))
            replica.start()
            wait_for(lambda: record_of(replica, sentinel)["role-reported"] == "master")
            assert replica.client.dbsize()
            time.sleep(1)


@pytest.mark.slow
def test_a_new_replica_holds_up_no_write_while_it_waits_for_its_copy(tmp_path):
    with servers.sentinel_set(tmp_path) as group:
        check_links_often(group)
        hold_back_full_copies(group.primary)
        with servers.RedisServer(tmp_path, f"replicaof 127.0.0.1 {group.primary.port}") as new:
            wait_for(lambda: record_of(new, group.sentinels[0])["runid"])
            with leaderboard.connect(group.url, timeout=1) as store, writers(store):
                new.client.config_set("replica-announced", "no")
                time.sleep(2)
            assert not is_caught_up(group.primary)


@pytest.mark.parametrize("other", [None, "announced", "unannounced"])
@pytest.mark.slow
def test_a_replica_that_was_moved_to_another_group_holds_up_no_write(tmp_path, other):
    with (
        servers.sentinel_set(tmp_path, (100, 100) if other else (100,)) as group,
        servers.RedisServer(tmp_path) as elsewhere,
    ):
        group.sentinels[0].run("SENTINEL", "SET", "game", "failover-timeout", 60_000)
        check_links_often(group)
        if other == "unannounced":
            unannounce(group, group.replicas[1])
        with leaderboard.connect(group.url, timeout=2) as store, writers(store):
            follow(group.replicas[0], "127.0.0.1", elsewhere)
            time.sleep(1.5)
        assert group.replicas[0].client.info()["master_port"] == elsewhere.port
