"""Deletes what has expired, now and then, ahead of a submit.

The clock alone hides what has expired. It is deleted by an earlier reading of the clock, once a
later one has confirmed that, so a clock that is wrong for a while destroys nothing.
"""

from contextlib import suppress
from random import SystemRandom

from leaderboard.api.features import league_seats
from leaderboard.api.session import Session
from leaderboard.api.timeline import Timeline
from leaderboard.backends.contract import STORE, Batch, Definition, Scope, before_time
from leaderboard.backends.operations import ExpireRecords, ExpireSteps, PutRecords
from leaderboard.backends.records import (
    ATTEMPTS,
    BATCH,
    CLEARED,
    CLOCK,
    FEED,
    FROZEN,
    HISTORY,
    PARTS,
    PERIOD,
    SETTLED,
    TOKEN,
    Record,
)
from leaderboard.rules.errors import LeaderboardError, RulesMismatch, UnknownBoard
from leaderboard.rules.times import DAY, FOREVER, HOUR, MINUTE, NEVER, Interval

AT_ONCE = 200  # Things of one kind that are deleted in one write.
SWEPT_AT_ONCE = 10  # Visits to other boards ahead of one submit, each of which deletes as many.


class Expiry:
    """Deletes what has expired on one board. A batch of many submits deletes as many more."""

    def __init__(self, session: Session, board: Definition) -> None:
        self.not_due = NEVER
        self._session = session
        self._board = board
        self._scope = Scope(board, as_stored=True)

    async def run_if_due(self, submits: int) -> None:
        now = self._session.backend.now()
        if self.not_due.holds(now):
            return
        self.not_due = Interval.after(now)  # Other callers need not do the same.
        reading = await _read_clock_record(self._session, self._board, now)
        if _is_confirmed(reading, now):
            for _ in range(1 + submits // AT_ONCE):
                if await self.delete_some(reading.value):
                    break
            else:
                self.not_due = NEVER
                return
        await _renew_clock_record(self._session, self._board, reading, now)

    async def delete_some(self, then: int) -> bool:
        """Delete some of what had expired by `then`, and say whether that was all."""
        rules = self._board.rules
        periods = await self._expired_periods(then) if rules.keep else []
        for period in periods if rules.tiers else ():
            if not await league_seats.fix_moves(self._session, self._board, period, AT_ONCE):
                return False
        # Without the rule, what is left of an earlier history has all expired.
        history_from = then - rules.history_span + 1 if rules.history else FOREVER
        kept_from = {TOKEN: then + 1, BATCH: then + 1, HISTORY: history_from, CLEARED: history_from}
        if rules.feed:
            kept_from[FEED] = then - rules.feed_span + 1
        if rules.keep:
            kept_from[ATTEMPTS] = self._periods_kept_from(then)
        if rules.keep and rules.parts:
            kept_from[PARTS] = min(kept_from[ATTEMPTS], await self._first_start(without=periods))
        batch: Batch = [
            (self._scope, ExpireRecords(kind, time, AT_ONCE)) for kind, time in kept_from.items()
        ]
        if rules.window:
            steps = ExpireSteps(rules.layout.oldest_step(then), AT_ONCE)
            batch = [*batch, (Scope(self._board), steps)]
        counts = await self._session.write([*batch, *self._deleting(periods)])
        return max(len(periods), *counts) < AT_ONCE

    async def delete_all(self, then: int) -> None:
        while not await self.delete_some(then):
            pass

    def _periods_kept_from(self, then: int) -> int:
        timeline = Timeline(self._board, None)
        return timeline.kept_from(timeline.present(then))

    async def _first_start(self, without: list[str]) -> int:
        """Of the other periods. One that waits to be settled may be older than `keep`."""
        async for page in self._session.backend.records(self._scope, PERIOD, before_time(FOREVER)):
            for period in page:
                if period.item not in without:
                    return period.time or 0
        return FOREVER

    async def _expired_periods(self, then: int) -> list[str]:
        backend, expired = self._session.backend, before_time(self._periods_kept_from(then))
        periods: list[str] = []
        async for page in backend.records(self._scope, PERIOD, expired):
            if self._board.rules.settles:  # A period is kept until it is settled.
                wanted = [Record(SETTLED, "", period.item) for period in page]
                page = (await backend.fetch(self._scope, wanted)).records
            periods += (record.item for record in page if record.value)
            if len(periods) >= AT_ONCE:
                break
        return periods[:AT_ONCE]

    def _deleting(self, periods: list[str]) -> Batch:
        """That a period was settled stays on record, so that it is never paid twice."""
        kinds = [PERIOD] if self._board.rules.settles else [PERIOD, FROZEN]
        return [
            (Scope(self._board, key), PutRecords([Record(kind, "", key, None) for kind in kinds]))
            for key in periods
        ]


async def sweep_if_due(session: Session) -> None:
    """Visit a few of the store's boards, as one that gets no more submits deletes nothing."""
    sweep, now = session.sweep, session.backend.now()
    if sweep.not_due.holds(now):
        return
    sweep.not_due = Interval.after(now)
    try:
        await _sweep(session, now)
    except LeaderboardError:  # Trouble on another board or shard must not fail this submit.
        sweep.not_due, sweep.deletes_by = Interval.after(now, HOUR), None
        del sweep.boards_left[-1:]


async def _sweep(session: Session, now: int) -> None:
    sweep, then = session.sweep, session.sweep.deletes_by
    if then is None or then > now:
        reading = await _read_clock_record(session, STORE, now)
        await _renew_clock_record(session, STORE, reading, now)
        if not _is_confirmed(reading, now):
            return
        then = reading.value
    if not sweep.boards_left:
        names = await session.backend.names()
        sweep.boards_left = SystemRandom().sample(names, len(names))  # Each process has its order.
    sweep.deletes_by, is_done = None, True
    for _ in range(SWEPT_AT_ONCE):
        for name in sweep.boards_left[-1:]:
            is_done = True
            with suppress(RulesMismatch, UnknownBoard):
                if board := await session.backend.define(name):
                    is_done = await Expiry(session, board).delete_some(then)
                    is_done = is_done and await session.backend.tidy(board, AT_ONCE) < AT_ONCE / 4
            if is_done:
                del sweep.boards_left[-1:]
    if not is_done:
        sweep.not_due, sweep.deletes_by = NEVER, then


async def _read_clock_record(session: Session, board: Definition, now: int) -> Record:
    """The last reading. Where there is none, the time of the last score shows a jump too."""
    fetched = await session.backend.fetch(Scope(board, as_stored=True), [Record(CLOCK)])
    (reading,) = fetched.records
    if reading.value is not None:
        return reading
    is_new = board is not STORE and fetched.stamp == -FOREVER
    return reading._replace(time=now if is_new else fetched.stamp)


def _is_confirmed(reading: Record, now: int) -> bool:
    return reading.value is not None and now >= (reading.time or reading.value + MINUTE)


async def _renew_clock_record(
    session: Session, board: Definition, reading: Record, now: int
) -> None:
    """Note the present reading, unless the last one still waits to be confirmed."""
    last = reading.time if reading.value is None else reading.value
    if reading.value is not None and reading.value <= now and not _is_confirmed(reading, now):
        return
    jumped = now - (last or 0) > DAY
    noted = Record(CLOCK, value=now, time=now + (DAY if jumped else MINUTE))
    await session.write([(Scope(board, as_stored=True), PutRecords([noted]))])
