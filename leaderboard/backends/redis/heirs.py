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

_CURE = "mend its link to the primary, stop it, or set its replica-priority to 0"


class Heirs:
    def __init__(self, sentinels: Sentinels) -> None:
        self._sentinels = sentinels
        # They have no copy of this primary's yet, as after a restart or a failover. Waiting would
        # stop writes for the whole transfer.
        self._newcomers: set[Address] = set()
        self._unasked: dict[Address, str] = {}  # And why.
        self._named: set[Address] = set()  # By the primary, at any time.
        self._answered: set[Address] = set()
        self._lacked: set[Address] = set()
        self.forget()

    def forget(self) -> None:
        """Fewer replicas are waited for, and it is not known which."""
        self._say_in_step: set[Address] = set()  # The primary knows these by other addresses.
        self._goal = 0  # The offset that proves it.
        self._ask_at = defaultdict[Address, float](float)

    def are_any(self) -> bool:
        return not self._promotable() <= self._newcomers

    def lacking(self, have_it: set[Address], waited_for: int) -> set[Address]:
        """The heirs of each sentinel whose choice may fall on a replica without the write."""
        lacking: set[Address] = set()
        for report in self._sentinels.view.reports:
            heirs = self._heirs_of(report)
            if report.failing_over:  # It may have chosen.
                lacking |= heirs - have_it
            elif not (heirs & have_it or (have_it and self._is_counted(heirs, report, waited_for))):
                lacking |= heirs
        self._lacked = lacking
        return lacking

    def blame(self) -> str:
        if not (lacked := self._lacked):
            return ""
        names = " or ".join(sorted(f"{host}:{port}" for host, port in lacked))
        cause = min(filter(None, map(self._unasked.get, lacked)), default="")
        fault = f"could not be asked: {cause}" if cause else "lacks it"
        return f", and Sentinel would promote {names}, which {fault}; {_CURE}"

    async def trace(
        self, lacking: set[Address], primary: Replication, in_step: set[Address], deadline: float
    ) -> None:
        """Ask those that the primary does not vouch for: only they know whose writes they hold."""
        self._named.update(each.address for each in primary.replicas)
        self._newcomers -= in_step
        for address in (lacking - in_step) | (self._newcomers & self._promotable()):
            if monotonic() >= self._ask_at[address]:
                self._ask_at[address] = monotonic() + RECOUNT
                await self._ask(address, primary, deadline)

    async def _ask(self, address: Address, primary: Replication, deadline: float) -> None:
        goal = self._goal = self._goal or primary.offset
        try:
            is_urgent = address not in self._newcomers
            replica = await self._sentinels.hear_from(address, deadline, is_urgent)
        except FAILURES as error:
            self._unasked[address] = str(error) or "timed out"
            return
        self._unasked.pop(address, None)
        self._answered.add(address)
        if replica.never_linked or primary.streams[0] not in replica.streams:
            self._newcomers.add(address)
            self._goal = 0
            return
        self._newcomers.discard(address)
        self._ask_at[address] = monotonic() + FRESH_WHILE_WAITING
        if replica.is_linked and replica.offset >= goal and address not in self._named:
            self._say_in_step.add(address)
            self._goal = 0

    def _promotable(self) -> set[Address]:
        return {address for report in self._sentinels.view.reports for address in report.priorities}

    def _heirs_of(self, report: Report) -> set[Address]:
        ranks = {at: rank for at, rank in report.priorities.items() if at not in self._newcomers}
        return {at for at, rank in ranks.items() if rank == min(ranks.values())}

    def _is_counted(self, heirs: set[Address], report: Report, waited_for: int) -> bool:
        """Under another address: by its own word or, if it cannot be asked, by the sentinel's."""
        heirs = heirs - self._named
        silent = (heirs & report.linked).intersection(self._unasked) - self._answered
        return bool(heirs & self._say_in_step or (silent and waited_for >= report.in_step))
