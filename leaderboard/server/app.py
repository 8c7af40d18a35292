"""The ASGI app: it routes a request, checks access, parses it, runs its handler and responds."""

from collections.abc import Awaitable, Iterable
from functools import partial
from hashlib import blake2b
from time import perf_counter
from typing import Any

from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Router as EmptyRouter
from starlette.types import ASGIApp, Receive, Scope, Send

from leaderboard import InvalidInput, LeaderboardError, Store, aio
from leaderboard.aio import AsyncBoard, AsyncStore
from leaderboard.api.tooling import also_observed, known_version
from leaderboard.server import limits
from leaderboard.server.access import Guard
from leaderboard.server.board_lookup import OpenBoards, in_period
from leaderboard.server.cache import ResponseCache
from leaderboard.server.event_streams import EventStreams
from leaderboard.server.large_responses import LargeResponse, SendBudget
from leaderboard.server.logs import is_change, log_access, log_change, log_failure, logger
from leaderboard.server.long_reads import LongReads
from leaderboard.server.metrics import Metrics, SharedCounters
from leaderboard.server.parsing import parse_body, parse_query
from leaderboard.server.players_api_lists import PlayerLists
from leaderboard.server.proxies import IN_QUERY, take_from_query
from leaderboard.server.rate_limits import byte_budget
from leaderboard.server.request import Request, Service
from leaderboard.server.request_types import AmongQuery, Friends, Query
from leaderboard.server.responses import (
    JSON,
    NO_CONTENT,
    REPLAYED,
    HttpError,
    Response,
    StreamedResponse,
    encode,
    http_error_for,
)
from leaderboard.server.routes import ROUTES
from leaderboard.server.routing import Route, Router
from leaderboard.server.server_token import DEFAULT_FILE, find_token

METRIC_ROUTES = [("", "unmatched"), *((route.method, route.path) for route in ROUTES)]
_METRIC_INDEX = {None: 0} | {route: number for number, route in enumerate(ROUTES, 1)}
_CHANGES = frozenset(filter(is_change, ROUTES))
_ROUTER = Router(ROUTES)


def create_app(
    store: Store | AsyncStore,
    *,
    token: str | None = None,
    public: bool = False,
    cors: Iterable[str] = (),
) -> ASGIApp:
    """The whole service over a store of yours, to mount in a Starlette or FastAPI app.

    token: what callers send as `Authorization: Bearer`. By default LEADERBOARD_TOKEN, or else one
        that is made once and kept in `leaderboard.token`.
    public: let anyone read. Otherwise reads need the token too.
    cors: the origins whose pages may call the API.

    The store stays yours to close.
    """
    if isinstance(store, Store):
        store = aio.wrap(store)
    if not isinstance(store, AsyncStore):
        raise InvalidInput(f"create_app takes a store from connect(), not {type(store).__name__}")
    token, place = find_token(token)
    if place.endswith(DEFAULT_FILE.name):
        logger.warning("The leaderboard's token is in %s", place)
    return build_app(store, Guard(token, public=public, cors=cors))


def build_app(
    store: AsyncStore,
    guard: Guard,
    counters: SharedCounters | None = None,
    access_log: bool = False,
) -> ASGIApp:
    app = App(store, guard, counters, access_log)
    if not guard.origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=guard.origins,
        allow_methods=["*"],
        allow_headers=[
            "Authorization",
            "Idempotency-Key",
            "If-None-Match",
            "Last-Event-ID",
        ],
        expose_headers=["ETag", "Retry-After", "Idempotent-Replayed"],
        allow_private_network=True,
    )


class App:
    def __init__(
        self, store: AsyncStore, guard: Guard, counters: SharedCounters | None, access_log: bool
    ) -> None:
        self._access_log = access_log
        self._guard = guard
        self._cache = ResponseCache()
        self._metrics = metrics = Metrics(METRIC_ROUTES, counters)
        store = also_observed(store, metrics.count_call)
        self._boards = boards = OpenBoards(store)
        self._long_reads = long_reads = LongReads()
        # Two budgets, so that visitors cannot use up that of callers with the server's token.
        self._trusted_budget, self._visitor_budget = SendBudget(), SendBudget()
        self._service = Service(
            store=store,
            boards=boards,
            streams=EventStreams(store, boards, metrics),
            metrics=metrics,
            origins=guard.origins,
            long_reads=long_reads,
            player_lists=PlayerLists(long_reads),
            byte_budget=byte_budget(),
            path_words_after=_ROUTER.path_words_after,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":  # Starlette answers the lifespan and refuses WebSockets.
            await EmptyRouter()(scope, receive, send)
            return
        started = perf_counter()
        route, trusted, budget = None, False, None
        path: dict[str, str] = {}
        try:
            route, path = _ROUTER.match(scope)
            headers = dict(scope["headers"])
            query = scope["query_string"]
            if query and IN_QUERY in path.values():
                query = take_from_query(path, query)
            caller = self._guard.admit(headers, route.access, route.players, path.get("name", ""))
            request = Request(self._service, scope, path, headers, caller)
            trusted = request.trusted
            if route.query:
                request.inputs["query"] = parse_query(route.query, query)
            elif query and route.path.startswith("/v1/"):
                parse_query(Query, query)  # Refuses a parameter that the route would ignore.
            if route.body:  # Timed, so that visitors cannot hold a connection by sending slowly.
                request.inputs["body"] = await parse_body(route.body, headers, receive, not trusted)
            if not route.only_reads:
                self._long_reads.note_write()
            response = await self._respond(route, request)
            if request.replayed:
                response = Response(response.body, (*response.headers, REPLAYED), response.status)
            if b"if-none-match" in headers:
                response = response.or_not_modified(headers[b"if-none-match"])
            if (size := len(response.body)) > limits.LARGE_BYTES:
                budget = self._trusted_budget if trusted else self._visitor_budget
                if route.only_reads and not budget.has_room(response.body):
                    del response  # Frees its memory during the wait.
                    response = await budget.when_room(size, partial(self._respond, route, request))
        except HttpError as error:
            response = error.response()
        except LeaderboardError as error:
            response = http_error_for(error, trusted).response()
        except Exception as error:
            log_failure(scope, route, path, error)
            response = HttpError(500, "internal_error", "the server's log has the cause").response()
        seconds = perf_counter() - started
        self._metrics.count(_METRIC_INDEX[route], response.status, seconds)
        if self._access_log:
            log_access(scope, route, path, response.status, seconds)
        if trusted and route and route in _CHANGES:
            log_change(scope, route, path, response.status)
        if budget and not isinstance(response, StreamedResponse):
            await LargeResponse(budget, response)(scope, receive, send)
        else:
            await response(scope, receive, send)

    def _respond(self, route: Route, request: Request) -> Awaitable[Response]:
        if route.opens_board:
            return self._boards.use(request.path["name"], self._respond_on_board, route, request)
        return self._respond_plainly(route, request)

    async def _respond_plainly(self, route: Route, request: Request) -> Response:
        result = await self._run_handler(route, request)
        if result is None:
            return NO_CONTENT
        return result if isinstance(result, Response) else Response(encode(result))

    async def _respond_on_board(
        self, board: AsyncBoard, route: Route, request: Request
    ) -> Response:
        request.board = board
        if not route.versioned:
            return await self._respond_plainly(route, request)
        # The version is read first. A response may then be newer than its ETag, but never older.
        query = request.inputs.get("query")
        period = in_period(board, getattr(query, "period", None))
        version = known_version(period) or await period.version()
        if getattr(query, "profiles", False):  # The board's version does not cover profiles.
            body = encode(await self._run_handler(route, request))
            digest = blake2b(body, digest_size=8).hexdigest().encode()
            return Response(body, JSON, 200, b'"%d-%b"' % (version, digest))
        if route.cached:
            scope = request.scope
            url = (scope.get("raw_path") or scope["path"], scope["query_string"])
            if response := self._cache.get(url, version):
                return response
        body = encode(await self._run_handler(route, request))
        response = Response(body, JSON, 200, b'"%d"' % version)
        if route.cached:
            self._cache.put(url, version, response)
        return response

    def _run_handler(self, route: Route, request: Request) -> Awaitable[Any]:
        if route.lists_entries and _entries_wanted(**request.inputs) > limits.LONG_READ:
            return self._run_in_turn(route, request)
        return route.handler(request, **request.inputs)

    async def _run_in_turn(self, route: Route, request: Request) -> Any:
        async with self._long_reads.turn():
            return await route.handler(request, **request.inputs)


def _entries_wanted(query: Query, body: Friends | None = None) -> int:
    if body:
        return len(body.keys)
    if isinstance(query, AmongQuery):
        return len(query.key)
    return int(getattr(query, "limit", 0) or 2 * getattr(query, "n", 0))
