"""The periods of a periodic board. Any read takes `period=KEY` to read one of them."""

from contextlib import suppress

from leaderboard import InvalidInput
from leaderboard.aio import AsyncBoard, AsyncPeriodicBoard
from leaderboard.rules.calendars import AFTER_SEASONS, BEFORE_SEASONS, FUNCTION
from leaderboard.rules.errors import shown
from leaderboard.server.board_lookup import periodic
from leaderboard.server.player_tokens import Grant
from leaderboard.server.request import Request
from leaderboard.server.request_types import (
    PeriodsQuery,
)
from leaderboard.server.response_types import Period, Periods
from leaderboard.server.routing import Routes

routes = Routes("Boards")


@routes.read("/periods", players=Grant.READ)
async def list_periods(request: Request, query: PeriodsQuery) -> Periods:
    """The latest periods of a periodic board."""
    board = periodic(request.board)
    keys = await board.keys()
    if query.before:
        # A period with only hidden players must look like one that nobody played.
        if query.before not in keys or not await board.period(query.before).count():
            raise InvalidInput(f"before must be a listed period, not {shown(query.before)}")
        keys = keys[: keys.index(query.before)]
    found: list[str] = []
    while keys and len(found) <= query.limit:
        # A period in which only hidden players scored would give them away.
        if await board.period(key := keys.pop()).count():
            found.append(key)
    periods = [_period(board, key) for key in reversed(found[: query.limit])]
    current = current_period(board)
    earlier = periods[0].key if len(found) > query.limit else None
    return Periods(periods, current.key if current else None, earlier)


def current_period(board: AsyncBoard) -> Period | None:
    if isinstance(board, AsyncPeriodicBoard):
        with suppress(InvalidInput):  # Its cycle is a function that this process does not have.
            return _period(board, board.key())
    return None


def _period(board: AsyncPeriodicBoard, key: str) -> Period:
    if board.rules.cycle == FUNCTION:
        return Period(key, None, None)
    start, end = board.bounds(key)  # Outside the seasons, one is only the limit of all times.
    return Period(
        key, None if key == BEFORE_SEASONS else start, None if key == AFTER_SEASONS else end
    )
