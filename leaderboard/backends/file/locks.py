"""Locks between processes: `flock`, which a copy of the file does not drop, or else SQLite's."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from random import SystemRandom
from typing import TypeVar
from weakref import WeakValueDictionary

from leaderboard.backends.diagnostics import LONG_WAIT, note_long_wait
from leaderboard.backends.file.connections import unless_busy
from leaderboard.rules.errors import StoreError

try:
    import fcntl
except ImportError:
    fcntl = None  # type: ignore[assignment]

WAIT_SECONDS = 120  # To wait for another process, which may be importing millions of rows.
LONGEST_POLL = 0.002  # Seconds between tries, in the first second of such a wait.

Identity = tuple[int, int] | None  # A file's inode and device, or None if it is missing.
T = TypeVar("T")

# Weak, since Ctrl-C can keep a lock from being released: it then goes with its last reference.
_file_locks: "WeakValueDictionary[str, _FileLock]" = WeakValueDictionary()
# Held while a lock file is opened or closed, so that a forked child knows all that it inherits.
fork_guard = threading.RLock()
_random = SystemRandom()
_new_lock = threading.Lock  # As it is now, whatever gevent patches later: see `sleep`.


def identity(path: str | bytes) -> Identity:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_dev


def sleep(seconds: float) -> None:
    """Sleep while holding a store's locks.

    Locks made before gevent's patching take all greenlets for one owner, so no other greenlet may
    run meanwhile, as it would in `time.sleep`. This wait lets others run only if threads were
    patched before this module was imported, and then a store's locks can tell greenlets apart.
    """
    lock = _new_lock()
    lock.acquire()
    lock.acquire(timeout=seconds)


def retries(seconds: float = WAIT_SECONDS, store: str = "") -> Iterator[None]:
    """Yield at once, and then after each short sleep until `seconds` have passed.

    SQLite's busy timeout would not do: it backs off to 100 ms, which starves one writer of several.
    A long wait is logged if it names the `store`.
    """
    start = time.monotonic()
    yield
    while (waited := time.monotonic() - start) < seconds:
        if store and waited > LONG_WAIT:
            note_long_wait(store, "another process to release it")
            store = ""
        sleep(_random.uniform(0.0002, LONGEST_POLL if waited < 1 else 0.02))
        yield


class _FileLock:
    """A lock on an empty file. Within a process, only one object at a time can try for a path."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.process, self.thread = os.getpid(), threading.get_ident()
        self._opened: list[FileIO | sqlite3.Connection] = []  # These close if they are dropped.
        self._held = False

    def try_acquire(self) -> bool:
        with fork_guard:
            self._held = _file_locks.setdefault(self.path, self) is self and self._open_and_lock()
        return self._held

    def release(self) -> None:
        """Safe to repeat, and to call on a lock that was not acquired."""
        held, self._held = self._held, False  # A repeat must not remove another holder's file.
        if held and os.getpid() == self.process:
            with suppress(OSError):  # Windows removes no open file.
                os.unlink(self.path)
        self.close_files()
        if _file_locks.get(self.path) is self:
            del _file_locks[self.path]

    def _open_and_lock(self) -> bool:
        # Opening it checks our permission, and keeps its inode from being reused for a new file.
        self._opened.append(file := FileIO(self.path, "a"))
        status = os.fstat(descriptor := file.fileno())
        expected = status.st_ino, status.st_dev
        try:
            locked = self._lock(descriptor)
        except sqlite3.OperationalError:
            if identity(self.path) == expected:
                raise
            return False
        # If the file is gone, another process held it a moment ago, and has removed it.
        return locked and identity(self.path) == expected

    def _lock(self, descriptor: int) -> bool:
        with suppress(BlockingIOError), unless_busy():
            if fcntl:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            else:
                db = sqlite3.connect(self.path, 0, isolation_level=None, check_same_thread=False)
                self._opened.append(db)
                db.execute("PRAGMA journal_mode = OFF").execute("BEGIN IMMEDIATE")
            return True
        return False

    def close_files(self) -> None:
        with fork_guard:
            for each in reversed(self._opened):
                each.close()
            self._opened.clear()


@contextmanager
def try_lock(path: str) -> Iterator[bool]:
    """Lock an empty file, which is there only while it is held, or after its holder was killed."""
    lock = _FileLock(path)
    try:
        try:
            yield lock.try_acquire()
        finally:
            lock.release()
    finally:
        lock.release()  # Again, in case Ctrl-C interrupted the first.


def with_gate(store: str, work: Callable[[], T], seconds: float = WAIT_SECONDS) -> T:
    """Run `work` while holding the store's gate, which one process at a time can.

    It is no context manager, because Ctrl-C can skip the exit of one that is written in Python.
    """
    lock = _file_locks.get(path := f"{store}-opening")
    if lock and lock.thread == threading.get_ident():
        raise StoreError(f"{store} is being opened or closed by a call that this one interrupts")
    lock = _FileLock(path)
    for _ in retries(seconds, store):
        try:
            try:
                if _try_gate(lock):
                    return work()
            finally:
                lock.release()
        finally:
            lock.release()  # As in `try_lock`.
    raise StoreError(f"{path} has been held for too long, or was left behind by another user")


def _try_gate(lock: _FileLock) -> bool:
    try:
        return lock.try_acquire()
    except PermissionError:
        if not os.access(os.path.dirname(lock.path), os.W_OK):
            raise
        return False  # Another user holds it, or left it behind.


def _after_fork_in_child() -> None:
    """Drop the parent's locks, which the child would otherwise keep after the parent's death."""
    fork_guard._at_fork_reinit()  # type: ignore[attr-defined]
    for lock in list(_file_locks.values()):
        lock.close_files()
    _file_locks.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=fork_guard.acquire,
        after_in_parent=fork_guard.release,
        after_in_child=_after_fork_in_child,
    )
