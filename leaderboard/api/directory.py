"""Finds and creates a store's boards by name, and remembers their addresses."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

from leaderboard.api.address import Address, address_of, period_kept_changing
from leaderboard.api.features import feed
from leaderboard.api.handles import HandleCache
from leaderboard.api.session import MOST_TRIES, Session
from leaderboard.backends.contract import ClockMoved, Definition, unknown_board
from leaderboard.backends.diagnostics import BOARD_CHANGED, note_retry
from leaderboard.rules.calendars import KeyFunction
from leaderboard.rules.declarations import Kind
from leaderboard.rules.errors import InvalidInput, RulesMismatch, UnknownBoard, shown
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import SECOND
from leaderboard.rules.values import (
    check_board_name,
    family,
)

T = TypeVar("T")

_WRONG_KIND = {
    "plain": "use store.periodic for a cycle, and store.rolling for a window",
    "periodic": "a new periodic board needs a cycle, such as cycle='weekly'",
    "rolling": "a new rolling board needs window= and step=, each a timedelta",
}


class Directory:
    def __init__(self, session: Session, functions: dict[str, KeyFunction]) -> None:
        # Spares a match a round trip for each board.
        self.known: HandleCache[str, Address] = HandleCache()
        self.functions = functions  # The cycles that cannot be stored.
        self._session = session
        self._backend = session.backend

    def forget(self, name: str) -> None:
        self.known.pop(name, None)
        self.functions.pop(name, None)

    async def find(self, name: str) -> Address:
        board = await self._backend.define(check_board_name(name))
        if board is None:
            self.known.pop(name, None)
            raise unknown_board(name)
        return self._address(board)

    async def open(self, name: str, kind: Kind, wanted: Mapping[str, object]) -> Address:
        name = check_board_name(name)
        board = await self._backend.define(name)
        if board is None:
            rules = Rules.of(wanted)
            if rules.kind != kind:
                raise InvalidInput(_WRONG_KIND[kind])
            if self._session.readonly:
                raise unknown_board(name)
            if (board := await self._session.define(name, rules)) is None:  # Dropped at once.
                raise unknown_board(name)
            if board.rules.feed:
                await feed.begin(self._session, board)
        board.rules.require(name, kind, wanted)
        if callable(function := wanted.get("cycle")):
            self.functions[name] = function
            self.known.pop(name, None)
        return self._address(board)

    def _address(self, board: Definition) -> Address:
        address = self.known.get(board.name)
        if address is None or address.board != board:
            function = self.functions.get(board.name)
            address = self.known.keep(board.name, address_of(self._session, board, function))
        return address

    async def on_boards(
        self, names: list[Any], act: Callable[[list[Address]], Awaitable[T]]
    ) -> T | None:
        """Act on boards of one family, and again if they or the period changed meanwhile."""
        known = self.known
        families = {
            family(name if type(name) is str and name in known else check_board_name(name))
            for name in names
        }
        if len(families) > 1:
            raise InvalidInput(
                "boards submitted to together must share a name up to the first ':', "
                f"as 'arena:all' and 'arena:weekly' do; these have {shown(sorted(families))}"
            )
        if not names:
            return None
        addresses = [known.get(name) or await self.find(name) for name in names]
        for tries_left in range(MOST_TRIES, -1, -1):
            try:
                return await act(addresses)
            except ClockMoved:
                pass
            except (RulesMismatch, UnknownBoard, InvalidInput):
                # Another process may have altered or replaced a board, or the time was misjudged.
                before, now = [each.board for each in addresses], self._backend.now()
                found = {name: await self.find(name) for name in set(names)}
                addresses = [found[name] for name in names]
                same_time = abs(self._backend.now() - now) < 2 * SECOND
                if not tries_left or (same_time and before == [each.board for each in addresses]):
                    raise
            if tries_left:
                note_retry(MOST_TRIES - tries_left + 1, names[0], BOARD_CHANGED)
        raise period_kept_changing()
