"""What an operator does while the clients play."""

import time
from itertools import cycle

import redis

import leaderboard
from tests.soak.clients import BOARDS
from tests.support.helpers import scores
from tests.support.servers import wait_for

REST = 3  # Seconds between backups.
ALTER_REST = 15  # An alter makes a copy of its family begin again, so one must fit in between.


def back_up_and_restore(way, ledgers, folder, end):
    """Each backup replaces the last in a spare store, which must then agree with the ledgers."""
    path = folder / "backup.db"
    with leaderboard.connect(folder / "restored.db", sync=False) as restored:
        while time.monotonic() + REST < end:
            time.sleep(REST)
            floors = [ledger.acknowledged for ledger in ledgers]
            way.ask(lambda: way.store.backup(path))
            with leaderboard.connect(path, readonly=True) as backup:
                assert backup.copy_to(restored, overwrite=True) == sorted(BOARDS)
            path.unlink()
            found = dict(scores(restored["g:all"]))
            assert found == dict(scores(restored["g:twin"])), "the backup is of no one moment"
            for ledger, floor in zip(ledgers, floors, strict=True):
                ledger.check(found, floor)
            way.tally["backups"] += 1
    return way.tally


def alter(way, end):
    """The service builds each board anew in turn, so a kill may find it at work."""
    for ties, name in cycle((ties, name) for ties in ("latest", "earliest") for name in BOARDS):
        if time.monotonic() + ALTER_REST >= end:
            break
        time.sleep(ALTER_REST)
        assert way.ask("PATCH", f"boards/{name}", {"ties": ties})["rules"]["ties"] == ties
        way.tally["alters"] += 1
    return way.tally


def fail_over(group):
    """Move the primary, and say so; but not while the last move is still being finished."""
    sentinel = group.sentinels[0].client

    def state():
        return sentinel.sentinel_masters()["game"]

    before = state()["port"]
    links = [
        node.client.info().get("master_link_status") for node in (group.primary, *group.replicas)
    ]
    if links.count("up") < len(group.replicas):
        return False
    try:
        sentinel.execute_command("SENTINEL", "FAILOVER", "game")
    except redis.ResponseError as error:
        if str(error).startswith(("INPROG", "NOGOODSLAVE")):
            return False
        raise
    # A busy Sentinel gives a failover up now and then.
    wait_for(lambda: "failover_in_progress" not in state()["flags"] or state()["port"] != before)
    return state()["port"] != before
