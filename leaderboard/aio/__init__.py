"""The same names, awaited. No call makes the loop wait for the disk or the network.

`len` and `in` become `count()` and `get()`.
"""

from dataclasses import replace
from typing import Unpack

from leaderboard.api.blocking import Store
from leaderboard.api.board import AsyncBoard
from leaderboard.api.connect import StoreOptions, Target, open_store
from leaderboard.api.features.leagues import AsyncCohort, AsyncLeague, AsyncLeaguePeriod
from leaderboard.api.features.mirror import AsyncMirror
from leaderboard.api.features.periods import AsyncPeriodicBoard
from leaderboard.api.observing import observed
from leaderboard.api.store import AsyncStore
from leaderboard.api.view import AsyncView

__all__ = [
    "AsyncBoard",
    "AsyncCohort",
    "AsyncLeague",
    "AsyncLeaguePeriod",
    "AsyncMirror",
    "AsyncPeriodicBoard",
    "AsyncStore",
    "AsyncView",
    "connect",
    "wrap",
]


async def connect(target: Target, **options: Unpack[StoreOptions]) -> AsyncStore:
    """Open the store at `target`: a file's path, "memory://", a Redis URL or a redis-py client.

    - `clock`: a function that returns Unix seconds, in place of the system's or Redis's clock.
    - `token_ttl`: how long a submit's token is remembered; 24 hours.
    - `readonly`: refuse writes. A file is then a snapshot.
    - `sync`: for a file, False survives a killed process but not a power cut, and is faster.
    - `prefix`: what every Redis key starts with; "leaderboard:".
    - `timeout`: how long to wait for each reply from Redis; 5 seconds. A call ends after twice
      that. Unless it is given, a write under Sentinel may wait 30 seconds.
    - `replicas`: how many Redis replicas must have a write before it is acknowledged. By default,
      under Sentinel and in a Cluster all that could take over, and otherwise none.
    - `observe`: a function that is given a `Call` after each public call, for metrics and traces.

    Connect once in each process: a file is loaded whole, in O(N log N) for N entries. Redis takes a
    few round trips.

    >>> async with await leaderboard.aio.connect("memory://") as store:
    ...     board = await store.board("arena")
    ...     await board.submit("ana", 120)
    Result(rank=1, score=120, previous_rank=None, previous_score=None, changed=True, period=None)
    """
    return observed(await open_store(target, True, **options))


def wrap(store: Store) -> AsyncStore:
    """A blocking store's boards, for use on an event loop as well. Closing either closes both."""
    core = store._core
    session = replace(core._session, backend=core._backend.awaited(), on_loop=True)
    return observed(AsyncStore(session, core._directory.functions))
