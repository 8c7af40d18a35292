"""What a feed costs its writers, and what a mirror saves its readers."""

import gc
import statistics
import subprocess
import time
import tracemalloc
from contextlib import contextmanager
from functools import partial

import pytest
import redis

from benchmarks.peers import SortedSet
from benchmarks.test_peers import AGORAGAMES, HERE, SECONDS
from benchmarks.workload import MILLION, entries, label, lookups, race, submits
from leaderboard import connect
from tests.support.remote import Remote
from tests.support.servers import wait_for

DAY = 86_400
SIZE = MILLION
MIRRORED = 100_000  # For ten mirrors. What they cost the server does not depend on it.
RATE = 1000  # Writes a second.


@pytest.mark.parametrize("where", ["memory", "file", "Redis"])
def test_a_feed(benchmark, target, where, request, tmp_path):
    server = request.getfixturevalue("redis_server") if where == "Redis" else None
    url = server.url if server else "memory://" if where == "memory" else tmp_path / "s.db"
    with connect(url, sync=False) as store:
        plain, fed = (store.board(name, update="replace") for name in ("plain", "fed"))
        for board in (plain, fed):
            board.submit_many(entries(SIZE))
        store.alter("fed", feed=DAY)
        writes = partial(submits, SIZE, 1000)
        took = race(benchmark, plain=(plain.submit, writes), fed=(fed.submit, writes))
        name = f"{where} submit with a feed, at {label(SIZE)} / without"
        target(name, took["fed"], took["plain"], "µs", at_most=1.3)
        if where != "file":
            batch = submits(SIZE, 20_000)
            each = (_growth(fed, batch, server) - _growth(plain, batch, server)) / len(batch)
            each -= sum(len(key) for key, _ in batch) / len(batch)
            target(f"{where} kept change, beside its key", each, None, "bytes", at_most=150)
    if server:
        server.client.flushall()


def _growth(board, batch, server):
    def used():
        gc.collect()
        return server.client.info()["used_memory"] if server else tracemalloc.get_traced_memory()[0]

    if not server:
        tracemalloc.start()
    before = used()
    for key, score in batch:
        board.submit(key, score)
    grown = used() - before
    tracemalloc.stop()
    return grown


def write_steadily(url, size, seconds):
    with connect(url) as store:
        board, began = store["b"], time.monotonic()
        for number, item in enumerate(submits(size, seconds * RATE)):
            time.sleep(max(0, began + number / RATE - time.monotonic()))
            board.submit(*item)


@contextmanager
def agoragames(port):
    """Gives a function that times ranks in the peer's process, or None if it is not installed."""
    if not AGORAGAMES.exists():
        yield None
        return
    # -E, or a PYTHONPATH could give it our package, which has the same name.
    command = [AGORAGAMES, "-E", "-u", HERE / "replay.py", "agoragames", "/dev/stdin"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, str(SECONDS), str(port)], **pipes) as peer:

        def send(call, items):
            words = " ".join(f"{call} {key} {number}" for key, number in items)
            print(call, words, file=peer.stdin, flush=True)

        def microseconds_a_rank(count):
            send("rank", ((key, 0) for (key,) in lookups(SIZE, count)))
            return statistics.fmean(map(int, peer.stdout.readline().split()[1:])) / 1000

        send("submit", entries(SIZE))
        microseconds_a_rank(1)  # It has loaded, and is connected.
        yield microseconds_a_rank


def test_a_mirror(benchmark, target, redis_server):
    with (
        connect(redis_server.url) as store,
        connect("memory://") as local,
        Remote() as writer,
        agoragames(redis_server.port) as fastest_peer,
    ):
        board, own = (each.board("b", update="replace") for each in (store, local))
        for each in (board, own):
            each.submit_many(entries(SIZE))
        peer = SortedSet(redis.Redis(port=redis_server.port), "plain", entries(SIZE))
        mirror, began = board.mirror(max_age=0.1), time.process_time()
        assert len(mirror) == SIZE
        target(f"a mirror's load at {label(SIZE)}", time.process_time() - began, None, "s of CPU")
        reads, tens = partial(lookups, SIZE, 20_000), lambda: [(10,)] * 20_000
        took = race(
            benchmark,
            rank=(mirror.rank, reads),
            own_rank=(own.rank, reads),
            top=(mirror.top, tens),
            own_top=(own.top, tens),
        )
        for call in ("rank", "top"):
            name = f"mirror's {call} at rest / memory's"
            target(name, took[call], took[f"own_{call}"], "µs", at_most=1.3)

        version = board.version
        writer.start(write_steadily, redis_server.url, SIZE, 60)
        wait_for(lambda: board.version > version, 120)
        # The peers' turns are short, so that the mirror catches up as often as in steady use.
        sides = {"rank": (mirror.rank, reads), "peer": (peer.rank, partial(lookups, SIZE, 200))}
        its_times = []  # By its own clock, which leaves out the way to its process.
        if fastest_peer:
            sides["fastest"] = (lambda: its_times.append(fastest_peer(200)), lambda: [()])
        took = race(None, **sides)
        name = f"mirror's rank, beside {RATE:,} writes a second"
        target(f"ZREVRANK / {name}", took["peer"], took["rank"], "µs", at_least=5)
        if fastest_peer:
            its_time = statistics.median(its_times)
            target(f"agoragames / {name}", its_time, took["rank"], "µs", at_least=5)
        else:
            target(name, took["rank"], None, "µs", note="agoragames not run: it is not installed")
    redis_server.client.flushall()


def test_ten_mirrors(target, redis_server):
    def server_time():
        info = redis_server.client.info()
        return info["used_cpu_user"] + info["used_cpu_sys"]

    def cost(mirrors):
        """Microseconds of the server's CPU for each write, with a read each tenth of a second."""
        began, batch = server_time(), submits(MIRRORED, 3 * RATE)
        for number, item in enumerate(batch, 1):
            board.submit(*item)
            for mirror in mirrors if number % (RATE // 10) == 0 else ():
                mirror.rank(item[0])
        return (server_time() - began) * 1e6 / len(batch)

    with connect(redis_server.url) as store:
        board = store.board("b", update="replace")
        board.submit_many(entries(MIRRORED))
        alone = cost([])
        mirrors = [board.mirror(max_age=0) for _ in range(10)]
        assert all(len(mirror) == MIRRORED for mirror in mirrors)
        name = "Redis CPU for a write beside ten mirrors / alone"
        target(name, cost(mirrors), alone, "µs", at_most=1.2)
    redis_server.client.flushall()
