"""What a route's handler is given: the request, and through it the shared services."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from starlette.types import Scope

import leaderboard
from leaderboard import InvalidInput
from leaderboard.aio import AsyncBoard, AsyncStore
from leaderboard.api.tooling import last_rules
from leaderboard.rules.errors import shown
from leaderboard.rules.values import Key, check_text
from leaderboard.server.board_lookup import OpenBoards
from leaderboard.server.event_streams import EventStreams
from leaderboard.server.keys import int_key, key_from_json
from leaderboard.server.long_reads import LongReads
from leaderboard.server.metrics import Metrics
from leaderboard.server.player_tokens import Claims
from leaderboard.server.players_api_lists import PlayerLists
from leaderboard.server.proxies import check_safe_in_path
from leaderboard.server.rate_limits import RateLimit
from leaderboard.server.request_types import EntryQuery, ViewQuery
from leaderboard.server.response_types import Entries, Result, response_entries
from leaderboard.server.responses import HttpError


@dataclass(frozen=True, slots=True)
class Service:
    """What all the requests to one app share."""

    store: AsyncStore
    boards: OpenBoards
    streams: EventStreams
    metrics: Metrics
    origins: Sequence[str]
    long_reads: LongReads
    player_lists: PlayerLists
    byte_budget: RateLimit
    path_words_after: Mapping[str, Collection[str]]  # See Router.


class Request:
    """One admitted request."""

    __slots__ = (
        "board",
        "headers",
        "inputs",
        "path",
        "player",
        "replayed",
        "scope",
        "service",
        "store",
        "trusted",
    )
    board: AsyncBoard  # Set only on routes whose path names a board.

    def __init__(
        self,
        service: Service,
        scope: Scope,
        path: dict[str, str],
        headers: dict[bytes, bytes],
        caller: bool | Claims,
    ) -> None:
        self.service = service
        self.store = service.store
        self.scope = scope
        self.path = path
        self.headers = headers
        self.inputs: dict[str, Any] = {}  # The handler's `query` and `body`, once parsed.
        self.trusted = caller is True  # It has the server's token, or there is none.
        self.player = None if isinstance(caller, bool) else caller
        self.replayed = False

    @property
    def claims(self) -> Claims:
        """The player token's claims, on a route that takes only player tokens."""
        assert self.player
        return self.player

    def check_key_to_store(self, key: Key) -> None:
        """Refuse a key whose path a proxy could turn into another."""
        if isinstance(key, str) and ("/" in key or key in (".", "..")):
            check_safe_in_path(key, "key", self.service.path_words_after["key"], self.scope)

    @property
    def key(self) -> Key:
        return self.board_key(self.path["key"])

    def key_in(self, query: ViewQuery, text: str | None = None) -> Key:
        """The key that `text` or the path names. A team's key is text on every board."""
        text = self.path["key"] if text is None else text
        return text if query.teams else self.board_key(text)

    def board_key(self, text: str) -> Key:
        if last_rules(self.board).keys is str:  # The type of key cannot be altered.
            return text
        if (key := int_key(text)) is None:
            raise InvalidInput(f"key must be a 64-bit integer on this board, not {shown(text)}")
        return key

    def body_key(self, key: Key) -> Key:
        """The key on this board that a key in the body means."""
        return key_from_json(key, last_rules(self.board).keys)

    @property
    def idempotency_key(self) -> str | None:
        sent = self.headers.get(b"idempotency-key")
        return None if sent is None else check_text(sent.decode("latin-1"), "Idempotency-Key")

    def results(self, *outcomes: leaderboard.Result) -> list[Result]:
        """Also notes a replay. That goes in a header, as the body must equal the first one."""
        self.replayed = bool(outcomes) and all(outcome.replayed for outcome in outcomes)
        return list(map(Result.of, outcomes))

    def unknown_player(self) -> HttpError:
        """A hidden player gets the same error, so that visitors cannot tell the two apart."""
        return HttpError(404, "unknown_player", "this player is not on the board")

    async def listing(self, entries: Sequence[leaderboard.Entry], query: EntryQuery) -> Entries:
        return Entries(await response_entries(self.store, entries, query.wants_profiles))
