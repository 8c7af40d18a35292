"""One writer, concurrent readers.

`epoch` is negative while the state changes and otherwise a number that has never been used before.
A reader takes no lock: it trusts what it saw only if the epoch was positive and stayed the same
throughout. An epoch that is negative with nobody at work means that a change was cut short, by
KeyboardInterrupt or a fork; whoever comes next completes it.
"""

import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from weakref import WeakSet

from leaderboard.backends.contract import CHUNK, Scope
from leaderboard.backends.memory.changes import Change
from leaderboard.backends.memory.draft import Draft
from leaderboard.backends.memory.index import HAS_GIL
from leaderboard.backends.memory.state import State
from leaderboard.backends.operations import PutRows
from leaderboard.rules.errors import StoreError
from leaderboard.rules.times import Clock, read_clock

T = TypeVar("T")
P = ParamSpec("P")
Plan = Callable[[Draft], T]

ATTEMPTS = 3 if HAS_GIL else 40  # At a read without a lock.


class Engine:
    file: Path | None = None
    shared = False  # Whether other processes write too.

    # Reentrant only so that a signal handler's call can tell that it interrupts a write.
    writer: Any  # Held for the whole of a write.
    changing: Any  # Held while the state is changed, or must stand still.

    def __init__(self, clock: Clock | None, label: str = "memory://") -> None:
        self.clock = clock
        self.label = label
        self.state = State()
        self.epoch = 1
        self.closed = False
        # What mends the state, should a change be cut short.
        self.unfinished: Iterable[Change] = ()
        self.after_fork()
        _engines.add(self)

    def after_fork(self) -> None:
        self.writer = self.changing = threading.RLock()
        self._held: set[str] = set()

    def now(self) -> int:
        return read_clock(self.clock)

    def is_behind(self) -> bool:
        """Whether another process may have written since the state was brought up to date."""
        return False

    async def catch_up(self, on_loop: bool) -> None: ...

    def read(self, look: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        for _ in range(0 if self.closed else ATTEMPTS):
            epoch = self.epoch
            if epoch < 0:
                self.let_writer_finish()
                continue
            try:
                result = look(*args, **kwargs)
            except Exception:
                if self.epoch == epoch and not self.closed:
                    raise
            else:
                if self.epoch == epoch:
                    return result
        self.refuse_if_interrupting()
        with self.changing:
            self.recover()
            return look(*args, **kwargs)

    def let_writer_finish(self) -> None:
        """Wait a moment without its lock: readers that queued on that would slow it."""
        for _ in range(0 if HAS_GIL else 300):  # On another core, it needs microseconds.
            if self.epoch > 0:
                return
        time.sleep(0)

    def interrupts(self) -> bool:
        return bool(self.writer._is_owned() or self.changing._is_owned())

    def refuse_if_interrupting(self) -> None:
        if self.closed:
            raise StoreError(f"the store {self.label} is closed")
        if self.interrupts():
            raise StoreError(
                f"{self.label} is in the middle of a call that this one interrupts, as from a "
                "signal handler or while a `clock` lets other greenlets run; only close() works "
                "there"
            )

    def write(self, plan: Plan[T], shareable: bool = False) -> T:
        """Plan and apply. A `shareable` plan only submits, so it can follow others in a draft."""
        self.refuse_if_interrupting()
        with self.writer:
            self.recover()
            draft = Draft(self.state, self.now())
            result = plan(draft)
            self.apply(draft.changes())
            return result

    async def write_awaited(self, plan: Plan[T], shareable: bool = False) -> T:
        return self.write(plan)

    def is_busy(self, on_loop: bool) -> bool:
        """For the fast path of a `shared` engine: whether a write had better join the queue.

        There it shares a commit with others, and waits for the disk on a thread.
        """
        return False

    def commit_alone(self, changes: Sequence[Change], on_loop: bool) -> bool:
        """For the same: commit, or decline. The caller holds both locks.

        The changes are then `unfinished`, and the epoch is negative until the caller applies them.
        """
        return False

    def apply(self, changes: Sequence[Change]) -> None:
        """The caller holds `changing`."""
        if changes:
            ready = self.state.prebuilt(changes)
            self.unfinished = changes
            self.epoch = -self.epoch
            self.state.apply(ready)
            self.unfinished = ()
            self.epoch = 1 - self.epoch

    def recover(self) -> None:
        """Complete a change that was cut short. The caller holds `changing`."""
        if self.epoch < 0:
            for watchers in self.state.all_watchers():
                watchers.clear()
            self.unfinished = list(self.unfinished)
            self.state.load(self.unfinished)
            self.unfinished = ()
            self.epoch = 1 - self.epoch

    def move_window(self, scope: Scope, now: int | None = None) -> bool:
        """Bring a chunk of a rolling board's players up to the clock, and say if there was one.

        That follows from the time alone, so it needs no commit.
        """
        with self.changing:
            self.recover()
            board = self.state.board(scope)
            table = board.tables.get("")
            oldest = scope.board.rules.layout.oldest_step(self.now() if now is None else now)
            if not table or not table.window or table.window.shows(oldest):
                return False
            self.epoch = -self.epoch
            for key in table.move_window(table.window, oldest, CHUNK):
                if board.watchers:
                    row = table.rows.get(key)
                    board.tell_watchers("", PutRows([row]) if row else PutRows((), [key]))
            self.epoch = 1 - self.epoch
            return True

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[bool]:
        self.refuse_if_interrupting()
        with self.changing:
            free = name not in self._held
            self._held.add(name)
        try:
            yield free
        finally:
            if free:
                self._held.discard(name)

    async def remove_traces(self, on_loop: bool) -> None:
        """Destroy the copies of erased players that are left on disk."""

    def back_up(self, path: str) -> bool:
        """Copy its file, if it has one."""
        return False

    def close(self) -> None:
        """A write under way, even one that this call interrupts, still ends as it would have."""
        self.closed = True
        self.state.abandon()


_engines: WeakSet[Engine] = WeakSet()


def _after_fork() -> None:
    for engine in _engines:
        engine.after_fork()  # The threads that held its locks do not exist in the child.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
