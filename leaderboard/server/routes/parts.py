"""The parts of players' scores.

A part's name travels in the query. In a path, a proxy could resolve it to another route.
"""

from leaderboard.aio import AsyncBoard
from leaderboard.api.tooling import is_hidden, last_rules
from leaderboard.rules.values import Key
from leaderboard.server.access import Access
from leaderboard.server.board_lookup import in_period
from leaderboard.server.player_tokens import Grant
from leaderboard.server.request import Request
from leaderboard.server.request_types import PartQuery, PeriodQuery
from leaderboard.server.response_types import Part, Parts, Removed
from leaderboard.server.responses import HttpError
from leaderboard.server.routing import BOARD, ENTRY, Routes

routes = Routes("Parts")
own_routes = Routes("Players")


@routes.read("/entries/{key}/parts", players=Grant.READ, cached=False)
async def get_parts(request: Request, query: PeriodQuery) -> Parts:
    """A player's parts, also before they have enough to be ranked.

    A hidden player's need the token.
    """
    found = await _parts_of(in_period(request.board, query.period), request.key)
    # Asked also if there are no parts, so that the time taken does not tell the two apart.
    conceal = not request.trusted and await is_hidden(request.board, request.key)
    if conceal or not found.parts:
        raise request.unknown_player()
    return found


@own_routes.add("GET", BOARD + "/me/parts", Access.PLAYER, players=Grant.EITHER)
async def get_my_parts(request: Request, query: PeriodQuery) -> Parts:
    """The player's own parts. Before they play, the list is empty."""
    key = request.board_key(request.claims.sub)
    return await _parts_of(in_period(request.board, query.period), key)


async def _parts_of(board: AsyncBoard, key: Key) -> Parts:
    scores = await board.parts(key)
    layout = last_rules(board).layout  # Up to date, after the read above.
    parts = [
        Part(name, score, counts=position < layout.counted_parts)
        for position, (name, score) in enumerate(scores.items())
    ]
    needed = layout.counted_parts if layout.sign > 0 else 1  # Where lower wins, all that count.
    return Parts(parts, missing=max(0, needed - len(parts)))


@routes.add("DELETE", ENTRY + "/parts")
async def remove_players_part(request: Request, query: PartQuery) -> None:
    """Take one part from one player."""
    if not await in_period(request.board, query.period).remove(request.key, part=query.part):
        raise HttpError(404, "unknown_part", "this player has no such part")


@routes.add("DELETE", BOARD + "/parts")
async def remove_part(request: Request, query: PartQuery) -> Removed:
    """Take a part from every player, hidden or not, as when a race is struck out.

    It is atomic for each 100 players. After a 503, repeat it.
    """
    return Removed(await in_period(request.board, query.period).remove_part(query.part))
