"""Two reads that the library's public calls cannot make, done on its rows."""

from leaderboard import Entry
from leaderboard.aio import AsyncView
from leaderboard.api.address import following
from leaderboard.api.snapshots import snapshot
from leaderboard.api.views import EVERYTHING
from leaderboard.backends.contract import CHUNK, Scope, Slice, Span
from leaderboard.rules.numbering import number_rows
from leaderboard.rules.rows import KEY, Range, Row
from leaderboard.rules.times import SECOND


async def all_at_one_moment(board: AsyncView) -> list[Row]:
    """Every ranked row of a plain board, best first."""
    address = board._address
    if not address.backend.local:
        first = await _slice(board, Span(CHUNK))
        if first.total <= CHUNK:
            return first.rows
        # One slice of everything would hold up the whole Redis server.
        now = address.backend.now() / SECOND
        session, copy = await snapshot(address.session, board.name, lambda: now)
        return (await session.backend.slice(Scope(copy), None, Span(EVERYTHING))).rows
    return (await _slice(board, Span(EVERYTHING))).rows


async def around_if_shown(view: AsyncView, hidden: Entry, n: int) -> list[Entry]:
    """What `around` would give if this one player were not hidden."""
    row, rules = hidden._row, view.rules
    edge = row[: KEY + 1]
    ahead = await _slice(view, Span(2 * n + 1, Range(stop=edge), reverse=True))
    behind = await _slice(view, Span(2 * n, Range(edge)))
    others = [other for other in behind.rows if other[KEY] != row[KEY]]  # Unhidden meanwhile.
    rows = [*ahead.rows, row, *others]
    position, rank = (ahead.position, ahead.rank) if ahead.rows else (0, 1)
    ranks = number_rows(rules.ranks, rows, position, rank)
    entries = [Entry(*pair, rules.layout) for pair in zip(ranks, rows, strict=True)]
    start = max(0, min(len(ahead.rows) - n, len(rows) - (2 * n + 1)))
    return entries[start : start + 2 * n + 1]


@following
async def _slice(view: AsyncView, span: Span) -> Slice:
    address = view._address
    return await address.read(lambda backend, scope: backend.slice(scope, address.segment, span))
