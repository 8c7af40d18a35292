"""A board: the reads of a view, and every write."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar, Unpack

from leaderboard.api.address import PeriodAddress, in_time
from leaderboard.api.views import AsyncView
from leaderboard.api.writes import Items, check_batch, check_options, time_of, to_result
from leaderboard.backends.contract import Outcome, Write
from leaderboard.rules.errors import LeaderboardError
from leaderboard.rules.policy import NO_OPTIONS
from leaderboard.rules.records import KEEP, Result, SegmentValues, SubmitOptions
from leaderboard.rules.rows import Range
from leaderboard.rules.ruleset import Update
from leaderboard.rules.values import Key, Number, Score

T = TypeVar("T")


class AsyncBoard(AsyncView):
    """A board, a rolling board, or one period of a periodic board."""

    async def submit(self, key: Key, score: Score, **options: Unpack[SubmitOptions]) -> Result:
        """Apply a score by the board's policy, and say what happened. O(log n).

        update: another policy, for this submit alone.
        at: when the score was reached, as an aware datetime or Unix seconds.
        data: JSON to keep with the score if it wins; None clears it.
        segments: values to merge into the player's; None removes one.
        token: makes the submit apply once. A repeat returns the first result.
        only: "new" or "existing" players.
        """
        address, layout = self._address, self._layout
        address.session.require_writable()
        checked = check_options(address, **options) if options else None
        outcomes = await self._submit([(layout.check_key(key), layout.head(score), checked)], True)
        return to_result(layout, outcomes[0])

    async def submit_many(self, items: Items, *, update: Update | None = None) -> int:
        """Apply a mapping, (key, score) pairs or Submissions in order, and return how many.

        All are checked first and the batch is atomic. On Redis that holds for each 1,000 items,
        and an error after the first thousand says how many were applied.
        """
        self._address.session.require_writable()
        writes = check_batch(self._address, items, update)
        limit = self._backend.batch_limit
        if (
            len(writes) > limit
            and isinstance(self._address, PeriodAddress)
            and self._address.pinned
        ):
            self._address.scopes(map(time_of, writes))  # Refuses a time outside the period.
        for start in range(0, len(writes), limit):
            try:
                await self._submit(writes[start : start + limit], False)
            except LeaderboardError as error:
                if len(writes) <= limit:
                    raise
                progress = f"the first {start} of {len(writes)} items were applied"
                raise type(error)(f"{error} ({progress})") from error
        return len(writes)

    def _submit(self, writes: Sequence[Write], ranked: bool) -> Awaitable[list[Outcome]]:
        address = self._address
        if not isinstance(address, PeriodAddress):
            return self._backend.submit([address.whole] * len(writes), writes, ranked)
        return in_time(
            lambda: self._backend.submit(address.scopes(map(time_of, writes)), writes, ranked)
        )

    async def amend(
        self, key: Key, *, data: Any = KEEP, segments: SegmentValues | None = None
    ) -> bool:
        """Change a player's data or segments, and not the score. Says whether the key was there."""
        amendment = check_options(self._address, data=data, segments=segments) or NO_OPTIONS
        return await self._write(self._backend.edit, self._layout.check_key(key), amendment)

    async def remove(self, key: Key) -> bool:
        """Take a player off the board. Says whether the key was there."""
        return await self._write(self._backend.edit, self._layout.check_key(key), None)

    async def remove_between(self, low: Number | None, high: Number | None) -> int:
        """Remove everyone, hidden or not, with a first column from `low` to `high`; count them."""
        return await self._write(self._backend.clear, self._layout.between(low, high))

    async def clear(self) -> None:
        """Remove every entry. Rules, hidden marks and tokens stay."""
        await self._write(self._backend.clear, Range())

    async def hide(self, key: Key) -> None:
        """Keep a player out of every list, count and rank, in all periods, until `unhide`."""
        await self._write(self._backend.mark, self._layout.check_key(key), "hide")

    async def unhide(self, key: Key) -> None:
        """Give a hidden player their place back."""
        await self._write(self._backend.mark, self._layout.check_key(key), "unhide")

    async def freeze(self) -> None:
        """Refuse submits from now on, with BoardClosed. Moderation still works."""
        await self._set_frozen(True)

    async def unfreeze(self) -> None:
        """Take submits again. A settled period stays frozen."""
        await self._set_frozen(False)

    async def _set_frozen(self, frozen: bool) -> None:
        await self._write(self._backend.freeze, frozen)

    def _write(self, operation: Callable[..., Awaitable[T]], *args: Any) -> Awaitable[T]:
        self._address.session.require_writable()
        return self._address.call(operation, *args)
