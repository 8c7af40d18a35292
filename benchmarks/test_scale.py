import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from benchmarks.workload import at_scale, race
from leaderboard import connect


def report_of(module, python=sys.executable):
    return json.loads(subprocess.check_output([python, "-m", f"benchmarks.{module}"]))


@at_scale
def test_ten_million(target):
    measures = [
        ("submit", "µs", 2),
        ("rank", "µs", 2),
        ("resident memory an entry", "bytes", None),
        ("worst submit while growing, collections aside", "ms", None),
        ("worst submit that ran a garbage collection", "ms", 2),
        ("worst pause from clear", "ms", None),
    ]
    for (name, unit, limit), figures in zip(measures, report_of("ten_million"), strict=True):
        target(f"{name}, 10M / 1M", *figures, unit, at_most=limit)


@pytest.mark.parametrize("where", ["memory", "file", "Redis"])
def test_many_boards(benchmark, target, request, tmp_path, where):
    def store_of(boards):
        address = {"memory": "memory://", "file": tmp_path / f"{boards}.db"}.get(where)
        address = address or request.getfixturevalue("redis_server").url
        store = connect(address, sync=False, prefix=f"{boards}:")
        for number in range(boards):
            store.board(f"level{number}").submit("a", 1)
        names = (f"level{number * 7919 % boards}" for number in count())
        return store, lambda: [(next(names),) for _ in range(2000)]

    (few, few_names), (many, many_names) = store_of(10), store_of(50_000)
    with few, many:
        took = race(benchmark, few=(few.board, few_names), many=(many.board, many_names))
    target(f"opening a board among 50,000 / among ten, {where}", took["many"], took["few"], "µs")


@pytest.mark.parametrize("python", [sys.executable, ".venv-free-threaded/bin/python"])
def test_reader_scaling(target, python):
    if not Path(python).exists():
        pytest.skip("not run: make test-pythons installs the free-threaded build")
    version, runs = report_of("readers", python)
    for readers, writing, reads, writes in runs:
        threads = f"{readers} reading" + ", 1 writing" * writing
        name = f"{version}, threads: {threads} / one alone"
        note = f"{writes:,.0f} submits a second" if writing else ""
        target(name, reads, runs[0][2], "ranks a second", note=note)
