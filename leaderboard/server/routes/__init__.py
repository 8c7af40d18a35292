"""Every route of the service."""

from leaderboard.server import openapi
from leaderboard.server.calls import Call
from leaderboard.server.guard import Access
from leaderboard.server.routes import (
    boards,
    leagues,
    me,
    moderation,
    operations,
    page,
    players_api,
    profiles,
    reads,
    scores,
    search,
    tournaments,
    undoing,
)
from leaderboard.server.routing import Routes

_own = Routes()


@_own.add("GET", "/openapi.json", Access.OPEN)
@_own.add("GET", "/v1/openapi.json", Access.OPEN)
async def describe(call: Call) -> openapi.Json:
    return openapi.document(ROUTES, call.scope.get("root_path", ""))


_TOPICS = (
    boards,
    scores,
    reads,
    search,
    leagues,
    tournaments,
    me,
    profiles,
    moderation,
    undoing,
    players_api,
    operations,
    page,
)
ROUTES = [route for topic in _TOPICS for route in topic.routes] + _own
