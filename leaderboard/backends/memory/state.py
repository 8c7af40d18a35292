"""What a store holds. Every change goes through a `put_` method, so it can be undone and saved."""

from sortedcontainers import SortedList

from leaderboard.backends.contract import (
    FOREVER,
    PeriodState,
    Receipt,
    Scope,
    rules_changed,
    unknown_board,
)
from leaderboard.backends.memory.keymap import KeyMap
from leaderboard.backends.memory.table import Table
from leaderboard.rules.rows import Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key


class BoardState:
    __slots__ = (
        "current",
        "dropped",
        "expirable",
        "frozen",
        "held",
        "hidden",
        "name",
        "receipt_queue",
        "receipts",
        "rules",
        "stamp",
        "tables",
        "version",
    )

    def __init__(self, name: str, rules: Rules, version: int) -> None:
        self.name = name
        self.rules = rules
        self.version = version
        self.stamp = -FOREVER
        self.frozen = False
        self.dropped = False
        self.hidden: set[Key] = set()
        self.tables: dict[str, Table] = {}
        self.receipts: KeyMap[Key, dict[str, Receipt]] = KeyMap()
        self.receipt_queue = SortedList()  # (expires, key, token)
        self.expirable = SortedList()  # (start, period) of the tables that `keep` may take
        self.held: set[str] = set()  # The periods that are being settled.
        self.current = ""  # The current period when the version was last read.

    def new_table(self, state: PeriodState, rows: dict[Key, Row] | None = None) -> Table:
        return Table(self.name, self.rules, state, self.hidden, rows)

    def table(self, scope: Scope) -> Table | None:
        """The scope's table, unless it has expired."""
        table = self.tables.get(scope.period)
        return None if table is None or self.expired(table.state, scope) else table

    def expired(self, state: PeriodState, scope: Scope) -> bool:
        return state.start < scope.keep_from and self._may_expire(state)

    def _may_expire(self, state: PeriodState) -> bool:
        return bool(self.rules.keep) and (state.settled or not self.rules.settles)

    def receipt(self, key: Key, token: str) -> Receipt | None:
        return (self.receipts.get(key) or {}).get(token)

    def put_table(self, period: str, table: Table | None) -> None:
        if old := self.tables.pop(period, None):
            old.discarded = True
            self.expirable.discard((old.state.start, period))
        if table:
            self.tables[period] = table
            self._queue_expiry(table.state)

    def put_period(self, period: str, state: PeriodState) -> None:
        self.expirable.discard((state.start, period))
        self.tables[period].state = state
        self._queue_expiry(state)

    def _queue_expiry(self, state: PeriodState) -> None:
        if self._may_expire(state):
            self.expirable.add((state.start, state.key))

    def put_hidden(self, key: Key, hidden: bool) -> None:
        rows = [(table, row) for table in self.tables.values() if (row := table.rows.get(key))]
        for table, row in rows:
            table.unlist(row)
        (self.hidden.add if hidden else self.hidden.discard)(key)
        for table, row in rows:
            table.enlist(row)

    def put_receipt(self, slot: tuple[Key, str], receipt: Receipt | None) -> None:
        key, token = slot
        receipts = self.receipts.get(key) or {}
        if old := receipts.pop(token, None):
            self.receipt_queue.remove((old.expires, key, token))
        if receipt:
            receipts[token] = receipt
            self.receipt_queue.add((receipt.expires, key, token))
        self.receipts.put(key, receipts or None)

    def put_frozen(self, _: None, frozen: bool) -> None:
        self.frozen = frozen

    def put_stamp(self, _: None, stamp: int) -> None:
        self.stamp = stamp

    def put_version(self, _: None, version: int) -> None:
        self.version = version

    def rebuild(self) -> None:
        """Derive the indexes again from the dicts."""
        self.receipt_queue = SortedList(
            (receipt.expires, receipt.key, receipt.token)
            for receipts in self.receipts.values()
            for receipt in receipts.values()
        )
        self.expirable = SortedList()
        for table in self.tables.values():
            table.rebuild(list(table.rows.values()))
            self._queue_expiry(table.state)


class StoreState:
    __slots__ = ("boards", "hidden", "profiles")

    def __init__(self) -> None:
        self.boards: dict[str, BoardState] = {}
        self.profiles: KeyMap[Key, str] = KeyMap()
        self.hidden: set[Key] = set()

    def board(self, scope: Scope) -> BoardState:
        board = self.boards.get(scope.name)
        if board is None:
            raise unknown_board(scope.name)
        if board.rules is not scope.rules and board.rules != scope.rules:
            raise rules_changed(scope.name)
        return board

    def put_board(self, name: str, board: BoardState | None) -> None:
        if old := self.boards.get(name):
            old.dropped = True
            for table in old.tables.values():
                table.discarded = True
            del self.boards[name]
        if board:
            board.dropped = False
            self.boards[name] = board

    def put_profile(self, key: Key, text: str | None) -> None:
        self.profiles.put(key, text)

    def put_hidden(self, key: Key, hidden: bool) -> None:
        (self.hidden.add if hidden else self.hidden.discard)(key)
