"""Reads. They change nothing, and may see a half-done write: `Engine.read` discards those."""

from collections.abc import Sequence

from leaderboard.backends.contract import PeriodState, Receipt, Scope, Segment, Slice, Span
from leaderboard.backends.memory.index import RowIndex
from leaderboard.backends.memory.ranking import Ranking
from leaderboard.backends.memory.state import BoardState
from leaderboard.backends.memory.table import Table
from leaderboard.rules.rows import Head, Range, Row, before, segments_of
from leaderboard.rules.values import Key

_NOBODY = Ranking()


def _ranking(table: Table | None, segment: Segment) -> Ranking:
    return (table and table.ranking(segment)) or _NOBODY


def _row(table: Table | None, segment: Segment, key: Key) -> Row | None:
    row = table.rows.get(key) if table else None
    if row and segment and segment not in enumerate(segments_of(row)):
        return None
    return row


def positions(index: RowIndex, within: Range) -> tuple[int, int]:
    start = 0 if within.start is None else index.position(within.start)
    stop = len(index) if within.stop is None else index.position(within.stop)
    return start, max(start, stop)


def lookup(
    board: BoardState, scope: Scope, segment: Segment, keys: Sequence[Key], ranks: str
) -> tuple[list[tuple[Row, int | None]], int]:
    table = board.table(scope)
    ranking = _ranking(table, segment)
    found: list[tuple[Row, int | None]] = []
    for key in keys:
        if row := _row(table, segment, key):
            if key in board.hidden:
                found.append((row, None))
            elif ranks == "competition":
                found.append((row, ranking.index.position(before(row[0])) + 1))
            else:
                found.append((row, ranking.rank(row)))
    return found, len(ranking.index)


def cut(board: BoardState, scope: Scope, segment: Segment, span: Span) -> Slice:
    table = board.table(scope)
    ranking = _ranking(table, segment)
    index = ranking.index
    start, stop = positions(index, span.within)
    if span.around is not None:
        row = _row(table, segment, span.around)
        if row is None or span.around in board.hidden:
            return Slice([], 0, 0, len(index))
        start = max(0, min(index.position(row, listed=True) - span.limit // 2, stop - span.limit))
    elif span.reverse:
        stop = max(start, stop - span.offset)
        start = max(start, stop - span.limit)
    else:
        start = min(stop, start + span.offset)
    rows = index.rows(start, min(stop, start + span.limit))
    tied = rows and start and board.rules.ranks != "ordinal"
    return Slice(rows, start, ranking.rank(rows[0]) if tied else start + 1, len(index))


def count(board: BoardState, scope: Scope, segment: Segment, within: Range) -> int:
    start, stop = positions(_ranking(board.table(scope), segment).index, within)
    return stop - start


def foresee(
    board: BoardState, scope: Scope, segment: Segment, head: Head, now: int
) -> tuple[int, int]:
    ranking = _ranking(board.table(scope), segment)
    edge = board.rules.layout.newcomer(head, max(now, board.stamp + 1))
    return ranking.index.position(edge), ranking.rank(edge, listed=False)


def status(board: BoardState, scope: Scope) -> tuple[int, bool, str]:
    table = board.table(scope)
    return board.version, board.frozen or bool(table and table.state.frozen), board.current


def hidden(board: BoardState, scope: Scope) -> list[Key]:
    return list(board.hidden)


def segment_values(board: BoardState, scope: Scope, column: int) -> list[str]:
    table = board.table(scope)
    segments = list(table.segments) if table else []
    return [segment[1] for segment in segments if segment and segment[0] == column]


def periods(board: BoardState, scope: Scope) -> list[PeriodState]:
    states = [table.state for table in list(board.tables.values())]
    return [state for state in states if not board.expired(state, scope)]


def due(board: BoardState, oldest: int) -> list[Key]:
    """The players of a rolling board's earliest step, if that lies before `oldest`."""
    table = board.tables.get("")
    return list(table.due[table.next_due]) if table and table.next_due < oldest else []


def receipts(players: dict[Key, dict[str, Receipt]]) -> list[Receipt]:
    return [receipt for tokens in players.values() for receipt in tokens.values()]
