"""The primary that the sentinels name, and how many replicas a write must reach."""

from math import inf
from time import monotonic
from typing import Any, NamedTuple, cast

from leaderboard.backends.redis.replication import Replication, replication_of
from leaderboard.backends.redis.sentinel_reports import (
    GONE_AFTER,
    PROMOTABLE_FOR,
    Report,
    best_of,
    read_report,
    unheard,
    verdict_of,
)
from leaderboard.backends.redis.topology import AS_CONFIGURED, Address, Dial, Guided
from leaderboard.backends.redis.wire import FAILURES, Wire

FRESH = 0.2
FRESH_WHILE_WAITING = 0.05
WORRIED_FOR = 12  # A sentinel asks a replica about its link every ten seconds.


class View(NamedTuple):
    primary: Address
    listed: int  # Its replicas, however long dead; none if none could ever be promoted.
    in_step: int  # How many of them a write must reach.
    reports: list[Report]  # Those that name this primary.

    def knows_none(self) -> bool:
        return all(report.knows_none for report in self.reports)


class Sentinels(Guided):
    def __init__(self, dial: Dial, guides: dict[Address, Dial], timeout: float, pool: Any) -> None:
        super().__init__(dial, guides, timeout)
        self.view = View(AS_CONFIGURED, 0, 0, [])
        self.is_cut_off = False  # Whether sentinels out of the primary's reach could replace it.
        self._listed = list(guides)
        self._peers: dict[Address, bytes] = {}  # The names of those that the listed ones know.
        self._forced_host = getattr(pool.sentinel_manager, "_force_master_ip", None)
        self._service = pool.service_name.encode()
        self._seen = self._fresh_until = self._fewer_since = 0.0
        self._calm_since = self._unheard_since = inf
        self._worried_at = self._hurried_at = -inf
        self._last: Report | None = None  # The last one whose replicas were believed.

    def known(self, key: bytes) -> Address | None:
        return self.view.primary if monotonic() < self._fresh_until else None

    def last_known(self, key: bytes) -> Address | None:
        return self.view.primary

    def have_stood_by(self, since: float) -> bool:
        """Whether the primary has been safe from replacement, from before then until after."""
        return self._calm_since < since <= self._seen

    def has_replaced(self, primary: Address) -> bool:
        return primary != self.view.primary

    def worry(self) -> None:
        """For a while, ask every sentinel that is up."""
        self._worried_at = monotonic()

    async def look_again(self, deadline: float) -> None:
        if monotonic() > self._hurried_at + FRESH_WHILE_WAITING:
            await self.find(b"", deadline, urgent=True)

    async def hear_from(self, replica: Address, deadline: float, urgent: bool) -> Replication:
        address = self._forced_host or replica[0], replica[1]
        if self._is_resting(address) and not urgent:
            raise TimeoutError
        self._guides = {address: self.dial} | self._guides
        return cast(Replication, await self._ask(address, deadline, replication_of))

    async def find(self, key: bytes, deadline: float, urgent: bool) -> Address:
        began = monotonic()
        self._fresh_until = self._seen + 1  # Meanwhile other calls go on with a recent view.
        if urgent:
            self._worried_at = self._hurried_at = began
        try:
            reports = await self._gather(deadline, urgent)
            if began >= self._seen:
                self._adopt(reports, began)
        except FAILURES:
            if not self._last:
                raise
            if began > self._seen + GONE_AFTER:  # A replica may have come back unseen.
                in_step = self.view.in_step or min(1, self.view.listed)
                self.view = self.view._replace(in_step=in_step)
                self.is_cut_off, self._calm_since = True, inf
        self._fresh_until = monotonic() + FRESH
        return self.view.primary

    async def _gather(self, deadline: float, urgent: bool) -> list[Report]:
        """Ask the listed ones, and others for as long as their word could matter."""
        reports: dict[bytes, Report] = {}  # By name, as one may have two addresses.
        failures: list[Exception] = [ConnectionError("no sentinel answers")]

        async def ask(guide: Address) -> None:
            try:
                report = await self._ask(guide, deadline, self._question)
            except FAILURES as error:
                failures.append(error)
            else:
                reports[report.name] = report
                self._guides = dict.fromkeys(report.peers, self._guides[guide]) | self._guides

        for guide in (first := self._awake(self._listed, urgent or not self._last)):
            await ask(guide)
        for guide in self._in_turn({*self._listed, *self._peers_of(reports)} - {*first}):
            name = self._peers_of(reports).get(guide)
            if (urgent or not self._is_resting(guide)) and self._matters(name, [*reports.values()]):
                await ask(guide)
        if not reports:
            raise failures[-1]
        self._peers = self._peers_of(reports)
        return [*reports.values()]

    def _peers_of(self, reports: dict[bytes, Report]) -> dict[Address, bytes]:
        named = {at: name for each in reports.values() for at, name in each.peers.items()}
        return named or self._peers

    def _is_worried(self) -> bool:
        return monotonic() < self._worried_at + WORRIED_FOR

    def _matters(self, name: bytes | None, reports: list[Report]) -> bool:
        if not reports:
            return True
        if any(name == each.name for each in reports):
            return False
        best = best_of(reports)
        # To all but its leader, a replica that is being promoted seems for a moment to have gone.
        is_worried = self._is_worried() or best.in_step < best.listed
        if verdict_of(reports) is None:
            return is_worried
        return is_worried and bool(unheard(reports)) and name in {None, *unheard(reports)}

    async def _question(self, sentinel: Wire, timeout: float) -> Report:
        name = await sentinel.ask((b"SENTINEL", b"MYID"), timeout)
        # The address comes last, so that it is no older than the epoch that vouches for it.
        topics = (b"MASTER", b"REPLICAS", b"SENTINELS", b"GET-MASTER-ADDR-BY-NAME")
        said = [await sentinel.ask((b"SENTINEL", each, self._service), timeout) for each in topics]
        return read_report(name, *said)

    def _adopt(self, reports: list[Report], now: float) -> None:
        best = best_of(reports)
        last = self._last if self._last and self._last.primary == best.primary else best
        fewer = best.in_step < last.in_step or bool(last.priorities.keys() - best.priorities)
        failing_over = any(report.failing_over for report in reports)
        self._fewer_since = (self._fewer_since or now) if fewer and not failing_over else 0
        too_soon = len(reports) < best.sentinels and now < self._fewer_since + GONE_AFTER
        self._last = believed = last if fewer and (failing_over or too_soon) else best

        self.is_cut_off = is_cut_off = not verdict_of(reports)
        at_large = max(r.candidates for r in reports if r.epoch == best.epoch) if is_cut_off else 0
        primary = self._forced_host or best.primary[0], best.primary[1]
        self._note_calm(
            reports, now, not (is_cut_off or failing_over) and primary == self.view.primary
        )
        agreeing = [report for report in reports if report.primary == best.primary]
        agreeing += [believed] * (believed is not best)
        listed = max(report.listed for report in agreeing)
        self.view = View(primary, listed, max(believed.in_step, best.in_step, at_large), agreeing)
        self._seen, self.can_fail_over = now, True

    def _note_calm(self, reports: list[Report], now: float, seems_calm: bool) -> None:
        # One that cannot be asked may be leading a failover, but is not waited for without end.
        some_unheard = bool(unheard(reports))
        is_sought = some_unheard and self._is_worried()
        self._unheard_since = min(self._unheard_since, now) if is_sought else inf
        if not seems_calm or (some_unheard and now < self._unheard_since + PROMOTABLE_FOR):
            self._calm_since = inf
        elif self._calm_since > now or (some_unheard and now > self._seen + GONE_AFTER):
            self._calm_since = now
