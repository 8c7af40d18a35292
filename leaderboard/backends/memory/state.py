"""What a store holds, and `apply`: the one place that changes it. It never refuses."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from leaderboard.backends.contract import (
    CHUNK,
    STAGED,
    STORE,
    Defined,
    Definition,
    Scope,
    listed_under,
    rules_changed,
    unknown_board,
)
from leaderboard.backends.memory.changes import (
    STORE_NUMBER,
    Change,
    ClearRows,
    DropBoard,
    ErasePlayer,
    SetBoard,
    SetClocks,
    SetRecords,
    SetRows,
)
from leaderboard.backends.memory.feed_records import FeedRecords
from leaderboard.backends.memory.recordset import RecordSet
from leaderboard.backends.memory.table import Table
from leaderboard.backends.memory.tokens import Tokens
from leaderboard.backends.operations import Edit, Erase, PutRecords, PutRows, RemoveRange
from leaderboard.backends.records import FEED, FROZEN, HIDDEN, MOVED, PAUSE, PERIOD, TOKEN, Record
from leaderboard.backends.untracking import untrack
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import FOREVER
from leaderboard.rules.values import Key

Watcher = deque[Defined | tuple[int, str, Edit]]

_CONTAINERS: dict[str, type[RecordSet | Tokens | FeedRecords]] = {TOKEN: Tokens, FEED: FeedRecords}

FREED_AT_ONCE = 8000  # Python frees rows holding the GIL: ten million in one go take seconds.
FREED_FOR_EACH = 20  # Extra for each item written, so that freeing keeps up with writing.


class Family:
    """The boards that are listed under one name, and who follows their changes."""

    __slots__ = ("boards", "watchers")

    def __init__(self) -> None:
        self.boards: dict[str, Board] = {}
        self.watchers: list[Watcher] = []


class Board:
    __slots__ = (
        "current",
        "definition",
        "frozen",
        "hidden",
        "number",
        "paused",
        "records",
        "stamp",
        "tables",
        "version",
        "watchers",
    )

    def __init__(self, number: int, definition: Definition) -> None:
        self.number = number
        self.definition = definition
        self.current: Definition | None = definition  # None once dropped or closed.
        self.version = 0
        self.stamp = -FOREVER
        self.tables: dict[str, Table] = {}
        self.records: dict[str, RecordSet | Tokens | FeedRecords] = {}
        self.watchers: list[Watcher] = []
        # Copies of what the records say, as every write checks these.
        self.hidden: set[Key] = set()
        self.frozen: set[str] = set()
        self.paused = False
        untrack(self.hidden)

    def record(self, kind: str, key: Key = "", item: str = "") -> Record | None:
        records = self.records.get(kind)
        return records.get(key, item) if records else None

    def records_of(self, key: Key) -> list[Record]:
        return [record for records in self.records.values() for record in records.of(key)]

    def table(self, scope: Scope) -> Table | None:
        return None if scope.expired else self.tables.get(scope.period)

    def tell_watchers(self, period: str, edit: Edit) -> None:
        edits = [edit]
        # One edit for each row, as a watcher's length is taken for its backlog.
        if type(edit) is PutRows and len(edit.rows) + len(edit.removed) > 1:
            edits = [
                *(PutRows([row]) for row in edit.rows),
                *(PutRows((), [key]) for key in edit.removed),
            ]
        for watcher in self.watchers:
            watcher.extend([(self.number, period, each) for each in edits])

    def announce(self, news: Defined) -> None:
        for watcher in self.watchers:
            watcher.append(news)


class SetTable(NamedTuple):
    """A SetRows whose table is already built."""

    board: int
    change: SetRows
    table: Table


class State:
    __slots__ = ("bans", "boards", "families", "loading", "next_number", "numbered", "own", "trash")

    def __init__(self) -> None:
        store = self.own = Board(STORE_NUMBER, STORE)  # Its watchers follow all families.
        self.numbered = {STORE_NUMBER: store}
        self.boards = {STORE.name: store}
        self.bans = store.hidden
        self.families: dict[str, Family] = {}
        self.next_number = STORE_NUMBER + 1
        self.loading = False
        self.trash: list[Any] = []  # Containers of discarded rows, which later writes free.

    def board(self, scope: Scope) -> Board:
        definition = scope.board
        board = self.boards.get(definition.name)
        if board is None:
            raise unknown_board(definition.name)
        if board.definition is not definition and board.definition != definition:
            raise rules_changed(definition.name)
        return board

    def family(self, name: str) -> Family:
        if name not in self.families:
            self.families[name] = Family()
            self.families[name].watchers += self.own.watchers
        return self.families[name]

    def all_watchers(self) -> list[list[Watcher]]:
        return [self.own.watchers, *(family.watchers for family in self.families.values())]

    def abandon(self) -> None:
        """Stop every fast path and watch that uses this state."""
        for board in list(self.numbered.values()):
            board.current = None
            board.watchers.clear()

    def load(self, changes: Iterable[Change | SetTable]) -> None:
        """Apply changes to the dicts alone, and derive all else from those afterwards.

        That is the quickest way to apply many, and it mends an `apply` that was cut short.
        """
        self.loading = True
        for board in self.numbered.values():
            for records in board.records.values():
                if type(records) is RecordSet:
                    records.is_loading = True
                else:
                    records.reindex()
            for period, table in board.tables.items():
                board.tables[period] = table.unindexed()
        self.apply(changes)
        for board in self.numbered.values():
            for table in board.tables.values():
                if table.loaded:
                    table.reindex()
            for records in board.records.values():
                if type(records) is RecordSet:
                    records.reindex()
        self.loading = False

    def prebuilt(self, changes: Sequence[Change]) -> Sequence[Change | SetTable]:
        """The changes, with a large one sorted into a new table while readers use the old."""
        *first, large, clocks = changes if len(changes) > 1 else (None, None)
        if not isinstance(large, SetRows) or len(large.rows) <= CHUNK or not clocks:
            return changes
        board = self.numbered.get(large.board)
        alone = all(
            isinstance(change, SetRecords) and all(each.kind != HIDDEN for each in change.records)
            for change in first
        )
        old = board and board.tables.get(large.period)
        if not board or not alone or (old and len(old.rows) > 3 * len(large.rows)):
            return changes
        table = (old or self._new_table(board)).unindexed()
        table.put_all(large.rows, large.removed)
        table.reindex()
        return [*changes[:-2], SetTable(large.board, large, table), clocks]

    def apply(self, changes: Iterable[Change | SetTable]) -> None:
        written = 0
        for change in changes:
            board = self.numbered.get(change.board)
            if type(change) is SetBoard:
                self._set_board(board, change)
            elif board is None:
                continue  # A file's log may change a board before it restates the whole of it.
            elif type(change) is SetRows:
                self._set_rows(board, change)
                written += len(change.rows)
            elif type(change) is SetClocks:
                board.version, board.stamp = change.version, change.stamp
            elif type(change) is SetRecords:
                self.set_records(board, change.records)
                written += len(change.records)
            elif type(change) is SetTable:
                _, period, rows, removed = change.change
                self._set_table(board, period, change.table)
                written += len(change.table.rows)
                if board.watchers:
                    board.tell_watchers(period, PutRows(rows, removed))
            elif type(change) is ClearRows and change.period in board.tables:
                self._set_table(board, change.period, self._new_table(board))
                board.tell_watchers(change.period, RemoveRange())
            elif type(change) is ErasePlayer:
                for period in board.tables:
                    self._set_rows(board, SetRows(board.number, period, (), [change.key]))
                self.set_records(board, [each.absent() for each in board.records_of(change.key)])
                board.tell_watchers("", Erase(change.key))  # Its copy must lose every trace too.
            elif type(change) is DropBoard:
                board.announce(Defined(board.definition.name, "dropped"))
                self._unlist(board)
                for period in list(board.tables):
                    self._set_table(board, period, None)
                while board.records:
                    self.trash += board.records.popitem()[1].containers()
                board.current = None
                del self.numbered[board.number]
        if self.trash:
            self._free(FREED_AT_ONCE + FREED_FOR_EACH * written)

    def _set_board(self, board: Board | None, change: SetBoard) -> None:
        number, name, text, born = change
        definition = Definition(name, Rules.from_text(text), born, number)
        news = Defined(name, "altered" if board else "created", definition)
        if board and board.definition.name != name:
            news = Defined(name, "replaced")
        if board is None:
            board = self.numbered[number] = Board(number, definition)
        self.next_number = max(self.next_number, number + 1)
        self._unlist(board)
        board.definition = board.current = definition
        for table in board.tables.values():
            table.set_rules(definition.rules)
        family = self.family(listed_under(name))
        self.boards[name] = family.boards[name] = board
        board.watchers = [] if STAGED in name else family.watchers
        board.announce(news)

    def _unlist(self, board: Board) -> None:
        name = board.definition.name
        if self.boards.get(name) is board and name != STORE.name:
            family = self.families.get(listed_under(name), Family())
            family.boards.pop(name, None)
            if not family.boards and not family.watchers:
                self.families.pop(listed_under(name), None)
            del self.boards[name]

    def _set_rows(self, board: Board, change: SetRows) -> None:
        if table := board.tables.get(change.period):
            table.put_all(change.rows, change.removed)
            if board.watchers:
                board.tell_watchers(change.period, PutRows(change.rows, change.removed))

    def set_records(self, board: Board, records: Sequence[Record]) -> None:
        for record in records:
            kind, key, item, value, _ = record
            if kind == PERIOD and (value is None or item not in board.tables):
                self._set_table(board, item, None if value is None else self._new_table(board))
            elif kind == HIDDEN:
                self._set_hidden(board, key, bool(value))
            elif kind == FROZEN:
                (board.frozen.discard if value is None else board.frozen.add)(item)
            elif kind in (PAUSE, MOVED):  # A move ends its pause first, and none can follow.
                board.paused = value is not None
            if (kept := board.records.get(kind)) is None:
                kept = board.records[kind] = _CONTAINERS.get(kind, RecordSet)()
                if type(kept) is RecordSet:
                    kept.is_loading = self.loading
            kept.put(record)
            if board.watchers:
                board.tell_watchers(item if kind == PERIOD else "", PutRecords([record]))

    def _set_hidden(self, board: Board, key: Key, hidden: bool) -> None:
        if (key in board.hidden) != hidden:
            for period, table in () if self.loading else board.tables.items():
                if row := table.rows.get(key):
                    table.set_hidden(row, hidden)
                    board.tell_watchers(period, PutRows([row]))  # A scan may miss it as it moves.
        (board.hidden.add if hidden else board.hidden.discard)(key)

    def _new_table(self, board: Board) -> Table:
        table = Table(board.definition.rules, board.hidden)
        return table.unindexed() if self.loading else table

    def _set_table(self, board: Board, period: str, table: Table | None) -> None:
        old = board.tables.get(period)
        if table:
            board.tables[period] = table
        elif old:
            del board.tables[period]
        if old and old is not table:
            self.trash += old.containers()

    def _free(self, count: int) -> None:
        """Free about `count` of the rows and records in the trash."""
        while self.trash and count > 0:
            container = self.trash[-1]
            if isinstance(container, Iterator):  # Of more containers.
                if piece := next(container, None):
                    self.trash.append(piece)
                else:
                    self.trash.pop()
            elif isinstance(container, list) and container:
                count -= 1 + len(container.pop()) // 4  # A sublist, whose rows a dict still holds.
            elif len(container) > count:
                for _ in range(count):
                    container.popitem()
                return
            else:
                count -= len(self.trash.pop())
