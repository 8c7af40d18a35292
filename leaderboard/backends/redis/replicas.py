"""Holds a write's answer back until the replicas that could take over have it."""

import re
from time import monotonic
from typing import NamedTuple

from leaderboard.backends.redis.topology import GONE_AFTER, Address, Cluster, Sentinels, Topology
from leaderboard.backends.redis.wire import ErrorReply, Wire
from leaderboard.rules.errors import StoreError

RECOUNT_AFTER = 1.0
LONGEST_LAG = 2  # A replica reports once a second, so one silent for longer is not in step.

_REAL_WRITE = b"#!lua flags=allow-oom\nredis.call('SET', KEYS[1], '') redis.call('DEL', KEYS[1])"
_ONLINE = re.compile(rb"state=online,offset=(\d+),lag=(\d+)")


class _Count(NamedTuple):
    replicas: int = 0
    fresh_until: float = 0
    fewer_since: float = 0


class Replicas:
    """`exactly` is the user's number. Without one, the sentinels or a cluster's primary give it."""

    def __init__(self, topology: Topology, exactly: int | None, timeout: float, label: str) -> None:
        self._sentinels = topology if isinstance(topology, Sentinels) else None
        self._asks_primary = exactly is None and isinstance(topology, Cluster)
        self._exactly = exactly
        self._timeout = timeout
        self._label = label
        self._counts: dict[Address, _Count] = {}
        fails_over = isinstance(topology, Cluster | Sentinels)
        self.are_awaited = fails_over if exactly is None else exactly > 0

    def need_counting(self, primary: Address) -> bool:
        return self._asks_primary and monotonic() > self._counts.get(primary, _Count()).fresh_until

    async def count(self, wire: Wire, primary: Address, deadline: float) -> None:
        info = await wire.ask((b"INFO", b"replication"), self._left(deadline))
        now, last = monotonic(), self._counts.get(primary, _Count())
        replicas = in_step(info)
        # A replica that takes over leaves first, and its primary hears why a moment later.
        fewer_since = (last.fewer_since or now) if replicas < last.replicas else 0
        if fewer_since and now < fewer_since + GONE_AFTER:
            self._counts[primary] = _Count(last.replicas, 0, fewer_since)
        else:
            self._counts[primary] = _Count(replicas, now + RECOUNT_AFTER)

    def _wanted(self, primary: Address) -> int:
        if not self._sentinels:
            return self._exactly or self._counts[primary].replicas
        present, promotable = self._sentinels.view
        if present != primary:
            raise ConnectionError("the primary changed before the write was confirmed")
        return self._exactly or promotable

    async def confirm(
        self, wire: Wire, primary: Address, key: bytes, resent: bool, asking: bool, deadline: float
    ) -> None:
        limit = min(deadline, monotonic() + self._timeout / 2) if self._exactly else deadline
        while wanted := self._wanted(primary):
            try:
                if resent:  # It may have changed nothing, and WAIT covers only this connection's.
                    if asking:
                        await wire.ask((b"ASKING",), self._left(deadline))
                    real_write = (b"EVAL", _REAL_WRITE, b"1", key + b":wait")
                    await wire.ask(real_write, self._left(deadline))
                    resent = False
                # An idle server ends the 50 ms only at its next tick, up to 100 ms later.
                wait = (b"WAIT", b"%d" % wanted, b"50")
                if (reached := await wire.ask(wait, max(self._left(deadline), 0.2))) >= wanted:
                    return
                if monotonic() >= limit:
                    raise StoreError(
                        f"{self._label}: the write reached {reached} of {wanted} replicas"
                    )
                if self._asks_primary:
                    await self.count(wire, primary, deadline)
            except ErrorReply as error:
                if self._asks_primary and str(error).startswith("ERR unknown"):
                    self.are_awaited = False  # A hosted cluster that leaves replicas to its host.
                    return
                # The script has run, so this is neither a refusal nor a redirection to follow.
                if str(error).startswith(("NOPERM", "ERR unknown")):
                    raise StoreError(f"{self._label}: the write is unconfirmed: {error}") from error
                raise ConnectionError(error) from error
            if self._sentinels:
                await self._sentinels.find(key, deadline, urgent=True)

    def _left(self, deadline: float) -> float:
        return min(deadline - monotonic(), self._timeout)


def in_step(info: bytes) -> int:
    """A replica that still loads its first copy is online too, at offset 0."""
    unwritten = b"master_repl_offset:0\r" in info
    return sum(
        int(lag) <= LONGEST_LAG and (unwritten or int(offset) > 0)
        for offset, lag in _ONLINE.findall(info)
    )
