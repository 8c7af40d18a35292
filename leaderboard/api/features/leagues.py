"""Leagues: periodic boards whose players compete in cohorts, and move between tiers."""

from typing import TYPE_CHECKING

from leaderboard.api.address import PeriodAddress, following
from leaderboard.api.board import AsyncBoard
from leaderboard.api.features import league_seats
from leaderboard.api.features.periods import AsyncPeriodicBoard
from leaderboard.api.session import Transaction
from leaderboard.api.view import AsyncView
from leaderboard.backends.contract import DECLINED, GuardFailed, Span
from leaderboard.backends.records import SEAT, Record
from leaderboard.rules.leagues import LastSeat, move, tier_of
from leaderboard.rules.results import Seat
from leaderboard.rules.rows import COHORT_COLUMN, SCORE, SEGMENTS
from leaderboard.rules.times import When
from leaderboard.rules.values import Key, check_choice

_NOBODY = "-"  # No cohort has this name.


class AsyncCohort(AsyncView):
    """The players who compete with each other in one period of a league."""

    @property
    def id(self) -> str:
        """Such as "gold-3"; empty for the cohort of a player who has none. O(1), no round trip."""
        segment = self._address.segment
        return segment[1] if segment and segment[1] != _NOBODY else ""

    @property
    def tier(self) -> str:
        """The name of the cohort's tier. O(1), no round trip."""
        return tier_of(self.id)


class AsyncLeaguePeriod(AsyncBoard):
    """One period of a league."""

    _address: PeriodAddress
    _pinned: PeriodAddress | None = None  # To the period of the last cohort that was asked for.

    async def seat(self, key: Key) -> Seat | None:
        """The player's tier, cohort, rank in it and move; None before they play.

        O(log N), two round trips.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> league = await store.league("xp", cycle="weekly", tiers=("tin", "gold"), size=30)
        >>> result = await league.submit("ana", 30)
        >>> await league.seat("ana")
        Seat(tier='tin', cohort='tin-1', rank=1, move=0)
        """
        seat = self._fast.find(key, "seat")
        return await self._seat(key) if seat is DECLINED else seat

    @following
    async def _seat(self, key: Key) -> Seat | None:
        self._renew_fast_path()
        address = self._address
        key, scope = address.layout.check_key(key), await address.readable()
        rows, _ = await address.backend.lookup(scope, None, [key], address.rules.ranks)
        if not rows:
            return None
        tier = tier_of(cohort := rows[0][0][SEGMENTS][COHORT_COLUMN])
        found = await address.backend.slice(scope, (COHORT_COLUMN, cohort), Span(1, around=key))
        if not found.rows:
            return Seat(tier, cohort, None, 0)
        way = move(address.rules, tier, found.position, found.total, found.rows[0][SCORE])
        return Seat(tier, cohort, found.rank, way)

    async def cohort(self, key: Key) -> AsyncCohort:
        """The player's cohort, which stays with this period. It is empty before they play.

        O(log N), one round trip.
        """
        fast, address = self._fast, self._pinned
        name = fast.find(key, "cohort")
        if name is DECLINED or not address or not address.is_pinned_to(fast.scope):
            return await self._cohort(key)
        segment = COHORT_COLUMN, name or _NOBODY
        return AsyncCohort(address.narrowed(segment), fast.narrowed(address.rules, segment))

    @following
    async def _cohort(self, key: Key) -> AsyncCohort:
        self._renew_fast_path()
        address = self._pinned = self._address.fixed()
        key, scope = address.layout.check_key(key), await address.readable()
        rows, _ = await address.backend.lookup(scope, None, [key], address.rules.ranks)
        name = rows[0][0][SEGMENTS][COHORT_COLUMN] if rows else _NOBODY
        return AsyncCohort(address.narrowed((COHORT_COLUMN, name)))

    @following
    async def cohorts(self) -> list[AsyncCohort]:
        """All cohorts that have a ranked player, from the lowest tier.

        O(log N) for each cohort, one round trip for each 1,000.
        """
        address = self._address.fixed()
        names = await address.read(
            lambda backend, scope: backend.segment_values(scope, COHORT_COLUMN)
        )
        tiers = address.rules.tiers
        names.sort(key=lambda name: (tiers.index(tier_of(name)), len(name), name))
        return [AsyncCohort(address.narrowed((COHORT_COLUMN, name))) for name in names]


class AsyncLeague(AsyncLeaguePeriod, AsyncPeriodicBoard):
    """A submit's ranks are those in the player's cohort. Other reads span the whole league."""

    _period_class = AsyncLeaguePeriod

    if TYPE_CHECKING:

        def current(self) -> AsyncLeaguePeriod: ...
        def previous(self) -> AsyncLeaguePeriod: ...
        def at(self, when: When) -> AsyncLeaguePeriod: ...
        def period(self, key: str) -> AsyncLeaguePeriod: ...

    @following
    async def tier(self, key: Key) -> str:
        """The tier in which the player sits, or would sit if they played now.

        O(log N), one round trip; a few if the player has no seat in this period.
        """
        address = self._address
        session, present = address.session, address.present()
        wanted = Record(SEAT, address.layout.check_key(key))

        async def read(_: Transaction) -> str:
            record = await session.record(present, wanted)
            if (last := LastSeat.of(address.rules, record.value)).period == present.period:
                return last.tier
            tier = (await league_seats.next_tiers(session, present, [record]))[record.key]
            if address.rules.keep and await session.record(present, wanted) != record:
                raise GuardFailed  # Its period may have been deleted between the two reads.
            return tier

        return await session.transact([], read)

    @following
    async def place(self, key: Key, tier: str) -> None:
        """Set the `tier` of the player's next seat. One that they already have stays.

        O(1), two round trips.
        """
        address = self._address
        session, scope = address.session, address.stored
        session.require_writable()
        wanted = Record(SEAT, address.layout.check_key(key))
        tier = check_choice(tier, "tier", address.rules.tiers)

        async def place(transaction: Transaction) -> None:
            old = await session.record(scope, wanted)
            seat = LastSeat(*old.value) if old.value else LastSeat(tier)
            new = old._replace(value=tuple(seat._replace(placed=tier)))
            await transaction.replace(scope, [old], [new])

        await session.transact([address.board], place)
