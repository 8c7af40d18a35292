"""Hands what is over, a closed board or past periods, to the game once."""

import inspect
from collections.abc import Callable
from typing import Any

from leaderboard.api.address import Address, Follower, PeriodAddress, following
from leaderboard.api.observing import observed
from leaderboard.backends.contract import ClockMoved, GuardFailed, Scope, before_time
from leaderboard.backends.operations import Operation, PutRecords, RequireRecord
from leaderboard.backends.records import FROZEN, PERIOD, SETTLED, Record
from leaderboard.rules.calendars import Period
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.times import FOREVER, check_time


async def unsettled(address: Address, periods: list[Record]) -> list[Record]:
    wanted = [Record(SETTLED, "", period.item) for period in periods]
    settled = (await address.backend.fetch(address.whole, wanted)).records if wanted else []
    return [period for period, record in zip(periods, settled, strict=True) if not record.value]


class Settling(Follower):
    """A board without periods counts as one, with an empty key, that ends when the board closes."""

    def __init__(self, address: Address, grace: int) -> None:
        self._address: Address = address
        self._asked_grace = grace

    @property
    def _grace(self) -> int:
        """Late results have to be in, too."""
        return max(self._asked_grace, self._address.rules.late_span)

    async def run(
        self, fn: Callable[[str, Any], object], board_of: Callable[[Period], object]
    ) -> list[str]:
        if not callable(fn):
            raise InvalidInput(f"fn must be a function of a key and a board, not {shown(fn)}")
        self._address.session.require_writable()
        name, settled = self._address.board.name, []
        for period in await self._due():
            # Taken anew for each, so that a caller who was taken for dead does not go on.
            async with self._address.backend.hold(name) as held:
                try:
                    if not (held and await self._close(period)):
                        break
                except GuardFailed:  # Another caller has settled it meanwhile.
                    continue
                if inspect.isawaitable(
                    result := fn(period.key or name, observed(board_of(period)))
                ):
                    await result
                if await self._mark_settled(period):
                    settled.append(period.key or name)
        return settled

    @following
    async def _due(self) -> list[Period]:
        address = self._address
        rules, over = address.rules, address.backend.now() - self._grace
        if not rules.settles:
            raise InvalidInput(f"board {address.board.name!r} was not made with settles=True")
        closes = check_time(rules.closes, "closes") if rules.closes else FOREVER
        if not isinstance(address, PeriodAddress):
            waiting = await unsettled(address, [Record(PERIOD)])
            return [Period("", 0, closes)] if waiting and closes <= over else []
        calendar, present = address.timeline.calendar, address.present()
        before = before_time(FOREVER if closes <= over else calendar.at(over).start)
        ended = await unsettled(address, await address.session.records(present, PERIOD, before))
        periods = [calendar.at(period.time or 0) for period in ended]
        return [period._replace(end=min(period.end, closes)) for period in periods]

    @following
    async def _close(self, period: Period) -> bool:
        """Freeze a period, unless it is not over by the store's own clock."""
        scope = Scope(self._address.board, period.key, valid_from=period.end + self._grace)
        if period.end not in self._ends(period):
            return False
        try:
            unsettled = RequireRecord(Record(SETTLED, "", period.key, None))
            freeze = PutRecords([Record(FROZEN, "", period.key)])
            await self._address.session.write([(scope, unsettled), (scope, freeze)])
        except ClockMoved:
            return False
        return True

    def _ends(self, period: Period) -> list[int]:
        """When it ends by the rules as they are now, which an alter may just have changed."""
        address, closes = self._address, self._address.rules.closes
        ends = [check_time(closes, "closes")] if closes else []
        if isinstance(address, PeriodAddress):
            ends.append(address.timeline.calendar.at(period.start).end)
        return ends

    @following
    async def _mark_settled(self, period: Period) -> bool:
        """Says whether this call did it. If a hold was lost, another may have come first."""
        scope, key = Scope(self._address.board, period.key), period.key
        steps: list[Operation] = [RequireRecord(Record(SETTLED, "", key, None))]
        if key:
            steps.append(RequireRecord(Record(PERIOD, "", key, time=period.start)))
        steps.append(PutRecords([Record(SETTLED, "", key), Record(FROZEN, "", key)]))
        try:
            await self._address.session.write([(scope, step) for step in steps])
        except GuardFailed:
            return False
        return True
