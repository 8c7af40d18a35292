"""Periodic boards: one board for each day, week or season, under one name."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from leaderboard.api.address import Address, PeriodAddress, following
from leaderboard.api.board import AsyncBoard
from leaderboard.api.features.settle import Settling, unsettled
from leaderboard.backends.contract import Scope, before_time
from leaderboard.backends.records import PERIOD
from leaderboard.rules.calendars import Period
from leaderboard.rules.errors import InvalidInput
from leaderboard.rules.results import Entry, Result, SubmitOptions
from leaderboard.rules.times import FOREVER, Duration, When, check_duration, check_time, to_datetime
from leaderboard.rules.values import Key, Score, check_keys

DEFAULT_GRACE = timedelta(minutes=5)
_BEFORE = object()
_NO_PERIOD = Period("", 0, 0)


class AsyncPeriodicBoard(AsyncBoard):
    """Reads and edits go to the current period; a submit goes to the period that holds its time.

    Where the cycle is a list of moments, which can be altered, a call that is said to need no round
    trip takes one, as `rules` does.
    """

    _address: PeriodAddress
    _period_class: type[AsyncBoard] = AsyncBoard
    _present = _last_asked = _NO_PERIOD  # As they were at the last look.

    def current(self) -> AsyncBoard:
        """The period that is current now. It stays that period when the next begins.

        O(1), no round trip.
        """
        self._follow_seasons()
        return self._board(self._present_period())

    def previous(self) -> AsyncBoard:
        """The period before the current one. O(1), no round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> weekly = await store.periodic("arena:weekly", cycle="weekly")
        >>> result = await weekly.submit("ana", 30)
        >>> await weekly.previous().top()
        []
        """
        self._follow_seasons()
        present = self._present_period()
        board: AsyncBoard | None = self._views.get((_BEFORE, present))
        if board is None:
            board = self._board(self._address.timeline.calendar.before(present))
            self._views.keep((_BEFORE, present), board)
        return board

    def at(self, when: When) -> AsyncBoard:
        """The period that holds `when`, an aware datetime or Unix seconds. O(1), no round trip."""
        self._follow_seasons()
        return self._board(self._period_at(when))

    def period(self, key: str) -> AsyncBoard:
        """The period with this `key`, such as "2026-W53". Reading it creates nothing.

        O(1), no round trip.
        """
        self._follow_seasons()
        board: AsyncBoard | None = self._views.get(key) if type(key) is str else None
        if board is None:
            board = self._board(self._named(key))
            if not self._address.timeline.by_function:
                self._views.keep(key, board)
        return board

    def key(self, when: When | None = None) -> str:
        """The key of the period that holds `when`, or of the current one. O(1), no round trip."""
        self._follow_seasons()
        return self._period_at(when).key

    def bounds(self, key: str | None = None) -> tuple[datetime, datetime]:
        """When the period `key`, by default the current one, starts, and when the next does.

        Both are in UTC. O(1), no round trip.
        """
        if self._address.rules.has_cycle_function:
            raise InvalidInput("periods that a function names have no known bounds")
        self._follow_seasons()
        period = self._period_at(None) if key is None else self._named(key)
        return to_datetime(period.start), to_datetime(period.end)

    @following
    async def keys(self) -> list[str]:
        """The periods that were written to and are still kept, oldest first.

        O(periods), one round trip for each 1,000.
        """
        address = self._address
        present = address.present()
        periods = await address.session.records(present, PERIOD, before_time(FOREVER))
        kept_from = address.timeline.kept_from(present)
        expired = [period for period in periods if (period.time or 0) < kept_from]
        waiting = await unsettled(address, expired) if address.rules.settles else []
        return [period.item for period in waiting + periods[len(expired) :]]

    async def previous_ranks(self, players: Iterable[Entry | Key]) -> dict[Any, int | None]:
        """The rank in the previous period, or None, of each of `players`: entries or keys.

        O(log N) for each player, one round trip.
        """
        check = self._address.layout.check_key
        keys = check_keys(players, lambda one: check(one.key if isinstance(one, Entry) else one))
        ranks = {entry.key: entry.rank for entry in await self.previous().among(keys)}
        return {key: ranks.get(key) for key in keys}

    async def settle(
        self, fn: Callable[[str, Any], object], *, grace: Duration = DEFAULT_GRACE
    ) -> list[str]:
        """Hand each period that ended over `grace` ago to `fn(key, board)` once; return the keys.

        Oldest first, each is frozen, handed over and marked settled. If `fn` raises or its process
        dies, the period is offered again. If another process holds the oldest, that one carries on.
        Needs the rule `settles`. O(periods) beside `fn`, several round trips for each one settled.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> weekly = await store.periodic("arena:weekly", cycle="weekly", settles=True)
        >>> result = await weekly.submit("ana", 30, at=1_700_000_000)
        >>> await weekly.settle(lambda key, board: print("pay the winners of", key))
        pay the winners of 2023-W46
        ['2023-W46']
        """
        settling = Settling(self._address, check_duration(grace, "grace", 0))
        return await settling.run(fn, lambda period: self.at(to_datetime(period.start)))

    async def _submit(self, key: Key, score: Score, options: SubmitOptions) -> Result:
        """One that is dated in another period may still take that period's fast path."""
        address = self._address
        if options.get("at") is not None and address.backend.has_fast_paths:
            with suppress(InvalidInput):
                board = self._board(self._period_at(options["at"]))
                if (result := board._fast.submit(key, score, options)) is not None:
                    return result
                board._renew_fast_path()
        return await super()._submit(key, score, options)

    async def _freezable(self) -> Scope:
        return self._address.whole

    def _follow_seasons(self) -> None:
        """Of all calendars, only theirs can be altered. As for `rules`, that takes a look."""
        if self._address.rules.season_bounds:
            self._move_to(self._address.renewed_now())

    def _move_to(self, address: Address) -> None:
        if address is not self._address:
            super()._move_to(address)
            self._present = self._last_asked = _NO_PERIOD

    def _present_period(self) -> Period:
        address, period = self._address, self._present
        now = address.backend.now()
        if not period.start <= now < period.end or address.timeline.by_function:
            period, before = address.timeline.calendar.at(now), period
            if period.key != before.key:  # Or the views of past periods would pile up.
                self._views.clear()
            self._present = period
        return period

    def _period_at(self, when: When | None) -> Period:
        if when is None:
            return self._present_period()
        instant, period = check_time(when, "when"), self._last_asked
        if not period.start <= instant < period.end or self._address.timeline.by_function:
            period = self._last_asked = self._address.timeline.calendar.at(instant)
        return period

    def _named(self, key: str) -> Period:
        return self._address.timeline.calendar.named(key, self._address.backend.now())

    def _board(self, period: Period) -> AsyncBoard:
        board: AsyncBoard | None = self._views.get(period)
        if board is None:
            if self._address.timeline.knows_present:
                self._present_period()
            board = self._period_class(self._address.pin(period))
            self._views.keep(period, board)
        return board
