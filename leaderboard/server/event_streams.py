"""Server-sent events for a board's top.

Writers take no part. One task for each distinct view polls the board's version, which also shows
other processes' writes and the passing of time, and keeps only the latest event. A listener that
is slow skips to that one, so nothing queues.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import suppress
from math import inf

from leaderboard import LeaderboardError, StoreError
from leaderboard.aio import AsyncBoard, AsyncCohort, AsyncStore
from leaderboard.api.tooling import top_and_count
from leaderboard.rules.leagues import promotion_range
from leaderboard.server import limits
from leaderboard.server.board_lookup import OpenBoards, in_view
from leaderboard.server.metrics import Metrics
from leaderboard.server.player_tokens import Claims
from leaderboard.server.request_types import EventsQuery
from leaderboard.server.response_types import Standings, Zones, response_entries
from leaderboard.server.responses import RETRY_SOON, HttpError, encode, http_error_for
from leaderboard.server.signals import on_stop

POLL_SECONDS = 0.1
POLLS_A_SECOND = 200  # For all views together, so that polling cannot starve requests.
HEARTBEAT_SECONDS = 15


class Broadcast:
    """The latest event of one view, shared by all who listen to it."""

    def __init__(self, store: AsyncStore, query: EventsQuery) -> None:
        self.event = b""
        self.ended = False
        self.listeners = 0
        self.changed = asyncio.Event()
        self._store = store
        self._query = query
        self._version: int | None = None
        self._standings = b""
        self._reading = asyncio.Lock()

    async def refresh(self, board: AsyncBoard) -> None:
        query = self._query
        async with self._reading:
            view = in_view(board, query)
            version = await view.version
            if version == self._version and not query.profiles:  # Profiles have no version.
                return
            best, count = await top_and_count(view, query.limit)
            top = Standings(await response_entries(self._store, best, query.wants_profiles), count)
            if isinstance(view, AsyncCohort) and view.tier in view.rules.tiers:
                rules = view.rules
                qualified = await view.count(*promotion_range(rules))
                top.zones = Zones.of(rules, view.tier, top.count, qualified)
            standings = encode(top)
            self._version = version
            # An event with no visible change would reveal when a hidden player scores.
            if standings != self._standings:
                self._standings = standings
                self._publish(b"id: %d\ndata: %b\n\n" % (version, standings))

    def report(self, error: LeaderboardError) -> None:
        self._version, self._standings = None, b""
        self._publish(
            b"event: problem\ndata: %b\n\n" % encode(http_error_for(error, False).problem)
        )

    def end(self) -> None:
        self.ended = True
        self._publish(self.event)

    def _publish(self, event: bytes) -> None:
        self.event = event
        self.changed.set()
        self.changed = asyncio.Event()


class EventStreams:
    def __init__(self, store: AsyncStore, boards: OpenBoards, metrics: Metrics) -> None:
        self._store = store
        self._boards = boards
        self._metrics = metrics
        self._broadcasts: dict[tuple[str, EventsQuery], Broadcast] = {}
        self._polls: set[asyncio.Task[None]] = set()
        self._listeners = 0
        self._by_player: Counter[str] = Counter()
        self._loop: asyncio.AbstractEventLoop | None = None

    async def listen(
        self, board: AsyncBoard, query: EventsQuery, player: Claims | None
    ) -> AsyncGenerator[bytes, None]:
        """The standings now, and again after each change, until a player's token expires."""
        if self._listeners >= limits.STREAMS:
            detail = f"a worker serves at most {limits.STREAMS:,} event streams"
            raise HttpError(429, "too_many_streams", detail, RETRY_SOON)
        if player and self._by_player[player.sub] >= limits.PLAYER_STREAMS:
            detail = f"a player may have {limits.PLAYER_STREAMS} event streams"
            raise HttpError(429, "too_many_streams", detail, RETRY_SOON)
        expires = player.exp if player else inf
        broadcast = self._broadcast_of(board.name, query)
        self._count(broadcast, player, +1)
        try:
            await broadcast.refresh(board)
            sent = broadcast.event
            yield b"retry: 1000\n" + sent
            while (not broadcast.ended or broadcast.event != sent) and (
                left := expires - time.time()
            ) > 0:
                if broadcast.event != sent:
                    sent = broadcast.event
                    yield sent
                elif not await _is_set_within(broadcast.changed, min(left, HEARTBEAT_SECONDS)):
                    yield b": still here\n\n"
        finally:
            self._count(broadcast, player, -1)

    def _count(self, broadcast: Broadcast, player: Claims | None, change: int) -> None:
        if player:
            self._by_player[player.sub] += change
            if not self._by_player[player.sub]:
                del self._by_player[player.sub]
        broadcast.listeners += change
        self._listeners += change
        self._metrics.set_streams(self._listeners)

    def _broadcast_of(self, name: str, query: EventsQuery) -> Broadcast:
        if self._loop is not asyncio.get_running_loop():
            self._loop = asyncio.get_running_loop()
            on_stop(self._end_all)  # A server waits for open responses before it stops.
        if (name, query) not in self._broadcasts:
            broadcast = self._broadcasts[name, query] = Broadcast(self._store, query)
            poll = asyncio.create_task(self._poll(name, query, broadcast))
            self._polls.add(poll)
            poll.add_done_callback(self._polls.discard)
        return self._broadcasts[name, query]

    async def _poll(self, name: str, query: EventsQuery, broadcast: Broadcast) -> None:
        try:
            while True:
                interval = max(POLL_SECONDS, len(self._broadcasts) / POLLS_A_SECOND)
                await asyncio.sleep(min(interval, 5))
                if broadcast.ended or not broadcast.listeners:
                    return
                try:
                    await self._boards.use(name, broadcast.refresh)
                except StoreError as error:  # The store may come back, so keep polling.
                    broadcast.report(error)
        except LeaderboardError as error:
            broadcast.report(error)
        finally:
            del self._broadcasts[name, query]
            broadcast.end()

    def _end_all(self) -> None:
        for broadcast in self._broadcasts.values():
            broadcast.end()


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
