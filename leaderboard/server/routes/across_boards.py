"""One player on all boards: their entries, their export, and merging them into another."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import leaderboard
from leaderboard import UnknownBoard
from leaderboard.api.features.as_if_shown import around_if_shown
from leaderboard.api.tooling import first_entries
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.values import Key
from leaderboard.server.access import Access
from leaderboard.server.keys import key_to_json
from leaderboard.server.player_tokens import Grant
from leaderboard.server.request import Request
from leaderboard.server.request_types import (
    Merge,
    OwnEntriesQuery,
    PlayerEntriesQuery,
    PlayerQuery,
)
from leaderboard.server.response_types import EntriesByBoard, Entry, Exports
from leaderboard.server.routes.players import PLAYER, keys_meant, player_keys
from leaderboard.server.routing import Routes

routes = Routes("Profiles")
own_routes = Routes("Players")


@routes.add("GET", PLAYER + "/entries")
async def get_player_entries(request: Request, query: PlayerEntriesQuery) -> EntriesByBoard:
    """A player's entry on each board that has one now."""
    keys = keys_meant(request.path["key"], query.keys)
    return _response(*await _page(request, query, keys, lambda name: True))


@own_routes.add("GET", "/v1/me/entries", Access.PLAYER, players=Grant.NONE)
async def get_my_entries(request: Request, query: OwnEntriesQuery) -> EntriesByBoard:
    """The player's own entry on each board that their token may read.

    A hidden player gets the ranks that they would have were they unhidden.
    """
    claims = request.claims
    found, cursor = await _page(
        request, query, keys_meant(claims.sub), lambda name: claims.allow(Grant.READ, name)
    )
    for name, entry in list(found.items()):
        if entry.rank is None:
            del found[name]
            with suppress(UnknownBoard):  # Dropped meanwhile.
                shown = await request.service.boards.use(name, around_if_shown, entry.key, 0)
                found.update((name, each) for each in shown)
    return _response(found, cursor)


async def _page(
    request: Request, query: OwnEntriesQuery, keys: Sequence[Key], may_read: Callable[[str], bool]
) -> tuple[dict[str, leaderboard.Entry], str | None]:
    def is_wanted(name: str) -> bool:
        return name > query.cursor and name.startswith(query.prefix) and may_read(name)

    found: dict[str, leaderboard.Entry] = {}
    for key in keys:
        found |= await first_entries(request.store, key, is_wanted, query.limit + 1)
    names = sorted(found)[: query.limit]
    return {name: found[name] for name in names}, names[-1] if len(found) > len(names) else None


def _response(found: dict[str, leaderboard.Entry], cursor: str | None) -> EntriesByBoard:
    return EntriesByBoard({name: Entry.of(found[name]) for name in sorted(found)}, cursor)


@routes.add("GET", PLAYER + "/export")
async def export_player(request: Request, query: PlayerQuery) -> Exports:
    """All that is stored about a player, and nothing about anyone else."""
    exports = [await request.store.export_player(key) for key in player_keys(request, query)]
    return Exports([each | {"key": key_to_json(each["key"])} for each in exports])


@routes.add("POST", PLAYER + "/merge")
async def merge_player(request: Request, query: PlayerQuery, body: Merge) -> None:
    """Give this player's scores to the player `into`. Then this one is gone.

    It is atomic for each family of boards. After a 503, repeat it.
    """
    request.check_key_to_store(body.into)
    targets = {type(key): key for key in keys_meant(str(body.into), query.keys)}
    sources = list(player_keys(request, query))
    for source in sources:
        if type(source) not in targets and await request.store.entries(source):
            raise InvalidInput(
                f"{shown(source)} has entries on boards whose type of key {shown(body.into)} "
                "does not have; choose one type with keys="
            )
    for source in sources:
        if type(source) in targets:
            await request.store.merge(source, targets[type(source)])
