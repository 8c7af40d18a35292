"""Periodic boards: one board for each day, week or season, under one name."""

import inspect
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from leaderboard.api.address import PeriodAddress, following
from leaderboard.api.boards import AsyncBoard
from leaderboard.backends.contract import FOREVER, ClockMoved, GuardFailed, Scope
from leaderboard.backends.operations import PutRecords, RequireRecord
from leaderboard.backends.records import FROZEN, PERIOD, SETTLED, Record
from leaderboard.rules.calendars import Period
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.results import Entry
from leaderboard.rules.ruleset import FUNCTION
from leaderboard.rules.times import Duration, When, check_duration, check_time, to_datetime
from leaderboard.rules.values import Key, check_keys

DEFAULT_GRACE = timedelta(minutes=5)


class AsyncPeriodicBoard(AsyncBoard):
    """Reads and edits go to the current period; a submit goes to the period that holds its time."""

    _address: PeriodAddress

    def current(self) -> AsyncBoard:
        """The period that is current now. It stays that period when the next begins."""
        return AsyncBoard(self._address.fixed())

    def previous(self) -> AsyncBoard:
        """The period before the current one."""
        return self._board(self._address.timeline.calendar.before(self._period_at(None)))

    def at(self, when: When) -> AsyncBoard:
        """The period that holds `when`."""
        return self._board(self._period_at(when))

    def period(self, key: str) -> AsyncBoard:
        """The period with this key. Reading it creates nothing."""
        return self._board(self._named(key))

    def key(self, when: When | None = None) -> str:
        """The key of the period that holds `when`, or of the current one."""
        return self._period_at(when).key

    def bounds(self, key: str | None = None) -> tuple[datetime, datetime]:
        """When a period, by default the current one, starts, and when the next does; in UTC."""
        if self._address.rules.cycle == FUNCTION:
            raise InvalidInput("periods that a function names have no known bounds")
        period = self._period_at(None) if key is None else self._named(key)
        return to_datetime(period.start), to_datetime(period.end)

    @following
    async def keys(self) -> list[str]:
        """The periods that were written to and are still kept, oldest first."""
        address = self._address
        present = address.present()
        periods = await address.session.records(present, PERIOD, FOREVER)
        kept_from = address.timeline.kept_from(present)
        expired = [period for period in periods if (period.time or 0) < kept_from]
        waiting = await self._unsettled(expired) if address.rules.settles else []
        return [period.item for period in waiting + periods[len(expired) :]]

    @following
    async def _unsettled(self, periods: list[Record]) -> list[Record]:
        address = self._address
        wanted = [Record(SETTLED, "", period.item) for period in periods]
        settled = (await address.backend.fetch(address.whole, wanted)).records if wanted else []
        return [period for period, record in zip(periods, settled, strict=True) if not record.value]

    async def previous_ranks(self, players: Iterable[Entry | Key]) -> dict[Key, int | None]:
        """Each player's rank in the previous period, or None; in one call to the store."""
        check = self._address.layout.check_key
        keys = check_keys(players, lambda one: check(one.key if isinstance(one, Entry) else one))
        ranks = {entry.key: entry.rank for entry in await self.previous().among(keys)}
        return {key: ranks.get(key) for key in keys}

    async def settle(
        self, fn: Callable[[str, AsyncBoard], object], *, grace: Duration = DEFAULT_GRACE
    ) -> list[str]:
        """Hand each period that ended over `grace` ago to `fn(key, board)` once; return the keys.

        Oldest first, each is frozen, handed over and marked settled. If `fn` raises or its process
        dies, the period is offered again. If another process holds the oldest, that one carries on.
        """
        if not callable(fn):
            raise InvalidInput(f"fn must be a function of a key and a board, not {shown(fn)}")
        wait = check_duration(grace, "grace", 0)
        self._address.session.require_writable()
        settled: list[str] = []
        if await self._due(wait):
            async with self._address.backend.hold(self.name) as held:
                for period in await self._due(wait) if held else ():
                    if not await self._close(period, wait):
                        break
                    if inspect.isawaitable(result := fn(period.key, self._board(period))):
                        await result
                    if await self._mark_settled(period):
                        settled.append(period.key)
        return settled

    @following
    async def _due(self, wait: int) -> list[Period]:
        address = self._address
        if not address.rules.settles:
            raise InvalidInput(f"board {self.name!r} was not made with settles=True")
        calendar, present = address.timeline.calendar, address.present()
        before = calendar.at(address.backend.now() - wait).start
        ended = await self._unsettled(await address.session.records(present, PERIOD, before))
        return [calendar.at(period.time or 0) for period in ended]

    @following
    async def _close(self, period: Period, wait: int) -> bool:
        """Freeze a period, unless it is not over by the store's own clock."""
        scope = Scope(self._address.board, period.key, valid_from=period.end + wait)
        try:
            await self._address.session.write(
                [(scope, PutRecords([Record(FROZEN, "", period.key)]))]
            )
        except ClockMoved:
            return False
        return True

    @following
    async def _mark_settled(self, period: Period) -> bool:
        """Says whether this call did it. If a hold was lost, another may have come first."""
        scope, key = Scope(self._address.board, period.key), period.key
        steps = (
            RequireRecord(Record(PERIOD, "", key, time=period.start)),
            RequireRecord(Record(SETTLED, "", key, None)),
            PutRecords([Record(SETTLED, "", key), Record(FROZEN, "", key)]),
        )
        try:
            await self._address.session.write([(scope, step) for step in steps])
        except GuardFailed:
            return False
        return True

    async def _freezable(self) -> Scope:
        return self._address.whole

    def _period_at(self, when: When | None) -> Period:
        address = self._address
        instant = address.backend.now() if when is None else check_time(when, "when")
        return address.timeline.calendar.at(instant)

    def _named(self, key: str) -> Period:
        return self._address.timeline.calendar.named(key, self._address.backend.now())

    def _board(self, period: Period) -> AsyncBoard:
        return AsyncBoard(self._address.pin(period))
