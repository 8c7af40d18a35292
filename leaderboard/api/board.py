"""A board: the reads of a view, and every write."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Unpack

from leaderboard.api import submit
from leaderboard.api.address import following
from leaderboard.api.features import edits, feed, hiding, history, matches, parts, tournaments
from leaderboard.api.features.mirror import AsyncMirror, mirrored
from leaderboard.api.features.settle import Settling
from leaderboard.api.pending import Pending
from leaderboard.api.submit_many import BatchJob
from leaderboard.api.view import AsyncView
from leaderboard.backends.contract import CHUNK, GuardFailed, Scope, board_closed
from leaderboard.backends.operations import (
    PutRecords,
    RequireRecord,
)
from leaderboard.backends.records import FROZEN, HIDDEN, PERIOD, SETTLED, Record
from leaderboard.rules import policy
from leaderboard.rules.display import check_columns
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.feed import Change, Place
from leaderboard.rules.keywords import Update
from leaderboard.rules.results import KEEP, PastSubmit, Result, SegmentValues, SubmitOptions
from leaderboard.rules.submits import Items, check_part
from leaderboard.rules.times import SECOND, Duration, When, check_duration
from leaderboard.rules.values import Key, Number, Score, check_count, check_keys, check_text


class AsyncBoard(AsyncView):
    """A board, a rolling board, or one period of a periodic board: every read and write.

    In the costs, N is the number of players. Round trips are those to Redis; in a file, a write is
    committed before it returns.
    """

    async def submit(self, key: Key, score: Score, **options: Unpack[SubmitOptions]) -> Result:
        """Apply a score by the board's policy, and say what happened.

        - `update`: another policy, for this submit alone.
        - `at`: when the score was reached, as an aware datetime or Unix seconds.
        - `data`: JSON to keep with the score if it wins; None clears it.
        - `segments`: values to merge into the player's; None removes one.
        - `token`: makes the submit apply once. A repeat returns the first result.
        - `only`: "new" or "existing" players.
        - `expect`: raise Conflict unless this is the player's score; None if they must have none.
        - `overtaken`: how many of the entries just passed to put in the Result; up to 100.
        - `part`: the part that the score is for. A board with the rule `parts` requires it.

        Raises BoardClosed if the board takes no submits now. After a StoreError the outcome is
        unknown, so send it again with the same token.

        O(log N), one round trip. It reads first for parts, for attempts, and for a league's seat.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena", update="add")
        >>> for attempt in range(2):
        ...     result = await board.submit("ana", 30, token="match-81")
        >>> result.rank, result.score, result.replayed
        (1, 30, True)
        """
        result = self._fast.submit(key, score, options)
        return await self._submit(key, score, options) if result is None else result

    @following
    async def _submit(self, key: Key, score: Score, options: SubmitOptions) -> Result:
        address = self._address
        address.session.require_writable()
        submits = submit.BoardSubmits(address, [address.checker.submit(key, score, options)])
        (result,) = await submit.submit(address.session, [submits])
        self._renew_fast_path()
        return result

    async def revise(
        self, keys: Iterable[Key], fn: matches.Revision, *, token: str | None = None
    ) -> dict[Any, Result]:
        """Set the scores that `fn({key: Entry | None})` returns, as if no other write came between.

        `fn` is given up to 1,000 `keys`, and returns {key: score or Submission}. It is called again
        after a conflict, so it must have no other effect. A repeated `token` returns the first
        results without calling it. O(log N) for each key, two round trips for each try.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> results = await board.revise(["cy"], lambda now: {"cy": now["cy"].score * 4})
        >>> results["cy"].rank, results["cy"].score
        (1, 40)
        """
        self._address.session.require_writable()
        players = check_keys(keys, self._address.layout.check_key)
        if len(players) > CHUNK or not callable(fn):
            raise InvalidInput(f"revise takes up to {CHUNK:,} keys and a function, not {shown(fn)}")
        return await self._revise(
            players, fn, None if token is None else check_text(token, "token")
        )

    @following
    async def _revise(
        self, keys: list[Key], fn: matches.Revision, token: str | None
    ) -> dict[Key, Result]:
        return await matches.revise(self._address, keys, fn, token)

    @following
    async def set_score(
        self,
        key: Key,
        score: Score,
        *,
        at: When | None = None,
        data: Any = KEEP,
        part: str | None = None,
    ) -> Result:
        """Set a score outright, whatever the policy, also on a board that takes no submits.

        `at`, `data` and `part` are as in `submit`. O(log N), one round trip; two for a part.
        """
        address = self._address
        address.session.require_writable()
        given = {"at": at, "data": data, "part": part}
        checked = address.checker.submit(key, score, given, policy.CORRECT)
        return await edits.set_score(address, checked)

    @following
    async def history(self, key: Key, limit: int = 100) -> list[PastSubmit]:
        """Up to `limit` of the player's submits that are still kept, newest first, across periods.

        Needs the rule `history`. O(`limit` + periods), a few round trips.
        """
        address, limit = self._address, check_count(limit, "limit")
        return await history.list_submits(address, address.layout.check_key(key), limit)

    async def void(self, key: Key, id: str | None = None, *, token: str | None = None) -> Result:
        """Make the entry what it would be had a submit never come.

        Name the submit by its `id` in `history`, or by its `token`. Needs the rule `history`.
        O(log N + the player's history), a few round trips.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena", history=30 * 86_400)
        >>> result = await board.submit("ana", 30, token="fair")
        >>> result = await board.submit("ana", 9999, token="cheated")
        >>> (await board.void("ana", token="cheated")).score
        30
        """
        return await self._void(key, id, token, True)

    async def unvoid(self, key: Key, id: str | None = None, *, token: str | None = None) -> Result:
        """Let a voided submit, named by its `id` or `token`, count again.

        O(log N + the player's history), a few round trips.
        """
        return await self._void(key, id, token, False)

    @following
    async def _void(self, key: Key, id: str | None, token: str | None, voided: bool) -> Result:
        address = self._address
        address.session.require_writable()
        chosen, missing = history.choice(id, token)
        if not (
            results := await history.void([address], address.layout.check_key(key), chosen, voided)
        ):
            raise missing
        return results[self.name]

    @following
    async def attempts_left(self, key: Key) -> int:
        """How many more submits the board takes from this player; if periodic, in this period.

        Needs the rule `attempts`. O(1), one round trip.
        """
        return await tournaments.attempts_left(self._address, key)

    @following
    async def grant_attempts(self, key: Key, count: int = 1, *, token: str | None = None) -> int:
        """Give a player `count` more attempts, and return how many they then have left.

        A repeated `token` gives no more. Needs the rule `attempts`. O(1), up to three round trips.
        """
        self._address.session.require_writable()
        token = None if token is None else check_text(token, "token")
        return await tournaments.grant_attempts(
            self._address, key, check_count(count, "count"), token
        )

    async def settle(self, fn: Callable[[str, Any], object], *, grace: Duration = 0) -> list[str]:
        """Once the board closed `grace` ago, hand it to `fn(name, board)` once; return [name].

        It is frozen, handed over and marked settled. If `fn` raises or its process dies, it is
        offered again. While another process is at it, this returns [] at once.
        Needs the rule `settles`. O(1) beside `fn`, several round trips.
        """
        if self._address.rules.cycle:
            raise InvalidInput("call settle on the periodic board, not on one of its periods")
        settling = Settling(self._address, check_duration(grace, "grace", 0))
        return await settling.run(fn, lambda _: self)

    @property
    def settled(self) -> Pending[bool]:
        """Whether the board or period has been settled. O(1), one round trip."""
        return Pending(self._settled)

    @following
    async def _settled(self) -> bool:
        address = self._address
        scope = await address.readable()
        return bool((await address.session.record(scope, Record(SETTLED, "", scope.period))).value)

    def teams(self) -> AsyncView:
        """The ranking of the teams, whose keys are the values of the `teams` segment.

        The view is live, and has every read. O(1), no round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("xp", segments=("clan",), teams="clan")
        >>> for key in ("ana", "bo"):
        ...     result = await board.submit(key, 20, segments={"clan": "owls"})
        >>> await board.teams().score("owls")
        40
        """
        return self._teams()

    async def changes(
        self, after: str | None = None, limit: int = 1000, wait: Duration = 0
    ) -> list[Change]:
        """Up to `limit` changes of visible players' scores, oldest first, across periods.

        They follow the cursor `after`, or by default start with the oldest that is kept. If there
        is none yet, it waits up to `wait` for one. Raises FeedGap if some are missing.
        Needs the rule `feed`. O(log N + `limit`), one round trip and one more for each 1,000.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena", feed=86_400)
        >>> cursor = await board.feed_end()
        >>> result = await board.submit("ana", 30)
        >>> [(change.key, change.score, change.rank) for change in await board.changes(cursor)]
        [('ana', 30, 1)]
        """
        until = time.monotonic() + check_duration(wait, "wait", 0) / SECOND
        place = None if after is None else Place.of(after)
        return await self._changes(place, check_count(limit, "limit", 1), until)

    @following
    async def _changes(self, after: Place | None, limit: int, until: float) -> list[Change]:
        return await feed.changes(self._address, after, limit, until)

    @following
    async def feed_end(self) -> str:
        """The cursor of the newest change. Needs the rule `feed`. O(1), one round trip."""
        return (await feed.end(self._address)).cursor

    def mirror(self, max_age: Duration = 0.1) -> AsyncMirror:
        """A view of a Redis board that is held in this process, so reads cost as they do in memory.

        A read sees one moment, with every write that was acknowledged over `max_age` before it.
        If the mirror is older, the read catches up first, in a few round trips. The first read
        loads the board, in O(N), so keep the mirror. On memory or a file it is a plain view.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> mirror = board.mirror(max_age=0.1)
        >>> result = await board.submit("ana", 30)
        >>> await mirror.rank("ana")
        1
        """
        seconds = check_duration(max_age, "max_age", 0) / SECOND
        return AsyncMirror(mirrored(self._address, seconds))

    @following
    async def describe(self, *, title: Any = KEEP, columns: Any = KEEP) -> None:
        """Say how the board is shown: its `title`, and `columns`, a Column for each of a score's.

        What is left out stays, and None takes it away. O(1), two round trips.
        """
        address = self._address
        address.session.require_writable()
        changes: dict[str, Any] = {}
        if title is not KEEP:
            changes["title"] = None if title is None else check_text(title, "title")
        if columns is not KEEP:
            changes["columns"] = check_columns(columns, len(address.layout.signs))
        await edits.describe(address, changes)

    async def submit_many(
        self,
        items: Items,
        *,
        update: Update | None = None,
        token: str | None = None,
        part: str | None = None,
    ) -> int:
        """Apply `items` in order, and return how many: a mapping, (key, score)s or Submissions.

        All are checked first and the batch is atomic; on Redis, for each 1,000 items. One that is
        cut short raises BatchError. With a `token` it can then simply be sent again. `update` is
        another policy, for this batch alone. `part` is that of the items which name none.

        O(log N) for each item, one round trip for each 1,000.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> await board.rank("cy")
        3
        """
        self._address.session.require_writable()
        job = BatchJob(self._address, items, {"update": update, "part": part}, token)
        try:
            return await job.run()
        finally:
            self._move_to(job._address)

    @following
    async def amend(
        self, key: Key, *, data: Any = KEEP, segments: SegmentValues | None = None
    ) -> bool:
        """Change a player's `data` or `segments`, and not the score. Says whether they were there.

        Both are as in `submit`. O(log N), two round trips; more with the rule `history`.
        """
        address = self._address
        address.session.require_writable()
        key, options = (
            address.layout.check_key(key),
            address.checker.options(data=data, segments=segments),
        )
        return await edits.amend(address, key, options or policy.NO_OPTIONS)

    @following
    async def remove(self, key: Key, *, part: str | None = None) -> bool:
        """Take a player off the board, or only one `part` of their score. Says if it was there.

        O(log N), one round trip; up to three with the rule `history` or `parts`.
        """
        address = self._address
        address.session.require_writable()
        key = address.layout.check_key(key)
        if part is None:
            return await edits.remove(address, key)
        return await parts.remove(address, key, check_part(self.name, address.rules, part))

    @following
    async def parts(self, key: Key) -> dict[str, Any]:
        """The player's {part: score}, best first. The rule `parts` says how many count.

        O(their parts), one round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> series = await store.board("series", parts=2)
        >>> for race, points in {"spa": 4, "monza": 9, "imola": 6}.items():
        ...     result = await series.submit("ana", points, part=race)
        >>> await series.parts("ana"), await series.score("ana")
        ({'monza': 9, 'imola': 6, 'spa': 4}, 15)
        """
        address = self._address
        return await parts.scores_of(address, address.layout.check_key(key))

    @following
    async def remove_part(self, part: str) -> int:
        """Take a `part` from every player, as when a race is struck out. Counts those who had it.

        Writers go on: it is atomic for each 100 players, and after an error can be repeated.
        O(all players' parts), and two round trips for each 100 players.
        """
        address = self._address
        address.session.require_writable()
        return await parts.remove_part(address, check_part(self.name, address.rules, part))

    @following
    async def remove_between(self, low: Number | None, high: Number | None) -> int:
        """Remove everyone, hidden or not, with a first column from `low` to `high`; count them.

        Both bounds are inclusive, and None is open. O(log N) for each player removed. On Redis it
        takes one round trip, and is atomic, for each 1,000.
        """
        address = self._address
        address.session.require_writable()
        return await edits.remove_range(address, address.layout.between(low, high))

    async def clear(self) -> None:
        """Remove every entry. Rules, hidden marks and tokens stay. At most O(N).

        Two round trips, and one for each 1,000 terms of the names that an import indexed.
        """
        await self.remove_between(None, None)

    async def hide(self, key: Key) -> None:
        """Keep a player out of every list, count and rank, in all periods, until `unhide`.

        They keep their score and can submit. O(log N) for each kept period, one round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> await board.hide("ana")
        >>> await board.rank("bo"), await board.rank("ana"), await board.score("ana")
        (1, None, 30)
        """
        await self._put_record(Record(HIDDEN, self._address.layout.check_key(key)))

    async def unhide(self, key: Key) -> None:
        """Give a hidden player their place back. O(log N) for each kept period, two round trips."""
        address = self._address
        address.session.require_writable()
        step = await hiding.unhide_on_board(address.session, address.layout.check_key(key))
        await address.session.write([(address.present(), step)])

    @following
    async def freeze(self) -> None:
        """Refuse submits from now on, with BoardClosed. Moderation still works.

        On a periodic board it closes all periods; on one period's board, only that one.
        O(1), one round trip; two for one period.
        """
        address = self._address
        address.session.require_writable()
        scope = await self._freezable()
        records = [Record(FROZEN, "", scope.period)]
        period = Record(PERIOD, "", scope.period, time=scope.start)
        if scope.period and not (await address.session.record(scope, period)).value:
            if scope.expired or address.scope().expired or address.closure(scope):
                return
            records.append(period)  # So that it expires, and is settled, as any other.
        await address.session.write([(scope, PutRecords(records))])

    @following
    async def unfreeze(self) -> None:
        """Take submits again. What is settled cannot: it raises BoardClosed.

        O(1), one round trip.
        """
        address = self._address
        address.session.require_writable()
        scope = await self._freezable()
        unsettled = RequireRecord(Record(SETTLED, "", scope.period, None))
        reopen = PutRecords([Record(FROZEN, "", scope.period, None)])
        try:
            await address.session.write([(scope, unsettled), (scope, reopen)])
        except GuardFailed:
            raise board_closed(replace(scope, closed="is settled")) from None

    async def _freezable(self) -> Scope:
        return await self._address.readable()

    @following
    async def _put_record(self, record: Record) -> None:
        address = self._address
        address.session.require_writable()
        await address.session.write([(address.present(), PutRecords([record]))])
