import gc
import time
from datetime import timedelta
from functools import partial

import pytest

from benchmarks.workload import MILLION, entries, label, lookups, race, submits
from leaderboard import Submission, connect

HOUR = timedelta(hours=1)


@pytest.fixture
def address(request):
    if request.param == "memory":
        yield "memory://"
        return
    server = request.getfixturevalue("redis_server")
    yield server.url
    server.client.flushall()


def seasons(store, size):
    boards = {
        "g:all": store.board("g:all", update="add"),
        "g:weekly": store.periodic("g:weekly", cycle="weekly", keep=12, update="add"),
        "g:7d": store.rolling("g:7d", window=168 * HOUR, step=HOUR, update="add"),
    }
    for board in boards.values():
        board.submit_many(entries(size))
    return boards


@pytest.mark.parametrize(
    ("address", "size"),
    [("memory", 1000), ("memory", MILLION), ("redis", 100_000)],
    indirect=["address"],
)
def test_against_a_plain_board(benchmark, target, address, size):
    where = f"{'memory' if address == 'memory://' else 'Redis'} at {label(size)}"
    calls = 20_000 if address == "memory://" else 2000
    with connect(address) as store:
        boards = seasons(store, size)
        writes, reads = partial(submits, size, calls), partial(lookups, size, calls)
        took = race(
            benchmark,
            submit=(boards["g:all"].submit, writes),
            periodic_submit=(boards["g:weekly"].submit, writes),
            rolling_submit=(boards["g:7d"].submit, writes),
            rank=(boards["g:all"].rank, reads),
            periodic_rank=(boards["g:weekly"].rank, reads),
        )
    for kind, call, limit in [
        ("periodic", "submit", 1.3),
        ("periodic", "rank", 1.3),
        ("rolling", "submit", 2),
    ]:
        name = f"{kind} {call} / plain, {where}"
        target(name, took[f"{kind}_{call}"], took[call], "µs", at_most=limit)


def test_retiring_a_step(target):
    def retire(size):
        now = [1_800_000_000]
        store = connect("memory://", clock=lambda: now[0])
        board = store.rolling("b", window=2 * HOUR, step=HOUR, update="add")
        board.submit_many(entries(1000))
        now[0] += 3600
        board.submit_many(entries(size))
        now[0] += 3600
        gc.collect()  # Or the collection that loading made due would fall into the timing.
        start = time.perf_counter()
        assert len(board) == size
        return (time.perf_counter() - start) * 1000

    target("retiring 1,000 players' step, at 1M / at 10k", retire(MILLION), retire(10_000), "ms")


@pytest.mark.parametrize("address", ["redis"], indirect=True)
def test_retiring_from_long_histories(target, address):
    """What still grows is the copying of each row's bytes."""

    def retire(steps):
        now = [1_800_000_000]
        with connect(address, clock=lambda: now[0]) as store:
            board = store.rolling(str(steps), window=steps, step=1, update="add")
            ages = reversed(range(steps))
            board.submit_many(
                Submission(str(n), 1, at=now[0] - age) for age in ages for n in range(6)
            )

            def step():
                now[0] += 1
                board.rank("0")

            return race(None, step=(step, lambda: [()]))["step"]

    name = "retiring a step of six players, with 3,600 steps each / 36, Redis"
    target(name, retire(3600), retire(36), "µs")
