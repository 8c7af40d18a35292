"""Opening a store: what `connect` takes, and what it does first."""

import inspect
import os
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, TypedDict, Unpack

from leaderboard.api.copies.stage import clear_leftovers
from leaderboard.api.session import open_session
from leaderboard.api.store import AsyncStore
from leaderboard.backends.diagnostics import Observer
from leaderboard.rules.errors import InvalidInput, StoreError, shown
from leaderboard.rules.times import Clock, Duration


class RedisClient(Protocol):
    """Any redis-py client. Their classes cannot be named, as redis-py may not be installed."""

    def execute_command(self, *args: Any, **options: Any) -> Any: ...


Target = str | os.PathLike[str] | RedisClient


class StoreOptions(TypedDict, total=False):
    clock: Clock | None
    token_ttl: Duration
    readonly: bool
    sync: bool
    prefix: str
    timeout: Duration | None
    replicas: int | None
    observe: Observer | None


async def open_store(target: Any, on_loop: bool, **options: Unpack[StoreOptions]) -> AsyncStore:
    observe = options.pop("observe", None)
    if observe is not None and (not callable(observe) or inspect.iscoroutinefunction(observe)):
        raise InvalidInput(f"observe must be a plain function of a call, not {shown(observe)}")
    session = await open_session(target, on_loop, **options)
    if not session.readonly:
        with suppress(StoreError):  # A store that takes no writes now can still be read.
            await clear_leftovers(session)
    return AsyncStore(replace(session, observe=observe))
