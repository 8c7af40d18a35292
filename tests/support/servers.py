"""Real Redis servers on free loopback ports."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest


def require(program, package):
    """The program's path. Without it a test is skipped, or fails in CI."""
    if path := shutil.which(program):
        return path
    message = f"needs {program}: apt-get install {package}, or the same from your package manager"
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)
    return None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=30):
    """Poll another process until it is ready. An error counts as not yet."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := condition():
                return result
        except Exception:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() <= deadline, "timed out"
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
def cluster(folder):
    with ExitStack() as stack:
        nodes = Cluster()
        for number in range(3):
            bus = free_port()
            node = RedisServer(folder, "cluster-enabled yes", f"cluster-port {bus}")
            nodes.append(stack.enter_context(node))
            first, stop = number * 16384 // 3, (number + 1) * 16384 // 3
            node.run("CLUSTER", "ADDSLOTSRANGE", first, stop - 1)
            node.run("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            if number:
                nodes[0].run("CLUSTER", "MEET", "127.0.0.1", node.port, bus)
        wait_for(lambda: all(b"cluster_state:ok" in n.run("CLUSTER", "INFO") for n in nodes))
        yield nodes


@contextmanager
def sentinel_set(folder):
    """Yields the URL, the primary and its replica."""
    with ExitStack() as stack:
        primary = stack.enter_context(RedisServer(folder))
        replica = stack.enter_context(RedisServer(folder, f"replicaof 127.0.0.1 {primary.port}"))
        wait_for(lambda: replica.client.info()["master_link_status"] == "up")
        config = (
            f"sentinel monitor game 127.0.0.1 {primary.port} 1",
            "sentinel down-after-milliseconds game 1000",
            "sentinel failover-timeout game 2000",
        )
        watcher = stack.enter_context(RedisServer(folder, *config, sentinel=True))
        wait_for(lambda: watcher.client.sentinel_slaves("game")[0]["master-link-status"] == "ok")
        yield f"redis+sentinel://127.0.0.1:{watcher.port}/game", primary, replica
