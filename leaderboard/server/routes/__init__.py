"""Every route of the service."""

from functools import lru_cache

from leaderboard.server import openapi
from leaderboard.server.access import Access
from leaderboard.server.request import Request
from leaderboard.server.responses import Response, encode
from leaderboard.server.routes import (
    across_boards,
    boards,
    feed,
    history,
    leagues,
    matches,
    me,
    moderation,
    operations,
    page,
    parts,
    periods,
    players,
    players_api,
    reads,
    scores,
    search,
    tournaments,
)
from leaderboard.server.routing import Routes

_own = Routes()


@_own.add("GET", "/openapi.json", Access.OPEN)
@_own.add("GET", "/v1/openapi.json", Access.OPEN)
async def describe(request: Request) -> Response:
    return _document(request.scope.get("root_path", ""))


@lru_cache(maxsize=8)  # It takes as long as a thousand reads to make, and anyone may ask for it.
def _document(root: str) -> Response:
    return Response(encode(openapi.document(ROUTES, root)))


ROUTES = [
    *boards.routes,
    *periods.routes,
    *scores.routes,
    *matches.routes,
    *reads.routes,
    *search.routes,
    *leagues.routes,
    *tournaments.routes,
    *parts.routes,
    *me.routes,
    *parts.own_routes,
    *across_boards.own_routes,
    *across_boards.routes,
    *players.profile_routes,
    *players.routes,
    *moderation.routes,
    *history.routes,
    *feed.routes,
    *players_api.routes,
    *operations.routes,
    *page.routes,
    *_own,
]
