"""A replicated shard, and writers that notice a lost or doubled write."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import leaderboard
from leaderboard import StoreError
from tests.support import servers
from tests.support.helpers import scores
from tests.support.servers import wait_for


@contextmanager
def writers(store, count=3):
    """Each adds to its own player all along, and no call may fail, be lost or count twice."""
    board, stop, done = store.board("b", update="add"), threading.Event(), [0] * count

    def play(player):
        while not stop.is_set():
            assert board.submit(str(player), 1).score == done[player] + 1
            done[player] += 1

    def progress():
        goals = [each + 20 for each in done]
        wait_for(lambda: all(p.done() or done[n] >= goals[n] for n, p in enumerate(players)))

    with ThreadPoolExecutor(count) as pool:
        players = [pool.submit(play, player) for player in range(count)]
        try:
            progress()
            yield
            progress()
        finally:
            stop.set()
        for player in players:
            player.result()
    assert dict(scores(board)) == {str(player): total for player, total in enumerate(done)}


def refuses(store, cause):
    with pytest.raises(StoreError, match=cause):
        store["b"].submit("z", 1)


def is_caught_up(primary):
    info = primary.client.info()
    offsets = {info[f"slave{n}"]["offset"] for n in range(info["connected_slaves"])}
    return offsets == {info["master_repl_offset"]}


@contextmanager
def replicated_shard(folder, *config, size=3):
    """A cluster's primaries, and the primary and the replica that have the board "b"."""
    with servers.cluster(folder, *config, size=size) as nodes:
        primary = nodes.owner("{b}")[1]
        with servers.cluster_replica(folder, nodes, primary, *config) as replica:
            with leaderboard.connect(nodes.url, replicas=0) as store:
                store.board("b", update="add")
            wait_for(lambda: is_caught_up(primary))
            yield nodes, primary, replica
