"""Saves the engine's changes to SQLite, and loads them back."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, groupby, islice, repeat
from operator import itemgetter
from typing import Any

from leaderboard.backends.contract import PeriodState, Receipt
from leaderboard.backends.file.database import is_blank
from leaderboard.backends.memory.engine import Change, Put
from leaderboard.backends.memory.state import BoardState, StoreState
from leaderboard.backends.memory.table import Table
from leaderboard.backends.serial import receipt_from, tupled
from leaderboard.rules.rows import DATA, Layout, Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key, to_json

STORE = 0  # In place of a board's id, for what belongs to the whole store.

_BOARD = "(SELECT id FROM boards WHERE name = ?)"
_PERIOD = f"(SELECT id FROM periods WHERE board = {_BOARD} AND key = ?)"
_ROWS_A_STATEMENT = 64


@cache
def _upsert(rows: int) -> str:
    return (
        f"INSERT INTO entries VALUES {', '.join(['(?, ?, ?, ?, ?, ?)'] * rows)} "
        "ON CONFLICT (period, key) DO UPDATE SET "
        "head = excluded.head, at = excluded.at, extras = excluded.extras, stamp = excluded.stamp"
    )


class Journal:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._run = db.cursor().execute
        self._period_ids: dict[tuple[str, str], int] = {}

    def save(self, changes: Iterable[Change]) -> None:
        """Commit all of the changes or none."""
        self._run("BEGIN IMMEDIATE")
        try:
            for are_rows, run in groupby(changes, _stores_a_row):
                if are_rows:
                    self._put_rows((table, row) for _, table, _, _, row in run)
                    continue
                for put, owner, slot, _, new in run:
                    _SAVERS[put](self, owner, slot, new)
            self._run("COMMIT")
        except BaseException:
            self._period_ids.clear()
            with suppress(sqlite3.Error):  # A full disk has rolled back by itself.
                self.db.rollback()
            raise

    def save_row(self, table: Table, row: Row, stamp: int) -> None:
        """Commit one row. It carries the board's stamp, which spares a second statement."""
        self._run(_upsert(1), self._columns(table, row, stamp))

    def _put_rows(self, rows: Iterator[tuple[Table, Row]]) -> None:
        # Not executemany, which gives up the GIL and must win it back for every row.
        while part := [self._columns(*each) for each in islice(rows, _ROWS_A_STATEMENT)]:
            self._run(_upsert(len(part)), list(chain.from_iterable(part)))

    def _columns(self, table: Table, row: Row, stamp: int | None = None) -> tuple[Any, ...]:
        layout = table.rules.layout
        head = row[0] if layout.scalar else to_json(row[0])
        extras = to_json(row[DATA:]) if len(row) > DATA else None
        return self._period_id(table), row[2], head, layout.time(row), extras, stamp

    def _period_id(self, table: Table) -> int:
        slot = (table.board_name, table.state.key)
        if slot not in self._period_ids:
            (self._period_ids[slot],) = self._run(f"SELECT {_PERIOD}", slot).fetchall()[0]
        return self._period_ids[slot]

    def _remove_row(self, table: Table, key: Key, _: None) -> None:
        self._run("DELETE FROM entries WHERE period = ? AND key = ?", (self._period_id(table), key))

    def _table(self, board: BoardState, period: str, table: Table | None) -> None:
        slot = (board.name, period)
        self._run(f"DELETE FROM entries WHERE period = {_PERIOD}", slot)
        if table is None:
            self._run(f"DELETE FROM periods WHERE id = {_PERIOD}", slot)
            self._period_ids.pop(slot, None)
            return
        self._period(board, period, table.state)
        rows = sorted(table.rows.values(), key=itemgetter(2))  # A B-tree fills fastest in order.
        self._put_rows(zip(repeat(table), rows))

    def _period(self, board: BoardState, _: str, state: PeriodState) -> None:
        self._run(
            f"INSERT INTO periods VALUES (NULL, {_BOARD}, ?, ?, ?, ?) ON CONFLICT (board, key) "
            "DO UPDATE SET frozen = excluded.frozen, settled = excluded.settled",
            (board.name, *state),
        )

    def _board(self, _: StoreState, name: str, board: BoardState | None) -> None:
        if board:
            self._run(
                "INSERT INTO boards (name, rules, stamp) VALUES (?, ?, ?)",
                (name, board.rules.text, board.stamp),
            )
            return
        for (period,) in self._run(
            f"SELECT key FROM periods WHERE board = {_BOARD}", (name,)
        ).fetchall():
            self._run(f"DELETE FROM entries WHERE period = {_PERIOD}", (name, period))
            self._period_ids.pop((name, period), None)
        for table in ("periods", "hidden", "tokens"):
            self._run(f"DELETE FROM {table} WHERE board = {_BOARD}", (name,))
        self._run("DELETE FROM boards WHERE name = ?", (name,))

    def _hidden(self, owner: BoardState | StoreState, key: Key, hidden: bool) -> None:
        board, name = (_BOARD, owner.name) if isinstance(owner, BoardState) else ("?", STORE)
        if hidden:
            self._run(f"INSERT INTO hidden VALUES ({board}, ?)", (name, key))
        else:
            self._run(f"DELETE FROM hidden WHERE board = {board} AND key = ?", (name, key))

    def _receipt(self, board: BoardState, slot: tuple[Key, str], receipt: Receipt | None) -> None:
        if receipt:
            values = (board.name, *slot, to_json(receipt[2:]))
            self._run(f"REPLACE INTO tokens VALUES ({_BOARD}, ?, ?, ?)", values)
        else:
            self._run(
                f"DELETE FROM tokens WHERE board = {_BOARD} AND key = ? AND token = ?",
                (board.name, *slot),
            )

    def _frozen(self, board: BoardState, _: None, frozen: bool) -> None:
        self._run("UPDATE boards SET frozen = ? WHERE name = ?", (frozen, board.name))

    def _stamp(self, board: BoardState, _: None, stamp: int) -> None:
        self._run("UPDATE boards SET stamp = ? WHERE name = ?", (stamp, board.name))

    def _profile(self, _: StoreState, key: Key, text: str | None) -> None:
        if text:
            self._run("REPLACE INTO profiles VALUES (?, ?)", (key, text))
        else:
            self._run("DELETE FROM profiles WHERE key = ?", (key,))

    def load(self, version: int) -> StoreState:
        """Everything in the file, as of one commit."""
        self.db.rollback()
        self._period_ids.clear()
        self._run("BEGIN")
        try:
            return StoreState() if is_blank(self.db) else self._load(version)
        except (ValueError, TypeError, LookupError) as error:
            raise sqlite3.DatabaseError(f"the store is damaged: {error!r}") from error
        finally:
            self.db.rollback()

    def _load(self, version: int) -> StoreState:
        select = self.db.execute
        store = StoreState()
        boards: dict[int, BoardState] = {}
        for number, name, rules, stamp, frozen in select("SELECT * FROM boards"):
            boards[number] = store.boards[name] = BoardState(name, Rules.from_text(rules), version)
            boards[number].stamp, boards[number].frozen = stamp, bool(frozen)
        for number, key in select("SELECT * FROM hidden"):
            (store if number == STORE else boards[number]).hidden.add(key)
        for number, key, token, text in select("SELECT * FROM tokens"):
            boards[number].put_receipt((key, token), receipt_from([key, token, *json.loads(text)]))
        for key, text in select("SELECT * FROM profiles"):
            store.put_profile(key, text)
        for period_id, number, key, start, frozen, settled in select("SELECT * FROM periods"):
            board = boards[number]
            stamp, extras = select(
                "SELECT max(stamp), count(extras) FROM entries WHERE period = ?", (period_id,)
            ).fetchone()
            if stamp is not None:
                board.stamp = max(board.stamp, stamp)
            rows = self._rows(period_id, board.rules.layout, extras)
            state = PeriodState(key, start, bool(frozen), bool(settled))
            board.put_table(key, board.new_table(state, {row[2]: row for row in rows}))
        return store

    def _rows(self, period_id: int, layout: Layout, extras: int) -> Iterable[Row]:
        source = f"FROM entries WHERE period = {period_id:d}"
        if layout.scalar and not extras:  # SQLite can then give the rows ready-made.
            at = "" if layout.tie_sign else ", at"
            return self.db.execute(f"SELECT head, at * {layout.tie_sign}, key{at} {source}")
        return (
            layout.row(
                key,
                head if layout.scalar else tuple(json.loads(head)),
                at,
                *(tupled(json.loads(text)) if text else ()),
            )
            for key, head, at, text in self.db.execute(f"SELECT key, head, at, extras {source}")
        )


def _stores_a_row(change: Change) -> bool:
    return change[0] is Table.put_row and change[4] is not None


_SAVERS: dict[Put, Any] = {
    Table.put_row: Journal._remove_row,
    BoardState.put_table: Journal._table,
    BoardState.put_period: Journal._period,
    BoardState.put_hidden: Journal._hidden,
    BoardState.put_receipt: Journal._receipt,
    BoardState.put_frozen: Journal._frozen,
    BoardState.put_stamp: Journal._stamp,
    StoreState.put_board: Journal._board,
    StoreState.put_hidden: Journal._hidden,
    StoreState.put_profile: Journal._profile,
}
