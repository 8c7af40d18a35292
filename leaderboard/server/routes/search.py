"""Finding players on a board by key or name."""

import re

from leaderboard import Entry, InvalidInput
from leaderboard.aio import AsyncView
from leaderboard.api.features.search import Stretch, Turn, Unranked
from leaderboard.api.observing import reported_as
from leaderboard.api.tooling import search_in
from leaderboard.rules.errors import shown
from leaderboard.server.access import Access
from leaderboard.server.board_lookup import in_view
from leaderboard.server.keys import key_to_json
from leaderboard.server.player_tokens import Grant
from leaderboard.server.request import Request
from leaderboard.server.request_types import SearchQuery
from leaderboard.server.response_types import Found, UnrankedPlayer, response_entries
from leaderboard.server.responses import HttpError
from leaderboard.server.routing import BOARD, Routes

routes = Routes("Reads")


@routes.add("GET", BOARD + "/search", Access.READ, players=Grant.READ)
async def search(request: Request, query: SearchQuery) -> Found:
    """Find players, with their profiles.

    It finds `q` in a key, or in a `name` or `display_name` in the profile or the data. The key
    comes first, then the exact name, then other whole names. Letter case and accents do not matter.
    To get every match at any rank, pass `next` as the `cursor` until it is null.
    """
    if query.unranked and not request.trusted:
        raise HttpError(403, "not_allowed", "unranked=true needs the server's token")
    given, start = _read_cursor(query.cursor)
    end, turn = given + query.limit, request.service.long_reads.turn
    (matches, next_start), entries, unranked = await _find(
        in_view(request.board, query), query, start, slice(given, end), turn
    )
    has_more = len(matches) > end
    whole = sum(match.fit.is_whole for match in matches)
    is_alone = whole == 1 and not any(player.fit.is_whole for player in unranked)
    return Found(
        await response_entries(request.store, entries, not query.teams),
        partial=has_more or bool(next_start and not whole),
        unique=is_alone and not query.cursor and len(entries) == len(matches[:end]),
        next=f"{end}.{start}" if has_more else next_start and f"0.{next_start}",
        unranked=[
            UnrankedPlayer(key_to_json(each.key), each.name, each.hidden) for each in unranked
        ],
    )


@reported_as("find")
async def _find(
    view: AsyncView, query: SearchQuery, start: str, wanted: slice, turn: Turn
) -> tuple[Stretch, list[Entry], list[Unranked]]:
    """The stretch from `start`, the entries of its `wanted` matches, and the unranked players."""
    search = search_in(view, query.q, turn)
    stretch = await search.stretch(start)
    unranked = await search.unranked(query.limit) if query.unranked and not query.cursor else []
    return stretch, await search.entries(stretch.matches[wanted]), unranked


def _read_cursor(cursor: str) -> tuple[int, str]:
    """How many of a stretch's matches have been given, and where the stretch starts."""
    if parts := re.fullmatch(r"([0-9]{1,9})\.(.*)", cursor or "0."):
        return int(parts[1]), parts[2]
    raise InvalidInput(f"cursor {shown(cursor)} is not the `next` of a search")
