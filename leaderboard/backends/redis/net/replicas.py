"""Holds a write's answer back until enough replicas have it."""

from asyncio import CancelledError
from time import monotonic
from typing import NamedTuple

from leaderboard.backends.diagnostics import LONG_WAIT, note_long_wait
from leaderboard.backends.redis.net.topology import Endpoint, Topology
from leaderboard.backends.redis.net.wire import ErrorReply, Wire, is_forbidden
from leaderboard.rules.errors import StoreError

LONGEST_ROUND = 0.2  # An idle server ends a WAIT of 50 ms at its next tick, up to 100 ms later.

_REAL_WRITE = b"#!lua flags=allow-oom\nredis.call('SET', KEYS[1], '') redis.call('DEL', KEYS[1])"
_HINT = "it is needed to wait for replicas; allow it, or pass replicas=0, in a URL as ?replicas=0"


class SentWrite(NamedTuple):
    wire: Wire
    primary: Endpoint
    key: bytes
    resent: bool
    asking: bool
    deadline: float


class Replicas:
    """Waits for `exactly` as many as the user asks. Subclasses count for themselves."""

    def __init__(self, topology: Topology, exactly: int | None, timeout: float, label: str) -> None:
        self._topology = topology
        self._exactly = exactly or 0
        self._timeout = timeout
        self._label = label
        self.are_awaited = exactly != 0

    def are_none(self, primary: Endpoint) -> bool:
        """A fast path: whether a write there needs neither `count` nor `confirm`."""
        return False

    async def count(self, wire: Wire, primary: Endpoint, timeout: float) -> None:
        """Before a write, so that a refusal leaves nothing written."""
        try:
            await self._count(wire, primary, timeout)
        except ErrorReply as error:
            if is_forbidden(error):
                raise ErrorReply(f"{error}: {_HINT}") from None
            raise

    async def confirm(self, write: SentWrite) -> None:
        try:
            await self._wait(write)
        except ErrorReply as error:  # The script has run: this is no refusal or redirection.
            if is_forbidden(error):
                cause = f"the write is unconfirmed: {error}: {_HINT}"
                raise StoreError(f"{self._label}: {cause}") from error
            raise ConnectionError(error) from error

    async def _count(self, wire: Wire, primary: Endpoint, timeout: float) -> None:
        pass

    def _wanted(self, primary: Endpoint) -> int:
        return self._exactly

    async def _round(
        self, write: SentWrite, wait: tuple[bytes, ...], timeout: float
    ) -> tuple[int, str]:
        """How many replicas have the write and, if these are the wrong ones, why."""
        return await write.wire.ask(wait, timeout), ""

    def _fell_short(self, primary: Endpoint, reached: int, since: float) -> None:
        pass

    async def _look_again(self, write: SentWrite, timeout: float) -> None:
        await self._topology.look_again(write.deadline)

    def _why_short(self) -> str:
        return ""

    async def _wait(self, write: SentWrite) -> int:
        """Says how many replicas have the write."""
        wire, primary, key, resent, asking, deadline = write
        began, least = monotonic(), 0
        long_from = began + LONG_WAIT
        limit = min(deadline, began + self._timeout / 2) if self._exactly else deadline
        while wanted := max(self._wanted(primary), least):
            self._require_primary(primary)
            left = max(min(deadline - monotonic(), self._timeout), LONGEST_ROUND)
            try:
                if resent:  # It may have changed nothing, and WAIT covers only this connection's.
                    if asking:
                        await wire.ask((b"ASKING",), left)
                    await wire.ask((b"EVAL", _REAL_WRITE, b"1", key + b":wait"), left)
                    resent = False
                reached, objection = await self._round(
                    write, (b"WAIT", b"%d" % wanted, b"50"), left
                )
            except CancelledError:
                # Or callers that never last a round would keep a dead replica in.
                self._fell_short(primary, wanted - 1, began)
                raise
            least = reached + 1 if objection else 0
            if reached >= (wanted := max(wanted, least)):
                self._require_primary(primary)
                return reached
            self._fell_short(primary, reached, began)
            if (began := monotonic()) >= limit:
                cause = f"the write reached {reached} of {wanted} replicas"
                causes = filter(None, (cause, self._why_short(), objection))
                raise StoreError(f"{self._label}: " + ", and ".join(causes))
            if began > long_from:
                note_long_wait(self._label, f"replicas: {reached} of {wanted} have a write")
                long_from = float("inf")
            await self._look_again(write, left)
        self._require_primary(primary)
        return 0

    def _require_primary(self, primary: Endpoint) -> None:
        """Call it after counting replicas, as the count is that of the newest primary."""
        if self._topology.has_replaced(primary):
            raise ConnectionError("the primary changed before the write was confirmed")
