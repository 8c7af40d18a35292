"""Reads files of format 1, which had a table for each kind of thing, and of format 2."""

import json
import sqlite3
import time
from collections.abc import Iterator

from leaderboard.backends.file import log
from leaderboard.backends.legacy.bans import lifts
from leaderboard.backends.legacy.format1 import period_records, token_record
from leaderboard.backends.memory.changes import (
    STORE_NUMBER,
    Change,
    SetBoard,
    SetClocks,
    SetRecords,
    SetRows,
)
from leaderboard.backends.memory.state import Board, State
from leaderboard.backends.records import (
    FROZEN,
    HIDDEN,
    PROFILE,
    Record,
    name_records,
    profile_records,
)
from leaderboard.rules.names import names_in_json
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import tupled

_TABLES = {1: ("boards", "periods", "entries", "hidden", "tokens", "profiles"), 2: ("head", "log")}


def load_earlier(state: State, db: sqlite3.Connection, version: int) -> log.Place:
    """Fill `state` as the present format would, and give the place where a new log may begin.

    A read-only store uses the state as it is, and an upgrade writes it out. So whatever means
    something else in format 3 than in format 2 is converted here, once the state is loaded.
    """
    if version == 1:
        state.load(_read_format_1(db))
        position = 0
    else:
        state.load(whole := log.WholeLog(db))
        # An earlier process that reconnects, as after a fork, finds the gap and checks the format.
        position = whole.place.position + 1
        _index_names_again(state)
    for board in state.numbered.values():
        if board.number != STORE_NUMBER:
            _store_bans_once(state, board)
    return log.Place(position, b"")


def _index_names_again(state: State) -> None:
    """Format 2 had only the first of a name's spellings."""
    store = state.numbered[STORE_NUMBER]
    for profile in store.records.get(PROFILE, ()):
        state.set_records(store, name_records(profile.key, names_in_json(profile.value)))


def _store_bans_once(state: State, board: Board) -> None:
    lifted = lifts(state.bans, board.definition.rules, board.hidden)
    copies = state.bans & board.hidden
    needless = [key for key in copies if not any(t.stored(key) for t in board.tables.values())]
    state.set_records(board, [*lifted, *(Record(HIDDEN, key).absent() for key in needless)])


def drop_tables(db: sqlite3.Connection, version: int) -> None:
    for table in _TABLES[version]:
        db.execute(f"DROP TABLE {table}")


def _read_format_1(db: sqlite3.Connection) -> Iterator[Change]:
    now = time.time_ns() // 1000
    layouts, stamps = {}, {}
    for number, name, text, stamp, frozen in db.execute("SELECT * FROM boards"):
        rules = Rules.from_text(text)
        layouts[number], stamps[number] = rules.layout, stamp
        yield SetBoard(number, name, rules.text, now)
        yield SetRecords(number, [Record(FROZEN)] * frozen)
    for number, key in db.execute("SELECT * FROM hidden"):
        yield SetRecords(number, [Record(HIDDEN, key)])
    for number, key, token, text in db.execute("SELECT * FROM tokens"):
        yield SetRecords(number, [token_record(layouts[number], key, token, *json.loads(text))])
    for key, text in db.execute("SELECT * FROM profiles"):
        yield SetRecords(STORE_NUMBER, profile_records(key, text))
    for period_id, number, period, *state in db.execute("SELECT * FROM periods"):
        yield SetRecords(number, period_records(period, *state))
        layout, rows = layouts[number], []
        query = "SELECT key, head, at, extras, stamp FROM entries WHERE period = ?"
        for key, score, at, extras, stamp in db.execute(query, (period_id,)):
            score = score if layout.scalar else tuple(json.loads(score))
            rows.append(layout.row(key, score, at, *tupled(json.loads(extras or "[]"))))
            if stamp is not None and stamp > stamps[number]:
                stamps[number] = stamp
        yield SetRows(number, period, rows)
    for number, stamp in stamps.items():
        yield SetClocks(number, now, stamp)
