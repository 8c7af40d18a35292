"""Every write but a submit, as jobs for the writer."""

from collections.abc import Sequence

from leaderboard.backends.contract import Cargo, Mark, PeriodState, Scope
from leaderboard.backends.memory.engine import Transaction
from leaderboard.backends.memory.reads import due, positions
from leaderboard.backends.memory.state import BoardState, StoreState
from leaderboard.backends.memory.table import Ranks, Table
from leaderboard.rules import policy
from leaderboard.rules.rows import Range, Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key


def set_row(
    txn: Transaction, board: BoardState, table: Table, key: Key, old: Row | None, new: Row | None
) -> Ranks:
    txn.touch(board)
    return txn.set(Table.put_row, table, key, old, new)


def set_table(txn: Transaction, board: BoardState, period: str, table: Table | None) -> None:
    txn.touch(board)
    txn.set(BoardState.put_table, board, period, board.tables.get(period), table)


def table_for(txn: Transaction, board: BoardState, scope: Scope) -> Table:
    if scope.period not in board.tables:
        set_table(txn, board, scope.period, board.new_table(PeriodState(scope.period, scope.start)))
    return board.tables[scope.period]


def trim(txn: Transaction, board: BoardState, table: Table) -> None:
    if cap := board.rules.cap:
        for row in table.main.index.rows(cap, len(table.main.index)):
            set_row(txn, board, table, row[2], row, None)


def create(txn: Transaction, name: str, rules: Rules) -> Rules:
    if name not in txn.store.boards:
        board = BoardState(name, rules, txn.version)
        txn.set(StoreState.put_board, txn.store, name, None, board)
        for key in txn.store.hidden:
            if type(key) is rules.keys:
                _set_hidden(txn, board, key, True)
    return txn.store.boards[name].rules


def drop(txn: Transaction, name: str) -> bool:
    if board := txn.store.boards.get(name):
        txn.set(StoreState.put_board, txn.store, name, board, None)
    return board is not None


def edit(txn: Transaction, scope: Scope, key: Key, amendment: policy.Options | None) -> bool:
    board = txn.store.board(scope)
    table = board.table(scope)
    if table is None or (old := table.rows.get(key)) is None:
        return False
    new = None if amendment is None else policy.amend(board.rules.layout, old, amendment)
    if new != old:
        set_row(txn, board, table, key, old, new)
    return True


def clear(txn: Transaction, scope: Scope, within: Range) -> int:
    board = txn.store.board(scope)
    table = board.table(scope)
    if table is None:
        return 0
    if within == Range():
        if count := len(table.rows):
            set_table(txn, board, scope.period, board.new_table(table.state))
        return count
    start, stop = within
    doomed = table.main.index.rows(*positions(table.main.index, within))
    doomed += [
        row
        for row in table.concealed.values()
        if (start is None or start < row) and (stop is None or row < stop)
    ]
    for row in doomed:
        set_row(txn, board, table, row[2], row, None)
    return len(doomed)


def freeze(txn: Transaction, scope: Scope, frozen: bool) -> None:
    board = txn.store.board(scope)
    if not scope.period:
        if board.frozen != frozen:
            txn.touch(board)
            txn.set(BoardState.put_frozen, board, None, board.frozen, frozen)
    elif board.table(scope) or (frozen and scope.start >= scope.keep_from):
        state = table_for(txn, board, scope).state
        set_period(txn, board, state._replace(frozen=frozen or state.settled))


def set_period(txn: Transaction, board: BoardState, state: PeriodState) -> None:
    if (old := board.tables[state.key].state) != state:
        txn.touch(board)
        txn.set(BoardState.put_period, board, state.key, old, state)


def mark(txn: Transaction, scope: Scope | None, key: Key, mark: Mark) -> None:
    store = txn.store
    if scope is None:
        _set_hidden(txn, store, key, mark == "hide")
        if mark == "erase":
            set_profile(txn, key, "")
    for board in [store.board(scope)] if scope else store.boards.values():
        if type(key) is not board.rules.keys:
            continue
        if mark == "erase":
            _erase(txn, board, key)
        if _set_hidden(txn, board, key, mark == "hide"):
            txn.touch(board)
            for table in board.tables.values():
                trim(txn, board, table)


def _erase(txn: Transaction, board: BoardState, key: Key) -> None:
    for table in board.tables.values():
        if row := table.rows.get(key):
            set_row(txn, board, table, key, row, None)
    for token, receipt in list((board.receipts.get(key) or {}).items()):
        txn.set(BoardState.put_receipt, board, (key, token), receipt, None)


def _set_hidden(txn: Transaction, owner: BoardState | StoreState, key: Key, hidden: bool) -> bool:
    changes = (key in owner.hidden) != hidden
    if changes:
        txn.set(type(owner).put_hidden, owner, key, not hidden, hidden)
    return changes


def set_profile(txn: Transaction, key: Key, text: str) -> None:
    if (old := txn.store.profiles.get(key)) != (text or None):
        txn.set(StoreState.put_profile, txn.store, key, old, text or None)


def retire(txn: Transaction, scope: Scope, keys: Sequence[Key], oldest: int) -> None:
    """Take these players' steps before `oldest` out of a rolling board."""
    board = txn.store.board(scope)
    rules = board.rules
    if table := board.table(scope):
        for key in keys:
            old = table.rows.get(key)
            if old and (new := policy.retire(rules.layout, rules.update, old, oldest)) != old:
                set_row(txn, board, table, key, old, new)


def expire(txn: Transaction, scope: Scope) -> None:
    """Remove what time has taken from a board, ahead of a write."""
    board = txn.store.board(scope)
    if board.rules.window:
        oldest = board.rules.layout.oldest_step(txn.now)
        while keys := due(board, oldest):
            retire(txn, scope, keys, oldest)
    elif board.rules.keep:
        for _, period in list(board.expirable.irange(maximum=(scope.keep_from,))):
            set_table(txn, board, period, None)


def restore(txn: Transaction, scope: Scope | None, cargo: Cargo) -> None:
    owner = txn.store.board(scope) if scope else txn.store
    for key in cargo.hidden:
        _set_hidden(txn, owner, key, True)
    for key, text in cargo.profiles:
        set_profile(txn, key, text)
    if not isinstance(owner, BoardState):
        return
    txn.touch(owner)
    if cargo.stamp is not None:
        txn.set(BoardState.put_stamp, owner, None, owner.stamp, cargo.stamp)
        txn.set(BoardState.put_frozen, owner, None, owner.frozen, cargo.frozen)
    for receipt in cargo.receipts:
        slot = (receipt.key, receipt.token)
        txn.set(BoardState.put_receipt, owner, slot, owner.receipt(*slot), receipt)
    if state := cargo.period:
        table = table_for(txn, owner, Scope(owner.name, owner.rules, state.key, state.start))
        set_period(txn, owner, state)
        for row in cargo.rows:
            set_row(txn, owner, table, row[2], table.rows.get(row[2]), row)
