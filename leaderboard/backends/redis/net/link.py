"""Runs scripts on Redis, resends safely, and turns its errors into ours.

A call in flight takes one of a few `Caller`s, each with a name and its own connections. The name
and the call's number go with every attempt, which is how a script knows a resend (lua/scope.lua).
Calls wait for a free one where a redis-py pool would raise.
"""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from contextvars import copy_context
from copy import copy
from queue import Empty
from struct import Struct
from time import monotonic
from typing import Any
from weakref import WeakSet

from redis import exceptions

from leaderboard.backends.contract import WritesRefused
from leaderboard.backends.diagnostics import note_retry
from leaderboard.backends.redis.net import clients
from leaderboard.backends.redis.net.cluster import Cluster
from leaderboard.backends.redis.net.cluster_replicas import ClusterReplicas
from leaderboard.backends.redis.net.pools import Caller, Pools
from leaderboard.backends.redis.net.replicas import Replicas, SentWrite
from leaderboard.backends.redis.net.sentinel_replicas import SentinelReplicas
from leaderboard.backends.redis.net.sentinels import Sentinels
from leaderboard.backends.redis.net.topology import Endpoint, Guided, Topology
from leaderboard.backends.redis.net.wire import FAILURES, ErrorReply, Wire
from leaderboard.backends.redis.scripts import HOLD, Script
from leaderboard.backends.urls import redacted
from leaderboard.backends.waiting import finish
from leaderboard.rules.errors import InvalidInput, StoreError

Argument = bytes | int | Callable[[], bytes]  # A function is called anew for each attempt.

CALLERS = 32
TIMEOUT = 5
# Unless the user sets a timeout, a write outlasts the usual planned failover: Sentinel and Redis
# take some 16 s to bring the former primary back as a replica.
SENTINEL_WRITE_LIMIT = 30
BACKOFF = (0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)  # One server is given up on after these pauses.
FAILOVER_PAUSE = 0.2  # Where another server may take over, retries go on at this pace.

_CALL_ID = Struct(">12sd")
_REFUSING = (
    "NOPERM",
    "MISCONF",
    "NOREPLICAS",
    "ERR The user executing the script",
    "ERR ACL failure",
)
_TEMPORARY = ("READONLY", "LOADING", "TRYAGAIN", "CLUSTERDOWN", "MASTERDOWN", "ERR max number of")
_TIMEOUTS = (exceptions.TimeoutError, TimeoutError)
_UNREACHABLE = (exceptions.ConnectionError, exceptions.TimeoutError, OSError)


class Refusal(Exception):
    """A script declined, and wrote nothing."""

    def __init__(self, reason: str, detail: int) -> None:
        self.reason = reason
        self.detail = detail


async def open_link(
    target: Any, *, timeout: float | None, replicas: int | None, on_loop: bool
) -> "Runner":
    if isinstance(target, str):
        label, asynchronous = redacted(target), on_loop
        if on_loop:  # Making a client reads files: certificates, and redis-py's own metadata.
            target = await asyncio.to_thread(clients.template, target, on_loop)
        else:
            target = clients.template(target, on_loop)
    else:
        label = f"<{type(target).__name__} client>"
        asynchronous = isinstance(target, clients.ASYNC_CLIENTS)
        if asynchronous and not on_loop:
            raise InvalidInput("an asyncio Redis client needs leaderboard.aio.connect")
        if not asynchronous and not isinstance(target, clients.BLOCKING_CLIENTS):
            raise InvalidInput(f"cannot connect to a {type(target).__name__}")
    connections = getattr(getattr(target, "connection_pool", None), "max_connections", 2 * CALLERS)
    topology = clients.topology_of(target, timeout or TIMEOUT, asynchronous)
    link = Link(topology, label, connections, timeout, replicas, asynchronous)
    return link.awaited() if on_loop else link


def _replicas_for(topology: Topology, exactly: int | None, timeout: float, label: str) -> Replicas:
    if exactly is None and isinstance(topology, Sentinels):
        return SentinelReplicas(topology, timeout, label)
    if exactly is None and isinstance(topology, Cluster):
        return ClusterReplicas(topology, timeout, label)
    return Replicas(topology, exactly or 0, timeout, label)


class Link:
    def __init__(
        self,
        topology: Topology,
        label: str,
        connections: int,
        timeout: float | None,
        replicas: int | None,
        on_loop: bool,
    ) -> None:
        self.label = label
        self.timeout = timeout or TIMEOUT  # For each reply.
        self.on_loop = on_loop
        self.server_of = topology.last_known
        self._topology = topology
        self._replicas = _replicas_for(topology, replicas, self.timeout, label)
        is_patient = not timeout and isinstance(self._replicas, SentinelReplicas)
        # Indexed by a script's `awaits_replicas`.
        self.limits = 2 * self.timeout, SENTINEL_WRITE_LIMIT if is_patient else 2 * self.timeout
        self._closed = False
        self._write_threads: futures.Executor | None = None
        # Writes that wait for a replica are limited apart, so that reads go on meanwhile.
        are_apart = self._replicas.are_awaited and connections > 1
        sizes = [connections // 2] * 2 if are_apart else [connections]
        self._pools = topology.pools = Pools([min(CALLERS, size) for size in sizes], on_loop)
        _links.add(self)

    def after_fork(self) -> None:
        self._pools.forget()
        self._write_threads = None

    def threads_for(self, script: Script) -> futures.Executor | None:
        """Writes that wait for a replica get threads of their own, or reads would find none."""
        if not (script.awaits_replicas and self._replicas.are_awaited):
            return None
        self._write_threads = self._write_threads or futures.ThreadPoolExecutor(CALLERS)
        return self._write_threads

    def awaited(self) -> "Runner":
        return self if self.on_loop else ThreadedLink(self)

    async def run(
        self,
        script: Script,
        keys: Sequence[bytes],
        args: Sequence[Argument],
        deadline: float | None = None,
    ) -> Any:
        now, pool = monotonic(), self._pools.current()
        turns = pool.turns[script.awaits_replicas]
        deadline = deadline or now + self.limits[script.awaits_replicas]
        taken: list[None] = []
        try:
            try:
                if not self.on_loop:
                    # One C call takes the turn and notes it: no signal handler can come between.
                    taken += map(turns.get, (True,), (deadline - now if deadline > now else 0,))
                elif turns.locked():
                    async with asyncio.timeout(deadline - now):
                        taken.append(await turns.acquire())
                else:
                    taken.append(await turns.acquire())
                caller = pool.idle.pop()
            except IndexError:
                caller = pool.new_caller()
            except (Empty, TimeoutError):
                raise StoreError(f"{self.label}: timed out waiting for a free connection") from None
            try:
                caller.calls += 1
                return await self._send_until_answered(caller, script, keys, args, deadline)
            finally:
                pool.idle.append(caller)
                if pool.is_closed:
                    pool.close()
        finally:
            if taken:
                turns.release() if self.on_loop else turns.put(None)

    async def _send_until_answered(
        self,
        caller: Caller,
        script: Script,
        keys: Sequence[bytes],
        args: Sequence[Argument],
        deadline: float,
    ) -> Any:
        topology, key, attempt, cause = self._topology, keys[0], 0, ""
        may_have_run, replicas = False, self._replicas
        awaiting = replicas.are_awaited and script.awaits_replicas
        address, asking, met_replica = topology.known(key), False, False
        while not self._closed:
            try:
                address = address or await topology.find(key, deadline, attempt > 0)
                wire = caller.wires.get(address)
                if not (wire and wire.ready):
                    wire = await self._connect(caller, address, deadline)
                if confirming := awaiting and not replicas.are_none(address):
                    await replicas.count(wire, address, self._left(deadline))
                if asking:
                    await wire.ask((b"ASKING",), self._left(deadline))
                call = [b"%d" % len(keys), *keys, _CALL_ID.pack(caller.name, caller.calls)]
                for arg in args:
                    if isinstance(arg, bytes):
                        call.append(arg)
                    else:
                        call.append(arg() if callable(arg) else b"%d" % arg)
                try:
                    verb = b"EVALSHA" if script.writes else b"EVALSHA_RO"
                    reply = await wire.ask((verb, script.sha, *call), self._left(deadline))
                except ErrorReply as error:
                    if not str(error).startswith("NOSCRIPT"):
                        raise
                    if asking:
                        await wire.ask((b"ASKING",), self._left(deadline))
                    verb = b"EVAL" if script.writes else b"EVAL_RO"
                    reply = await wire.ask((verb, script.source, *call), self._left(deadline))
                if confirming:
                    await replicas.confirm(
                        SentWrite(wire, address, key, may_have_run, asking, deadline)
                    )
                return reply
            except FAILURES as error:
                text = str(error) if isinstance(error, ErrorReply) else ""
                if text.startswith("LEADERBOARD"):
                    raise Refusal(text.split()[1], int(text.split()[2])) from None
                may_have_run = may_have_run or not text
                refused = script.writes and not may_have_run
                if refused and text.startswith(_REFUSING):
                    raise WritesRefused(f"{self.label}: {error}") from error
                if text.startswith("READONLY") and not isinstance(topology, Guided):
                    # A read that only tidies up on its way has to work on a replica.
                    if refused and met_replica and not (script.awaits_replicas or script is HOLD):
                        raise WritesRefused(f"{self.label}: {error}") from error
                    met_replica = True
                    caller.hang_up()  # The name may point to the new primary by now.
                asking = text.startswith("ASK ")
                if address and isinstance(topology, Cluster) and (asking or text[:6] == "MOVED "):
                    address = topology.follow(text, address)
                elif text.startswith(_TEMPORARY) or _is_unreachable(error):
                    address = None
                else:
                    raise failed(self.label, error) from error
                pause = BACKOFF[attempt] if attempt < len(BACKOFF) else float("inf")
                if topology.can_fail_over or met_replica:
                    pause = min(pause, FAILOVER_PAUSE)
                if not isinstance(error, _TIMEOUTS):  # A last timeout would hide the real cause.
                    cause = str(error)
                if monotonic() + pause >= deadline:
                    if refused and text.startswith("READONLY"):
                        raise WritesRefused(f"{self.label}: {error}") from error
                    raise failed(self.label, cause or error) from error
                # Only a reply's first word: the rest could quote what was sent.
                note_retry(attempt + 1, self.label, text.partition(" ")[0] or type(error).__name__)
            attempt += 1
            await asyncio.sleep(pause) if self.on_loop else time.sleep(pause)
        raise StoreError(f"the store {self.label} is closed")

    def _left(self, deadline: float) -> float:
        left = deadline - monotonic()
        return left if left < self.timeout else self.timeout

    async def _connect(self, caller: Caller, address: Endpoint, deadline: float) -> Wire:
        if not isinstance(self._topology, Cluster):
            caller.hang_up()  # Any other address is a former primary's.
        caller.wires[address] = wire = await self._topology.dial(address, self._left(deadline))
        self._topology.can_fail_over |= self._topology.has_name
        return wire

    def separate(self, timeout: float) -> "Link":
        """A link to the same servers for another thread, with connections of its own."""
        return Link(
            copy(self._topology), self.label, 1, min(timeout, self.timeout), 0, self.on_loop
        )

    async def close(self) -> None:
        self._closed = True  # A call in flight closes its own caller when it ends.
        self._write_threads = None  # They end with their pool's last reference.
        self._pools.close()


class ThreadedLink:
    """A blocking link, used from an event loop."""

    on_loop = True

    def __init__(self, link: Link) -> None:
        self.label = link.label
        self.limits = link.limits
        self.server_of = link.server_of
        self.separate = link.separate
        self._link = link

    def awaited(self) -> "Runner":
        return self

    async def run(
        self,
        script: Script,
        keys: Sequence[bytes],
        args: Sequence[Argument],
        deadline: float | None = None,
    ) -> Any:
        # Set here, so that the wait for a thread counts towards it.
        deadline = deadline or monotonic() + self.limits[script.awaits_replicas]
        threads = self._link.threads_for(script)
        context = copy_context()  # So that its retries count for the call that waits here.
        return await asyncio.get_running_loop().run_in_executor(
            threads, context.run, lambda: finish(self._link.run(script, keys, args, deadline))
        )

    async def close(self) -> None:
        finish(self._link.close())  # It never blocks.


Runner = Link | ThreadedLink


def _is_unreachable(error: Exception) -> bool:
    return isinstance(error, _UNREACHABLE) and not isinstance(error, exceptions.AuthenticationError)


def failed(label: str, error: Exception | str) -> StoreError:
    return StoreError(f"{label}: {str(error) or 'timed out'}{_hint(error)}")


def _hint(error: Exception | str) -> str:
    text = str(error)
    if "near '#'" in text or ("unknown command" in text and "_RO" in text):
        return "; Redis 7 or Valkey is needed"
    if text.startswith(("MOVED ", "ASK ")) or isinstance(error, exceptions.AskError):
        return (
            "; this server is part of a cluster, so use redis+cluster://, "
            "rediss+cluster:// for TLS, or a RedisCluster client"
        )
    if "cluster support disabled" in text:
        return "; this server is not part of a cluster, so use redis://, or rediss:// for TLS"
    return ""


_links: WeakSet[Link] = WeakSet()


def _after_fork() -> None:
    for link in _links:
        link.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
