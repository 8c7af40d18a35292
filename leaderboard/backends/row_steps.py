"""The steps that guard and store players' rows on any board, with parts or without."""

from leaderboard.backends.contract import Scope
from leaderboard.backends.operations import (
    Operation,
    PutRecords,
    PutRows,
    RequireRecord,
    RequireRow,
)
from leaderboard.backends.parts import record_of
from leaderboard.rules.parts import ranked_row
from leaderboard.rules.rows import Row
from leaderboard.rules.values import Key


def require_row(scope: Scope, key: Key, row: Row | None) -> Operation:
    """The guard for a row that `Address.stored_row` gave."""
    if scope.board.rules.parts:
        return RequireRecord(record_of(scope, key, row))
    return RequireRow(key, row)


def put_rows(scope: Scope, rows: dict[Key, Row | None]) -> list[Operation]:
    """The steps that store such rows, or remove them."""
    steps: list[Operation] = []
    if scope.board.rules.parts:
        layout = scope.board.rules.layout
        steps.append(PutRecords([record_of(scope, *each) for each in rows.items()]))
        rows = {key: ranked_row(layout, row) for key, row in rows.items()}
    removed = [key for key, row in rows.items() if row is None]
    return [*steps, PutRows(list(filter(None, rows.values())), removed)]
