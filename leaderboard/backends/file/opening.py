"""From a path to a store of the current format: refusing, creating, upgrading and backing up."""

import os
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from leaderboard.backends.diagnostics import logger
from leaderboard.backends.file import connections, database, locks, log, modes, notices
from leaderboard.backends.file.compaction import restate_all
from leaderboard.backends.file.database import Database
from leaderboard.backends.file.locks import T
from leaderboard.backends.file.reading import read_once
from leaderboard.backends.memory.state import State
from leaderboard.backends.whole_files import written_whole
from leaderboard.rules.errors import StoreError


def stored_format(db: sqlite3.Connection, path: str) -> int:
    """0 for an empty file."""
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchall()[0]
    # SQLite takes a file of one byte for an empty database.
    if application != log.APPLICATION_ID and (
        application or version or tables or os.path.getsize(path) == 1
    ):
        raise _not_a_store(path)
    if version > log.FORMAT:
        raise StoreError(
            f"{path} has format {version}, newer than this release's {log.FORMAT}; "
            "upgrade leaderboard-engine"
        )
    if application and version < 1:
        raise log.damaged("it names no format")
    return int(version)


def _not_a_store(path: str) -> StoreError:
    return StoreError(f"{path} is not a leaderboard store; it was left untouched")


def _second_name_refusal(path: str) -> str | None:
    """Each name of a file has a -wal of its own, so writes by one name are lost to the other."""
    if _is_mount_point(path):
        return (
            f"{path} is mounted by itself, so its -wal, with the newest writes, would stay behind "
            "in the container; mount the folder that holds it"
        )
    if os.stat(path).st_nlink > 1 and not notices.is_own_name(path):
        return f"{path} is a hard link; open the store by its first name, or copy it"
    return None


def _is_mount_point(path: str) -> bool:
    """Linux only. `os.path.ismount` misses a bind mount within one file system."""
    escaped = re.sub(rb"[ \t\n\\]", lambda match: b"\\%03o" % ord(match[0]), os.fsencode(path))
    with suppress(OSError), open("/proc/self/mountinfo", "rb") as mounts:
        return any(line.split(b" ")[4] == escaped for line in mounts)
    return False


def _read_existing(path: str, read: Callable[[sqlite3.Connection], T], writing: bool = False) -> T:
    if not os.path.isfile(path):
        raise StoreError(f"there is no store at {path}")
    if refusal := _second_name_refusal(path):
        with database.connecting:
            if writing or database.is_in_use(path):
                raise StoreError(refusal)
    try:
        return read_once(path, read)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_NOTADB:
            raise _not_a_store(path) from None
        raise
    except UnicodeDecodeError as error:  # SQLite's message quotes the damaged bytes.
        raise log.damaged("its schema cannot be read") from error


def load(db: sqlite3.Connection, path: str) -> tuple[State, log.Place]:
    """Everything in the file, as of one commit."""
    state, place = State(), log.Place(0, b"")
    try:
        db.execute("SAVEPOINT loading")
        if (version := stored_format(db, path)) == log.FORMAT:
            state.load(whole := log.WholeLog(db))
            place = whole.place
        elif version:
            from leaderboard.backends.legacy.file import load_earlier

            place = load_earlier(state, db, version)
    except (ValueError, TypeError, LookupError) as error:
        raise log.damaged(repr(error)) from error
    finally:
        if db.in_transaction:
            db.execute("RELEASE loading")
    return state, place


def snapshot(path: str) -> State:
    return _read_existing(path, lambda db: load(db, path)[0])


def open_to_write(path: str) -> Database:
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        raise StoreError(f"cannot open {path}: the folder {folder} does not exist")
    if os.path.isdir(path):
        raise StoreError(f"cannot open {path}: it is a folder")
    with database.connecting:
        opened = database.already_open(path) or locks.with_gate(path, lambda: _open_first(path))
        opened.users += 1
        return opened


def _open_first(path: str) -> Database:
    """For a file that this process does not have open yet. The caller holds the gate."""
    has_wal = os.path.exists(f"{path}-wal")

    def inspect(db: sqlite3.Connection) -> tuple[int, int]:
        if 0 < (version := stored_format(db, path)) < log.FORMAT and has_wal:
            load(db, path)  # Fail now if the -wal is another file's: an upgrade would mix them.
        end = log.end(db) if version == log.FORMAT else 0
        # Earlier releases could leave a closed store in WAL mode.
        if version == log.FORMAT and not has_wal and modes.is_in_wal(db):
            _require_whole(path, end)
        return version, end

    version, end = _read_existing(path, inspect, writing=True) if os.path.exists(path) else (0, 0)
    if modes.is_at_rest(path):
        for suffix in ("-wal", "-shm"):
            Path(path + suffix).unlink(missing_ok=True)
        notices.announce(path, end)
    if version < log.FORMAT:
        _create_or_upgrade(path, version)
    return Database(path)


def _require_whole(path: str, end: int) -> None:
    """For a file that is in WAL mode and has no -wal.

    That is harmless if another program closed it last, or a process was killed while it changed the
    mode. The log then ends where the -lock file says. A copy has no such -lock file.
    """
    if notices.announced_position(path) != end:
        raise StoreError(
            f"{path} was copied or moved while in use, without its -wal file, and may lack the "
            "newest writes; a copy by SQLite's .backup looks the same. Put the -wal beside it, or "
            "copy the original with backup or VACUUM INTO. To make a writable store from what this "
            f"file has, run `leaderboard backup NEW.db --store {path}`, or "
            "call backup on connect(..., readonly=True)"
        )


def _create_or_upgrade(path: str, version: int) -> None:
    """In one transaction, so that a crash leaves the file as it was."""
    with closing(connections.connect(path, "mode=rwc", 2)) as db:
        modes.enter_wal(db, path)
        # The exclusive lock is granted only if no other process has the file open, even idly.
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        try:
            db.execute("PRAGMA secure_delete = ON").execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if not connections.is_busy(error):
                raise
            raise StoreError(
                f"{path} is open in a process of an earlier release. Stop that one first: "
                "this release upgrades the file, which the earlier one then refuses"
            ) from None
        state, place = load(db, path)
        if version:
            from leaderboard.backends.legacy.file import drop_tables

            drop_tables(db, version)
        log.create(db)
        notices.announce(path, restate_all(db, state, place).position)
        db.execute("COMMIT")
    if version:
        logger.info("Upgraded %r from format %d", path, version)


def back_up(source: Path, target: str) -> None:
    """Copy the last commit to a new file, which appears only when it is whole."""

    def copy(db: sqlite3.Connection) -> None:
        db.execute("PRAGMA query_only = OFF").execute("VACUUM INTO ?", (partial,))

    with connections.reporting(target), written_whole(target, "a backup") as partial:
        _read_existing(str(source), copy)


def signature(path: Path) -> object:
    """Something that differs after every write, by any process, found without opening the store."""
    found: list[object] = []
    with suppress(OSError):
        status = path.stat()
        found += status.st_ino, status.st_size, status.st_mtime_ns
    with suppress(OSError):
        status = os.stat(f"{path}-wal")
        found += [status.st_size, status.st_mtime_ns] if status.st_size else []
    with suppress(OSError):
        found.append(Path(f"{path}-lock").read_bytes())
    return found
