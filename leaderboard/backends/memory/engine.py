"""One writer, concurrent readers.

`epoch` is negative while the writer changes things and otherwise a number that has never been used
before. A reader takes no lock: it trusts what it saw only if the epoch was positive and stayed the
same throughout. An epoch that is negative with no writer at work means a write was cut short, by
KeyboardInterrupt or a fork; whoever comes next undoes it.
"""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from weakref import WeakSet

from leaderboard.backends.contract import ClockMoved
from leaderboard.backends.memory.index import HAS_GIL
from leaderboard.backends.memory.state import BoardState, StoreState
from leaderboard.backends.memory.table import Ranks, Table
from leaderboard.rules.errors import LeaderboardError, StoreError
from leaderboard.rules.rows import Row
from leaderboard.rules.times import SECOND, Clock

T = TypeVar("T")
P = ParamSpec("P")

ATTEMPTS = 3 if HAS_GIL else 40  # At a read without a lock.

# Raised between changes, never in the middle of one.
REFUSALS = (LeaderboardError, ClockMoved)

Put = Callable[[Any, Any, Any], Any]
Change = tuple[Put, Any, Any, Any, Any]  # put, owner, slot, old value, new value


class Transaction:
    """The writer's way to the store. It applies each change at once and logs how to undo it."""

    __slots__ = ("_engine", "_log", "now", "store", "version")

    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._log = engine.log
        self.store = engine.store
        self.now = engine.now()
        self.version = abs(engine.epoch) + 1

    def set(
        self, put: Callable[[Any, Any, Any], T], owner: Any, slot: Any, old: Any, new: Any
    ) -> T:
        engine = self._engine
        if engine.epoch > 0:  # Readers are let be until there is something to change.
            engine.epoch = -engine.epoch
        self._log.append((put, owner, slot, old, new))
        return put(owner, slot, new)

    def touch(self, board: BoardState) -> None:
        if board.version != self.version:
            self.set(BoardState.put_version, board, None, board.version, self.version)


Job = Callable[[Transaction], T]


class Engine:
    journalled = False
    file: Path | None = None

    def __init__(self, clock: Clock | None, label: str = "memory://") -> None:
        self.clock = clock or time.time
        self.label = label
        self.store = StoreState()
        # Versions come from the epoch. Starting at the time of day keeps them growing over
        # restarts, as no write is done in under a microsecond.
        self.epoch = time.time_ns() // 1000
        self.log: list[Change] = []
        self.refusal = ""  # Why the store can no longer be used.
        self.new_locks()
        _engines.add(self)

    def new_locks(self) -> None:
        self.writer = self.publishing = threading.Lock()

    def now(self) -> int:
        return round(self.clock() * SECOND)

    def read(self, look: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        for _ in range(ATTEMPTS):
            epoch = self.epoch
            if epoch < 0:
                self._let_writer_finish()
                continue
            try:
                result = look(*args, **kwargs)
            except Exception:
                if self.epoch == epoch:
                    raise
            else:
                if self.epoch == epoch:
                    return result
        while True:
            with self.publishing:
                if self.epoch > 0:
                    return look(*args, **kwargs)
            with self.writer:
                self.recover()

    def _let_writer_finish(self) -> None:
        """Wait a moment without its lock: readers that queued on that would slow it."""
        for _ in range(0 if HAS_GIL else 300):  # On another core, it needs microseconds.
            if self.epoch > 0:
                return
        time.sleep(0)

    def write(self, job: Job[T], durable: bool = True) -> T:
        with self.writer:
            if self.epoch < 0:
                self.recover()
            try:
                result = self.attempt(job)
            except REFUSALS:
                self.publish()
                raise
            self.publish()
            return result

    async def write_awaited(self, job: Job[T], durable: bool = True) -> T:
        return self.write(job, durable)

    def commit_row(self, board: BoardState, table: Table, row: Row, stamp: int) -> Ranks:
        """Save and publish one row, for a caller that holds `writer`."""
        raise NotImplementedError("only a journalled engine commits")

    def attempt(self, job: Job[T]) -> T:
        """Run a job, leaving its changes unpublished, or none of them if it is refused."""
        start = len(self.log)
        try:
            return job(Transaction(self))
        except REFUSALS:
            self.undo(start)
            raise

    def undo(self, keep: int = 0) -> None:
        log = self.log
        while len(log) > keep:
            put, owner, slot, old, _ = log[-1]
            put(owner, slot, old)
            log.pop()

    def publish(self) -> None:
        if self.epoch < 0:
            self.log.clear()
            self.epoch = 1 - self.epoch

    def recover(self) -> None:
        """Make the store whole after a write that was cut short. The caller holds `writer`."""
        if self.refusal:
            raise StoreError(self.refusal)
        if self.epoch < 0:
            self._repair()
            self.publish()

    def _repair(self) -> None:
        for board in self.store.boards.values():
            board.rebuild()
            board.version = 1 - self.epoch
        self.undo()

    def shut(self, refusal: str) -> None:
        self.refusal = self.refusal or refusal
        self.epoch = -abs(self.epoch)

    def close(self) -> None:
        with self.writer:
            self.shut(f"the store {self.label} is closed")

    def backup(self, path: str) -> bool:
        return False

    def scrub(self) -> None:
        """Destroy any copies of deleted data that are left on disk."""

    def after_fork(self) -> None:
        self.new_locks()  # The thread that held them does not exist in the child.


_engines: WeakSet[Engine] = WeakSet()


def _after_fork() -> None:
    for engine in _engines:
        engine.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
