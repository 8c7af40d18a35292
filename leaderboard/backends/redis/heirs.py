"""The replicas among which a sentinel would choose. One of them must have each write.

A sentinel goes by priority and then by offset, among replicas that answer it, even if their link to
the primary is down. WAIT only counts replicas, so this keeps track of which ones it counts.
"""

from collections import defaultdict
from time import monotonic

from leaderboard.backends.redis.replication import Replica, Replication
from leaderboard.backends.redis.sentinel_reports import Report
from leaderboard.backends.redis.sentinels import FRESH_WHILE_WAITING, Sentinels
from leaderboard.backends.redis.shards import RECOUNT
from leaderboard.backends.redis.topology import Address
from leaderboard.backends.redis.wire import FAILURES

_CURE = "mend its link to the primary, stop it, or set its replica-priority to 0"


class Heirs:
    def __init__(self, sentinels: Sentinels) -> None:
        self._sentinels = sentinels
        self._connected: list[Address] = []
        # They have no copy of this primary's yet, as after a restart or a failover. Waiting would
        # stop writes for the whole transfer.
        self._newcomers: set[Address] = set()
        self._unasked: dict[Address, str] = {}  # And why.
        self._traceable: set[Address] = set()  # The primary has named these, or they answered.
        self.forget()

    def forget(self) -> None:
        """Fewer replicas are waited for, and it is not known which."""
        self.in_step: set[Address] = set()
        self._say_in_step: set[Address] = set()  # The primary knows these by other addresses.
        self._goal = 0  # The offset that proves it.
        self._ask_at = defaultdict[Address, float](float)

    def count(self, primary: Replication, in_step: list[Replica]) -> None:
        self._connected = [each.address for each in primary.replicas]
        self._traceable.update(self._connected)
        self.in_step |= {each.address for each in in_step}
        self.in_step &= {*self._connected, *self._promotable()}
        self._newcomers -= self.in_step

    def missing(self, waited_for: int) -> set[Address]:
        """The heirs of any sentinel, unless one of them is among the replicas waited for."""
        reports = self._sentinels.view.reports
        return {heir for report in reports for heir in self._missing_for(report, waited_for)}

    def more_than_the_rest(self, missing: set[Address]) -> int:
        return sum(address not in missing for address in self._connected) + 1

    def blame(self, missing: set[Address]) -> str:
        names = " or ".join(sorted(f"{host}:{port}" for host, port in missing))
        if causes := sorted(filter(None, map(self._unasked.get, missing))):
            return f"Sentinel would promote {names}, which could not be asked: {causes[0]}; {_CURE}"
        return f"Sentinel would promote {names}, which lacks it; {_CURE}"

    async def ask(self, primary: Replication, waited_for: int, deadline: float) -> None:
        """Only a replica itself knows whose writes it holds."""
        missing = self.missing(waited_for)
        self._goal = (self._goal or primary.offset) if missing else 0
        for address in missing | (self._newcomers & self._promotable()):
            if monotonic() >= self._ask_at[address]:
                self._ask_at[address] = monotonic() + RECOUNT
                await self._ask(address, primary, deadline)

    async def _ask(self, address: Address, primary: Replication, deadline: float) -> None:
        goal, is_urgent = self._goal or primary.offset, address not in self._newcomers
        try:
            replica = await self._sentinels.hear_from(address, deadline, is_urgent)
        except FAILURES as error:
            self._unasked[address] = str(error) or "timed out"
            return
        self._unasked.pop(address, None)
        self._traceable.add(address)
        if replica.never_linked or primary.streams[0] not in replica.streams:
            self._newcomers.add(address)
            return
        self._newcomers.discard(address)
        self._ask_at[address] = monotonic() + FRESH_WHILE_WAITING
        if replica.is_linked and replica.offset >= goal and address not in self._connected:
            self._say_in_step.add(address)

    def _promotable(self) -> set[Address]:
        return {address for report in self._sentinels.view.reports for address in report.priorities}

    def _missing_for(self, report: Report, waited_for: int) -> set[Address]:
        ranks = {at: rank for at, rank in report.priorities.items() if at not in self._newcomers}
        heirs = {at for at, rank in ranks.items() if rank == min(ranks.values())}
        if heirs & self.in_step or (heirs & self._say_in_step and self.in_step):
            return set()
        # Of one under another address that cannot be asked, there is only the sentinel's word.
        untraceable = (heirs & report.linked).intersection(self._unasked) - self._traceable
        is_counted = untraceable and waited_for >= report.in_step and not report.failing_over
        return set() if is_counted else heirs
