"""Mixed load with faults, over a file, Redis and Sentinel: `make soak`.

Clients use the HTTP service, and some the store itself, which makes this a second process on the
file. Backups and alters go on all the time. In the first half the service is killed again and
again, in turn with a kill of Redis or a planned failover. In the second all stay up, and their
memory must level off. Linux only: it reads /proc.
"""

import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import leaderboard
from tests.server.running import BEARER, client, ok, serve
from tests.soak import chores
from tests.soak.clients import BOARDS, Direct, Ledger, OverHttp, play
from tests.support.servers import RedisServer, free_port, sentinel_set

KINDS = ["file", "Redis", "Sentinel"]
HTTP_CLIENTS, DIRECT_CLIENTS = 4, 2


def megabytes(pid):
    """Resident memory of a process and its children."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return pages * 4096 / 1e6 + sum(map(megabytes, children))


def set_up(kind, folder, stack):
    """The store's address, its servers, and a fault that returns what it did, if anything."""
    if kind == "file":
        return str(folder / "scores.db"), [], lambda: None
    if kind == "Sentinel":
        group = stack.enter_context(sentinel_set(folder, sentinels=3))
        nodes = [group.primary, *group.replicas]
        return group.url, nodes, lambda: chores.fail_over(group) and "failovers"
    redis = stack.enter_context(RedisServer(folder, "appendonly yes", "appendfsync always"))

    def restart():
        redis.kill()
        redis.start()
        return "kills of Redis"

    return redis.url, [redis], restart


def soak(kind, seconds):
    rng, port, tally = random.Random(kind), free_port(), Counter()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address, nodes, fault = set_up(kind, folder, stack)
        running = stack.enter_context(ExitStack())

        def start():
            running.close()  # SIGKILL, to the server and its worker.
            time.sleep(0.3)
            return running.enter_context(serve(folder, store=address, port=port))

        def over_http():
            return OverHttp(stack.enter_context(client(server.url, BEARER)))

        def direct():
            return Direct(store, outages=bool(nodes))

        server = start()
        for name, rules in BOARDS.items():
            ok(server.admin.put(f"/v1/boards/{name}", json=rules), 201)
        store = stack.enter_context(leaderboard.connect(address))
        ways = [make() for make in [over_http] * HTTP_CLIENTS + [direct] * DIRECT_CLIENTS]
        ledgers = [Ledger(f"c{number}") for number in range(len(ways))]
        end = time.monotonic() + seconds
        with ThreadPoolExecutor(len(ways) + 2) as pool:
            jobs = [pool.submit(play, *each, end) for each in zip(ways, ledgers, strict=True)]
            jobs.append(pool.submit(chores.back_up_and_restore, direct(), ledgers, folder, end))
            jobs.append(pool.submit(chores.alter, over_http(), end))
            done = None
            while time.monotonic() < end - seconds / 2:
                time.sleep(rng.uniform(0.2, 1) * min(15, seconds / 8))
                if not (done := not done and fault()):
                    server = start()
                tally[done or "kills of the service"] += 1
            pids = [each.process.pid for each in (server, *nodes)]
            time.sleep(max(0, end - seconds / 3 - time.monotonic()))
            early = sum(map(megabytes, pids))
            tally = sum((job.result() for job in jobs), tally)
        late = sum(map(megabytes, pids))
    counts = ", ".join(f"{count:,} {name}" for name, count in sorted(tally.items()))
    report = f"{kind}: {counts}; none lost or doubled; {early:.0f} to {late:.0f} MB"
    assert kind != "Sentinel" or tally["failovers"], f"it never failed over. {report}"
    assert seconds < 300 or late < 1.15 * early, f"memory grew. {report}"
    return report


if __name__ == "__main__":
    duration = 60 * float(sys.argv[1] if sys.argv[1:] else 10)
    with ProcessPoolExecutor(len(KINDS)) as processes:
        for line in processes.map(soak, KINDS, [duration] * len(KINDS)):
            print(line)
