"""Holds a write's answer back until the replicas that could take over have it."""

import re
from asyncio import CancelledError
from collections import defaultdict
from dataclasses import dataclass
from math import inf
from time import monotonic

from leaderboard.backends.redis.cluster import FORBIDDEN, Cluster
from leaderboard.backends.redis.sentinels import LINKS_CHECKED_WITHIN, Sentinels
from leaderboard.backends.redis.topology import Address, Topology
from leaderboard.backends.redis.wire import ErrorReply, Wire
from leaderboard.rules.errors import StoreError

RECOUNT = 1.0
RECOUNT_WHILE_SHORT = 0.02
LONGEST_LAG = 2  # Seconds. A replica reports once a second, and in less a deposed primary hears.
VOUCHED_FOR = 1.0
LONGEST_ROUND = 0.2  # An idle server ends a WAIT of 50 ms at its next tick, up to 100 ms later.

_REAL_WRITE = b"#!lua flags=allow-oom\nredis.call('SET', KEYS[1], '') redis.call('DEL', KEYS[1])"
_HINT = "it is needed to wait for replicas; allow it, or pass replicas=0"
_REPLICA = re.compile(rb"state=(\w+),offset=(\d+),lag=(\d+)")
_OFFSET = re.compile(rb"master_repl_offset:(\d+)")


@dataclass(slots=True)
class _Shard:
    """Counting only ever adds replicas: one that takes over leaves before its primary knows why."""

    in_step: int = 0
    candidates: int = 0  # Replicas that could be promoted, in step or not.
    recount_at: float = 0
    mark: float = 1  # A recent offset of the primary's. One that loads its first copy is at 0.
    remark_at: float = 0
    waited: float = 0  # Since the last confirmation, by any calls: each may be cancelled sooner.
    waited_until: float = 0
    lowered_at: float = 0
    vouched_at: float = 0  # When other nodes were last asked and heard the primary.
    vouch_again_at: float = 0

    def count(self, info: bytes, listed: int) -> None:
        now, end, connected = monotonic(), int(_OFFSET.findall(info)[0]), _REPLICA.findall(info)
        found = sum(
            state == b"online" and int(lag) <= LONGEST_LAG and int(offset) >= min(self.mark, end)
            for state, offset, lag in connected
        )
        if not self.recount_at:  # At a first look, one may just have left.
            found += max(0, listed - len(connected))
        self.in_step = max(self.in_step, found)
        # One may have come and gone while nobody counted.
        unseen = now > self.recount_at + RECOUNT and b"repl_backlog_active:1" in info
        self.candidates = max(self.candidates, listed, len(connected), unseen)
        if now > self.remark_at:
            self.mark, self.remark_at = end, now + LONGEST_LAG
        is_short = self.in_step < max(listed, len(connected))
        self.recount_at = now + (RECOUNT_WHILE_SHORT if is_short else RECOUNT)

    def fell_short(self, reached: int, since: float, patience: float) -> None:
        now = monotonic()
        # A long round counts for little: a primary that stood still may have been deposed.
        self.waited += min(now - max(since, self.waited_until), patience / 4)
        self.waited_until = now
        if self.waited >= patience:
            self.in_step, self.waited, self.recount_at = reached, 0, now
            self.mark, self.remark_at, self.lowered_at = inf, 0, now

    def needs_vouching(self, reached: int, now: float) -> bool:
        if reached >= self.candidates:
            return False
        if self.vouched_at <= self.lowered_at or now > self.vouched_at + VOUCHED_FOR:
            return True
        is_due = now > self.vouch_again_at
        if is_due:
            self.vouch_again_at = inf  # One call asks early, and the others go on meanwhile.
        return is_due

    def vouched(self, since: float, listed: int) -> None:
        self.vouched_at, self.vouch_again_at = since, since + VOUCHED_FOR / 2
        self.candidates = max(listed, self.in_step)


class Replicas:
    """`exactly` is the user's number. Without one, the sentinels or a cluster's primary give it."""

    def __init__(self, topology: Topology, exactly: int | None, timeout: float, label: str) -> None:
        self._sentinels = topology if isinstance(topology, Sentinels) else None
        self._cluster = topology if isinstance(topology, Cluster) and exactly is None else None
        self._topology = topology
        self._exactly = exactly
        self._timeout = timeout
        self._label = label
        self._shards = defaultdict[Address, _Shard](_Shard)
        self.are_awaited = bool(self._cluster or self._sentinels if exactly is None else exactly)

    async def count(self, wire: Wire, primary: Address, timeout: float) -> None:
        """Before a write, so that a refusal leaves nothing written."""
        shard = self._shards[primary]
        if monotonic() >= shard.recount_at and (self._cluster or self._knows_better(shard)):
            try:
                info = await wire.ask((b"INFO", b"replication"), timeout)
            except ErrorReply as error:
                if str(error).startswith(FORBIDDEN):
                    raise ErrorReply(f"{error}: {_HINT}") from None
                raise
            shard.count(info, self._topology.replicas_of(primary))

    def _knows_better(self, shard: _Shard) -> bool:
        """Than the sentinels, which are slow to see a replica's link break."""
        return bool(
            shard.lowered_at
            and self._sentinels
            and shard.in_step < self._sentinels.view[1]
            and monotonic() < shard.lowered_at + LINKS_CHECKED_WITHIN
            and self._sentinels.have_stood_by(shard.lowered_at)
        )

    def _wanted(self, primary: Address) -> int:
        shard = self._shards[primary]
        if not self._sentinels:
            return self._exactly or shard.in_step
        present, promotable = self._sentinels.view
        if present != primary:
            raise ConnectionError("the primary changed before the write was confirmed")
        return self._exactly or (shard.in_step if self._knows_better(shard) else promotable)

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
        if str(error).startswith(FORBIDDEN):
            return StoreError(f"{self._label}: the write is unconfirmed: {error}: {_HINT}")
        return ConnectionError(error)

    async def _wait(
        self, wire: Wire, primary: Address, key: bytes, resent: bool, asking: bool, deadline: float
    ) -> int:
        """Says how many replicas have the write."""
        limit = min(deadline, monotonic() + self._timeout / 2) if self._exactly else deadline
        shard = None if self._exactly else self._shards[primary]
        # Sentinels take over a second to notice that the primary is cut off.
        patience = LONGEST_LAG if self._sentinels else min(LONGEST_LAG, self._timeout)
        while wanted := self._wanted(primary):
            began = monotonic()
            left = max(min(deadline - began, self._timeout), LONGEST_ROUND)
            try:
                if resent:  # It may have changed nothing, and WAIT covers only this connection's.
                    if asking:
                        await wire.ask((b"ASKING",), left)
                    await wire.ask((b"EVAL", _REAL_WRITE, b"1", key + b":wait"), left)
                    resent = False
                reached = await wire.ask((b"WAIT", b"%d" % wanted, b"50"), left)
            except CancelledError:
                if shard:  # Or callers that never last a round would keep a dead replica in.
                    shard.fell_short(0, began, patience)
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
            if monotonic() >= limit:
                cause = f"the write reached {reached} of {wanted} replicas"
                if self._sentinels and self._sentinels.is_cut_off:
                    cause += ", and too few sentinels are known to be in touch with the primary"
                raise StoreError(f"{self._label}: {cause}")
            if self._sentinels:
                await self._sentinels.find(key, deadline, urgent=True)
        return 0
