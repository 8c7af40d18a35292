"""A board's feed, as a long poll."""

import asyncio
import time
from weakref import WeakKeyDictionary

from leaderboard.server.request import Request
from leaderboard.server.request_types import ChangesQuery
from leaderboard.server.response_types import Change, Changes
from leaderboard.server.routing import BOARD, Routes
from leaderboard.server.signals import on_stop

routes = Routes("Following")

_stopping: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Event] = WeakKeyDictionary()


def _is_stopping() -> bool:
    loop = asyncio.get_running_loop()
    if loop not in _stopping:
        on_stop(_stopping.setdefault(loop, asyncio.Event()).set)
    return _stopping[loop].is_set()


@routes.add("GET", BOARD + "/changes")
async def get_changes(request: Request, query: ChangesQuery) -> Changes:
    """The changes of visible players' scores after a cursor, oldest first."""
    board, until = request.board, time.monotonic() + query.wait
    end = await board.feed_end() if query.after in (None, "end") else ""
    after = end if query.after == "end" else query.after
    found = await board.changes(after, query.limit)
    after = after or end
    # A second at a time, as a server that is told to stop waits for its requests.
    while not found and (left := until - time.monotonic()) > 0 and not _is_stopping():
        found = await board.changes(after, query.limit, min(left, 1))
    return Changes(list(map(Change.of, found)), found[-1].cursor if found else after)
