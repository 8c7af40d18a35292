"""Locks between processes, borrowed from SQLite, which has them on every system."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from random import SystemRandom

from leaderboard.rules.errors import StoreError

PATIENCE = 120  # Seconds to wait for another process, which may be importing millions of rows.
LONGEST_POLL = 0.002  # In the first second of such a wait.

Identity = tuple[int, int] | None

_held: set[sqlite3.Connection] = set()
_gatekeepers: set[tuple[str, int]] = set()
_random = SystemRandom()


def identity(path: str) -> Identity:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_dev


def is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


@contextmanager
def unless_busy() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if not is_busy(error):
            raise


def attempts(seconds: float = PATIENCE) -> Iterator[None]:
    """Paces a retry. SQLite's own backs off to 100 ms, which starves one writer among several."""
    start = time.monotonic()
    yield
    while (waited := time.monotonic() - start) < seconds:
        time.sleep(_random.uniform(0.0002, LONGEST_POLL if waited < 1 else 0.02))
        yield


@contextmanager
def try_lock(path: str) -> Iterator[bool]:
    """Lock an empty file, which is there only while it is held, or after its holder was killed."""
    while True:
        expected = identity(path)
        db = sqlite3.connect(
            path, timeout=LONGEST_POLL, isolation_level=None, check_same_thread=False
        )
        with closing(db):
            if not expected:
                continue
            try:
                _held.add(db)
                try:
                    db.execute("PRAGMA journal_mode = OFF")
                    db.execute("BEGIN EXCLUSIVE")  # Any less would let in users who may only read.
                except sqlite3.OperationalError as error:
                    if is_busy(error):
                        yield False
                        return
                    if identity(path) == expected:
                        raise
                if identity(path) != expected:
                    continue  # Its last holder has removed the file that was opened.
                holder = os.getpid()
                try:
                    yield True
                finally:
                    if os.getpid() == holder:
                        with suppress(OSError):  # Windows removes no open file.
                            os.unlink(path)
                return
            finally:
                _held.discard(db)


@contextmanager
def gate(path: str, seconds: float = PATIENCE) -> Iterator[None]:
    """Processes open and close a store one at a time."""
    if (keeper := (path, threading.get_ident())) in _gatekeepers:
        raise StoreError(f"{path} is being opened or closed by a call that this one interrupts")
    try:
        _gatekeepers.add(keeper)
        for _ in attempts(seconds):
            with try_lock(f"{path}-opening") as held:
                if held:
                    yield
                    return
    finally:
        _gatekeepers.discard(keeper)
    raise StoreError(f"{path}: another process has been opening or closing it for too long")


def forget_locks() -> None:
    """In a forked child, whose SQLite would otherwise believe that it holds its parent's locks."""
    _gatekeepers.clear()
    for db in list(_held):
        db.close()
