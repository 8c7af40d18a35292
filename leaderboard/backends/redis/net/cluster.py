"""A cluster's slot map, and whether the other nodes still accept a primary."""

import os
from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from leaderboard.backends.diagnostics import logger
from leaderboard.backends.redis.net.topology import Dial, Endpoint, Guided
from leaderboard.backends.redis.net.wire import FAILURES, Wire, is_forbidden


class _Node(NamedTuple):
    name: bytes
    flags: set[bytes]
    follows: bytes
    has_slots: bool


class Cluster(Guided):
    def __init__(self, dial: Dial, nodes: list[Endpoint], timeout: float, remap: Any) -> None:
        super().__init__(dial, dict.fromkeys(nodes, dial), timeout)
        self._remap: Callable[[Endpoint], Endpoint] = remap or (lambda address: address)
        self._owners: list[Endpoint | None] = [None] * REDIS_CLUSTER_HASH_SLOTS
        self._replicas_beside: dict[Endpoint, int] = {}  # For each node: its shard's replicas.
        self._primaries: set[Endpoint] = set()  # For the log alone.

    def known(self, key: bytes) -> Endpoint | None:
        return self._owners[key_slot(key)]

    def replicas_of(self, primary: Endpoint) -> int:
        return self._replicas_beside.get(primary, 0)

    async def find(self, key: bytes, deadline: float, urgent: bool) -> Endpoint:
        failure: Exception = ConnectionError("no node of the cluster serves the key's slot")
        guides = self._available(self._guides, urgent=True)
        for guide in sorted(guides, key=lambda each: each not in self._replicas_beside):
            try:
                self._learn(await self._ask(guide, deadline, _slots), guide)
            except FAILURES as error:
                failure = error
                continue
            if owner := self.known(key):
                self.can_fail_over = True
                return owner
        raise failure

    def _learn(self, ranges: Any, guide: Endpoint) -> None:
        beside: dict[Endpoint, int] = {}
        primaries: set[Endpoint] = set()
        for first, last, *servers in ranges:
            nodes = [self._endpoint(server, guide) for server in servers]
            self._owners[first : last + 1] = nodes[:1] * (last + 1 - first)
            beside |= dict.fromkeys(nodes, len(nodes) - 1)
            primaries.update(nodes[:1])
        self._guides = self._guides | dict.fromkeys(beside, self.dial)
        self._replicas_beside = beside
        self._note_primaries(primaries)

    def _note_primaries(self, primaries: set[Endpoint]) -> None:
        for primary in primaries - self._primaries if self._primaries else ():
            logger.info("The cluster has a new primary, %s:%d", *primary)
        self._primaries = primaries

    async def vouch_for(
        self, primary: Endpoint, wire: Wire, key: bytes, importing: bool, deadline: float
    ) -> None:
        """Raises unless so many other primaries hear this one that the rest cannot replace it.

        A node's record of whom it hears is seconds old. So this primary publishes a message, and
        each of those *witnesses* must receive it.
        """
        patience = min(self._patience, deadline - monotonic())
        primaries = {self._endpoint(each[2], primary) for each in await _slots(wire, patience)}
        self._guides = self._guides | dict.fromkeys(primaries, self.dial)
        nodes = await _nodes(wire, patience)
        name = next(node.name for node in nodes if b"myself" in node.flags)
        self._replicas_beside[primary] = sum(
            node.follows == name and b"fail" not in node.flags for node in nodes
        )
        relay = partial(_relay, wire, key)
        missing, failure = max(0, len(primaries) - 1) // 2, ""
        for witness in self._least_recent_first(primaries - {primary}):
            if not missing:
                return
            try:
                missing -= _accepts_primary(
                    await self._ask(witness, deadline, relay), name, importing
                )
            except FAILURES as error:
                if not wire.ready or is_forbidden(error):
                    raise
                failure = f" ({error})" if str(error) else ""
        if missing:
            cause = "the primary is cut off from a replica and from most of the cluster"
            raise ConnectionError(cause + failure)

    def follow(self, redirection: str, sender: Endpoint) -> Endpoint:
        code, slot, target = redirection.split()
        host, _, port = target.rpartition(":")
        address = self._address(host, int(port), sender)
        if code == "MOVED":
            self._owners[int(slot)] = address
            if address not in self._primaries:
                self._note_primaries(self._primaries - {sender} | {address})
        return address

    def _endpoint(self, server: Any, sender: Endpoint) -> Endpoint:
        return self._address((server[0] or b"").decode(), server[1], sender)

    def _address(self, host: str, port: int, sender: Endpoint) -> Endpoint:
        return self._remap((host or sender[0], port))


async def _slots(guide: Wire, timeout: float) -> Any:
    return await guide.ask((b"CLUSTER", b"SLOTS"), timeout)


async def _relay(primary: Wire, key: bytes, witness: Wire, timeout: float) -> list[_Node]:
    """What the witness says of all nodes, once it has heard from the primary."""
    channel = key + b":witness:" + os.urandom(8).hex().encode()  # Not one that came late.
    await witness.ask((b"SUBSCRIBE", channel), timeout)
    await primary.ask((b"PUBLISH", channel, b""), timeout)
    await witness.ask(None, timeout)
    await witness.ask((b"UNSUBSCRIBE",), timeout)
    return await _nodes(witness, timeout)


async def _nodes(guide: Wire, timeout: float) -> list[_Node]:
    lines = map(bytes.split, (await guide.ask((b"CLUSTER", b"NODES"), timeout)).splitlines())
    return [_Node(each[0], {*each[2].split(b",")}, each[3], len(each) > 8) for each in lines]


def _accepts_primary(nodes: list[_Node], name: bytes, importing: bool) -> bool:
    """It must not be marked as failing: an election goes on even if the node is heard again."""
    return any(
        node.flags - {b"nofailover"} == {b"master"} and (node.has_slots or importing)
        for node in nodes
        if node.name == name
    )
