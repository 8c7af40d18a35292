"""The primary that the sentinels name, and the replicas that they could put in its place."""

from collections.abc import Set
from math import inf
from time import monotonic
from typing import Any, NamedTuple, cast

from leaderboard.backends.diagnostics import logger
from leaderboard.backends.redis.net.replication import ServerState, state_of
from leaderboard.backends.redis.net.sentinel_records import GONE_AFTER, INFO_PERIOD
from leaderboard.backends.redis.net.sentinel_reports import (
    BLANK_FOR,
    Report,
    Roles,
    best_of,
    count_unannounced,
    read_report,
    unheard,
    verdict_of,
)
from leaderboard.backends.redis.net.topology import AS_CONFIGURED, Dial, Endpoint, Guided
from leaderboard.backends.redis.net.wire import FAILURES, Wire

FRESH = 0.2
FRESH_WHILE_WAITING = 0.05
WORRIED_FOR = INFO_PERIOD + 2


class SentinelView(NamedTuple):
    """The reports that name this primary, taken together."""

    primary: Endpoint = AS_CONFIGURED
    epoch: int = 0
    primary_for: float = 0  # For at least this long it has been the primary.
    failing_over: bool = False
    repointing: bool = False
    knows_none: bool = False
    is_blank: bool = False
    listed: int = 0
    known: Set[Endpoint] = frozenset()
    linked: Set[Endpoint] = frozenset()
    promotable: Set[Endpoint] = frozenset()
    detached: Set[Endpoint] = frozenset()
    is_pair: bool = True  # At most one server runs beside the primary.
    unannounced_count: int = (
        0  # Unannounced replicas that must have a write. They can only be counted.
    )
    discovered: Set[Endpoint] = frozenset()
    out_of_reach: int = 0  # How many replicas might be promoted by sentinels out of reach.


class Sentinels(Guided):
    def __init__(self, dial: Dial, guides: dict[Endpoint, Dial], timeout: float, pool: Any) -> None:
        super().__init__(dial, guides, timeout)
        self.view = SentinelView()
        self.is_cut_off = False  # Whether sentinels out of the primary's reach could replace it.
        self._listed = list(guides)
        self._peers: dict[Endpoint, bytes] = {}  # The names of those that the listed ones know.
        self._forced_host = getattr(pool.sentinel_manager, "_force_master_ip", None)
        self._service = pool.service_name.encode()
        self._seen = self._fresh_until = 0.0
        self._worried_at = self._hurried_at = -inf
        self._gone_since: dict[Endpoint, float] = {}

    def known(self, key: bytes) -> Endpoint | None:
        return self.view.primary if monotonic() < self._fresh_until else None

    def last_known(self, key: bytes) -> Endpoint | None:
        return self.view.primary

    def has_replaced(self, primary: Endpoint) -> bool:
        return primary != self.view.primary

    def worry(self) -> None:
        """For a while, ask also the sentinels that seem to be down, if their word is needed."""
        self._worried_at = monotonic()

    async def look_again(self, deadline: float) -> None:
        if monotonic() > self._hurried_at + FRESH_WHILE_WAITING:
            await self.find(b"", deadline, urgent=True)

    async def hear_from(self, replica: Endpoint, deadline: float, urgent: bool) -> ServerState:
        address = self._as_dialled(replica)
        if self._is_backed_off(address) and not urgent:
            raise TimeoutError
        self._guides = {address: self.dial} | self._guides
        return cast(ServerState, await self._ask(address, deadline, state_of))

    def _as_dialled(self, server: Endpoint) -> Endpoint:
        return self._forced_host or server[0], server[1]

    async def find(self, key: bytes, deadline: float, urgent: bool) -> Endpoint:
        began = monotonic()
        self._fresh_until = self._seen + 1  # Meanwhile other calls go on with a recent view.
        if urgent:
            self._worried_at = self._hurried_at = began
        try:
            reports = await self._gather(deadline, urgent)
            if began >= self._seen:
                self._adopt(reports, began)
        except FAILURES:
            if not self._seen:
                raise
            if self.view.knows_none and began > self._seen + BLANK_FOR:
                # Any replicas were only presumed.
                self.view = self.view._replace(is_blank=False, listed=0, out_of_reach=0)
            if began > self._seen + GONE_AFTER:  # A replica may have come back unseen.
                out_of_reach = self.view.out_of_reach or min(1, self.view.listed)
                self.view, self.is_cut_off = self.view._replace(out_of_reach=out_of_reach), True
        self._fresh_until = monotonic() + FRESH
        return self.view.primary

    async def _gather(self, deadline: float, urgent: bool) -> list[Report]:
        """Ask the listed ones and all that are up, and the rest if their word could matter."""
        reports: dict[bytes, Report] = {}  # By name, as one may have two addresses.
        failures: list[Exception] = [ConnectionError("no sentinel answers")]

        async def ask(guide: Endpoint) -> None:
            try:
                report = await self._ask(guide, deadline, self._question)
            except FAILURES as error:
                failures.append(error)
            else:
                reports[report.name] = report
                self._guides = dict.fromkeys(report.peers, self._guides[guide]) | self._guides

        for guide in (first := self._available(self._listed, urgent or not self._seen)):
            await ask(guide)
        for guide in self._least_recent_first({*self._listed, *self._peers_of(reports)} - {*first}):
            name = self._peers_of(reports).get(guide)
            if (urgent or not self._is_backed_off(guide)) and self._matters(
                name, [*reports.values()]
            ):
                await ask(guide)
        if not reports:
            raise failures[-1]
        self._peers = self._peers_of(reports)
        return [*reports.values()]

    def _peers_of(self, reports: dict[bytes, Report]) -> dict[Endpoint, bytes]:
        named = {at: name for each in reports.values() for at, name in each.peers.items()}
        return named or self._peers

    def _is_worried(self) -> bool:
        return monotonic() < self._worried_at + WORRIED_FOR

    def _matters(self, name: bytes | None, reports: list[Report]) -> bool:
        if not reports:
            return True
        if any(name == each.name for each in reports):
            return False
        if name in unheard(reports):
            return True
        if all(each.knows_none and not each.peers for each in reports):
            return True  # These may have been reset.
        best = best_of(reports)
        is_worried = self._is_worried() or len(best.announced.linked) < best.listed
        may_be_up = name is None and bool(unheard(reports))
        return is_worried and (may_be_up or verdict_of(reports) is None)

    async def _question(self, sentinel: Wire, timeout: float) -> Report:
        name = await sentinel.ask((b"SENTINEL", b"MYID"), timeout)

        async def about(topic: bytes) -> Any:
            return await sentinel.ask((b"SENTINEL", topic, self._service), timeout)

        master, replicas = await about(b"MASTER"), await about(b"REPLICAS")
        peers = await about(b"SENTINELS")
        cache = await about(b"INFO-CACHE") if count_unannounced(master, replicas) else None
        infos = cache[1] if cache else []
        # The address comes last, so that it is no older than the epoch that vouches for it.
        if (address := await about(b"GET-MASTER-ADDR-BY-NAME")) is None:
            raise ConnectionError("the sentinel has stopped watching this service")
        return read_report(name, master, replicas, peers, address, infos)

    def _adopt(self, reports: list[Report], now: float) -> None:
        best = best_of(reports)
        primary = self._as_dialled(best.primary)
        if self._seen and primary != self.view.primary:
            logger.info("The primary of %r is now %s:%d", self._service.decode(), *primary)
        agreeing = [report for report in reports if report.primary == best.primary]
        promotable = {address for report in agreeing for address in report.announced.promotable}
        gone = self.view.promotable - promotable if primary == self.view.primary else set()
        self.is_cut_off = not verdict_of(reports)
        candidates = max(report.candidates for report in reports if report.epoch == best.epoch)
        is_pair = all(
            len(each.announced.running | each.unannounced.running) < 2 for each in agreeing
        )
        detached = {at for each in agreeing for at in each.announced.detached}
        for returned in detached - self.view.detached:
            self._retry_at.pop(self._as_dialled(returned), None)
        self.view = SentinelView(
            primary=primary,
            epoch=best.epoch,
            primary_for=max(report.primary_for for report in agreeing),
            failing_over=any(report.failing_over for report in agreeing),
            repointing=any(report.repointing for report in agreeing),
            knows_none=all(report.knows_none for report in agreeing),
            is_blank=all(report.is_blank for report in agreeing),
            listed=max(report.listed for report in agreeing),
            known={address for report in agreeing for address in report.announced.known},
            linked=best.announced.linked,
            promotable=promotable | self._in_doubt(gone, reports, now),
            detached=detached,
            is_pair=is_pair,
            unannounced_count=max(
                _awaited_unannounced(report.unannounced, is_pair) for report in agreeing
            ),
            discovered={address for report in agreeing for address in report.discovered},
            out_of_reach=candidates if self.is_cut_off else 0,
        )
        self._seen, self.can_fail_over = now, True

    def _in_doubt(self, gone: Set[Endpoint], reports: list[Report], now: float) -> Set[Endpoint]:
        """Of the promotable replicas that seem to have gone, those that may be being promoted."""
        if any(report.failing_over for report in reports):
            self._gone_since = {}
            return gone
        self._gone_since = since = {at: self._gone_since.get(at, now) for at in gone}
        if len(reports) >= best_of(reports).sentinels:
            return set()
        return {address for address in gone if now < since[address] + GONE_AFTER}


def _awaited_unannounced(unannounced: Roles, is_pair: bool) -> int:
    """Those that are never promoted count too, or they would answer for the others."""
    promotable = (
        unannounced.promotable if is_pair else unannounced.promotable | unannounced.detached
    )
    return len(promotable | unannounced.linked) if promotable else 0
