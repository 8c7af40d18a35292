"""Submits, as jobs for the writer. Twin: lua/submit.lua."""

from collections.abc import Sequence
from itertools import islice, takewhile
from operator import itemgetter

from leaderboard.backends.contract import (
    CHUNK,
    Outcome,
    PeriodState,
    Receipt,
    Scope,
    Write,
    board_closed,
    token_reused,
)
from leaderboard.backends.memory.edits import set_row, set_table, table_for, trim
from leaderboard.backends.memory.engine import Transaction
from leaderboard.backends.memory.state import BoardState
from leaderboard.backends.memory.table import Table
from leaderboard.rules.policy import NO_OPTIONS, Options, merge, moved
from leaderboard.rules.rows import Head, Row
from leaderboard.rules.values import Key

SWEEP = 8  # Expired tokens forgotten for each new one, so that they cannot pile up.


def submit(
    txn: Transaction, scopes: Sequence[Scope], writes: Sequence[Write], ranked: bool
) -> list[Outcome]:
    if not ranked and len(writes) > CHUNK and _rebuilds(txn, scopes, writes):
        return []
    outcomes = []
    stamps: dict[BoardState, int] = {}
    for scope, (key, head, given) in zip(scopes, writes, strict=True):
        board = txn.store.board(scope)
        options = given or NO_OPTIONS
        receipt = board.receipt(key, options.token) if options.token else None
        if receipt and receipt.expires > txn.now:
            if receipt.head != head:
                raise token_reused(key, options.token)
            outcome = receipt.outcome
        else:
            stamp = 0
            if options.at is None:
                stamp = stamps[board] = max(txn.now, stamps.get(board, board.stamp) + 1)
            outcome = _apply(txn, board, scope, key, head, options, stamp)
            if options.token:
                expires = txn.now + options.token_ttl
                _remember(txn, board, Receipt(key, options.token, expires, head, outcome))
        if ranked:
            outcomes.append(outcome)
    for board, stamp in stamps.items():
        txn.set(BoardState.put_stamp, board, None, board.stamp, stamp)
    return outcomes


def _apply(
    txn: Transaction,
    board: BoardState,
    scope: Scope,
    key: Key,
    head: Head,
    options: Options,
    stamp: int,
) -> Outcome:
    table = _open_table(board, scope)
    if scope.start < scope.keep_from:
        return Outcome(None, None, None, None, False, scope.period)
    rules = board.rules
    old = table.rows.get(key) if table else None
    new = merge(rules.layout, rules.update, old, key, head, options, stamp, txn.now)
    if table and new and not old and _beyond_cap(table, new):
        new = None
    if new is old:
        previous_rank = rank = table.rank(old) if table else None
    else:
        table = table or table_for(txn, board, scope)
        previous_rank, rank = set_row(txn, board, table, key, old, new)
        if rules.cap:
            trim(txn, board, table)
    return Outcome(
        rank,
        new[0] if new else None,
        previous_rank,
        old[0] if old else None,
        moved(rules.layout, old, new),
        scope.period,
    )


def _open_table(board: BoardState, scope: Scope) -> Table | None:
    table = board.table(scope)
    if board.frozen or (table and table.state.frozen):
        raise board_closed(scope)
    return table


def _beyond_cap(table: Table, row: Row) -> bool:
    cap = table.rules.cap
    return bool(cap and row[2] not in table.hidden and table.main.index.position(row) >= cap)


def _remember(txn: Transaction, board: BoardState, receipt: Receipt) -> None:
    for _, key, token in list(
        takewhile(lambda due: due[0] <= txn.now, islice(board.receipt_queue, SWEEP))
    ):
        txn.set(BoardState.put_receipt, board, (key, token), board.receipt(key, token), None)
    slot = (receipt.key, receipt.token)
    txn.set(BoardState.put_receipt, board, slot, board.receipt(*slot), receipt)


def _rebuilds(txn: Transaction, scopes: Sequence[Scope], writes: Sequence[Write]) -> bool:
    """Apply a batch by sorting a new table, if it is large enough for that to be faster.

    Readers go on with the old table meanwhile.
    """
    scope = scopes[0]
    board = txn.store.board(scope)
    table = board.table(scope)
    if (
        board.rules.cap
        or scope.start < scope.keep_from
        or (table and len(table.rows) > 3 * len(writes))
        or scopes.count(scope) < len(scopes)
        or any(options.token for options in filter(None, map(itemgetter(2), writes)))
    ):
        return False
    _open_table(board, scope)
    rows = {row[2]: row for row in table.rows.values()} if table else {}
    layout, update, now = board.rules.layout, board.rules.update, txn.now
    short_rows = layout.tie_sign == 1 and not layout.step
    stamp = max(now - 1, board.stamp)
    stamped = changed = False
    for key, head, options in writes:
        if options is None or options.at is None:
            stamp += 1
            stamped = True
        old = rows.get(key)
        if old is None and options is None and short_rows and head and layout.scalar:
            rows[key] = (head, stamp, key)
            changed = True
            continue
        new = merge(layout, update, old, key, head, options or NO_OPTIONS, stamp, now)
        if new and new is not old:
            rows[key] = new
            changed = True
    if changed:
        state = table.state if table else PeriodState(scope.period, scope.start)
        set_table(txn, board, scope.period, board.new_table(state, rows))
    if stamped:
        txn.set(BoardState.put_stamp, board, None, board.stamp, stamp)
    return True
