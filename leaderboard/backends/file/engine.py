"""The memory engine, following a log that any number of processes write.

A writer takes SQLite's write lock, catches up, plans, commits and applies. Before it commits, it
announces the log's new end in a mapped file, so a reader needs one look there to know whether it
is behind.
"""

import asyncio
import os
import sqlite3
import threading
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar

from leaderboard.backends.file import entries, locks, log, opening
from leaderboard.backends.file.compaction import Compaction, restate_all
from leaderboard.backends.file.connections import reporting
from leaderboard.backends.file.database import TRUST_SECONDS
from leaderboard.backends.file.notices import ANNOUNCED, SERIAL_BITS
from leaderboard.backends.file.queue import Ticket, WriteQueue
from leaderboard.backends.memory.changes import Change, SetClocks
from leaderboard.backends.memory.draft import Draft
from leaderboard.backends.memory.engine import Engine, Plan
from leaderboard.rules.errors import StoreError
from leaderboard.rules.times import Clock

T = TypeVar("T")

SMALL_BACKLOG = 2**15  # The most to catch up on while an event loop or other writers wait.
CATCH_UP_ROUNDS = 5  # Before taking the write lock. Each leaves only what was written meanwhile.
ERASE_SECONDS = 10  # How long an erase, and the vacuum after it, wait for other connections.
CLOSING_COMPACTION_SECONDS = 120
CLOSING_STEP = 2**18  # The weight of each commit while `close` finishes a compaction.


class _OfAFile(Engine):
    def back_up(self, path: str) -> bool:
        assert self.file
        opening.back_up(self.file, path)
        return True


def snapshot(path: Path, clock: Clock | None) -> Engine:
    engine = _OfAFile(clock, str(path))
    engine.file = path.resolve()
    with reporting(path):
        engine.state = opening.snapshot(str(engine.file))
    return engine


class FileEngine(_OfAFile):
    shared = True

    def __init__(self, path: Path, clock: Clock | None, *, sync: bool) -> None:
        self.file = path.resolve()
        self._sync = sync
        self._place = log.Place(-1, b"")
        self._released = False
        with reporting(path):
            self._db = opening.open_to_write(str(self.file))
        self._reconnections = self._db.reconnections
        try:
            super().__init__(clock, str(path))
            self._follow()
            if self._followed < 0:  # The announcement may be of a file that this one has replaced.
                self.refuse_if_interrupting()
                with reporting(path), self.writer, self._transaction(), self.changing:
                    self._read_news()
                    self._announce_and_commit(self._place.position)
        except BaseException:
            self._db.release(empty_wal=False)  # A damaged file stays as it was found.
            raise

    def after_fork(self) -> None:
        self.writer, self.changing = self._db.writing, threading.RLock()
        self._queue = WriteQueue(self.writer, self._commit)
        self._compaction = Compaction()
        self._serial = int.from_bytes(os.urandom(SERIAL_BITS // 8))
        self._followed = -1  # The last announcement that the state is known to have reached.
        self._trusted_until = 0.0

    def is_behind(self) -> bool:
        return (
            self._db.notices[ANNOUNCED] != self._followed or time.monotonic() > self._trusted_until
        )

    def _is_far_behind(self) -> bool:
        backlog = (self._db.notices[ANNOUNCED] >> SERIAL_BITS) - self._place.position
        return not 0 <= backlog < SMALL_BACKLOG

    def interrupts(self) -> bool:
        return super().interrupts() or self._db.reading._is_owned()  # type: ignore[attr-defined]

    def refuse_if_interrupting(self) -> None:
        if self.closed:
            self.close()  # Finish a close that a signal handler could only begin.
        super().refuse_if_interrupting()

    async def catch_up(self, on_loop: bool) -> None:
        if self.is_behind():
            self.refuse_if_interrupting()
            if on_loop and (self._is_far_behind() or not self._db.seems_sound()):
                await asyncio.to_thread(self._follow)
            else:
                self._follow()

    def _follow(self) -> None:
        """Apply what other processes have committed."""
        with self._reporting_and_closing():
            if (now := time.monotonic()) > self._trusted_until or not self._db.seems_sound():
                self._db.reconnect_if_needed()
                if self._reconnections != self._db.reconnections:
                    self._restore_lost_commits()
            announced = self._db.notices[ANNOUNCED]
            if self._place.position < announced >> SERIAL_BITS:
                with self.changing:
                    self._read_news()
            if self._place.position >= announced >> SERIAL_BITS:  # If not, a commit is under way.
                self._followed = announced
            if now > self._trusted_until:
                self._trusted_until = now + TRUST_SECONDS

    def _read_news(self) -> None:
        self.recover()
        with self._db.reading:
            try:
                if self._place.position < 0:
                    raise log.FellBehind
                changes, place = log.read_since(self._db.reader, self._place)
            except log.FellBehind:
                state, place = opening.load(self._db.reader, self._db.path)
                (old := self.state).abandon()
                self._compaction = Compaction()
                self.state, self.epoch, changes = state, self.epoch + 1, []
                for board in old.numbered.values():  # Idle handles would keep all of it alive.
                    board.tables, board.records = {}, {}
        self.apply(changes)
        self._place = place

    def _restore_lost_commits(self) -> None:
        """Another program deleted the -wal. If commits went with it, write them from memory."""
        db = self._db
        with db.writing, self._transaction(), self.changing:
            self.recover()
            end = log.end(db.writer)
            if end < self._place.position:
                # Leaving a gap makes every other process load afresh.
                gap = self._place._replace(position=self._place.position + 1)
                place = restate_all(db.writer, self.state, gap)
                self._announce_and_commit(place.position)
            self._place, self._followed = log.Place(-1, b""), -1
            self._reconnections = db.reconnections

    @contextmanager
    def _reporting_and_closing(self) -> Iterator[None]:
        """Reports SQLite's errors, and finishes a `close` that came from a signal handler."""
        try:
            with reporting(self.label):
                yield
        finally:
            if self.closed:
                self.close()

    @contextmanager
    def _transaction(self, following: bool = False) -> Iterator[None]:
        db = self._db
        try:
            for _ in locks.retries(store=self.label):
                db.await_pause_end()
                if not db.seems_sound() or self._reconnections != db.reconnections:
                    self._trusted_until = 0
                # Catching up first keeps it out of the time in which others wait for the lock.
                for _ in range(CATCH_UP_ROUNDS if following and self.is_behind() else 0):
                    self._follow()
                    if not self._is_far_behind():
                        break
                if db.try_begin(self._sync):
                    break
            else:
                raise StoreError(f"{self.label}: another process has been writing for too long")
            yield
        finally:
            if db.is_connected:  # Unlike ROLLBACK, this does nothing after a commit or a full disk.
                db.writer.rollback()

    def _announce_and_commit(self, position: int) -> None:
        # Until this commit no other can follow, so this process's readers need not wait for it.
        self._serial = (self._serial + 1) % 2**SERIAL_BITS
        self._followed = announcement = position << SERIAL_BITS | self._serial
        self._db.commit(announcement, position - self._place.position)

    def write(self, plan: Plan[T], shareable: bool = False) -> T:
        self.refuse_if_interrupting()
        try:
            return self._queue.write(Ticket(plan, shareable))
        finally:
            if self.closed:
                self.close()

    async def write_awaited(self, plan: Plan[T], shareable: bool = False) -> T:
        self.refuse_if_interrupting()
        return await self._queue.write_awaited(Ticket(plan, shareable))

    def _commit(self, tickets: list[Ticket[Any]], compact: float = 0) -> None:
        try:
            with reporting(self.label):
                if self._released:
                    raise StoreError(f"the store {self.label} is closed")
                self._commit_plans(tickets, compact)
        except BaseException as error:
            self._followed, self._compaction = -1, Compaction()
            if not isinstance(error, Exception):
                raise
            for ticket in tickets:
                ticket.error = ticket.error or error
        for ticket in tickets:
            ticket.answered = True

    def _commit_plans(self, tickets: list[Ticket[Any]], compact: float) -> None:
        db = self._db
        with self._transaction(following=True):
            with self.changing:
                announced = db.notices[ANNOUNCED]
                if announced >> SERIAL_BITS != self._place.position or self.epoch < 0:
                    self._read_news()
                self._followed = announced
                changes = _plan_together(self, tickets)
                before = place = self._place
                # A stamp alone is not worth a commit: it only orders scores.
                durable = any(type(change) is not SetClocks for change in changes) or any(
                    not ticket.shareable for ticket in tickets if changes
                )
                if (durable or compact) and place.position >= self._compaction.due_at:
                    weight = compact or 100 * sum(
                        len(getattr(each, "rows", "")) for each in changes
                    )
                    place = self._compaction.step(db.writer, self.state, place, weight)
            if durable:
                place = log.append_changes(db.writer, place, changes)
            if durable or compact:
                self._announce_and_commit(place.position)
        with self.changing:
            if self._place.position == before.position:  # Or a reader has found it in the log.
                self.apply(changes)
                self._place = place

    def is_busy(self, on_loop: bool) -> bool:
        return bool(
            (on_loop and self._sync)
            or self._queue.waiting
            or self._queue.is_committing
            or (self._db.is_connected and self._db.writer.in_transaction)
            or self.is_behind()
            or self._place.position >= self._compaction.due_at
            or self.changing._is_owned()
            or self._db.reading._is_owned()  # type: ignore[attr-defined]
        )

    def commit_alone(self, changes: Sequence[Change], on_loop: bool) -> bool:
        db, place = self._db, self._place
        try:
            if changes:
                body = entries.encode_submit(changes)
                if self._released or not db.seems_sound() or (on_loop and db.would_sync(len(body))):
                    return False
                if not db.try_begin(self._sync):
                    return False
                if db.notices[ANNOUNCED] >> SERIAL_BITS != place.position:
                    db.writer.rollback()
                    return False
                position = log.append(db.cursor, place.position, log.CHANGED, body)
                self._announce_and_commit(position)
                place = log.Place(position, place.secret, place.restated)
            elif self.is_behind():
                return False
            self.unfinished = changes
            self.epoch = -self.epoch
            self._place = place
            return True
        except BaseException:
            self._followed = -1
            with reporting(self.label):
                db.writer.rollback()
                raise

    async def remove_traces(self, on_loop: bool) -> None:
        def empty_wal() -> None:
            with self._reporting_and_closing():
                if not any(self._db.try_empty_wal() for _ in locks.retries(ERASE_SECONDS)):
                    raise StoreError(
                        f"the player is erased, but a reader of {self.label} keeps its -wal file "
                        "from being emptied; erase them again"
                    )

        if on_loop:
            await asyncio.to_thread(empty_wal)
        else:
            empty_wal()

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[bool]:
        self.refuse_if_interrupting()
        path = f"{self._db.path}-hold-{blake2b(name.encode(), digest_size=8).hexdigest()}"
        with ExitStack() as stack:
            with reporting(self.label):
                held = stack.enter_context(locks.try_lock(path))
            yield held

    def close(self) -> None:
        super().close()
        if self.interrupts():
            return  # The interrupted call closes the store when it ends.
        try:
            # Finish a compaction, or short-lived processes never would. Other writers get their
            # turn between steps, and can add to the work, so there is a time limit.
            for _ in locks.retries(CLOSING_COMPACTION_SECONDS):
                if not self._compaction.is_under_way:
                    break
                with self.writer:
                    self._commit([], CLOSING_STEP)
        finally:
            self._release()

    def _release(self) -> None:
        with self.writer:
            if self._released:
                return
            try:
                with suppress(sqlite3.Error, StoreError):
                    self._vacuum()
            finally:
                self._released = True
        self._db.release()

    def _vacuum(self) -> None:
        """After an erase, rebuild the file, so that no unused part of a page keeps the key."""
        db = self._db
        if db.is_sound() and (head := log.read_head(db.writer)).vacuum:
            if not any(db.try_vacuum() for _ in locks.retries(ERASE_SECONDS)):
                return
            with self._transaction():
                # A new secret means another erase since, which needs a vacuum of its own.
                if (present := log.read_head(db.writer)).secret == head.secret:
                    log.change_head(db.writer, present._replace(vacuum=False))
                    db.cursor.execute("COMMIT")


def _plan_together(engine: Engine, tickets: list[Ticket[Any]]) -> list[Change]:
    """The changes of all plans but the refused. A draft cannot be undone, so it is made again."""
    now = engine.now()
    while True:
        draft = Draft(engine.state, now)
        for ticket in tickets:
            try:
                if not ticket.error:
                    ticket.result = ticket.plan(draft)
            except Exception as error:
                ticket.error = error
                break
        else:
            return draft.changes()
