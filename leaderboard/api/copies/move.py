"""Takes a memory or file store to another store, while writers go on.

It is a copy that keeps following its source. For the last changes it pauses all writers. The one
write that ends this pause marks the source as moved, and fails if a waiting writer was first.
"""

import os
from contextlib import AsyncExitStack, suppress
from math import inf

from leaderboard.api.copies.arrival import Arrival, Notes, name_taken
from leaderboard.api.copies.backlog import Changes
from leaderboard.api.copies.read import MOST_READS, FamilyCopy
from leaderboard.api.copies.stage import Progress, staging
from leaderboard.api.session import Session, Transaction
from leaderboard.backends.contract import (
    CHUNK,
    STORE,
    WHOLE_STORE,
    Definition,
    GuardFailed,
    Scope,
    Watch,
    WatchLost,
    store_moved,
)
from leaderboard.backends.diagnostics import logger
from leaderboard.backends.operations import Edit, PutRecords
from leaderboard.backends.records import HIDDEN, MOVE, MOVED, PROFILE, Record
from leaderboard.rules.errors import InvalidInput, LeaderboardError, StoreError

ROUND = 1.0  # Seconds of putting changes while writers go on, before it catches up again.
# Seconds of putting changes in a pause, and of letting writers go on after it. Each time that a
# pause gains nothing on them, the next pair applies.
PAUSES = ((0.5, 0.3), (0.5, 0.15), (0.5, 0.05), (0.5, 0.01), (1, 0.01), (2, 0.01), (8, 0.01))


async def move(source: Session, target: Session, progress: Progress | None) -> list[str]:
    if not source.backend.is_in_memory:
        raise InvalidInput(
            f"only a memory or file store can move; stop the writers of {source.backend}, "
            "and copy it"
        )
    source.require_writable()
    target.require_writable()
    if await target.backend.is_same_store(source.backend):
        raise InvalidInput("the source and the target are the same store")
    async with source.backend.hold(":move") as alone:
        if not alone:
            raise StoreError(f"the store {source.backend} is being moved already")
        if moved := (await source.record(Scope(STORE), Record(MOVED))).value:
            where, target_id = moved
            if (await target.record(Scope(STORE), Record(MOVE))).value != target_id:
                raise store_moved(where)
        elif (await target.record(Scope(STORE), Record(MOVED))).value:
            raise InvalidInput(f"the target, {target.backend}, has itself moved to another store")
        notes = Notes(target, await _id_of(source))
        if not moved:
            await _move(source, target, notes, progress)
            logger.info("Moved the store %r to %r", str(source.backend), str(target.backend))
        with suppress(StoreError):  # The move is done. Notes that stay do no harm.
            await notes.clear()
    return sorted(await source.backend.names())


async def _id_of(store: Session) -> str:
    """A name for the store that, unlike its address, no other has."""

    async def read_or_make(transaction: Transaction) -> str:
        held = await store.record(Scope(STORE), Record(MOVE))
        made = Record(MOVE, value=held.value or os.urandom(8).hex())
        if not held.value:
            await transaction.replace(Scope(STORE), [held], [made])
        return str(made.value)

    return await store.transact([STORE], read_or_make)


async def _move(source: Session, target: Session, notes: Notes, progress: Progress | None) -> None:
    mark = Record(MOVED, value=(str(target.backend), await _id_of(target)))
    for _ in range(MOST_READS):
        await notes.take_back()
        if taken := set(await source.backend.names()) & set(await target.backend.names()):
            raise name_taken(target, min(taken))
        async with staging(target, progress) as stage:
            copy = _StoreCopy(source, Arrival(target, stage, notes), mark)
            try:
                with suppress(WatchLost):
                    return await copy.run()
            finally:
                if not copy.may_have_moved:
                    with suppress(LeaderboardError):  # Or a repeat does it.
                        await notes.take_back()
    raise _too_fast(source)


class _StoreCopy(FamilyCopy):
    """Follows all boards as one family, and the store's own records beside them."""

    def __init__(self, source: Session, arrival: Arrival, mark: Record) -> None:
        super().__init__(source, WHOLE_STORE, None, arrival, None)
        self.may_have_moved = False
        self._arrival = arrival
        self._mark = mark
        self._store_changes = Changes()
        self._is_pausing = False

    async def run(self) -> None:
        async with AsyncExitStack() as stack:
            await self._begin_watch(stack)
            for kind in (HIDDEN, PROFILE):
                async for page in self._source.backend.records(Scope(STORE), kind):
                    await self._arrival.put_of_store(PutRecords(page))
                    await self._rest(await super()._catch_up())  # Its changes come after all pages.
            await self._draw_near()
            for pause, gap in PAUSES:
                last = inf
                while (left := await self._backlog()) < last - CHUNK:
                    if await self._try_to_finish(pause):
                        return
                    last = left
                    await self._source.sleep(gap)
        raise _too_fast(self._source)

    async def _draw_near(self) -> None:
        """Read the boards, and go round while writers go on, for as long as that gains on them."""
        await self._round(ROUND)
        last = inf
        while (left := await self._backlog()) < last - CHUNK:
            await self._round(ROUND)
            last = left

    async def _backlog(self) -> int:
        await self._catch_up()
        return sum(member.changes.size() for member in self._members.values() if member.changes)

    async def _round(self, seconds: float) -> bool:
        """Says whether it got to its end. If nobody wrote meanwhile, the target then has all."""
        for member in self._members.values():
            member.reads = 0
        await self._read_unknown()
        if not await self._put_changes(seconds):
            return False
        stamps = {name: await self._stamp_of(board) for name, board in self._boards().items()}
        await self._arrival.install(stamps)
        return True

    async def _try_to_finish(self, seconds: float) -> bool:
        pause = await self._source.pause([STORE], 2 * seconds - 1)
        self._is_pausing = True
        try:
            if await self._round(seconds):
                await self._arrival.start_feeds()
                self.may_have_moved = True  # Even if this write fails, it may have applied.
                mark = Scope(STORE), PutRecords([self._mark])
                await self._source.write([*pause.ending(), mark])
        except GuardFailed:  # A waiting writer ended the pause, so there may be more.
            self.may_have_moved = False
            await self._arrival.stop_feeds()
        finally:
            self._is_pausing = False
            with suppress(StoreError):
                await self._source.end_pause(pause)
        return self.may_have_moved

    async def _rest(self, writers: bool, watch: Watch | None = None) -> None:
        if not self._is_pausing:
            await super()._rest(writers, self._watch)

    async def _catch_up(self) -> bool:
        """A ban reaches all boards, so it must come before their later changes, such as a lift."""
        changed = await super()._catch_up()
        while change := self._store_changes.pop():
            await self._arrival.put_of_store(change[1])
        return changed

    def _add(self, board: Definition, period: str, edit: Edit) -> None:
        if board is STORE:
            self._store_changes.add(period, edit)
        elif board.rules.cap and _hides_or_shows(edit) and self._arrival.is_installed(board.name):
            self._read_again(board.name)  # Out of its turn, this could push a player off the board.
        else:
            super()._add(board, period, edit)


def _hides_or_shows(edit: Edit) -> bool:
    return type(edit) is PutRecords and any(record.kind == HIDDEN for record in edit.records)


def _too_fast(source: Session) -> StoreError:
    return StoreError(f"{source.backend} was written to faster than it could be moved; it stays")
