"""Real Redis servers on free loopback ports."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import pytest


def require(program, package):
    """The program's path. Without it a test is skipped, or fails in CI."""
    if path := shutil.which(program):
        return path
    message = f"needs {program}: apt-get install {package}, or the same from your package manager"
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)
    return None


def free_port():
    """Below the ports that the system hands out, one of which any new connection could take."""
    while True:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", 11_000 + secrets.randbelow(21_000)))
            return probe.getsockname()[1]


def wait_for(condition, seconds=30):
    """Poll another process until it is ready. An error counts as not yet."""
    deadline = time.monotonic() + seconds
    while True:
        is_last = time.monotonic() > deadline
        try:
            if result := condition():
                return result
        except Exception:
            if is_last:
                raise
        assert not is_last, "timed out"
        time.sleep(0.02)


class RedisServer:
    """REDIS_SERVER names another program, such as valkey-server."""

    def __init__(self, folder, *config, sentinel=False):
        self._program = require(os.environ.get("REDIS_SERVER", "redis-server"), "redis-server")
        import redis

        self.port = free_port()
        self.folder = folder / f"redis-{self.port}"
        self.folder.mkdir()
        self.url = f"redis://127.0.0.1:{self.port}"
        lines = [f"port {self.port}", "bind 127.0.0.1", f'dir "{self.folder}"', *config]
        if not sentinel:
            lines[:0] = ['save ""', "repl-diskless-sync-delay 0"]
        (self.folder / "redis.conf").write_text("\n".join(lines) + "\n")
        self._arguments = [str(self.folder / "redis.conf"), *["--sentinel"] * sentinel]
        password = next((line.split()[1] for line in config if "requirepass" in line), None)
        self.client = redis.Redis(
            "127.0.0.1", self.port, password=password, retry=None, protocol=2, socket_timeout=60
        )
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [self._program, *self._arguments], stdout=subprocess.DEVNULL
        )
        wait_for(self.client.ping)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def silent(self):
        """It still accepts connections, and answers nothing."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def calls(self, command):
        return self.client.info("commandstats").get(f"cmdstat_{command}", {"calls": 0})["calls"]

    def run(self, *command):
        return self.client.execute_command(*command)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        with suppress(ProcessLookupError):
            self.kill()


class Cluster(list):
    @property
    def url(self):
        return "redis+cluster://" + ",".join(f"127.0.0.1:{node.port}" for node in self)

    def owner(self, key):
        slot = self[0].run("CLUSTER", "KEYSLOT", key)
        port = next(
            row[2][1] for row in self[0].run("CLUSTER", "SLOTS") if row[0] <= slot <= row[1]
        )
        return slot, next(node for node in self if node.port == port)


@contextmanager
def cluster(folder, *config, size=3):
    with ExitStack() as stack:
        nodes = Cluster()
        for number in range(size):
            bus = free_port()
            node = RedisServer(folder, "cluster-enabled yes", f"cluster-port {bus}", *config)
            nodes.append(stack.enter_context(node))
            first, stop = number * 16384 // size, (number + 1) * 16384 // size
            node.run("CLUSTER", "ADDSLOTSRANGE", first, stop - 1)
            node.run("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            if number:
                nodes[0].run("CLUSTER", "MEET", "127.0.0.1", node.port, bus)
        wait_for(lambda: all(b"cluster_state:ok" in n.run("CLUSTER", "INFO") for n in nodes))
        yield nodes


@contextmanager
def cluster_replica(folder, nodes, primary, *config):
    bus, primary_id = free_port(), primary.run("CLUSTER", "MYID")
    with RedisServer(folder, "cluster-enabled yes", f"cluster-port {bus}", *config) as replica:
        for node in nodes:
            node.run("CLUSTER", "MEET", "127.0.0.1", replica.port, bus)
        wait_for(lambda: replica.run("CLUSTER", "REPLICATE", primary_id))
        wait_for(lambda: replica.client.info()["master_link_status"] == "up")
        for node in nodes:
            wait_for(lambda node=node: node.run("CLUSTER", "REPLICAS", primary_id))
        wait_for(lambda: b"cluster_state:ok" in replica.run("CLUSTER", "INFO"))
        yield replica


class SentinelSet(NamedTuple):
    url: str
    primary: RedisServer
    replicas: list[RedisServer]
    sentinels: list[RedisServer]


@contextmanager
def sentinel_set(folder, priorities=(100,), sentinels=1):
    """A primary of the service "game", with a replica for each priority."""
    with ExitStack() as stack:

        def start(*config, sentinel=False):
            return stack.enter_context(RedisServer(folder, *config, sentinel=sentinel))

        primary = start()
        follow = f"replicaof 127.0.0.1 {primary.port}"
        replicas = [start(follow, f"replica-priority {priority}") for priority in priorities]
        wait_for(lambda: all(r.client.info()["master_link_status"] == "up" for r in replicas))
        wait_for(lambda: primary.client.wait(len(replicas), 100) == len(replicas))
        config = (
            f"sentinel monitor game 127.0.0.1 {primary.port} {sentinels // 2 + 1}",
            "sentinel down-after-milliseconds game 1000",
            "sentinel failover-timeout game 5000",
        )
        watchers = [start(*config, sentinel=True) for _ in range(sentinels)]

        def links():
            seen = [replica for w in watchers for replica in w.client.sentinel_slaves("game")]
            return [replica["master-link-status"] for replica in seen]

        wait_for(lambda: links() == ["ok"] * len(replicas) * sentinels)
        hosts = ",".join(f"127.0.0.1:{watcher.port}" for watcher in watchers)
        yield SentinelSet(f"redis+sentinel://{hosts}/game", primary, replicas, watchers)
