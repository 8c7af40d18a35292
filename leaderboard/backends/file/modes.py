"""Switches a file into WAL mode while it is in use, and out of it when the last process closes it.

So a -wal beside a file at rest belongs to another file: to a crashed store, over which a copy was
put. SQLite would replay it onto the copy all the same, so it has to be ignored or removed.
"""

import os
import sqlite3
from contextlib import suppress

from leaderboard.backends.file import connections, locks
from leaderboard.rules.errors import StoreError

# A change of mode rewrites one sector, and needs no journal, which could be replayed onto a copy.
_NO_JOURNAL = "PRAGMA journal_mode = MEMORY"


def is_in_wal(db: sqlite3.Connection) -> bool:
    return bool(connections.value_of(db, "PRAGMA journal_mode") == "wal")


def enter_wal(db: sqlite3.Connection, path: str) -> None:
    for _ in locks.retries(store=path):
        with connections.unless_busy():
            db.execute("PRAGMA synchronous = FULL")  # The mode must be on disk before a commit is.
            if not is_in_wal(db):
                db.execute(_NO_JOURNAL).fetchall()
            if connections.value_of(db, "PRAGMA journal_mode = WAL") != "wal":
                raise StoreError(f"{path}: SQLite cannot keep a -wal file there")
            db.execute("PRAGMA schema_version").fetchall()
            return
    raise StoreError(f"{path}: another program has been reading it for too long")


def leave_wal(db: sqlite3.Connection) -> None:
    """Does nothing while any other connection has the file open."""
    with connections.unless_busy():
        db.execute(_NO_JOURNAL).fetchall()


def is_at_rest(path: str) -> bool:
    """Whether it is not in WAL mode. Reading it drops this process's SQLite locks on it."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        versions = file.read(20)[18:]  # In SQLite's header, both are 2 in WAL mode.
        return versions in (b"\1\1", b"")
    return True


def has_foreign_wal(path: str) -> bool:
    """It checks the -wal twice, as others may close and reopen the store in between."""
    return bool(wal := _wal_status(path)) and is_at_rest(path) and wal == _wal_status(path)


def _wal_status(path: str) -> tuple[int, ...]:
    with suppress(FileNotFoundError):
        status = os.stat(f"{path}-wal")
        return status.st_ino, status.st_size, status.st_mtime_ns
    return ()
