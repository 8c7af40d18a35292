"""The servers that a sentinel could promote. Each of them must have each write.

A sentinel chooses among all that answer it, even if their link to the primary is down or they have
none. Today's first choice may be dead by then, so the spares count too.
"""

from collections import defaultdict
from collections.abc import Set
from time import monotonic

from leaderboard.backends.redis.replication import Replication, Standing
from leaderboard.backends.redis.sentinels import FRESH_WHILE_WAITING, Sentinels
from leaderboard.backends.redis.shards import RECOUNT
from leaderboard.backends.redis.topology import Address
from leaderboard.backends.redis.wire import FAILURES

Offsets = dict[Address, int]

_CURE = "mend its link to the primary, stop it, or set its replica-priority to 0"
_CURE_FOR_OUTSIDERS = "let it catch up, stop it or, once it is a replica, set its priority to 0"


class Heirs:
    def __init__(self, sentinels: Sentinels) -> None:
        self._sentinels = sentinels
        # Restarted and without a copy yet, or with another group's data. Waiting would save none
        # of the earlier writes, and may take minutes.
        self._strays: set[Address] = set()
        # Those that have the last write, and its epoch. Any other outsider lacks some already.
        self._current: set[Address] = set()
        self._epoch: int | None = None
        self._following: set[Address] = set()
        self._named: set[Address] = set()  # By the primary, at any time.
        self._discovered: set[Address] = set()  # By the sentinels, at any time.
        # For one that the primary knows by a host name: the primary's addresses, one being its own.
        self._among: dict[Address, set[Address]] = {}
        self._answers: dict[Address, Replication] = {}
        self._unasked: dict[Address, str] = {}  # And why.
        self._ask_at = defaultdict[Address, float](float)

    def are_any(self) -> bool:
        return bool(self._awaited() or self._sentinels.view.unnamed)

    def confirmed(self) -> None:
        self._current, self._epoch = self._awaited(), self._sentinels.view.epoch

    def objection(self, primary: Replication, have_it: Offsets) -> str:
        """Why a write that these have is not yet safe, if it is not."""
        view = self._sentinels.view
        if lacking := self._lacking(primary, have_it):
            names = " or ".join(sorted(f"{host}:{port}" for host, port in lacking))
            cause = min(filter(None, map(self._unasked.get, lacking)), default="")
            fault = f"could not be asked: {cause}" if cause else "lacks it"
            cure = _CURE_FOR_OUTSIDERS if lacking <= view.outsiders else _CURE
            return f"Sentinel could promote {names}, which {fault}; {cure}"
        if view.unnamed and not self._accounts_for_all(have_it.keys() & self._discovered):
            name = "a replica with replica-announced no"
            return f"Sentinel could promote {name}, which may lack it; {_CURE}"
        return ""

    async def trace(
        self, primary: Replication, in_step: set[Address], have_it: Offsets | None, deadline: float
    ) -> None:
        """Ask those that the primary does not vouch for: the sentinels are seconds late."""
        self._following = {each.address for each in primary.replicas if each.is_online}
        self._named.update(each.address for each in primary.replicas)
        self._discovered.update(self._sentinels.view.discovered)
        promotable = self._own() | self._sentinels.view.outsiders
        self._strays &= promotable - in_step
        left_out = promotable - self._awaited()
        lacking = set() if have_it is None else self._lacking(primary, have_it) - in_step
        for address in lacking | left_out:
            if self._ask_at[address] <= monotonic() < deadline:
                await self._ask(address, primary, deadline, is_urgent=address in lacking)
                if have_it and self._has_another_name(address, primary, have_it):
                    self._among[address] = in_step | have_it.keys()

    async def _ask(
        self, address: Address, primary: Replication, deadline: float, is_urgent: bool
    ) -> None:
        self._ask_at[address] = monotonic() + RECOUNT
        try:
            server = await self._sentinels.hear_from(address, deadline, is_urgent)
        except FAILURES as error:
            if monotonic() < deadline:
                self._unasked[address] = str(error) or "timed out"
            return
        self._unasked.pop(address, None)
        self._answers[address] = server.replication
        if self._is_stray(address, server, primary):
            self._strays.add(address)
            return
        self._strays.discard(address)
        if server.is_linked and server.replication.stream == primary.stream:
            self._ask_at[address] = 0  # Behind another replica, it has to be asked for each write.
            self._current.add(address)
        elif address in self._awaited():
            self._ask_at[address] = monotonic() + FRESH_WHILE_WAITING

    def _is_stray(self, address: Address, server: Standing, primary: Replication) -> bool:
        """It may know this primary by another name, so the streams tell."""
        view, stream = self._sentinels.view, server.replication.stream
        if stream == primary.former_stream and self._is_current(address):
            return False
        if server.follows is None or server.never_linked:
            was_a_primary = server.replication.had_replicas and stream != primary.stream
            was_restarted = server.uptime + 1 < view.reign
            return not was_a_primary or (was_restarted and address in view.outsiders)
        is_elsewhere = server.is_linked and stream != primary.stream
        return is_elsewhere and not (view.repointing or server.follows == view.primary)

    def _says_it_has(self, address: Address, primary: Replication, have_it: Offsets) -> bool:
        if not (have_it and (answer := self._answers.get(address))):
            return False
        return answer.stream == primary.stream and answer.offset >= min(have_it.values())

    def _has_another_name(self, address: Address, primary: Replication, have_it: Offsets) -> bool:
        """By its own word or, if it has never given any, the sentinels'."""
        view = self._sentinels.view
        if address not in view.heirs:
            return False
        if address in self._answers:
            has_it = self._says_it_has(address, primary, have_it)
            return has_it and self._accounts_for_all(have_it.keys())
        return address in view.linked and len(have_it) >= len(view.linked)

    def _accounts_for_all(self, replicas: Set[Address]) -> bool:
        """Whether they include one of an unknown name for each that cannot be found by its own."""
        view = self._sentinels.view
        unseen = (view.heirs | view.linked) - self._strays - replicas
        return len(replicas - view.known) >= len(unseen) + view.unnamed

    def _is_among(self, address: Address, have_it: Offsets) -> bool:
        is_vouched_for = address in self._answers or address in self._sentinels.view.linked
        if address in self._named or not is_vouched_for:
            return False
        return self._among.get(address, {address}) <= have_it.keys()

    def _own(self) -> set[Address]:
        """Sentinels that know no replica will learn of those that the primary has."""
        view = self._sentinels.view
        return {*view.heirs, *self._following} if view.knows_none else {*view.heirs}

    def _is_current(self, address: Address) -> bool:
        """Before its first write to this primary, a store has to assume so."""
        return address in self._current or self._epoch != self._sentinels.view.epoch

    def _awaited(self) -> set[Address]:
        outsiders = filter(self._is_current, self._sentinels.view.outsiders)
        return self._own().union(outsiders) - self._strays

    def _lacking(self, primary: Replication, have_it: Offsets) -> set[Address]:
        return {
            address
            for address in self._awaited() - have_it.keys()
            if not (
                self._is_among(address, have_it) or self._says_it_has(address, primary, have_it)
            )
        }
