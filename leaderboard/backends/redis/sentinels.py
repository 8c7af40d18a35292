"""The primary that the sentinels name, and how many replicas a write must reach."""

from math import inf
from time import monotonic
from typing import Any

from leaderboard.backends.redis.sentinel_reports import (
    GONE_AFTER,
    Report,
    best_of,
    read_report,
    verdict_of,
)
from leaderboard.backends.redis.topology import AS_CONFIGURED, Address, Dial, Guided
from leaderboard.backends.redis.wire import FAILURES, Wire

FRESH = 0.2
LINKS_CHECKED_WITHIN = 12  # A sentinel asks a replica about its link every ten seconds.


class Sentinels(Guided):
    def __init__(self, dial: Dial, guides: dict[Address, Dial], timeout: float, pool: Any) -> None:
        super().__init__(dial, guides, timeout)
        self.view = (AS_CONFIGURED, 0)  # The primary, and how many replicas a write must reach.
        self.is_cut_off = False  # Whether sentinels out of the primary's reach could replace it.
        self._listed = list(guides)
        self._peers: dict[Address, bytes] = {}  # The names of those that the listed ones know.
        self._forced_host = getattr(pool.sentinel_manager, "_force_master_ip", None)
        self._service = pool.service_name.encode()
        self._seen = self._fresh_until = self._fewer_since = self._worried_until = 0.0
        self._calm_since = inf
        self._last: Report | None = None  # The last one whose count of replicas was believed.

    def known(self, key: bytes) -> Address | None:
        return self.view[0] if monotonic() < self._fresh_until else None

    def last_known(self, key: bytes) -> Address | None:
        return self.view[0]

    def replicas_of(self, primary: Address) -> int:
        return self.view[1]

    def have_stood_by(self, since: float) -> bool:
        """Whether the primary has been safe from replacement, from before then until after."""
        return self._calm_since < since <= self._seen

    async def find(self, key: bytes, deadline: float, urgent: bool) -> Address:
        began = monotonic()
        self._fresh_until = self._seen + 1  # Meanwhile other calls go on with a recent view.
        if urgent:
            self._worried_until = began + LINKS_CHECKED_WITHIN
        try:
            reports = await self._gather(deadline, urgent)
            if began >= self._seen:
                self._adopt(reports, began)
        except FAILURES:
            if not self._last:
                raise
            if began > self._seen + GONE_AFTER:  # A replica may have come back unseen.
                self.view = self.view[0], self.view[1] or min(1, self._last.listed)
                self.is_cut_off, self._calm_since = True, inf
        self._fresh_until = monotonic() + FRESH
        return self.view[0]

    async def _gather(self, deadline: float, urgent: bool) -> list[Report]:
        """Ask the listed ones, and others for as long as their word could matter."""
        reports: dict[bytes, Report] = {}
        failure: Exception = ConnectionError("no sentinel answers")
        first = self._awake(self._listed, urgent or not self._last)
        others = self._in_turn({*self._listed, *self._peers} - {*first})
        for guide in (*first, *others):
            if guide not in first:
                if reports and not self._needs_more([*reports.values()]):
                    break
                if self._peers.get(guide) in reports or (self._is_resting(guide) and not urgent):
                    continue
            try:
                name, report = await self._ask(guide, deadline, self._question)
            except FAILURES as error:
                failure = error
                continue
            reports[name] = report  # One may have two addresses.
            self._guides = dict.fromkeys(report.peers, self._guides[guide]) | self._guides
        if not reports:
            raise failure
        self._peers = {at: name for each in reports.values() for at, name in each.peers.items()}
        return [*reports.values()]

    def _needs_more(self, reports: list[Report]) -> bool:
        best = best_of(reports)
        is_in_doubt = best.in_step < best.listed or monotonic() < self._worried_until
        return is_in_doubt and verdict_of(reports) is None

    async def _question(self, sentinel: Wire, timeout: float) -> tuple[bytes, Report]:
        # The address comes last, so that it is no older than the epoch that vouches for it.
        topics = (b"MASTER", b"REPLICAS", b"SENTINELS", b"GET-MASTER-ADDR-BY-NAME")
        said = [await sentinel.ask((b"SENTINEL", each, self._service), timeout) for each in topics]
        return await sentinel.ask((b"SENTINEL", b"MYID"), timeout), read_report(*said)

    def _adopt(self, reports: list[Report], now: float) -> None:
        best = best_of(reports)
        last = self._last if self._last and self._last.primary == best.primary else best
        fewer = best.in_step < last.in_step
        failing_over = any(report.failing_over for report in reports)
        self._fewer_since = (self._fewer_since or now) if fewer and not failing_over else 0
        too_soon = len(reports) < best.sentinels and now < self._fewer_since + GONE_AFTER
        self._last = believed = last if fewer and (failing_over or too_soon) else best

        self.is_cut_off = is_cut_off = not verdict_of(reports)
        at_large = max(r.candidates for r in reports if r.epoch == best.epoch) if is_cut_off else 0
        primary = self._forced_host or best.primary[0], best.primary[1]
        is_calm = not (is_cut_off or failing_over) and primary == self.view[0]
        self._calm_since = min(self._calm_since, now) if is_calm else inf
        self.view = primary, max(believed.in_step, at_large)
        self._seen, self.can_fail_over = now, True
