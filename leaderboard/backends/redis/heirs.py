"""The replicas among which a sentinel would choose. One of them must have each write.

A sentinel goes by priority and then by offset, among replicas that answer it, even if their link to
the primary is down.
"""

from collections import defaultdict
from time import monotonic

from leaderboard.backends.redis.replication import Replication
from leaderboard.backends.redis.sentinel_reports import Report
from leaderboard.backends.redis.sentinels import FRESH_WHILE_WAITING, Sentinels
from leaderboard.backends.redis.shards import RECOUNT
from leaderboard.backends.redis.topology import Address
from leaderboard.backends.redis.wire import FAILURES

Offsets = dict[Address, int]

_CURE = "mend its link to the primary, stop it, or set its replica-priority to 0"


class Heirs:
    def __init__(self, sentinels: Sentinels) -> None:
        self._sentinels = sentinels
        # They have no copy of this primary's yet, as after a restart or a failover. Waiting would
        # stop writes for the whole transfer.
        self._newcomers: set[Address] = set()
        self._following: list[Address] = []
        self._named: set[Address] = set()  # By the primary, at any time.
        # For one that the primary knows by a host name: the primary's addresses, one being its own.
        self._among: dict[Address, set[Address]] = {}
        self._answered: set[Address] = set()
        self._unasked: dict[Address, str] = {}  # And why.
        self._ask_at = defaultdict[Address, float](float)

    def are_any(self) -> bool:
        return not self._promotable() <= self._newcomers

    def lacking(self, have_it: Offsets) -> set[Address]:
        """The heirs of each sentinel whose choice may fall on a replica without the write."""
        lacking: set[Address] = set()
        for report in self._sentinels.view.reports:
            heirs = self._heirs_of(report)
            behind = {
                at for at in heirs - have_it.keys() if not self._is_among(at, have_it, report)
            }
            # In a failover it may have chosen, and of unknown replicas any may be its choice.
            if behind == heirs or report.failing_over or report.knows_none:
                lacking |= behind
        return lacking

    def blame(self, lacking: set[Address]) -> str:
        names = " or ".join(sorted(f"{host}:{port}" for host, port in lacking))
        cause = min(filter(None, map(self._unasked.get, lacking)), default="")
        fault = f"could not be asked: {cause}" if cause else "lacks it"
        return f"Sentinel would promote {names}, which {fault}; {_CURE}"

    async def trace(
        self, primary: Replication, in_step: set[Address], have_it: Offsets | None, deadline: float
    ) -> None:
        """Ask those that the primary does not vouch for: only they know whose writes they hold."""
        self._following = [each.address for each in primary.replicas if each.is_online]
        self._named.update(each.address for each in primary.replicas)
        self._newcomers -= in_step
        lacking = set() if have_it is None else self.lacking(have_it)
        for address in (lacking - in_step) | (self._newcomers & self._promotable()):
            if self._ask_at[address] <= monotonic() < deadline:
                self._ask_at[address] = monotonic() + RECOUNT
                offset = await self._offset_of(address, primary, deadline)
                if have_it and self._has_it(address, offset, have_it):
                    self._among[address] = in_step | have_it.keys()

    async def _offset_of(
        self, address: Address, primary: Replication, deadline: float
    ) -> int | None:
        """How far it has followed this primary; None if it cannot be asked."""
        try:
            is_urgent = address not in self._newcomers
            replica = await self._sentinels.hear_from(address, deadline, is_urgent)
        except FAILURES as error:
            if monotonic() < deadline:
                self._unasked[address] = str(error) or "timed out"
            return None
        self._unasked.pop(address, None)
        self._answered.add(address)
        if replica.never_linked or primary.streams[0] not in replica.streams:
            self._newcomers.add(address)
            return 0
        self._newcomers.discard(address)
        self._ask_at[address] = monotonic() + FRESH_WHILE_WAITING
        return replica.offset if replica.is_linked else 0

    def _has_it(self, address: Address, offset: int | None, have_it: Offsets) -> bool:
        """Under another address: by its own word or, if it has never given any, the sentinels'."""
        if address in self._named:
            return False
        if offset is not None or address in self._answered:
            return (offset or 0) >= min(have_it.values())
        reports = self._sentinels.view.reports
        return all(address in each.linked and len(have_it) >= each.in_step for each in reports)

    def _is_among(self, address: Address, have_it: Offsets, report: Report) -> bool:
        if address in self._named or not (address in self._answered or address in report.linked):
            return False
        return self._among.get(address, {address}) <= have_it.keys()

    def _priorities(self, report: Report) -> dict[Address, int]:
        """Sentinels that know no replica will learn of those that the primary has."""
        if self._sentinels.view.knows_none():
            return dict.fromkeys(self._following, 1)
        return report.priorities

    def _promotable(self) -> set[Address]:
        return {at for report in self._sentinels.view.reports for at in self._priorities(report)}

    def _heirs_of(self, report: Report) -> set[Address]:
        ranks = self._priorities(report)
        ranks = {at: rank for at, rank in ranks.items() if at not in self._newcomers}
        return {at for at, rank in ranks.items() if rank == min(ranks.values())}
