import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

import leaderboard
from leaderboard import StoreError
from tests.support import servers
from tests.support.helpers import keys, scores
from tests.support.servers import wait_for


@pytest.mark.parametrize("loss", ["hang up", "stay silent"])
@pytest.mark.parametrize("resends_itself", [False, True])
def test_a_lost_reply_counts_once(connect, proxy, prefix, loss, resends_itself):
    target = proxy.url
    if resends_itself:
        target = redis.Redis("127.0.0.1", proxy.port, socket_timeout=1, retry=Retry(NoBackoff(), 3))
    with connect(target, prefix=prefix, timeout=1) as store:
        board = store.board("b", update="add")
        board.submit_many({"a": 10, "gone": 1})
        proxy.losses = [loss]
        assert board.submit("a", 5) == (1, 15, 1, 10, True, None)
        board.remove("nobody")
        proxy.losses = ["hang up"]
        assert board.remove("gone")
        assert (scores(board), proxy.losses) == ([("a", 15)], [])


def test_when_every_reply_is_lost_the_token_settles_it(connect, proxy, prefix):
    with connect(proxy.url, prefix=prefix, timeout=0.2) as store:
        board = store.board("b", update="add")
        board.submit("a", 10)
        proxy.losses = ["hang up"] * 100
        with pytest.raises(StoreError):
            board.submit("a", 5, token="t")
        proxy.losses = []
        assert board.submit("a", 5, token="t").score == board.score("a") == 15


def test_flushed_scripts_and_a_restart(connect, own_server):
    with connect(own_server.url, timeout=0.3) as store:
        board = store.board("b", update="add")
        board.submit("a", 1)
        own_server.client.script_flush()
        assert board.submit("a", 1).score == 2
        own_server.kill()
        with pytest.raises(StoreError):
            board.rank("a")
        own_server.start()
        assert board.submit("a", 1).score == 3


def test_maxmemory_refuses_growth_and_allows_the_rest(connect, own_server):
    with connect(own_server.url) as store:
        board = store.board("b", update="replace")
        board.submit_many({"a": 3, "b": 2, "c": 1})
        own_server.client.config_set("maxmemory", 1)
        for write in (lambda: board.submit("b", 9), lambda: board.amend("b", data=1)):
            with pytest.raises(StoreError, match="maxmemory"):
                write()
        assert store.board("b").remove("c")
        assert (scores(board), board.rank("b")) == ([("a", 3), ("b", 2)], 2)
        own_server.client.config_set("maxmemory", 0)
        assert board.submit("b", 9).rank == 1


@pytest.mark.parametrize("lost", ["meta", "lists", "rows", "order"])
@pytest.mark.parametrize("rules", [{}, {"cycle": "yearly"}])
def test_an_evicted_key_raises_instead_of_misranking(redis_server, prefix, clock, lost, rules):
    with leaderboard.connect(redis_server.url, prefix=prefix, clock=clock) as store:
        create = store.periodic if rules else store.board
        board = create("b", **rules)
        board.submit_many({"a": 2, "b": 1})
        redis_server.client.delete(*redis_server.client.keys(f"{prefix}*}}{lost}{{*"))
        for call in (board.top, board.count, lambda: board.rank("b"), lambda: board.submit("c", 0)):
            with pytest.raises(StoreError, match="lost keys"):
                call()
        with pytest.raises(StoreError, match="lost keys"):
            create("b", **rules).top()
        store.drop("b")
        assert create("b", **rules).submit("c", 0).rank == 1


def unconfirmed():
    return pytest.raises(StoreError, match="0 of 1 replicas")


def test_sentinel_failover_keeps_what_a_replica_confirmed(connect, tmp_path):
    with servers.sentinel_set(tmp_path) as (url, primary, _):
        with connect(url, replicas=1) as careful, connect(url) as store:
            for _ in range(20):
                careful.board("b", update="add").submit("a", 1)
            board = store["b"]
            primary.kill()
            assert wait_for(lambda: board.submit("a", 1, token="t")).score == 21
        with connect(url, replicas=1, timeout=0.4) as careful, unconfirmed():
            careful["b"].submit("a", 1)


def test_waiting_for_replicas_on_a_cluster(connect, redis_cluster, prefix):
    with connect(redis_cluster.url, prefix=prefix) as store:
        board = store.board("b", update="add")
        careful = connect(redis_cluster.url, prefix=prefix, replicas=1, timeout=0.4)
        with careful, unconfirmed():
            careful["b"].submit("a", 1)
        assert board.score("a") == 1
        store.periodic("d", cycle="daily")
        with connect(redis_cluster.url, prefix=prefix, replicas=1) as careful:
            assert careful["d"].version == store["d"].version  # Reads wait for no replica.


def migrate(nodes, key):
    slot, source = nodes.owner(key)
    target = next(node for node in nodes if node is not source)
    target_id = target.run("CLUSTER", "MYID")
    target.run("CLUSTER", "SETSLOT", slot, "IMPORTING", source.run("CLUSTER", "MYID"))
    source.run("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    while moving := source.run("CLUSTER", "GETKEYSINSLOT", slot, 1):
        source.run("MIGRATE", "127.0.0.1", target.port, moving[0], 0, 5000)
    for node in (target, *nodes):
        node.run("CLUSTER", "SETSLOT", slot, "NODE", target_id)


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
