"""Opening the SQLite file: who owns it, whether it is ours, and how durable it is."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from io import FileIO
from pathlib import Path

from leaderboard.rules.errors import StoreError

APPLICATION_ID = 0x4C445242  # "LDRB"
FORMAT = 1


@contextmanager
def reporting(path: object) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"{path}: {error}") from error


def open_to_read(path: Path) -> sqlite3.Connection:
    if not path.is_file():
        raise StoreError(f"there is no store at {path}")
    # Not mode=ro: that leaves the -wal and -shm files behind when nobody else has them open.
    return _checked(path, "rw", "PRAGMA query_only = ON")


def open_to_write(path: Path, sync: bool) -> tuple[sqlite3.Connection, FileIO]:
    """The connection, and the open sidecar file whose lock says that this process is the owner."""
    if not path.parent.is_dir():
        raise StoreError(f"cannot open {path}: the folder {path.parent} does not exist")
    if path.is_dir():
        raise StoreError(f"cannot open {path}: it is a folder")
    if path.exists():
        open_to_read(path).close()  # Refuse a foreign file before anything is made beside it.
    sidecar = _own(path)
    try:
        db = _checked(
            path,
            "rwc",
            "PRAGMA journal_mode = WAL",
            f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}",
            f"PRAGMA fullfsync = {'ON' if sync else 'OFF'}",
            "PRAGMA secure_delete = ON",
            "PRAGMA cache_size = -65536",
        )
        if is_blank(db):
            schema = files(__package__).joinpath("schema.sql").read_text()
            db.executescript(
                f"BEGIN; {schema} PRAGMA application_id = {APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT}; COMMIT;"
            )
    except BaseException:
        sidecar.close()
        raise
    return db, sidecar


def _own(path: Path) -> FileIO:
    # SQLite's exclusive mode is no substitute: in it, a forked child's exit deletes the WAL.
    sidecar = FileIO(f"{path}-lock", "a")
    try:
        fcntl.flock(sidecar, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sidecar.close()
        raise StoreError(
            f"{path} is already open for writing, and one process owns a file at a time. "
            "Read a snapshot with readonly=True, or share boards through Redis"
        ) from None
    return sidecar


def is_blank(db: sqlite3.Connection) -> bool:
    return not db.execute("SELECT 1 FROM sqlite_master").fetchone()


def _checked(path: Path, mode: str, *pragmas: str) -> sqlite3.Connection:
    db = sqlite3.connect(
        f"{path.as_uri()}?mode={mode}", uri=True, isolation_level=None, check_same_thread=False
    )
    try:
        _check_format(db, path)
        for pragma in pragmas:
            db.execute(pragma)
    except BaseException:
        db.close()
        raise
    return db


def _check_format(db: sqlite3.Connection, path: Path) -> None:
    foreign = StoreError(f"{path} is not a leaderboard store; it was left untouched")
    try:
        ours, version = db.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            raise foreign from None
        raise
    # SQLite takes a file of one byte for an empty database.
    if ours != APPLICATION_ID and (ours or version or not is_blank(db) or path.stat().st_size == 1):
        raise foreign
    if version > FORMAT:
        raise StoreError(
            f"{path} has format {version}, newer than this release's {FORMAT}; "
            "upgrade leaderboard-engine"
        )


def back_up(source: Path, target: Path) -> None:
    """Copy the last commit to a new file, which appears only when it is whole."""
    partial = Path(f"{target}.{os.getpid()}.partial")
    try:
        with closing(open_to_read(source)) as db, closing(sqlite3.connect(partial)) as copy:
            db.backup(copy)
        partial.rename(target)
    finally:
        with suppress(FileNotFoundError):
            partial.unlink()
