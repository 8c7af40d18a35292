"""The primary that the sentinels name, and how many replicas a write must reach."""

from time import monotonic
from typing import Any, NamedTuple

from leaderboard.backends.redis.topology import AS_CONFIGURED, Address, Dial, Guided
from leaderboard.backends.redis.wire import FAILURES, Wire

Instance = dict[bytes, bytes]

FRESH = 0.2
# Sentinels ping once a second, so after this long they know who else has gone. Promotion, too, cuts
# a replica off for up to a second, and only the sentinel that leads it knows why.
GONE_AFTER = 1.5
PROMOTABLE_FOR = 5  # Seconds of silence, by Sentinel's own rule.


class Sentinels(Guided):
    def __init__(self, dial: Dial, guides: dict[Address, Dial], timeout: float, pool: Any) -> None:
        super().__init__(dial, guides, timeout)
        self.view = (AS_CONFIGURED, 0)  # The primary, and how many replicas a write must reach.
        self.is_cut_off = False  # Whether sentinels out of the primary's reach could replace it.
        self._forced_host = getattr(pool.sentinel_manager, "_force_master_ip", None)
        self._service = pool.service_name.encode()
        self._seen = self._fresh_until = self._fewer_since = 0.0
        self._in_step, self._has_replicas = 0, False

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
                reports.append(_report(*await self._ask(guide, deadline, self._question)))
            except FAILURES as error:
                failure = error
        if reports and began >= self._seen:
            self._adopt(reports, began)
        elif not self.can_fail_over:
            raise failure
        elif began > self._seen + GONE_AFTER:  # A replica may have come back unseen.
            primary, count = self.view
            self.view, self.is_cut_off = (primary, count or int(self._has_replicas)), True
        self._fresh_until = monotonic() + FRESH
        return self.view[0]

    async def _question(self, sentinel: Wire, timeout: float) -> list[Any]:
        # The address comes last, so that it is no older than the epoch that vouches for it.
        topics = (b"MASTER", b"REPLICAS", b"SENTINELS", b"GET-MASTER-ADDR-BY-NAME")
        return [await sentinel.ask((b"SENTINEL", each, self._service), timeout) for each in topics]

    def _adopt(self, reports: list["_Report"], now: float) -> None:
        best = max(reports)
        primary = self._forced_host or best.primary[0], best.primary[1]
        fewer = primary == self.view[0] and best.in_step < self._in_step
        failing_over = any(report.failing_over for report in reports)
        self._fewer_since = (self._fewer_since or now) if fewer and not failing_over else 0
        all_agree = len(reports) >= best.sentinels and max(r.up for r in reports) <= best.in_step
        too_soon = not all_agree and now < self._fewer_since + GONE_AFTER
        if not (fewer and (failing_over or too_soon)):
            self._in_step = best.in_step

        current = [report for report in reports if report.epoch == best.epoch]
        doubters = sum(not report.in_touch for report in current)
        self.is_cut_off = is_cut_off = doubters >= min(best.quorum, len(current))
        at_large = max(report.candidates for report in current) if is_cut_off else 0
        self.view, self._has_replicas = (primary, max(self._in_step, at_large)), best.has_replicas
        self._seen, self.can_fail_over = now, True


class _Report(NamedTuple):
    """What one sentinel says. The greatest report is the newest, and then the most careful."""

    epoch: int
    in_step: int
    primary: Address
    up: int  # Replicas that answer, in step or not.
    candidates: int  # Replicas that were up when it was last in touch.
    has_replicas: bool
    in_touch: bool  # With the primary, and with so many sentinels that the rest cannot elect.
    failing_over: bool
    sentinels: int
    quorum: int


def _report(master: Any, replicas: Any, peers: Any, address: Any) -> _Report:
    master, replicas, peers = _instance(master), [*map(_instance, replicas)], map(_instance, peers)
    others = {(each[b"ip"], each[b"port"]) for each in (master, *replicas)} - {tuple(address)}
    replicas = [each for each in replicas if (each[b"ip"], each[b"port"]) in others]
    linked = [
        each
        for each in replicas
        if (each[b"master-host"], each[b"master-port"]) not in others
        and (b"promoted" in each[b"flags"] or _follows(each))
    ]
    peers = sorted(peers, key=lambda each: (not _answers(each, GONE_AFTER), _silence(each)))
    sentinels, quorum = len(peers) + 1, int(master[b"quorum"])
    votes_to_elect = max(quorum, sentinels // 2 + 1)
    needed = [master, *peers[: max(0, sentinels - votes_to_elect)]]
    lately = max(map(_silence, needed)) + GONE_AFTER
    return _Report(
        epoch=int(master[b"config-epoch"]),
        in_step=_awaited(linked),
        primary=(address[0].decode(), int(address[1])),
        up=sum(_answers(each, PROMOTABLE_FOR) for each in replicas),
        candidates=_awaited([each for each in replicas if _silence(each) <= lately]),
        has_replicas=bool(_awaited(replicas)),
        in_touch=all(_answers(each, GONE_AFTER) for each in needed),
        failing_over=b"failover_in_progress" in master[b"flags"],
        sentinels=sentinels,
        quorum=quorum,
    )


def _instance(fields: list[bytes]) -> Instance:
    return dict(zip(fields[::2], fields[1::2], strict=True))


def _awaited(replicas: list[Instance]) -> int:
    # WAIT cannot tell replicas apart, so one of priority 0 could answer for the promoted one.
    return len(replicas) if any(each[b"slave-priority"] != b"0" for each in replicas) else 0


def _silence(instance: Instance) -> float:
    return int(instance[b"last-ok-ping-reply"]) / 1000


def _answers(instance: Instance, within: float) -> bool:
    is_down = {b"s_down", b"disconnected"}.intersection(instance[b"flags"].split(b","))
    return not is_down and _silence(instance) <= within


def _follows(replica: Instance) -> bool:
    return replica[b"master-link-status"] == b"ok" and _answers(replica, PROMOTABLE_FOR)
