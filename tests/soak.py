"""Mixed load on the HTTP service with kills, over a file and over Redis: `make soak`.

Each client owns its players and keeps a ledger of acknowledged tokens, so it knows the exact score
that every answer must show. In the first half the server, or Redis, is killed again and again. In
the second they stay up, and their memory must level off. Linux only: it reads /proc.
"""

import random
import sys
import tempfile
import time
from collections import Counter, deque
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from tests.server.running import BEARER, client, ok, serve
from tests.support.servers import RedisServer, free_port

CLIENTS, PLAYERS = 6, 300
PATIENCE = 25  # Seconds. A retry must come while its token is remembered.
COMMON = {"update": "add", "token_ttl": 30}
BOARDS = {
    "g:all": COMMON,
    "g:minute": {**COMMON, "cycle": "minute", "keep": 2},
    "g:recent": {**COMMON, "window": 30, "step": 5},
}


def answered(request, tally):
    """Repeat a request through an outage."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if (response := request()).status_code != 503:
                return ok(response)
        tally["retries"] += 1
        time.sleep(0.05)
    raise TimeoutError("the service did not come back")


def play(url, number, end):
    rng, ledger, tally, recent = random.Random(number), Counter(), Counter(), deque(maxlen=20)
    with client(url, BEARER) as http:

        def submit(body):
            return answered(lambda: http.post("/v1/scores", json=body), tally)["results"]

        def read(path):
            tally["reads"] += 1
            return answered(lambda: http.get(f"/v1/boards/{path}"), tally)

        while time.monotonic() < end:
            key, points = f"c{number}-{rng.randrange(PLAYERS)}", rng.randint(1, 9)
            token = str(tally["acknowledged"])
            body = {"key": key, "scores": dict.fromkeys(BOARDS, points), "token": token}
            sent, results = time.monotonic(), submit(body)
            ledger[key] += points
            tally["acknowledged"] += 1
            assert results["g:all"]["score"] == ledger[key], f"{key}: lost or doubled"
            recent.append((sent, body, results))
            sent, body, results = rng.choice(recent)
            if rng.random() < 0.1 and time.monotonic() - sent < 4:
                assert submit(body) == results, "a repeated token got another answer"
                tally["repeats"] += 1
            assert read(f"g:all/entries/{body['key']}")["score"] == ledger[body["key"]]
            scores = [
                entry["score"] for entry in read(f"{rng.choice(list(BOARDS))}/top")["entries"]
            ]
            assert scores == sorted(scores, reverse=True)
        assert {key: read(f"g:all/entries/{key}")["score"] for key in ledger} == ledger
    return tally


def megabytes(pid):
    """Resident memory of a process and its children."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return pages * 4096 / 1e6 + sum(map(megabytes, children))


def soak(kind, seconds):
    rng, port, kills = random.Random(kind), free_port(), 0
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        redis = None
        if kind == "Redis":
            redis = stack.enter_context(RedisServer(folder, "appendonly yes", "appendfsync always"))
        running = stack.enter_context(ExitStack())

        def start():
            running.close()  # SIGKILL, to the server and its worker.
            time.sleep(0.3)
            store = redis.url if redis else "scores.db"
            return running.enter_context(serve(folder, store=store, port=port))

        server = start()
        for name, rules in BOARDS.items():
            ok(server.admin.put(f"/v1/boards/{name}", json=rules), 201)
        end = time.monotonic() + seconds
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(play, server.url, number, end) for number in range(CLIENTS)]
            while time.monotonic() < end - seconds / 2:
                time.sleep(rng.uniform(0.2, 1) * min(15, seconds / 8))
                kills += 1
                if redis and kills % 2:
                    redis.kill()
                    redis.start()
                else:
                    server = start()
            pids = [server.process.pid, *([redis.process.pid] if redis else [])]
            time.sleep(max(0, end - seconds / 3 - time.monotonic()))
            early = sum(map(megabytes, pids))
            tally = sum((each.result() for each in clients), Counter())
        late = sum(map(megabytes, pids))
    counts = ", ".join(f"{count:,} {name}" for name, count in sorted(tally.items()))
    report = f"{kind}: {kills} kills, {counts}; none lost or doubled; {early:.0f} to {late:.0f} MB"
    assert seconds < 300 or late < 1.15 * early, f"memory grew. {report}"
    return report


if __name__ == "__main__":
    duration = 60 * float(sys.argv[1] if sys.argv[1:] else 10)
    with ProcessPoolExecutor(2) as processes:
        print(*processes.map(soak, ["file", "Redis"], [duration] * 2), sep="\n")
