"""Boards as wholes: listing, creating, altering, describing and dropping them."""

from contextlib import nullcontext, suppress
from itertools import islice

import leaderboard
from leaderboard import InvalidInput, UnknownBoard
from leaderboard.aio import AsyncBoard
from leaderboard.api.tooling import period_key
from leaderboard.backends.contract import unknown_board
from leaderboard.rules.calendars import FUNCTION
from leaderboard.server import limits
from leaderboard.server.access import Access
from leaderboard.server.board_lookup import in_period, in_view, periodic
from leaderboard.server.player_tokens import Grant
from leaderboard.server.proxies import IN_QUERY, PROXY_HEADERS, check_safe_in_path, may_be_rewritten
from leaderboard.server.request import Request
from leaderboard.server.request_types import (
    BoardsQuery,
    Clone,
    Description,
    PeriodQuery,
    Rules,
    ViewQuery,
)
from leaderboard.server.response_types import (
    Board,
    Boards,
    Display,
    Values,
    copied_as,
)
from leaderboard.server.responses import JSON, Response, encode
from leaderboard.server.routes.periods import current_period
from leaderboard.server.routing import BOARD, Routes

routes = Routes("Boards")

_A_BOARD = {"application/json": Board}


@routes.add("GET", "/v1/boards", Access.READ)
async def list_boards(request: Request, query: BoardsQuery) -> Boards:
    """List the boards."""
    wanted = (name for name in await request.store.boards(query.prefix) if name > query.cursor)
    names = list(islice(wanted, query.limit))
    return Boards(names, names[-1] if next(wanted, None) else None, await _titles(request, names))


async def _titles(request: Request, names: list[str]) -> dict[str, str]:
    titles = {}
    for start in range(0, len(names), limits.LONG_READ):
        async with request.service.long_reads.turn() if start else nullcontext():
            for name in names[start : start + limits.LONG_READ]:
                with suppress(UnknownBoard):  # Dropped meanwhile.
                    display = await request.service.boards.use(name, lambda board: board.display())
                    if display.title:
                        titles[name] = display.title
    return titles


@routes.add("PUT", BOARD, opens_board=False, responses={200: _A_BOARD, 201: _A_BOARD})
async def put_board(request: Request, body: Rules) -> Response:
    """Create a board, or confirm its rules.

    A rule that differs from the stored one gives 409. PATCH changes rules.
    """
    store, name, rules = request.store, request.path["name"], body.given()
    try:
        stored = (await store[name]).rules
    except UnknownBoard:
        check_safe_in_path(
            name, "board name", request.service.path_words_after["name"], request.scope
        )
        status, kind = 201, leaderboard.Rules.of(rules).kind
    else:
        status, kind = 200, stored.kind
    if kind == "periodic" and rules.get("tiers"):
        board: AsyncBoard = await store.league(name, **rules)
    elif kind == "periodic":
        board = await store.periodic(name, **rules)
    else:
        board = await (store.rolling if kind == "rolling" else store.board)(name, **rules)
    return Response(encode(await _describe(board, ViewQuery())), JSON, status)


@routes.add("PATCH", BOARD)
async def alter_board(request: Request, body: Rules) -> Board:
    """Change the rules of a board in use.

    Rules that are left out stay. The type of key, the number of columns, the kind of board, its
    calendar and its step cannot change: another value for one of them gives 400.
    """
    if request.board.rules.cycle == FUNCTION:
        periodic(request.board).key()  # Raises if this process lacks the function, before altering.
    return await _describe(
        await request.store.alter(request.board.name, **body.given()), ViewQuery()
    )


@routes.add("POST", BOARD + "/clone", responses={201: _A_BOARD})
async def clone_board(request: Request, body: Clone) -> Response:
    """Make a frozen plain board from one moment of a board or period.

    A `new_name` that is taken gives 400, unless `overwrite` is true.
    """
    words = request.service.path_words_after["name"]
    check_safe_in_path(body.new_name, "board name", words, request.scope)
    clone = await request.store.clone(
        request.board.name,
        body.new_name,
        period=period_key(in_period(request.board, body.period)),
        overwrite=body.overwrite,
    )
    return Response(encode(await _describe(clone, ViewQuery())), JSON, 201)


@routes.read("", players=Grant.READ)
async def get_board(request: Request, query: ViewQuery) -> Board:
    """A board's rules, size and state."""
    return await _describe(request.board, query)


async def _describe(board: AsyncBoard, query: ViewQuery) -> Board:
    view, rules = in_view(board, query), board.rules
    return Board(
        board.name,
        rules.kind,
        rules.as_dict(),
        await view.version,
        await view.count(),
        await view.frozen,
        current_period(board),
        copied_as(Display, await board.display),
        await in_period(board, query.period).settled,
    )


@routes.add("PUT", BOARD + "/display")
async def put_display(request: Request, body: Description) -> Display:
    """Say how a board is shown: its title, and the names and formats of its columns."""
    changes = body.given()
    if body.columns:
        changes["columns"] = [leaderboard.Column(**column.given()) for column in body.columns]
    await request.board.describe(**changes)
    return copied_as(Display, await request.board.display)


@routes.add("DELETE", BOARD, opens_board=False)
async def drop_board(request: Request) -> None:
    """Delete a board with all of its periods.

    Through a proxy or by HTTP/1.0, the name must be in the query: `/v1/boards/-?name=arena`.
    """
    # A player who was stored through the library may have a key that a proxy resolves to here.
    proxied = any(name in PROXY_HEADERS for name, _ in request.scope["headers"])
    if (proxied or may_be_rewritten(request.scope)) and not request.scope["path"].endswith(
        f"/{IN_QUERY}"
    ):
        raise InvalidInput(
            "a proxy may have rewritten this path; to drop a board through one, "
            "use /v1/boards/-?name=NAME"
        )
    if not await request.store.drop(request.path["name"]):
        raise unknown_board(request.path["name"])


@routes.read("/segments/{segment}", players=Grant.READ)
async def list_segment_values(request: Request, query: PeriodQuery) -> Values:
    """The values of a segment that ranked players have."""
    return Values(
        await in_period(request.board, query.period).segment_values(request.path["segment"])
    )
