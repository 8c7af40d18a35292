"""The protocol of gozeloglu/leaderboard-redis, on a board named `players`.

Its clients expect status 200 for an unknown player or a future time, and these exact words.
"""

import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, TypeVar

from msgspec import Meta, Struct

from leaderboard import InvalidInput, UnknownBoard
from leaderboard.aio import AsyncBoard
from leaderboard.api.tooling import index_names, unindex_names
from leaderboard.rules.errors import shown
from leaderboard.rules.keywords import RankingRules
from leaderboard.rules.values import Number, check_number, check_text
from leaderboard.server.access import Access
from leaderboard.server.players_api_lists import listed_player
from leaderboard.server.request import Request
from leaderboard.server.request_types import Text
from leaderboard.server.responses import TEXT, HttpError, Response
from leaderboard.server.routing import Routes

routes = Routes()  # Not in the OpenAPI document: its clients exist, and new ones use /v1.

T = TypeVar("T")

NAME = "players"
RULES = RankingRules(
    order="high", update="add", ties="key", ranks="ordinal", keys=str, segments=("country",)
)

_NUMERAL = r"^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?$"
Numeric = Number | Annotated[str, Meta(pattern=_NUMERAL, max_length=400)]


class NewUser(Struct):
    user_id: Text
    display_name: Annotated[str, Meta(min_length=1, max_length=1000)]
    points: Numeric
    country: Text


class Winnings(Struct):
    """`timestamp` is Unix seconds."""

    score_worth: Numeric
    user_id: Text
    timestamp: Numeric


class User(Struct):
    user_id: str
    display_name: str
    points: Number | str
    rank: int | None
    country: str


class Message(Struct):
    msg: str


class Deleted(Struct):
    success_message: str


@routes.add("POST", "/user/create", idempotent=True)
async def create_user(request: Request, body: NewUser) -> User:
    """Create a player. An id that exists gives 409."""
    key, points = check_text(body.user_id, "user_id"), _number(body.points, "points")
    request.check_key_to_store(key)
    country = check_text(body.country.casefold(), "country")
    board = await request.store.board(NAME, **RULES)
    data = {"display_name": body.display_name, "country": body.country}
    result = await board.submit(
        key,
        points,
        only="new",
        data=data,
        segments={"country": country},
        token=request.idempotency_key,
    )
    if result.previous_score is not None:
        raise HttpError(409, "player_exists", f"user_id {shown(key)} exists already")
    await index_names(board, [(key, data)])
    return User(key, body.display_name, body.points, result.rank, body.country)


@routes.add("GET", "/user/profile/{id}", Access.READ)
async def get_user(request: Request) -> User | Response:
    """A player, with their live score and rank."""
    entry = None
    with suppress(InvalidInput):  # Nobody has an id that the store would refuse.
        entry = await _if_created(request, lambda board: board.get(request.path["id"]))
    if entry is None or (entry.rank is None and not request.trusted):
        return Response(b"There is no such a player", TEXT)
    row = listed_player(entry)
    return User(str(entry.key), row.display_name, row.points, row.rank, row.country)


@routes.add("POST", "/score/submit", idempotent=True)
async def add_points(request: Request, body: Winnings) -> Message | Response:
    """Add to a known player's score."""
    key, worth = check_text(body.user_id, "user_id"), _number(body.score_worth, "score_worth")
    token = request.idempotency_key
    if _number(body.timestamp, "timestamp") > time.time():
        return Response(b"You cannot submit score for invalid time.", TEXT)
    try:
        result = await _if_created(
            request, lambda board: board.submit(key, worth, only="existing", token=token)
        )
    except InvalidInput as error:
        raise InvalidInput(f"score_worth: {error}") from None
    if result is None or result.score is None:
        return Message("Player could not find!")
    rank = "hidden" if result.rank is None else ordinal(result.rank)
    return Message(f"Player's new score is: {result.score}\nPlayer's rank is: {rank}")


@routes.add("DELETE", "/user/delete/{id}")
async def delete_user(request: Request) -> Deleted:
    """Remove a player. The answer is the same for an unknown one."""

    async def remove(board: AsyncBoard) -> None:
        await board.remove(request.path["id"])
        await unindex_names(board, request.path["id"])

    with suppress(InvalidInput):
        await _if_created(request, remove)
    return Deleted(f"{request.path['id']} is removed")


@routes.add("GET", "/leaderboard", Access.READ)
async def list_users(request: Request) -> Response:
    """Every player, best first."""
    return await _if_created(request, lambda board: _listing(request, board)) or Response(b"[]")


@routes.add("GET", "/leaderboard/{country}", Access.READ)
async def list_country(request: Request) -> Message | Response:
    """The players of a country, with their ranks among all players."""
    country = request.path["country"]

    async def answer(board: AsyncBoard) -> Message | Response | None:
        with suppress(InvalidInput):
            if await board.segment(country=country.casefold()).count():
                return await _listing(request, board, country.casefold())
        return Message(f"There is no player from {country}") if await board.count() else None

    return await _if_created(request, answer) or Response(b"[]")


async def _if_created(request: Request, action: Callable[[AsyncBoard], Awaitable[T]]) -> T | None:
    """Only a new player creates the board. Until then, nobody is found."""

    def checked(board: AsyncBoard) -> Awaitable[T]:
        board.rules.require(NAME, "plain", RULES)
        return action(board)

    try:
        return await request.service.boards.use(NAME, checked)
    except UnknownBoard:
        return None


async def _listing(request: Request, board: AsyncBoard, country: str | None = None) -> Response:
    return Response(await request.service.player_lists.as_json(board, country))


def _number(value: Number | str, field: str) -> Number:
    if isinstance(value, str):  # A float would round a long whole number into range.
        value = int(value) if re.fullmatch(r"[+-]?[0-9]+", value) else float(value)
    return check_number(value, field)


def ordinal(rank: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return f"{rank}{'th' if 11 <= rank % 100 <= 13 else ending}"
