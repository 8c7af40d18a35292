"""What a handler is given."""

from collections.abc import Sequence
from dataclasses import dataclass

import leaderboard
from leaderboard import InvalidInput
from leaderboard.aio import AsyncBoard, AsyncStore
from leaderboard.rules.errors import shown
from leaderboard.rules.values import Key
from leaderboard.server.answers import Entries, present
from leaderboard.server.boards import OpenBoards
from leaderboard.server.feeds import Feeds
from leaderboard.server.inputs import Joined
from leaderboard.server.metrics import Metrics
from leaderboard.server.parsing import int_key
from leaderboard.server.replies import Refusal


@dataclass(frozen=True, slots=True)
class Service:
    """What all the requests to one app share."""

    store: AsyncStore
    boards: OpenBoards
    feeds: Feeds
    metrics: Metrics
    origins: Sequence[str]


class Call:
    """One admitted request."""

    __slots__ = ("board", "headers", "path", "root", "service", "store", "trusted")
    board: AsyncBoard  # On routes below a board.

    def __init__(
        self,
        service: Service,
        root: str,
        path: dict[str, str],
        headers: dict[bytes, bytes],
        trusted: bool,
    ) -> None:
        self.service = service
        self.store = service.store
        self.root = root
        self.path = path
        self.headers = headers
        self.trusted = trusted

    @property
    def key(self) -> Key:
        return self.board_key(self.path["key"])

    def board_key(self, text: str) -> Key:
        if self.board.rules.keys is str:
            return text
        if (key := int_key(text)) is None:
            raise InvalidInput(f"key must be a 64-bit integer on this board, not {shown(text)}")
        return key

    @property
    def idempotency_key(self) -> str | None:
        sent = self.headers.get(b"idempotency-key")
        if sent == b"":
            raise InvalidInput("Idempotency-Key must not be empty")
        return None if sent is None else sent.decode("latin-1")

    def unknown_player(self) -> Refusal:
        """Also the answer, to the letter, about a hidden player."""
        return Refusal(404, "unknown_player", "this player is not on the board")

    async def listing(self, entries: Sequence[leaderboard.Entry], query: Joined) -> Entries:
        return Entries(await present(self.store, entries, query.profiles))
