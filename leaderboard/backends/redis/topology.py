"""Which server has a key: the only one, a cluster's node, or the primary that Sentinel names."""

from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Any, NamedTuple

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from leaderboard.backends.redis.wire import FAILURES, Wire

Address = tuple[str, int]
Dial = Callable[[Address, float], Awaitable[Wire]]

AS_CONFIGURED = ("", 0)
PATIENCE = 0.5  # For a server that is only asked the way, as another may answer.
REST = 60  # One that fails is left alone for this many times as long as it took.
FRESH = 0.2
# Promotion cuts a replica off from the sentinels for up to a second, and only the sentinel that
# leads it knows why. Unless all have been heard, a replica is gone only after this long.
GONE_AFTER = 1.5


class Topology:
    """One server."""

    can_fail_over = False

    def __init__(self, dial: Dial) -> None:
        self.dial = dial

    def known(self, key: bytes) -> Address | None:
        return AS_CONFIGURED

    def last_known(self, key: bytes) -> Address | None:
        return self.known(key)

    async def find(self, key: bytes, deadline: float, urgent: bool) -> Address:
        return AS_CONFIGURED

    async def close(self) -> None:
        pass


class _Guided(Topology):
    """Learns the way from guides: sentinels, or a cluster's nodes."""

    def __init__(self, dial: Dial, guides: dict[Address, Dial], timeout: float) -> None:
        self.dial = dial
        self._guides = guides
        self._patience = min(PATIENCE, timeout / 2)
        self._resting_until: dict[Address, float] = {}
        self._wires: dict[Address, Wire] = {}

    def _awake(self, urgent: bool) -> list[Address]:
        guides = sorted(self._guides, key=lambda guide: self._resting_until.get(guide, 0))
        awake = [guide for guide in guides if self._resting_until.get(guide, 0) <= monotonic()]
        return awake or (guides if urgent else [])

    async def _ask(self, guide: Address, deadline: float, *commands: tuple[bytes, ...]) -> Any:
        began = monotonic()
        if (patience := min(self._patience, deadline - began)) <= 0:
            raise TimeoutError
        wire = self._wires.pop(guide, None)  # Taken out, so that callers need no lock.
        try:
            if not (wire and wire.ready):
                wire = await self._guides[guide](guide, patience)
            replies = [await wire.ask(command, patience) for command in commands]
            self._resting_until.pop(guide, None)
            return replies
        except FAILURES:
            self._resting_until[guide] = monotonic() + REST * (monotonic() - began)
            raise
        finally:
            if wire and self._wires.setdefault(guide, wire) is not wire:
                await wire.hang_up()

    async def close(self) -> None:
        for guide in list(self._wires):
            if wire := self._wires.pop(guide, None):
                await wire.hang_up()


class Cluster(_Guided):
    def __init__(self, dial: Dial, nodes: list[Address], timeout: float, remap: Any) -> None:
        super().__init__(dial, dict.fromkeys(nodes, dial), timeout)
        self._remap: Callable[[Address], Address] = remap or (lambda address: address)
        self._owners: list[Address | None] = [None] * REDIS_CLUSTER_HASH_SLOTS
        self.replicas_beside: dict[Address, int] = {}  # For any node, should it be the primary.

    def known(self, key: bytes) -> Address | None:
        return self._owners[key_slot(key)]

    async def find(self, key: bytes, deadline: float, urgent: bool) -> Address:
        failure: Exception = ConnectionError("no node of the cluster serves the key's slot")
        for guide in self._awake(urgent=True):
            try:
                (ranges,) = await self._ask(guide, deadline, (b"CLUSTER", b"SLOTS"))
            except FAILURES as error:
                failure = error
                continue
            for first, last, *servers in ranges:
                nodes = [self._address((s[0] or b"").decode(), s[1], guide) for s in servers]
                self._owners[first : last + 1] = nodes[:1] * (last + 1 - first)
                self._guides = self._guides | dict.fromkeys(nodes, self.dial)
                self.replicas_beside |= dict.fromkeys(nodes, len(nodes) - 1)
            if owner := self.known(key):
                self.can_fail_over = True
                return owner
        raise failure

    def follow(self, redirection: str, sender: Address) -> Address:
        code, slot, target = redirection.split()
        host, _, port = target.rpartition(":")
        address = self._address(host, int(port), sender)
        if code == "MOVED":
            self._owners[int(slot)] = address
        return address

    def _address(self, host: str, port: int, sender: Address) -> Address:
        return self._remap((host or sender[0], port))


class Sentinels(_Guided):
    def __init__(self, dial: Dial, guides: dict[Address, Dial], timeout: float, pool: Any) -> None:
        super().__init__(dial, guides, timeout)
        self.view = (AS_CONFIGURED, 0)  # The primary, and how many replicas a write must reach.
        self._forced_host = getattr(pool.sentinel_manager, "_force_master_ip", None)
        # The address comes last, so that it is no older than the epoch that vouches for it.
        questions = (b"MASTER", b"REPLICAS", b"GET-MASTER-ADDR-BY-NAME")
        self._questions = [(b"SENTINEL", each, pool.service_name.encode()) for each in questions]
        self._seen = self._fresh_until = self._fewer_since = 0.0

    def known(self, key: bytes) -> Address | None:
        return self.view[0] if monotonic() < self._fresh_until else None

    def last_known(self, key: bytes) -> Address | None:
        return self.view[0]

    async def find(self, key: bytes, deadline: float, urgent: bool) -> Address:
        began, reports = monotonic(), []
        self._fresh_until = self._seen + 1  # Meanwhile other calls go on with a recent view.
        failure: Exception = ConnectionError("no sentinel answers")
        for guide in self._awake(urgent or not self.can_fail_over):
            try:
                reports.append(_report(*await self._ask(guide, deadline, *self._questions)))
            except FAILURES as error:
                failure = error
        if reports and began >= self._seen:
            self._adopt(reports, began)
        elif not self.can_fail_over:
            raise failure
        self._fresh_until = monotonic() + FRESH
        return self.view[0]

    def _adopt(self, reports: list["_Report"], now: float) -> None:
        _, count, (host, port), _, sentinels = max(reports)
        primary, (last_primary, last_count) = (self._forced_host or host, port), self.view
        fewer = primary == last_primary and count < last_count
        failing_over = any(report.failing_over for report in reports)
        self._fewer_since = (self._fewer_since or now) if fewer and not failing_over else 0
        too_soon = len(reports) < sentinels and now < self._fewer_since + GONE_AFTER
        if fewer and (failing_over or too_soon):
            count = last_count
        self.view, self._seen, self.can_fail_over = (primary, count), now, True


class _Report(NamedTuple):
    """What one sentinel says. The greatest report is the newest, and then the most careful."""

    epoch: int
    replicas: int
    primary: Address
    failing_over: bool
    sentinels: int


def _report(master: Any, replicas: Any, address: Any) -> _Report:
    master, *replicas = (dict(zip(f[::2], f[1::2], strict=True)) for f in (master, *replicas))
    others = {(each[b"ip"], each[b"port"]) for each in (master, *replicas)} - {tuple(address)}
    linked = [
        each
        for each in replicas
        if (each[b"ip"], each[b"port"]) in others
        and (each[b"master-host"], each[b"master-port"]) not in others
        and (b"promoted" in each[b"flags"] or _follows(each))
    ]
    # WAIT cannot tell replicas apart, so one of priority 0 could answer for the promoted one.
    count = len(linked) if any(each[b"slave-priority"] != b"0" for each in linked) else 0
    return _Report(
        int(master[b"config-epoch"]),
        count,
        (address[0].decode(), int(address[1])),
        b"failover_in_progress" in master[b"flags"],
        int(master[b"num-other-sentinels"]) + 1,
    )


def _follows(replica: dict[bytes, bytes]) -> bool:
    return (
        replica[b"master-link-status"] == b"ok"
        and not {b"s_down", b"disconnected"}.intersection(replica[b"flags"].split(b","))
        and int(replica[b"last-ok-ping-reply"]) <= 5000
    )
