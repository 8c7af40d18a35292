"""Reads of a board, a period, a segment, a cohort or the teams."""

import leaderboard
from leaderboard.api.tooling import around_and_count
from leaderboard.server.access import Access
from leaderboard.server.board_lookup import in_view
from leaderboard.server.histogram import histogram, is_discrete
from leaderboard.server.player_tokens import Grant
from leaderboard.server.request import Request
from leaderboard.server.request_types import (
    AmongQuery,
    AroundQuery,
    BetweenQuery,
    CountQuery,
    EntryQuery,
    EventsQuery,
    Friends,
    HistogramQuery,
    LimitQuery,
    PageQuery,
    RankQuery,
    TopQuery,
    ViewQuery,
)
from leaderboard.server.response_types import (
    Around,
    Count,
    Entries,
    Entry,
    Histogram,
    Page,
    Percentile,
    Rank,
    Standings,
    response_entries,
)
from leaderboard.server.responses import Response, StreamedResponse, headers_for
from leaderboard.server.routing import BOARD, Routes

routes = Routes("Reads")

_EVENTS = (*headers_for("text/event-stream"), (b"x-accel-buffering", b"no"))  # For nginx.


@routes.read("/entries", players=Grant.READ)
async def get_page(request: Request, query: PageQuery) -> Page:
    """A page of entries, best first."""
    page = await in_view(request.board, query).page(query.limit, query.cursor or None)
    entries = await response_entries(request.store, page.entries, query.wants_profiles)
    return Page(entries, page.next, page.previous)


@routes.read("/entries/{key}", players=Grant.READ, cached=False)
async def get_entry(request: Request, query: EntryQuery) -> Entry:
    """One player's entry. A hidden player's needs the token."""
    entry = _visible(request, await in_view(request.board, query).get(request.key_in(query)))
    if query.wants_profiles:
        return (await response_entries(request.store, [entry], True))[0]
    return Entry.of(entry)


def _visible(request: Request, entry: leaderboard.Entry | None) -> leaderboard.Entry:
    if entry is None or (entry.rank is None and not request.trusted):
        raise request.unknown_player()
    return entry


@routes.read("/entries/{key}/around", players=Grant.READ, cached=False)
async def get_around(request: Request, query: AroundQuery) -> Around:
    """A player with their neighbours."""
    view = in_view(request.board, query)
    entries, count = await around_and_count(view, request.key_in(query), query.n)
    if not entries:
        raise request.unknown_player()
    return Around(await response_entries(request.store, entries, query.wants_profiles), count)


@routes.read("/entries/{key}/percentile", players=Grant.READ, cached=False)
async def get_percentile(request: Request, query: ViewQuery) -> Percentile:
    """The share of players who score no better, from 0 to 100."""
    view = in_view(request.board, query)
    if (share := await view.percentile(request.key_in(query))) is None:
        _visible(request, await view.get(request.key_in(query)))
    return Percentile(share)


@routes.read("/top", players=Grant.READ)
async def get_top(request: Request, query: TopQuery) -> Entries:
    """The best entries, after skipping `offset`."""
    return await request.listing(
        await in_view(request.board, query).top(query.limit, query.offset), query
    )


@routes.read("/bottom", players=Grant.READ)
async def get_bottom(request: Request, query: LimitQuery) -> Entries:
    """The worst entries, worst first."""
    return await request.listing(await in_view(request.board, query).bottom(query.limit), query)


@routes.read("/among", players=Grant.READ, cached=False)
async def get_among(request: Request, query: AmongQuery) -> Entries:
    """Some players, such as one's friends, in board order."""
    keys = [request.key_in(query, text) for text in query.key]
    found = await in_view(request.board, query).among(keys, rerank=query.rerank)
    return await request.listing(found, query)


@routes.add("POST", BOARD + "/among", Access.READ, players=Grant.READ)
async def post_among(request: Request, query: EntryQuery, body: Friends) -> Entries:
    """The same read, for more keys than fit a URL."""
    keys = body.keys if query.teams else list(map(request.body_key, body.keys))
    found = await in_view(request.board, query).among(keys, rerank=body.rerank)
    return await request.listing(found, query)


@routes.read("/between", players=Grant.READ)
async def get_between(request: Request, query: BetweenQuery) -> Entries:
    """The entries whose first column lies from `low` to `high`."""
    found = await in_view(request.board, query).between(query.low, query.high, limit=query.limit)
    return await request.listing(found, query)


@routes.read("/count", players=Grant.READ)
async def get_count(request: Request, query: CountQuery) -> Count:
    """How many players have a first column from `low` to `high`."""
    return Count(await in_view(request.board, query).count(query.low, query.high))


@routes.read("/rank", players=Grant.READ, cached=False)
async def get_rank_for(request: Request, query: RankQuery) -> Rank:
    """The rank that a new player with this score would get; null if beyond the cap."""
    single = isinstance(request.board.rules.order, str) and len(query.score) == 1
    return Rank(
        await in_view(request.board, query).rank_for(query.score[0] if single else query.score)
    )


@routes.read("/histogram", players=Grant.READ)
async def get_histogram(request: Request, query: HistogramQuery) -> Histogram:
    """How the first column is spread, in bins with round edges."""
    view = in_view(request.board, query)
    bins = await histogram(view, query.bins, query.focus)
    return Histogram(bins, await is_discrete(view, bins))


@routes.add(
    "GET",
    BOARD + "/events",
    Access.READ,
    players=Grant.READ,
    responses={200: {"text/event-stream": Standings}},
)
async def watch(request: Request, query: EventsQuery) -> Response:
    """Server-sent events: the top now, and again whenever it changes.

    Each message's data is the whole standings. An event named `problem` says that the store is
    unavailable or, as the last event, that the board is gone.
    """
    return await StreamedResponse.start(
        request.service.streams.listen(request.board, query, request.player), _EVENTS
    )
