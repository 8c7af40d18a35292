"""The memory engine, with every write committed to disk before readers can see it.

A write is rehearsed in memory and undone, which yields its changes and its result. The changes are
then committed while readers carry on, and last they are applied for good. Writes that queue up
meanwhile are rehearsed together and share the next commit.
"""

import asyncio
import sqlite3
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from leaderboard.backends.file import database
from leaderboard.backends.file.journal import Journal
from leaderboard.backends.memory.engine import REFUSALS, Change, Engine, Job
from leaderboard.backends.memory.state import BoardState
from leaderboard.backends.memory.table import Ranks, Table
from leaderboard.rules.errors import StoreError
from leaderboard.rules.rows import Row
from leaderboard.rules.times import Clock

T = TypeVar("T")


class _Ticket(Generic[T]):
    __slots__ = ("done", "durable", "error", "job", "result", "waiting")
    result: T

    def __init__(self, job: Job[T], durable: bool) -> None:
        self.job = job
        self.durable = durable
        self.done = False
        self.error: Exception | None = None
        self.waiting = threading.Lock()  # Held until it is done.
        self.waiting.acquire()

    def outcome(self) -> T:
        if self.error:
            raise self.error
        return self.result


_Waiter = tuple[_Ticket[Any], "asyncio.Future[None]"]


class FileEngine(Engine):
    journalled = True

    def __init__(self, path: Path, clock: Clock | None, *, sync: bool, readonly: bool) -> None:
        self._sidecar = None
        super().__init__(clock, str(path))
        self.file = self._path = path.resolve()
        self._readonly = readonly
        self._queue: deque[_Ticket[Any]] = deque()
        self._unsaved: list[Change] = []  # Published, and to go with the next commit.
        self._waiters: dict[asyncio.AbstractEventLoop, list[_Waiter]] = {}
        with database.reporting(path):
            if readonly:
                db = database.open_to_read(self._path)
            else:
                db, self._sidecar = database.open_to_write(self._path, sync)
            self._journal = Journal(db)
            try:
                self.store = self._journal.load(self.epoch)
            except BaseException:
                self._release()
                raise
        if readonly:
            self._release()

    def new_locks(self) -> None:
        self.writer = threading.Lock()
        self.publishing = threading.Lock()

    def write(self, job: Job[T], durable: bool = True) -> T:
        ticket = _Ticket(job, durable)
        self._queue.append(ticket)
        try:
            # The first in the queue commits for all. The timeout covers one that gave up.
            while not ticket.done:
                if self._leads(ticket) or not ticket.waiting.acquire(timeout=0.1):
                    self._drain(ticket)
        finally:
            self._withdraw(ticket)
        return ticket.outcome()

    async def write_awaited(self, job: Job[T], durable: bool = True) -> T:
        ticket = _Ticket(job, durable)
        self._queue.append(ticket)
        loop = asyncio.get_running_loop()
        try:
            if (waiters := self._waiters.get(loop)) is None:
                waiters = self._waiters[loop] = []
                loop.call_soon(self._flush, loop)  # After the writes that are ready to run.
            waiters.append((ticket, woken := loop.create_future()))
            await woken
        finally:
            self._withdraw(ticket)
        return ticket.outcome()

    def _flush(self, loop: asyncio.AbstractEventLoop) -> None:
        """Drain the queue on a thread, and again for as long as this loop has writes waiting."""

        def wake(drain: "asyncio.Future[None]") -> None:
            if not drain.cancelled():
                drain.exception()  # The tickets carry it.
            waiters = self._waiters.pop(loop)
            for ticket, woken in waiters:
                if ticket.done and not woken.done():
                    woken.set_result(None)
            if left := [waiter for waiter in waiters if not waiter[1].done()]:
                self._waiters[loop] = left
                self._flush(loop)

        loop.run_in_executor(None, self._drain, None).add_done_callback(wake)

    def _leads(self, ticket: _Ticket[Any]) -> bool:
        try:
            return self._queue[0] is ticket
        except IndexError:
            return False

    def _withdraw(self, ticket: _Ticket[Any]) -> None:
        """A write whose caller gave up must not apply at some later time."""
        if not ticket.done:
            with suppress(ValueError, IndexError):
                self._queue.remove(ticket)

    def _drain(self, own: _Ticket[Any] | None) -> None:
        with self.writer:
            if own and own.done:
                return
            tickets = []
            try:
                with suppress(IndexError):
                    while True:
                        tickets.append(self._queue.popleft())
                self.recover()
                self._commit(tickets)
            except BaseException as error:
                known = isinstance(error, StoreError)
                for ticket in tickets:
                    ticket.error = StoreError(str(error) if known else f"write failed: {error!r}")
                if not known:
                    self.epoch = -abs(self.epoch)
                    raise
            finally:
                for ticket in tickets:
                    ticket.done = True
                    ticket.waiting.release()

    def _commit(self, tickets: list[_Ticket[Any]]) -> None:
        with self.publishing:
            for ticket in tickets:
                try:
                    ticket.result = self.attempt(ticket.job)
                except REFUSALS as error:
                    ticket.error = error
            changes = self.log.copy()
            saved = _worth_saving(changes)
            needs_disk = any(ticket.durable for ticket in tickets) and any(
                put is not BoardState.put_stamp for put, *_ in saved
            )
            if needs_disk:
                self.undo()
            self.publish()
        if not needs_disk:
            if not self._readonly:
                self._unsaved += [c for c in saved if c[0] is not BoardState.put_stamp]
            return
        self._save(saved)
        with self.publishing:
            self.epoch = -self.epoch
            for put, owner, slot, _, new in changes:
                put(owner, slot, new)
            self.publish()

    def _save(self, changes: list[Change]) -> None:
        with database.reporting(self.label):
            self._journal.save(self._unsaved + changes)
        self._unsaved = []

    def commit_row(self, board: BoardState, table: Table, row: Row, stamp: int) -> Ranks:
        try:
            if self._unsaved:
                self._save([])
            self._journal.save_row(table, row, stamp)
            with self.publishing:
                epoch = self.epoch
                self.epoch = -epoch
                ranks = table.put_row(row[2], row)
                self.epoch = board.version = epoch + 1
                return ranks
        except sqlite3.Error as error:
            raise StoreError(f"{self.label}: {error}") from error
        except StoreError:
            raise
        except BaseException:
            self.epoch = -abs(self.epoch)
            raise

    def _repair(self) -> None:
        """The interruption may have come just after a commit, so only the file knows."""
        if self._readonly:
            super()._repair()
            return
        with database.reporting(self.label):
            loaded = self._journal.load(1 - self.epoch)
        for name, board in self.store.boards.items():
            board.dropped = True
            if name in loaded.boards:
                loaded.boards[name].held = board.held
        self.store, self._unsaved = loaded, []

    def scrub(self) -> None:
        with self.writer, database.reporting(self.label):
            self.recover()
            self._journal.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def backup(self, path: str) -> bool:
        self.read(lambda: None)  # Raises if the store is closed.
        with database.reporting(path):
            database.back_up(self._path, Path(path))
        return True

    def close(self) -> None:
        with self.writer:
            if self.refusal:
                return
            if self._unsaved and self.epoch > 0:
                with suppress(StoreError):  # Time will expire the same rows again.
                    self._save([])
            # Without the GIL, SQLite's own last checkpoint can come long after close().
            with suppress(sqlite3.Error):
                self._journal.db.execute("PRAGMA wal_checkpoint")
            self.shut(f"the store {self.label} is closed")
            self._release()

    def _release(self) -> None:
        self._journal.db.close()
        if self._sidecar:
            self._sidecar.close()

    def after_fork(self) -> None:
        super().after_fork()
        if self._sidecar:
            self.shut(f"{self.label} belongs to the parent process; a forked child cannot use it")
            self._sidecar.close()  # The child's copy would keep the lock after the parent ends.


def _worth_saving(changes: list[Change]) -> list[Change]:
    """Without versions, which start afresh at every open, and with one stamp for each board."""
    counters = (BoardState.put_version, BoardState.put_stamp)
    boards = {owner for put, owner, *_ in changes if put in counters and not owner.dropped}
    return [change for change in changes if change[0] not in counters] + [
        (BoardState.put_stamp, board, None, None, board.stamp) for board in boards
    ]
