"""Runs scripts on Redis, resends safely, and turns redis-py's errors into ours.

A call in flight occupies a lane. The lane's name and the call's number go with every attempt, which
is how a script knows a resend (lua/once.lua). The lanes also bound the connections, so callers
wait their turn where a redis-py pool would raise.
"""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from queue import SimpleQueue
from struct import Struct
from typing import Any, Protocol
from weakref import WeakSet

from hiredis import pack_command
from redis import exceptions
from redis.client import NEVER_DECODE

from leaderboard.backends.redis import clients
from leaderboard.backends.redis.scripts import Script
from leaderboard.backends.waiting import finish
from leaderboard.rules.errors import StoreError

Argument = bytes | int

LANES = 32
BACKOFF = (0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)

FAILURES = (exceptions.RedisError, exceptions.RedisClusterException, OSError)
_PASSING = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.ClusterError,
    exceptions.TryAgainError,
    exceptions.AskError,
    exceptions.RedisClusterException,
    OSError,
)
_CALL_ID = Struct(">12sd")
_RAW = {NEVER_DECODE: True}


class Refusal(Exception):
    """A script declined, and wrote nothing."""

    def __init__(self, reason: str, detail: int) -> None:
        self.reason = reason
        self.detail = detail


class Runner(Protocol):
    label: str

    async def run(self, script: Script, keys: Sequence[bytes], args: Sequence[Argument]) -> Any: ...

    def listening(self, channel: bytes) -> Any: ...

    async def close(self) -> None: ...


class _Lane:
    __slots__ = ("calls", "connection", "name", "source")

    def __init__(self) -> None:
        self.name = os.urandom(12)
        self.calls = 0
        self.source: Any = None
        self.connection: Any = None


class Link:
    def __init__(
        self, client: Any, label: str, *, owned: bool, timeout: float, replicas: int
    ) -> None:
        self.label = label
        self.on_loop = isinstance(client, clients.ASYNC_CLIENTS)
        self._client = client
        self._owned = owned
        self._timeout = timeout
        self._replicas = replicas
        # A lane with a connection of its own saves a third of a call's time over the pool.
        self._direct = owned and not isinstance(client, clients.CLUSTERS)
        self._closed = False
        self.new_lanes()
        _links.add(self)

    def new_lanes(self) -> None:
        pool = getattr(self._client, "connection_pool", None)
        count = min(LANES, getattr(pool, "max_connections", LANES))
        self._idle: list[_Lane] = []
        self._loop_turns = asyncio.Semaphore(count)
        self._thread_turns: SimpleQueue[None] = SimpleQueue()  # A much faster semaphore.
        for _ in range(count):
            self._thread_turns.put(None)

    async def run(self, script: Script, keys: Sequence[bytes], args: Sequence[Argument]) -> Any:
        deadline = time.monotonic() + 2 * self._timeout
        if self.on_loop:
            await self._loop_turns.acquire()
        else:
            self._thread_turns.get()
        try:
            lane = self._idle.pop()
        except IndexError:
            lane = _Lane()
        try:
            lane.calls += 1
            call = (len(keys), *keys, _CALL_ID.pack(lane.name, lane.calls), *args)
            return await self._persist(lane, script, call, deadline)
        finally:
            self._idle.append(lane)
            if self.on_loop:
                self._loop_turns.release()
            else:
                self._thread_turns.put(None)

    async def _persist(
        self, lane: _Lane, script: Script, call: tuple[Argument, ...], deadline: float
    ) -> Any:
        failure: Exception = TimeoutError("timed out waiting for a free connection")
        for pause in BACKOFF:
            if self._closed:
                raise StoreError(f"the store {self.label} is closed")
            if time.monotonic() + pause > deadline:
                break
            if pause:
                await self._done((asyncio.sleep if self.on_loop else time.sleep)(pause))
            try:
                reply = await self._evaluate(lane, script, call, self._direct)
                if self._replicas and script.awaits_replicas:
                    await self._await_replicas(lane, script, call)
                return reply
            except FAILURES as error:
                words = str(error).split()
                if words[:1] == ["LEADERBOARD"]:
                    raise Refusal(words[1], int(words[2])) from None
                failure = error
                if isinstance(error, exceptions.ReadOnlyError):
                    await self._hang_up(lane)  # The name may point to the new primary by now.
                if isinstance(error, exceptions.AuthenticationError) or not isinstance(
                    error, _PASSING
                ):
                    break
        raise failed(self.label, failure) from failure

    async def _evaluate(
        self, lane: _Lane, script: Script, call: tuple[Argument, ...], direct: bool
    ) -> Any:
        # Not redis-py's Script: on a cluster that fails whenever any node is down.
        send = self._send if direct else self._send_by_client
        try:
            return await send(lane, call[1], ("EVALSHA", script.sha, *call))
        except exceptions.NoScriptError:
            return await send(lane, call[1], ("EVAL", script.source, *call))

    async def _send_by_client(self, lane: _Lane, key: Any, command: tuple[Any, ...]) -> Any:
        return await self._done(self._client.execute_command(*command, **_RAW))

    async def _send(self, lane: _Lane, key: Any, command: tuple[Any, ...]) -> Any:
        if lane.connection is None or not self._direct:
            source = clients.connection_source(self._client, key)
            if source is not lane.source:
                await self._hang_up(lane)
                lane.source, lane.connection = source, clients.dedicated_connection(source)
        connection = lane.connection
        try:
            if not connection.is_connected:
                await self._done(connection.connect())
            if self.on_loop:
                await connection.send_packed_command([pack_command(command)])
                return await connection.read_response(disable_decoding=True)
            connection.send_packed_command([pack_command(command)])
            return connection.read_response(disable_decoding=True)
        except exceptions.ResponseError:
            raise
        except BaseException:
            await self._hang_up(lane)  # Or the next call could read this one's reply.
            raise

    async def _await_replicas(
        self, lane: _Lane, script: Script, call: tuple[Argument, ...]
    ) -> None:
        if not self._direct:
            # WAIT covers only its own connection's writes, so repeat the write on one.
            await self._evaluate(lane, script, call, direct=True)
        wait = ("WAIT", self._replicas, max(1, int(self._timeout * 500)))
        if (reached := await self._send(lane, call[1], wait)) < self._replicas:
            raise StoreError(
                f"{self.label}: the write reached {reached} of {self._replicas} replicas"
            )

    @asynccontextmanager
    async def listening(self, channel: bytes) -> AsyncIterator[None]:
        """Subscribe to a channel, so that scripts can tell that this process is alive."""
        lane = _Lane()
        try:
            try:
                source = clients.connection_source(self._client, channel)
                lane.connection = clients.dedicated_connection(source)
                await self._done(lane.connection.connect())
                await self._done(lane.connection.send_command("SSUBSCRIBE", channel))
                await self._done(
                    lane.connection.read_response(disable_decoding=True, push_request=True)
                )
            except FAILURES as error:
                raise failed(self.label, error) from error
            yield
        finally:
            await self._hang_up(lane)

    async def close(self) -> None:
        self._closed = True
        for lane in self._idle:
            await self._hang_up(lane)
        if self._owned:
            for client in (self._client, *clients.sentinels_of(self._client)):
                with suppress(*FAILURES):
                    await self._done(client.aclose() if self.on_loop else client.close())

    async def _hang_up(self, lane: _Lane) -> None:
        connection, lane.connection, lane.source = lane.connection, None, None
        if connection:
            with suppress(*FAILURES):
                await self._done(connection.disconnect())

    async def _done(self, started: Any) -> Any:
        return await started if self.on_loop else started


class ThreadedLink:
    """A blocking link, used from an event loop."""

    def __init__(self, link: Link) -> None:
        self.label = link.label
        self._link = link

    async def run(self, script: Script, keys: Sequence[bytes], args: Sequence[Argument]) -> Any:
        return await asyncio.to_thread(lambda: finish(self._link.run(script, keys, args)))

    @asynccontextmanager
    async def listening(self, channel: bytes) -> AsyncIterator[None]:
        subscription = self._link.listening(channel)
        await asyncio.to_thread(lambda: finish(subscription.__aenter__()))
        try:
            yield
        finally:
            finish(subscription.__aexit__(None, None, None))  # Closing a socket does not wait.

    async def close(self) -> None:
        await asyncio.to_thread(lambda: finish(self._link.close()))


def failed(label: str, error: Exception) -> StoreError:
    hint = "; Redis 7 or Valkey is needed" if "near '#'" in str(error) else ""
    return StoreError(f"{label}: {error}{hint}")


_links: WeakSet[Link] = WeakSet()


def _after_fork() -> None:
    for link in _links:
        link.new_lanes()  # Sharing a lane, parent and child would take each other for resends.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
