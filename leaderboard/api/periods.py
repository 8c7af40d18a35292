"""Periodic boards: one board for each day, week or season, under one name."""

import inspect
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import partial

from leaderboard.api.address import PeriodAddress, in_time
from leaderboard.api.boards import AsyncBoard
from leaderboard.backends.contract import ClockMoved, Scope
from leaderboard.rules.calendars import Period
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.records import Entry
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
        if self.rules.cycle == FUNCTION:
            raise InvalidInput("periods that a function names have no known bounds")
        period = self._period_at(None) if key is None else self._named(key)
        return to_datetime(period.start), to_datetime(period.end)

    async def keys(self) -> list[str]:
        """The periods that were written to and are still kept, oldest first."""
        states = await in_time(lambda: self._backend.periods(self._address.board_scope()))
        return [state.key for state in states]

    async def previous_ranks(self, players: Iterable[Entry | Key]) -> dict[Key, int | None]:
        """Each player's rank in the previous period, or None; in one call to the store."""
        check = self._layout.check_key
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
        if not self.rules.settles:
            raise InvalidInput(f"board {self.name!r} was not made with settles=True")
        if not callable(fn):
            raise InvalidInput(f"fn must be a function of a key and a board, not {shown(fn)}")
        wait = check_duration(grace, "grace", 0)
        address = self._address
        address.session.require_writable()
        settled: list[str] = []
        for state in await in_time(lambda: self._backend.periods(address.board_scope())):
            if state.settled:
                continue
            period = address.timeline.calendar.at(state.start)
            scope = Scope(
                self.name, self.rules, period.key, period.start, valid_from=period.end + wait
            )
            if not await self._settle_one(
                scope, partial(fn, period.key, self._board(period)), settled
            ):
                break
        return settled

    async def _settle_one(self, scope: Scope, fn: Callable[[], object], settled: list[str]) -> bool:
        """Says whether to go on to the next period."""
        if self._address.now() < scope.valid_from:
            return False
        try:
            async with self._backend.hold(scope) as state:
                if state and not state.settled:
                    if inspect.isawaitable(result := fn()):
                        await result
                    settled.append(scope.period)
        except ClockMoved:
            return False
        return state is not None

    async def _set_frozen(self, frozen: bool) -> None:
        self._address.session.require_writable()
        await self._backend.freeze(self._address.whole, frozen)

    def _period_at(self, when: When | None) -> Period:
        address = self._address
        instant = address.now() if when is None else check_time(when, "when")
        return address.timeline.calendar.at(instant)

    def _named(self, key: str) -> Period:
        return self._address.timeline.calendar.named(key, self._address.now())

    def _board(self, period: Period) -> AsyncBoard:
        return AsyncBoard(self._address.pin(period))
