"""The players, the calls and the timing that the benchmarks share."""

import os
import random
import statistics
import time
from functools import cache

import pytest

SIZES = (1_000, 10_000, 100_000, 1_000_000)
MILLION = SIZES[-1]
LIVE_SIZES = {"memory": MILLION, "Redis": 200_000}

at_scale = pytest.mark.skipif(not os.environ.get("BENCH_SCALE"), reason="set BENCH_SCALE=1")
_random = random.Random(1)


def label(size):
    return f"{size // MILLION}M" if size >= MILLION else f"{size // 1000}k"


@cache
def players(size):
    return [f"player{number}" for number in range(size)]


def entries(size, distinct=None):
    return [(key, _random.randrange(distinct or size // 10)) for key in players(size)]


def submits(size, count, distinct=None):
    keys = _random.choices(players(size), k=count)
    return [(key, _random.randrange(distinct or size // 10)) for key in keys]


def lookups(size, count):
    return [(key,) for key in _random.choices(players(size), k=count)]


def race(benchmark, rounds=9, **sides):
    """Median microseconds a call for each side: a function, and a maker of its calls' arguments.

    The sides take turns in every round, so that a busy moment slows them all. Each round has fresh
    arguments, so none finds its rows in the processor's cache.
    """
    times = {name: [] for name in sides}

    def prepare():
        return ({name: make() for name, (_, make) in sides.items()},), {}

    def one_round(arguments):
        for name, (call, _) in sides.items():
            start = time.perf_counter()
            for each in arguments[name]:
                call(*each)
            times[name].append((time.perf_counter() - start) * 1e6 / len(arguments[name]))

    if benchmark:
        benchmark.pedantic(one_round, setup=prepare, rounds=rounds)
    else:  # In a process that pytest does not run in.
        for _ in range(rounds):
            one_round(*prepare()[0])
    return {name: statistics.median(samples) for name, samples in times.items()}
