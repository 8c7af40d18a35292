"""A board: the reads of a view, and every write."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

from leaderboard.api.address import following
from leaderboard.api.batches import BatchJob
from leaderboard.api.views import AsyncView
from leaderboard.api.writes import Items, check_options, time_of
from leaderboard.backends.contract import CHUNK, GuardFailed, Scope
from leaderboard.backends.operations import (
    Operation,
    PutRecords,
    PutRows,
    RemoveRange,
    RequireRecord,
    RequireRow,
    Submit,
)
from leaderboard.backends.records import FROZEN, HIDDEN, PERIOD, SETTLED, Record
from leaderboard.rules import policy
from leaderboard.rules.results import KEEP, Result, SegmentValues, SubmitOptions
from leaderboard.rules.rows import Range
from leaderboard.rules.ruleset import Update
from leaderboard.rules.values import Key, Number, Score


class AsyncBoard(AsyncView):
    """A board, a rolling board, or one period of a periodic board."""

    @following
    async def submit(self, key: Key, score: Score, **options: Unpack[SubmitOptions]) -> Result:
        """Apply a score by the board's policy, and say what happened. O(log n).

        update: another policy, for this submit alone.
        at: when the score was reached, as an aware datetime or Unix seconds.
        data: JSON to keep with the score if it wins; None clears it.
        segments: values to merge into the player's; None removes one.
        token: makes the submit apply once. A repeat returns the first result.
        only: "new" or "existing" players.
        """
        address = self._address
        address.session.require_writable()
        checked = check_options(address, **options) if options else None
        write = address.layout.check_key(key), address.layout.sort_score(score), checked
        if address.expires or (checked and checked.token):
            await address.upkeep.run_if_due(1)
        batch = [(address.scope(time_of(write)), Submit([write]))]
        result: Result = (await address.session.write(batch, True))[0]
        return result

    async def submit_many(
        self, items: Items, *, update: Update | None = None, token: str | None = None
    ) -> int:
        """Apply a mapping, (key, score) pairs or Submissions in order, and return how many.

        All are checked first and the batch is atomic; on Redis, for each 1,000 items. One that is
        cut short raises BatchError. With a `token` it can then simply be sent again.
        """
        self._address.session.require_writable()
        job = BatchJob(self._address, items, update, token)
        try:
            return await job.run()
        finally:
            self._address = job._address

    @following
    async def amend(
        self, key: Key, *, data: Any = KEEP, segments: SegmentValues | None = None
    ) -> bool:
        """Change a player's data or segments, and not the score. Says whether the key was there."""
        address = self._address
        address.session.require_writable()
        rules, key = address.rules, address.layout.check_key(key)
        options = check_options(address, data=data, segments=segments) or policy.NO_OPTIONS
        while True:
            scope = await address.readable()
            stored = replace(scope, as_stored=True, memo=None)
            found, _ = await address.backend.lookup(stored, None, [key], rules.ranks)
            if not found:
                return False
            old = found[0][0]
            new = policy.amend(address.layout, rules.update, old, options)
            with suppress(GuardFailed):
                await address.session.write(
                    [(scope, RequireRow(key, old)), (scope, PutRows([new]))]
                )
                return True

    @following
    async def remove(self, key: Key) -> bool:
        """Take a player off the board. Says whether the key was there."""
        return await self._edit(PutRows(removed=[self._address.layout.check_key(key)])) == [1]

    @following
    async def remove_between(self, low: Number | None, high: Number | None) -> int:
        """Remove everyone, hidden or not, with a first column from `low` to `high`; count them."""
        address = self._address
        address.session.require_writable()
        within = address.layout.between(low, high)
        scope, counts = await address.readable(), [CHUNK]
        while counts[-1] == CHUNK:
            counts += await address.session.write([(scope, RemoveRange(within))])
            if address.backend.local or within == Range():
                break
            scope = Scope(scope.board, scope.period)  # Once begun, finish in the same period.
        return sum(counts[1:])

    @following
    async def clear(self) -> None:
        """Remove every entry. Rules, hidden marks and tokens stay."""
        await self._edit(RemoveRange())

    async def hide(self, key: Key) -> None:
        """Keep a player out of every list, count and rank, in all periods, until `unhide`."""
        await self._put_record(Record(HIDDEN, self._address.layout.check_key(key)))

    async def unhide(self, key: Key) -> None:
        """Give a hidden player their place back."""
        await self._put_record(Record(HIDDEN, self._address.layout.check_key(key)).absent())

    @following
    async def freeze(self) -> None:
        """Refuse submits from now on, with BoardClosed. Moderation still works."""
        address = self._address
        address.session.require_writable()
        scope = await self._freezable()
        records = [Record(FROZEN, "", scope.period)]
        period = Record(PERIOD, "", scope.period, time=scope.start)
        if scope.period and not (await address.session.record(scope, period)).value:
            if scope.expired or address.scope().expired:
                return
            records.append(period)  # So that it expires, and is settled, as any other.
        await address.session.write([(scope, PutRecords(records))])

    @following
    async def unfreeze(self) -> None:
        """Take submits again. A settled period stays frozen."""
        address = self._address
        address.session.require_writable()
        scope = await self._freezable()
        unsettled = RequireRecord(Record(SETTLED, "", scope.period, None))
        reopen = PutRecords([Record(FROZEN, "", scope.period, None)])
        with suppress(GuardFailed):
            await address.session.write([(scope, unsettled), (scope, reopen)])

    async def _freezable(self) -> Scope:
        return await self._address.readable()

    @following
    async def _put_record(self, record: Record) -> None:
        address = self._address
        address.session.require_writable()
        await address.session.write([(address.present(), PutRecords([record]))])

    async def _edit(self, operation: Operation) -> list[Any]:
        address = self._address
        address.session.require_writable()
        return await address.session.write([(await address.readable(), operation)])
