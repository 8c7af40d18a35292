"""Under Sentinel, a write waits for the replicas in step, and for one that a sentinel would pick.

A sentinel picks by priority and then by offset, among replicas that answer it, even if their link
to the primary is down. Those of the best priority are its *heirs*: one of them must have the write.
"""

from collections import defaultdict
from time import monotonic

from leaderboard.backends.redis.replicas import Replicas, Write
from leaderboard.backends.redis.replication import Replication, replication_of
from leaderboard.backends.redis.sentinel_reports import PROMOTABLE_FOR, Report
from leaderboard.backends.redis.sentinels import Sentinels
from leaderboard.backends.redis.shards import LONGEST_LAG, RECOUNT, Shard
from leaderboard.backends.redis.topology import Address
from leaderboard.backends.redis.wire import Wire


class _SentinelShard(Shard):
    def __init__(self) -> None:
        super().__init__()
        self.linked: int | None = None  # In step or only just silent, since the last lowering.
        self.following: set[Address] = set()  # Seen in step since then.
        self.connected: list[Address] = []
        # They have no copy of this primary's yet, as after a restart or a failover. Waiting would
        # stop writes for the whole transfer, and not give them the writes from before it.
        self.newcomers: set[Address] = set()
        self.ask_at = defaultdict[Address, float](float)
        self._listed_in_step = 0  # What the sentinels last said.

    def count(self, primary: Replication, listed: int) -> None:
        in_step = self._in_step(primary)
        self.following |= {each.address for each in in_step}
        self.newcomers -= self.following
        self.connected = [each.address for each in primary.replicas]
        # One that answers and is behind may stay so. One that has gone quiet is soon back or down.
        linked = sum(
            each in in_step or (each.is_online and LONGEST_LAG <= each.lag <= PROMOTABLE_FOR)
            for each in primary.replicas
        )
        self.linked = max(self.linked or 0, linked)
        super().count(primary, listed)

    def _lower(self, reached: int, now: float) -> None:
        self.linked, self.following = None, set()
        super()._lower(reached, now)

    def follow_sentinels(self, in_step: int) -> None:
        if (gone := self._listed_in_step - in_step) > 0:
            self.in_step, self.following, self.recount_at = max(0, self.in_step - gone), set(), 0
        self._listed_in_step = in_step

    def missing_heirs(self, report: Report, waited_for: int) -> set[Address]:
        """All of that sentinel's heirs, unless one is known to be among those waited for."""
        ranked = {at: rank for at, rank in report.priorities.items() if at not in self.newcomers}
        heirs = {at for at, rank in ranked.items() if rank == min(ranked.values())}
        # The primary may know a replica by another address, so the numbers count too.
        is_counted = waited_for >= report.in_step and heirs & report.linked
        return set() if is_counted or heirs & self.following else heirs


class SentinelReplicas(Replicas):
    def __init__(self, sentinels: Sentinels, timeout: float, label: str) -> None:
        super().__init__(sentinels, None, timeout, label)
        self._sentinels = sentinels
        self._shards = defaultdict[Address, _SentinelShard](_SentinelShard)

    def are_none(self, primary: Address) -> bool:
        is_listed = self._sentinels.replicas_of(primary) or self._sentinels.view.in_step
        return not (is_listed or self._shards[primary].in_step)

    async def _count(self, wire: Wire, primary: Address, timeout: float) -> None:
        shard, listed = self._shards[primary], self._sentinels.replicas_of(primary)
        shard.follow_sentinels(self._sentinels.view.in_step)
        if listed and monotonic() >= shard.recount_at:
            shard.count(replication := await replication_of(wire, timeout), listed)
            await self._find_newcomers(shard, replication.streams[0], monotonic() + timeout)

    async def _find_newcomers(self, shard: _SentinelShard, stream: bytes, deadline: float) -> None:
        """Only the replica itself knows whose writes it holds."""
        promotable = {at for each in self._sentinels.view.reports for at in each.priorities}
        for address in (shard.newcomers & promotable) | self._missing_heirs(shard):
            if monotonic() < shard.ask_at[address]:
                continue
            shard.ask_at[address] = monotonic() + RECOUNT
            is_urgent = address not in shard.newcomers
            if not (replica := await self._sentinels.hear_from(address, deadline, is_urgent)):
                continue
            if replica.never_linked or stream not in replica.streams:
                shard.newcomers.add(address)
            else:
                shard.newcomers.discard(address)

    def _in_step(self, shard: _SentinelShard) -> int:
        """The sentinels are seconds late in seeing a replica come, or its link break."""
        in_step = self._sentinels.view.in_step
        if shard.linked is not None and self._sentinels.have_stood_by(shard.lowered_at):
            in_step = min(in_step, shard.linked)
        return max(in_step, shard.in_step, len(shard.following))

    def _missing_heirs(self, shard: _SentinelShard) -> set[Address]:
        in_step, reports = self._in_step(shard), self._sentinels.view.reports
        return {heir for each in reports for heir in shard.missing_heirs(each, in_step)}

    def _wanted(self, primary: Address) -> int:
        shard = self._shards[primary]
        if heirs := self._missing_heirs(shard):  # More than the others could confirm.
            return max(self._in_step(shard), sum(at not in heirs for at in shard.connected) + 1)
        return self._in_step(shard)

    def _fell_short(self, primary: Address, reached: int, since: float) -> None:
        self._sentinels.worry()
        # Not `timeout`, if less: sentinels take over a second to notice that a primary is cut off.
        self._shards[primary].fell_short(reached, since, LONGEST_LAG)

    async def _look_again(self, write: Write, timeout: float) -> None:
        await super()._look_again(write, timeout)
        await self._count(write.wire, write.primary, timeout)

    def _why_short(self, primary: Address) -> str:
        if self._sentinels.is_cut_off:
            return ", and too few sentinels are known to be in touch with the primary"
        if heirs := self._missing_heirs(self._shards[primary]):
            names = " or ".join(sorted(f"{host}:{port}" for host, port in heirs))
            cure = "mend its link to the primary, stop it, or set its replica-priority to 0"
            return f", and Sentinel would promote {names}, which lacks it; {cure}"
        return ""

    async def _wait(self, write: Write) -> int:
        reached = await super()._wait(write)
        self._shards[write.primary].confirmed()
        return reached
