"""What calls cost a Redis server, by its own CPU time. That decides how many a shard can take."""

import asyncio
import os
import re
import socket
import statistics
import struct
import subprocess
import threading
import time
from itertools import count
from pathlib import Path

import pytest
from hiredis import pack_command

import leaderboard
from benchmarks.workload import entries, lookups, submits
from leaderboard import Submission
from leaderboard.backends.redis.net.link import Link
from tests.server.running import SECRET, serve
from tests.support.servers import require

PLAYERS = int(os.environ.get("BENCH_PLAYERS", 200_000))
ROUNDS, CALLS, CALLERS = 11, 200, 64
DAY = 86_400

tokens = map(str, count())


def cpu_seconds(server):
    used = server.client.info("cpu")
    return used["used_cpu_sys"] + used["used_cpu_user"]


def server_cost(server, **sides):
    """Median µs of the server's CPU a call, for each side: a function that counts its calls.

    The sides take turns, so that a busy moment weighs on all. The first round loads the scripts.
    """
    costs = {name: [] for name in sides}
    for _ in range(ROUNDS + 1):
        for name, run in sides.items():
            before, calls = cpu_seconds(server), run()
            costs[name].append((cpu_seconds(server) - before) * 1e6 / calls)
    return {name: statistics.median(samples[1:]) for name, samples in costs.items()}


def each_submit(call, calls=CALLS):
    return lambda: len([call(key, score) for key, score in submits(PLAYERS, calls)])


@pytest.fixture(scope="module")
def store(redis_server):
    with leaderboard.connect(redis_server.url) as opened:
        yield opened
    redis_server.client.flushall()


@pytest.fixture(scope="module")
def plain(store):
    board = store.board("plain", update="add")
    board.submit_many(entries(PLAYERS))
    return board


@pytest.fixture(scope="module")
def sorted_set(redis_server):
    pairs = entries(PLAYERS)
    for start in range(0, PLAYERS, 1000):
        redis_server.client.zadd("peer", dict(pairs[start : start + 1000]))
    return redis_server.client


def test_options(target, redis_server, plain):
    options = {
        "token": lambda: {"token": next(tokens)},
        "at": lambda: {"at": time.time()},
        "only": lambda: {"only": "existing"},
        "update": lambda: {"update": "replace"},
        "overtaken": lambda: {"overtaken": 3},
    }
    sides = {
        name: each_submit(lambda key, score, given=given: plain.submit(key, score, **given()))
        for name, given in options.items()
    }
    cost = server_cost(redis_server, plain=each_submit(plain.submit), **sides)
    target("Redis CPU: a plain submit", cost["plain"], None, "µs")
    for name in options:
        target(f"Redis CPU: with {name}= / plain", cost[name], cost["plain"], "µs", at_most=1.3)


@pytest.mark.parametrize(
    ("name", "rules", "given", "limit"),
    [
        ("data=", {}, {"data": {"car": 7}}, 1.3),
        ("segments=", {"segments": ("club",)}, {"segments": {"club": "a"}}, 1.3),
        ("a tuple", {"order": ("high", "low")}, {}, 1.3),
        ("competition ranks", {"ranks": "competition"}, {}, 1.3),
        ("dense ranks", {"ranks": "dense"}, {}, 1.3),
        ("ties by key", {"ties": "key"}, {}, 1.3),
        ("history", {"history": DAY}, {}, None),
    ],
)
def test_rules(target, redis_server, store, plain, name, rules, given, limit):
    def shaped(score):
        return (score, score) if "order" in rules else score

    board = store.board("other", update="add", **rules)
    board.submit_many(Submission(key, shaped(score), **given) for key, score in entries(PLAYERS))
    ours = each_submit(lambda key, score: board.submit(key, shaped(score), **given))
    cost = server_cost(redis_server, plain=each_submit(plain.submit), ours=ours)
    store.drop("other")
    target(f"Redis CPU: with {name} / plain", cost["ours"], cost["plain"], "µs", at_most=limit)


@pytest.mark.parametrize("has_token", [False, True])
def test_a_commit_of_ten(target, redis_server, store, plain, has_token):
    def token():
        return next(tokens) if has_token else None

    def commits():
        for _ in range(CALLS // 5):
            match = [Submission(*each, board="plain") for each in submits(PLAYERS, 10)]
            store.commit(match, token=token())
        return CALLS // 5

    one = each_submit(lambda key, score: plain.submit(key, score, token=token()))
    cost = server_cost(redis_server, one=one, ten=commits)
    name = "Redis CPU: commit of ten / one submit" + ", both with a token" * has_token
    target(name, cost["ten"], cost["one"], "µs", at_most=4.5)


def test_reads(target, redis_server, plain, sorted_set):
    def friends():
        return [key for (key,) in lookups(PLAYERS, 100)]

    def pages():
        for start in range(0, 10_000, 1000):
            sorted_set.zrevrange("peer", start, start + 999, withscores=True)
        return 10

    cost = server_cost(
        redis_server,
        rank=lambda: len([plain.rank(key) for (key,) in lookups(PLAYERS, CALLS)]),
        zrevrank=lambda: len([sorted_set.zrevrank("peer", k) for (k,) in lookups(PLAYERS, CALLS)]),
        among=lambda: len([plain.among(friends(), rerank=True) for _ in range(20)]),
        zmscore=lambda: len([sorted_set.zmscore("peer", friends()) for _ in range(20)]),
        scan=lambda: len(list(plain.scan(limit=10_000))) // 1000,
        zrevrange=pages,
    )
    for name, ours, peer, limit in [
        ("rank / ZREVRANK", "rank", "zrevrank", None),
        ("among 100, reranked / ZMSCORE", "among", "zmscore", 2),
        ("scan of 1,000 / ZREVRANGE WITHSCORES", "scan", "zrevrange", 2),
    ]:
        target(f"Redis CPU: {name}", cost[ours], cost[peer], "µs", at_most=limit)


def with_many_callers(url, each):
    async def play():
        async with await leaderboard.aio.connect(url) as store:
            board = await store.board("plain", update="add")

            async def caller():
                for key, score in submits(PLAYERS, each):
                    await board.submit(key, score)

            await asyncio.gather(*(caller() for _ in range(CALLERS)))

    asyncio.run(play())
    return CALLERS * each


def test_many_callers(target, redis_server, plain):
    def threads():
        running = [threading.Thread(target=each_submit(plain.submit, 30)) for _ in range(CALLERS)]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in running:
                step(thread)
        return CALLERS * 30

    cost = server_cost(
        redis_server,
        lone=each_submit(plain.submit),
        tasks=lambda: with_many_callers(redis_server.url, 30),
        threads=threads,
    )
    for kind in ("tasks", "threads"):
        name = f"Redis CPU: a submit from {CALLERS} {kind} / a lone one"
        target(name, cost[kind], cost["lone"], "µs", at_most=0.5)


def saturated_rate(server, commands, submit_count):
    """Submits for each second of the server's CPU when it is never short of commands."""
    stream = b"".join(map(pack_command, [*commands, (b"ECHO", b"the end")]))
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        before, tail = cpu_seconds(server), b""
        threading.Thread(target=connection.sendall, args=(stream,), daemon=True).start()
        while not tail.endswith(b"the end\r\n"):
            tail = tail[-16:] + connection.recv(1 << 20)
        return submit_count / (cpu_seconds(server) - before)


def test_a_saturated_server(target, redis_server, plain, sorted_set, monkeypatch):
    """One Python process cannot keep a server busy, so its calls are recorded and played back."""
    recorded, run, numbers = [], Link.run, count(1)

    def recording(link, script, keys, args, deadline=None):
        if script.awaits_replicas:
            recorded.append((script.sha, keys, [arg() if callable(arg) else arg for arg in args]))
        return run(link, script, keys, args, deadline)

    def played_back():
        for sha, keys, (now, mode, *rest) in recorded:
            call_id = struct.pack(">12sd", b"played back", next(numbers))
            mode = call_id if len(mode) > 1 else mode
            yield b"EVALSHA", sha, len(keys), *keys, call_id, now, mode, *rest

    def bare():
        for key, score in submits(PLAYERS, total):
            yield from (("ZINCRBY", "peer", score, key), ("ZREVRANK", "peer", key))

    with monkeypatch.context() as patch:
        patch.setattr(Link, "run", recording)
        total = with_many_callers(redis_server.url, 200)
    errors = redis_server.client.info()["total_error_replies"]
    rounds = [
        [saturated_rate(redis_server, side(), total) for side in (played_back, bare)]
        for _ in range(5)
    ]
    assert redis_server.client.info()["total_error_replies"] == errors
    ours, peer = map(statistics.median, zip(*rounds, strict=True))
    name = f"Redis, saturated: submits from {CALLERS} tasks / pipelined ZINCRBY + ZREVRANK"
    target(name, ours, peer, "a second")


def test_through_the_service(target, redis_server, store, tmp_path):
    require("wrk", "wrk")
    pairs = ((f"player{n:07}", score) for n, (_, score) in enumerate(entries(PLAYERS)))
    store.board("arena", update="add").submit_many(pairs)
    script, seeds = Path(__file__).with_name("http_players.lua"), count()

    def load(connections):
        command = ["wrk", "-t1", f"-c{connections}", "-d1", "--timeout", "30", "-s", script]
        command += [service.url, "--", PLAYERS, next(seeds), SECRET]
        report = subprocess.check_output(list(map(str, command)), text=True)
        assert "Non-2xx" not in report, report
        return int(re.search(r"(\d+) requests in", report)[1])

    with serve(tmp_path, store=redis_server.url, token=SECRET) as service:
        costs = server_cost(redis_server, lone=lambda: load(1), many=lambda: load(CALLERS))
    name = f"Redis CPU: a submit over HTTP, {CALLERS} connections / one"
    target(name, costs["many"], costs["lone"], "µs", at_most=0.5)
