"""A connection for one read of a store, which changes no file and leaves none behind."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from leaderboard.backends.file import database, locks, modes
from leaderboard.rules.errors import StoreError


@contextmanager
def reading_once(path: str) -> Iterator[sqlite3.Connection]:
    with database.opening:
        if shared := database.already_open(path):
            shared.mend()
            reconnections = shared.reconnections
        with closing(_connect_to_read(path, is_open=bool(shared))) as db:
            yield db
        if shared and not (shared.is_sound() and shared.reconnections == reconnections):
            raise StoreError(f"{path}: its -wal was deleted while it was being read; try again")


def _connect_to_read(path: str, is_open: bool) -> sqlite3.Connection:
    # For a moment, while a writer opens or closes it, a file is shut to those who may only read.
    for _ in locks.attempts(0.1):
        query = "mode=rw"  # Only that removes the -wal and -shm that it makes.
        if os.path.exists(f"{path}-wal"):
            query = "immutable=1" if not is_open and modes.has_foreign_wal(path) else "mode=ro"
        with ExitStack() as stack:
            db = stack.enter_context(closing(database.connect(path, query)))
            try:
                db.execute("PRAGMA query_only = ON").execute("PRAGMA schema_version").fetchall()
            except sqlite3.OperationalError as error:
                if locks.is_busy(error):
                    raise
                failure = error
                continue
            stack.pop_all()
            return db
    if query != "mode=rw":
        raise failure
    return database.connect(path, "immutable=1")  # A file in WAL mode, in a read-only folder.
