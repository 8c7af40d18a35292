"""Holds a write's answer back until the replicas that could take over have it."""

from asyncio import CancelledError
from collections import defaultdict
from time import monotonic

from leaderboard.backends.redis.cluster import FORBIDDEN, Cluster
from leaderboard.backends.redis.sentinels import Sentinels
from leaderboard.backends.redis.shards import LONGEST_LAG, Shard
from leaderboard.backends.redis.topology import Address, Topology
from leaderboard.backends.redis.wire import ErrorReply, Wire
from leaderboard.rules.errors import StoreError

LONGEST_ROUND = 0.2  # An idle server ends a WAIT of 50 ms at its next tick, up to 100 ms later.

_REAL_WRITE = b"#!lua flags=allow-oom\nredis.call('SET', KEYS[1], '') redis.call('DEL', KEYS[1])"
_HINT = "it is needed to wait for replicas; allow it, or pass replicas=0"


class Replicas:
    """`exactly` is the user's number. Without one, the sentinels or a cluster's primary give it."""

    def __init__(self, topology: Topology, exactly: int | None, timeout: float, label: str) -> None:
        self._sentinels = topology if isinstance(topology, Sentinels) else None
        self._cluster = topology if isinstance(topology, Cluster) and exactly is None else None
        self._topology = topology
        self._exactly = exactly
        self._timeout = timeout
        self._label = label
        self._shards = defaultdict[Address, Shard](Shard)
        self.are_awaited = bool(self._cluster or self._sentinels if exactly is None else exactly)

    def are_none(self, primary: Address) -> bool:
        """A fast path, for a Cluster's primary that had no replica at a recent count."""
        shard = self._cluster and self._shards[primary]
        if not shard or shard.in_step or shard.candidates:
            return False
        return monotonic() < shard.recount_at

    async def count(self, wire: Wire, primary: Address, timeout: float) -> None:
        """Before a write, so that a refusal leaves nothing written."""
        shard, listed = self._shards[primary], self._topology.replicas_of(primary)
        if self._sentinels:
            shard.follow_sentinels(self._sentinels.view[1])
        if monotonic() >= shard.recount_at and (self._cluster or (listed and not self._exactly)):
            try:
                info = await wire.ask((b"INFO", b"replication"), timeout)
            except ErrorReply as error:
                if str(error).startswith(FORBIDDEN):
                    raise ErrorReply(f"{error}: {_HINT}") from None
                raise
            shard.count(info, listed, listed_are_up=bool(self._cluster))

    def _wanted(self, primary: Address) -> int:
        shard = self._shards[primary]
        if not self._sentinels:
            return self._exactly or shard.in_step
        present, promotable = self._sentinels.view
        if present != primary:
            raise ConnectionError("the primary changed before the write was confirmed")
        have_stood_by = self._sentinels.have_stood_by(shard.lowered_at)
        return self._exactly or shard.wanted_under_sentinels(promotable, have_stood_by)

    async def confirm(
        self, wire: Wire, primary: Address, key: bytes, resent: bool, asking: bool, deadline: float
    ) -> None:
        reached = await self._wait(wire, primary, key, resent, asking, deadline)
        shard = self._shards[primary]
        shard.waited = 0
        if self._cluster and self.are_awaited and shard.needs_vouching(reached, now := monotonic()):
            try:
                await self._cluster.vouch_for(primary, wire, key, asking, deadline)
            except ErrorReply as error:
                raise self._unconfirmed(error) from error
            shard.vouched(now, self._cluster.replicas_of(primary))

    def _unconfirmed(self, error: ErrorReply) -> Exception:
        """The script has run, so this is neither a refusal nor a redirection to follow."""
        if (cause := str(error).removesuffix(f": {_HINT}")).startswith(FORBIDDEN):
            return StoreError(f"{self._label}: the write is unconfirmed: {cause}: {_HINT}")
        return ConnectionError(error)

    async def _wait(
        self, wire: Wire, primary: Address, key: bytes, resent: bool, asking: bool, deadline: float
    ) -> int:
        """Says how many replicas have the write."""
        limit = min(deadline, monotonic() + self._timeout / 2) if self._exactly else deadline
        shard = None if self._exactly else self._shards[primary]
        # Sentinels take over a second to notice that the primary is cut off.
        patience = LONGEST_LAG if self._sentinels else min(LONGEST_LAG, self._timeout)
        began = monotonic()
        while wanted := self._wanted(primary):
            left = max(min(deadline - monotonic(), self._timeout), LONGEST_ROUND)
            try:
                if resent:  # It may have changed nothing, and WAIT covers only this connection's.
                    if asking:
                        await wire.ask((b"ASKING",), left)
                    await wire.ask((b"EVAL", _REAL_WRITE, b"1", key + b":wait"), left)
                    resent = False
                reached = await wire.ask((b"WAIT", b"%d" % wanted, b"50"), left)
            except CancelledError:
                if shard:  # Or callers that never last a round would keep a dead replica in.
                    shard.fell_short(wanted - 1, began, patience)
                raise
            except ErrorReply as error:
                if self._cluster and str(error).startswith("ERR unknown"):
                    self.are_awaited = False  # A hosted cluster that leaves replicas to its host.
                    return 0
                raise self._unconfirmed(error) from error
            if reached >= wanted:
                return int(reached)
            if shard:
                shard.fell_short(reached, began, patience)
            if (began := monotonic()) >= limit:
                cause = f"the write reached {reached} of {wanted} replicas"
                if self._sentinels and self._sentinels.is_cut_off:
                    cause += ", and too few sentinels are known to be in touch with the primary"
                raise StoreError(f"{self._label}: {cause}")
            if self._sentinels:
                await self._sentinels.look_again(deadline)
                try:
                    await self.count(wire, primary, left)
                except ErrorReply as error:
                    raise self._unconfirmed(error) from error
        return 0
