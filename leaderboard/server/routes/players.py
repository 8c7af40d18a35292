"""Hiding and erasing players, and their profiles."""

from typing import Any

from leaderboard import InvalidInput
from leaderboard.rules.errors import shown
from leaderboard.rules.values import Key
from leaderboard.server.keys import int_key
from leaderboard.server.request import Request
from leaderboard.server.request_types import EraseQuery, PlayerQuery
from leaderboard.server.response_types import Keys
from leaderboard.server.responses import HttpError
from leaderboard.server.routing import BOARD, Routes

routes = Routes("Moderation")
profile_routes = Routes("Profiles")

PLAYER = "/v1/players/{key}"


def player_keys(request: Request, query: PlayerQuery) -> list[Key]:
    return keys_meant(request.path["key"], query.keys)


def keys_meant(text: str, key_type: str | None = None) -> list[Key]:
    """A path cannot tell 42 from "42", so by default it means both."""
    number = int_key(text)
    if key_type == "int":
        if number is None:
            raise InvalidInput(f"key must be a 64-bit integer, not {shown(text)}")
        return [number]
    return [text] if number is None or key_type == "str" else [text, number]


@routes.add("GET", BOARD + "/hidden")
async def list_hidden(request: Request) -> Keys:
    """The players who are hidden on this board."""
    return Keys.of(await request.board.hidden())


@routes.add("PUT", BOARD + "/hidden/{key}")
async def hide(request: Request) -> None:
    """Keep a player out of every list, count and rank of this board."""
    await request.board.hide(request.key)


@routes.add("DELETE", BOARD + "/hidden/{key}")
async def unhide(request: Request) -> None:
    """Give a hidden player their place back."""
    await request.board.unhide(request.key)


@routes.add("GET", "/v1/hidden")
async def list_hidden_everywhere(request: Request) -> Keys:
    """The players who are hidden store-wide."""
    return Keys.of(await request.store.hidden())


@routes.add("PUT", PLAYER + "/hidden")
async def hide_everywhere(request: Request, query: PlayerQuery) -> None:
    """Hide a player on every board, also on those created later."""
    for key in player_keys(request, query):
        await request.store.hide(key)


@routes.add("DELETE", PLAYER + "/hidden")
async def unhide_everywhere(request: Request, query: PlayerQuery) -> None:
    """Remove a player's hidden mark from every board."""
    for key in player_keys(request, query):
        await request.store.unhide(key)


@routes.add("DELETE", PLAYER)
async def erase(request: Request, query: EraseQuery) -> None:
    """Remove every trace of a player: entries in all periods, tokens, marks and the profile."""
    for key in player_keys(request, query):
        await request.store.erase(key, keep_hidden=query.keep_hidden)


@profile_routes.add("GET", PLAYER + "/profile")
async def get_profile(request: Request, query: PlayerQuery) -> Any:
    """A player's profile.

    It needs the token, since the player may be hidden. Others read profiles joined onto entries.
    """
    for profile in (await request.store.profiles(player_keys(request, query))).values():
        return profile
    raise HttpError(404, "unknown_player", "this player has no profile")


@profile_routes.add("PUT", PLAYER + "/profile")
async def put_profile(request: Request, query: PlayerQuery, body: Any) -> None:
    """Set a player's profile. The page shows its `name`."""
    for key in player_keys(request, query):
        await request.store.set_profile(key, body)


@profile_routes.add("DELETE", PLAYER + "/profile")
async def delete_profile(request: Request, query: PlayerQuery) -> None:
    """Remove a player's profile."""
    await put_profile(request, query, None)
