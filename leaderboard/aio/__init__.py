"""The same names, awaited. `len` and `in` become `count()` and `get()`."""

from dataclasses import replace
from typing import Any, Unpack

from leaderboard.api.blocking import Store
from leaderboard.api.boards import AsyncBoard
from leaderboard.api.leagues import AsyncCohort, AsyncLeague, AsyncLeaguePeriod
from leaderboard.api.periods import AsyncPeriodicBoard
from leaderboard.api.stores import AsyncStore, StoreOptions, open_store
from leaderboard.api.views import AsyncView

__all__ = [
    "AsyncBoard",
    "AsyncCohort",
    "AsyncLeague",
    "AsyncLeaguePeriod",
    "AsyncPeriodicBoard",
    "AsyncStore",
    "AsyncView",
    "connect",
    "wrap",
]


async def connect(target: Any, **options: Unpack[StoreOptions]) -> AsyncStore:
    """As `leaderboard.connect`. No call on the store blocks the loop on disk or network."""
    return await open_store(target, True, **options)


def wrap(store: Store) -> AsyncStore:
    """A blocking store's boards, for use on an event loop as well. Closing either closes both."""
    core = store._core
    session = replace(core._session, backend=core._backend.awaited(), on_loop=True)
    return AsyncStore(session, core._functions)
