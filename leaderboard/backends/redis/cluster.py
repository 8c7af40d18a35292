"""A cluster's slot map, and whether the other nodes still stand by a primary."""

import os
from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from leaderboard.backends.redis.topology import Address, Dial, Guided
from leaderboard.backends.redis.wire import FAILURES, ErrorReply, Wire

FORBIDDEN = ("NOPERM", "ERR unknown")


class Cluster(Guided):
    def __init__(self, dial: Dial, nodes: list[Address], timeout: float, remap: Any) -> None:
        super().__init__(dial, dict.fromkeys(nodes, dial), timeout)
        self._remap: Callable[[Address], Address] = remap or (lambda address: address)
        self._owners: list[Address | None] = [None] * REDIS_CLUSTER_HASH_SLOTS
        self.replicas_beside: dict[Address, int] = {}  # For any node, should it be the primary.

    def known(self, key: bytes) -> Address | None:
        return self._owners[key_slot(key)]

    async def find(self, key: bytes, deadline: float, urgent: bool) -> Address:
        failure: Exception = ConnectionError("no node of the cluster serves the key's slot")
        guides = self._awake(urgent=True)
        for guide in sorted(guides, key=lambda each: each not in self.replicas_beside):
            try:
                self._learn(await self._ask(guide, deadline, _slots), guide)
            except FAILURES as error:
                failure = error
                continue
            if owner := self.known(key):
                self.can_fail_over = True
                return owner
        raise failure

    def _learn(self, ranges: Any, guide: Address) -> None:
        beside: dict[Address, int] = {}
        for first, last, *servers in ranges:
            nodes = [self._node(server, guide) for server in servers]
            self._owners[first : last + 1] = nodes[:1] * (last + 1 - first)
            beside |= dict.fromkeys(nodes, len(nodes) - 1)
        self._guides = self._guides | dict.fromkeys(beside, self.dial)
        self.replicas_beside = beside

    async def vouch_for(
        self, primary: Address, wire: Wire, key: bytes, importing: bool, deadline: float
    ) -> None:
        """Raises unless so many other primaries hear this one that the rest cannot outvote it.

        A node's own record of whom it hears is seconds old, so a message is sent through.
        """
        ranges = await _slots(wire, min(self._patience, deadline - monotonic()))
        voters = {self._node(each[2], primary) for each in ranges}
        self._guides = self._guides | dict.fromkeys(voters, self.dial)
        missing, failure = (len(voters) - 1) // 2, ""
        relay = partial(_relay, wire, key + b":witness:" + os.urandom(8).hex().encode())
        for witness in self._in_turn(voters - {primary}):
            if missing <= 0:
                break
            try:
                self._learn(await self._ask(witness, deadline, relay), witness)
            except FAILURES as error:
                if not wire.ready or _is_forbidden(error):
                    raise
                failure = f" ({error})" if str(error) else ""
                continue
            if self.known(key) != primary and not importing:
                raise ConnectionError("the primary changed before the write was confirmed")
            missing -= 1
        if missing > 0:
            cause = "the primary is cut off from a replica and from most of the cluster"
            raise ConnectionError(cause + failure)

    def follow(self, redirection: str, sender: Address) -> Address:
        code, slot, target = redirection.split()
        host, _, port = target.rpartition(":")
        address = self._address(host, int(port), sender)
        if code == "MOVED":
            self._owners[int(slot)] = address
        return address

    def _node(self, server: Any, sender: Address) -> Address:
        return self._address((server[0] or b"").decode(), server[1], sender)

    def _address(self, host: str, port: int, sender: Address) -> Address:
        return self._remap((host or sender[0], port))


def _is_forbidden(error: Exception) -> bool:
    return isinstance(error, ErrorReply) and str(error).startswith(FORBIDDEN)


async def _slots(guide: Wire, timeout: float) -> Any:
    return await guide.ask((b"CLUSTER", b"SLOTS"), timeout)


async def _relay(primary: Wire, channel: bytes, witness: Wire, timeout: float) -> Any:
    """The witness's slot map, once it has heard from the primary."""
    await witness.ask((b"SUBSCRIBE", channel), timeout)
    await primary.ask((b"PUBLISH", channel, b""), timeout)
    await witness.ask(None, timeout)
    await witness.ask((b"UNSUBSCRIBE",), timeout)
    return await _slots(witness, timeout)
