"""The replicas that a sentinel could promote. Each of them must have each write.

A sentinel chooses among replicas that answer it, even if their link to the primary is down. Today's
first choice may be dead by then, so the spares count too.
"""

from collections import defaultdict
from time import monotonic

from leaderboard.backends.redis.replication import Replication
from leaderboard.backends.redis.sentinels import FRESH_WHILE_WAITING, Sentinels
from leaderboard.backends.redis.shards import RECOUNT
from leaderboard.backends.redis.topology import Address
from leaderboard.backends.redis.wire import FAILURES

Offsets = dict[Address, int]

_CURE = "mend its link to the primary, stop it, or set its replica-priority to 0"


class Heirs:
    def __init__(self, sentinels: Sentinels) -> None:
        self._sentinels = sentinels
        # Restarted and without a copy yet, or following another server. They are no replicas of
        # this primary, and may stay so for minutes.
        self._strays: set[Address] = set()
        self._following: set[Address] = set()
        self._named: set[Address] = set()  # By the primary, at any time.
        # For one that the primary knows by a host name: the primary's addresses, one being its own.
        self._among: dict[Address, set[Address]] = {}
        self._answered: set[Address] = set()
        self._unasked: dict[Address, str] = {}  # And why.
        self._ask_at = defaultdict[Address, float](float)

    def are_any(self) -> bool:
        return bool(self._promotable() - self._strays or self._sentinels.view.unnamed)

    def objection(self, have_it: Offsets) -> str:
        """Why a write that these have is not yet safe, if it is not."""
        if lacking := self._lacking(have_it):
            names = " or ".join(sorted(f"{host}:{port}" for host, port in lacking))
        elif len(have_it.keys() | self._strays) < self._sentinels.view.unnamed:
            names = "a replica with replica-announced no"
        else:
            return ""
        cause = min(filter(None, map(self._unasked.get, lacking)), default="")
        fault = (
            f"could not be asked: {cause}" if cause else "lacks it" if lacking else "may lack it"
        )
        return f"Sentinel could promote {names}, which {fault}; {_CURE}"

    async def trace(
        self, primary: Replication, in_step: set[Address], have_it: Offsets | None, deadline: float
    ) -> None:
        """Ask those that the primary does not vouch for: the sentinels are seconds late."""
        self._following = {each.address for each in primary.replicas if each.is_online}
        self._named.update(each.address for each in primary.replicas)
        self._strays &= self._promotable() - in_step
        lacking = set() if have_it is None else self._lacking(have_it)
        for address in (lacking - in_step) | self._strays:
            if self._ask_at[address] <= monotonic() < deadline:
                self._ask_at[address] = monotonic() + RECOUNT
                offset = await self._offset_of(address, primary, deadline)
                if have_it and self._has_it(address, offset, have_it):
                    self._among[address] = in_step | have_it.keys()

    async def _offset_of(
        self, address: Address, primary: Replication, deadline: float
    ) -> int | None:
        """How far it has followed this primary; None if it cannot be asked."""
        try:
            is_urgent = address not in self._strays
            replica = await self._sentinels.hear_from(address, deadline, is_urgent)
        except FAILURES as error:
            if monotonic() < deadline:
                self._unasked[address] = str(error) or "timed out"
            return None
        self._unasked.pop(address, None)
        self._answered.add(address)
        if self._is_stray(replica, primary):
            self._strays.add(address)
            return 0
        self._strays.discard(address)
        self._ask_at[address] = monotonic() + FRESH_WHILE_WAITING
        return replica.offset if replica.is_linked and replica.stream == primary.stream else 0

    def _is_stray(self, replica: Replication, primary: Replication) -> bool:
        """It may know this primary by another name, so the streams tell."""
        view = self._sentinels.view
        is_elsewhere = replica.is_linked and replica.stream != primary.stream
        is_expected = view.repointing or replica.follows == view.primary
        return replica.never_linked or (is_elsewhere and not is_expected)

    def _has_it(self, address: Address, offset: int | None, have_it: Offsets) -> bool:
        """Under another address: by its own word or, if it has never given any, the sentinels'."""
        if offset is not None or address in self._answered:
            return (offset or 0) >= min(have_it.values())
        linked = self._sentinels.view.linked
        return address in linked and len(have_it) >= len(linked)

    def _is_among(self, address: Address, have_it: Offsets) -> bool:
        is_vouched_for = address in self._answered or address in self._sentinels.view.linked
        if address in self._named or not is_vouched_for:
            return False
        return self._among.get(address, {address}) <= have_it.keys()

    def _promotable(self) -> set[Address]:
        """Sentinels that know no replica will learn of those that the primary has."""
        view = self._sentinels.view
        return view.heirs | self._following if view.knows_none else view.heirs

    def _lacking(self, have_it: Offsets) -> set[Address]:
        unseen = self._promotable() - self._strays - have_it.keys()
        return {address for address in unseen if not self._is_among(address, have_it)}
