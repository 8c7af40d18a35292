"""What a back end must do. Every operation is whole and atomic; arguments are already checked.

Operations are coroutines so that the layers above are written once. A back end opened for blocking
use never suspends them: see `waiting`.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from leaderboard.rules.errors import BoardClosed, InvalidInput, RulesMismatch, UnknownBoard, shown
from leaderboard.rules.policy import Options
from leaderboard.rules.records import Result
from leaderboard.rules.rows import Head, Range, Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key

FOREVER = 2**53
CHUNK = 1000  # The most entries that one step of long work handles.


class ClockMoved(Exception):
    """The store's time lies outside a scope's validity. Nothing was done; `now()` is corrected."""


@dataclass(slots=True, eq=False)
class Scope:
    """One table of ranked rows: a whole board, or one period of it."""

    name: str
    rules: Rules
    period: str = ""
    start: int = 0  # Orders the periods.
    keep_from: int = -FOREVER  # Periods that start earlier have expired.
    valid_from: int = -FOREVER  # The caller chose the fields above for a time within these two.
    valid_until: int = FOREVER
    memo: Any = None  # For the back end: what it derived from the fields above.


Segment = tuple[int, str] | None  # A segment's column and value, or None for all players.
Write = tuple[Key, Head, Options | None]
Mark = Literal["hide", "unhide", "erase"]


class Span(NamedTuple):
    """Up to `limit` rows of a range, `offset` from its start or, if `reverse`, from its end.

    With `around`, the rows are centred on that player instead.
    """

    limit: int
    within: Range = Range()
    offset: int = 0
    reverse: bool = False
    around: Key | None = None


class Slice(NamedTuple):
    rows: list[Row]  # Always best first.
    position: int  # Of the first row, from 0.
    rank: int  # Of the first row.
    total: int


class Outcome(NamedTuple):
    """A `Result` with heads in place of scores."""

    rank: int | None
    head: Head | None
    previous_rank: int | None
    previous_head: Head | None
    changed: bool
    period: str


class Receipt(NamedTuple):
    """What a token remembers."""

    key: Key
    token: str
    expires: int
    head: Head
    outcome: Outcome


class PeriodState(NamedTuple):
    key: str
    start: int
    frozen: bool = False
    settled: bool = False


class Cargo(NamedTuple):
    """A bounded part of a board, or of the store's own data, on its way between stores."""

    stamp: int | None = None
    frozen: bool = False
    hidden: Sequence[Key] = ()
    receipts: Sequence[Receipt] = ()
    period: PeriodState | None = None
    rows: Sequence[Row] = ()  # Of `period`.
    profiles: Sequence[tuple[Key, str]] = ()


Receiver = Callable[[Cargo], Awaitable[None]]


class Shortcut:
    """The busiest calls without coroutines or layers. Each may decline, as all do here."""

    __slots__ = ()

    def submit(self, key: Any, score: Any, extras: Options | None = None) -> Result | None:
        """`extras` has at most data and segments."""
        return None

    def rank(self, key: Any) -> int | None:
        """0 declines."""
        return 0

    def first(self, count: int) -> list[Row] | None:
        return None


NO_SHORTCUT = Shortcut()


class Backend(Protocol):
    batch_limit: int  # The most writes that one `submit` takes.
    file: Path | None  # The file that holds the store, if one does.

    def now(self) -> int:
        """The store's time, as well as it is known without asking."""

    def shortcut(self, scope: Scope, segment: Segment, held: Shortcut) -> Shortcut:
        """A shortcut into `scope`: `held` if that is still good."""

    def awaited(self) -> "Backend":
        """The same store, for use on an event loop."""

    async def open(self, name: str, create: Rules | None) -> Rules | None:
        """The board's stored rules, after creating it if it is absent and `create` is given."""

    async def names(self) -> list[str]: ...

    async def drop(self, name: str) -> bool: ...

    async def submit(
        self, scopes: Sequence[Scope], writes: Sequence[Write], ranked: bool
    ) -> list[Outcome]:
        """Apply each write to its scope, all or none.

        Only if `ranked` are there outcomes, and then each write is for a different board.
        """

    async def edit(self, scope: Scope, key: Key, amendment: Options | None) -> bool:
        """Amend a row or, given None, remove it. Says whether it was there."""

    async def clear(self, scope: Scope, within: Range) -> int:
        """Remove the rows in a range, hidden ones too, and count them."""

    async def freeze(self, scope: Scope, frozen: bool) -> None:
        """Close or reopen the scope's period or, if it names none, the whole board."""

    async def mark(self, scope: Scope | None, key: Key, mark: Mark) -> None:
        """Hide, unhide or erase a player in every period of one board or, given None, of all."""

    async def lookup(
        self, scope: Scope, segment: Segment, keys: Sequence[Key], ranks: str
    ) -> tuple[list[tuple[Row, int | None]], int]:
        """The rows that exist, with their ranks (None if hidden), and the number of players.

        `ranks` is the board's own kind or "competition". Only the latter needs that number.
        """

    async def slice(self, scope: Scope, segment: Segment, span: Span) -> Slice: ...

    async def count(self, scope: Scope, segment: Segment, within: Range) -> int: ...

    async def foresee(self, scope: Scope, segment: Segment, head: Head) -> tuple[int, int]:
        """The position and rank that a new player would get."""

    async def status(self, scope: Scope, current: str) -> tuple[int, bool]:
        """The version, which also grows when the `current` period does, and whether frozen."""

    async def hidden(self, scope: Scope) -> list[Key]: ...

    async def segment_values(self, scope: Scope, column: int) -> list[str]: ...

    async def periods(self, scope: Scope) -> list[PeriodState]:
        """The periods that were written to and have not expired, oldest first."""

    def hold(self, scope: Scope) -> AbstractAsyncContextManager[PeriodState | None]:
        """Freeze a period and keep other holders out; mark it settled on a clean exit.

        Gives the period's state, or None if someone else holds it.
        """

    async def set_profile(self, key: Key, text: str) -> None: ...

    async def profiles(self, keys: Sequence[Key]) -> list[str]: ...

    async def export(self, scope: Scope | None, receive: Receiver) -> None:
        """Hand over all of a board or, given None, the store's profiles and hidden marks."""

    async def restore(self, scope: Scope | None, cargo: Cargo) -> None: ...

    async def backup(self, path: str) -> bool:
        """Write a file store at `path`, if this back end has a direct way to."""

    async def close(self) -> None: ...


def unknown_board(name: str) -> UnknownBoard:
    return UnknownBoard(f"there is no board named {name!r}")


def rules_changed(name: str) -> RulesMismatch:
    return RulesMismatch(f"board {name!r} was created again with other rules; open it again")


def board_closed(scope: Scope) -> BoardClosed:
    period = f"period {scope.period} of " if scope.period else ""
    return BoardClosed(f"{period}board {scope.name!r} is frozen and takes no submits")


def token_reused(key: Key, token: str | None) -> InvalidInput:
    return InvalidInput(f"token {shown(token)} was used for {shown(key)} with another score")
