"""What a back end must do. Every call is whole and atomic; arguments are already checked.

Calls are coroutines so that the layers above are written once. A back end opened for blocking use
never suspends them: see `waiting`.
"""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from leaderboard.backends.operations import Edit, ForPlayers, Operation
from leaderboard.backends.records import Record
from leaderboard.rules.errors import (
    BoardClosed,
    Conflict,
    InvalidInput,
    RulesMismatch,
    StoreError,
    StoreMoved,
    UnknownBoard,
    shown,
)
from leaderboard.rules.results import Result
from leaderboard.rules.rows import Range, Row, SortScore
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.submits import CheckedSubmit, SubmitChecker
from leaderboard.rules.times import FOREVER, Interval
from leaderboard.rules.values import Key, family

CHUNK = 1000  # The most entries that one step of long work handles.


class ClockMoved(Exception):
    """The store's time lies outside a scope's validity. Nothing was done; `now()` is corrected."""


class GuardFailed(Exception):
    """What a write relied on has changed. Nothing was done."""


class Paused(Exception):
    """The board has a PAUSE record or, where `is_in_memory`, STORE has. Nothing was done."""

    def __init__(self, scope: "Scope") -> None:
        self.scope = scope


class WatchLost(Exception):
    """A watch has missed changes."""


class WritesRefused(StoreError):
    """The server takes no writes from this client, and did not run this one."""


class Definition(NamedTuple):
    """A board as it is now. Calls made with an outdated one raise RulesMismatch."""

    name: str
    rules: Rules
    born: int  # Stays the same through an alter, or a replacement with the same fixed rules.
    handle: Any = None  # The back end's own.


STORE = Definition(":store", Rules(), 0)  # Holds the records that belong to no board.
WHOLE_STORE = ""  # As a family, where `is_in_memory`: all boards, and for a watch STORE too.
STAGED = "{"  # Marks the name of a board that is being built beside another, out of sight.


def staged_name(name: str, builder: str) -> str:
    return f"{name}:{{{builder}}}"


def final_name(name: str) -> str:
    return name.partition(":{")[0]


def listed_under(name: str) -> str:
    return STAGED if STAGED in name else family(name)


@dataclass(slots=True, eq=False)
class Scope:
    """One table of ranked rows: a whole board, or one period of it."""

    board: Definition
    period: str = ""
    start: int = 0  # Of the period, should a submit create it.
    expired: bool = False  # It then reads as empty, and ignores submits.
    valid_from: int = -FOREVER  # The caller chose the fields above for a time within these two.
    valid_until: int = FOREVER
    as_stored: bool = False  # Rows are then whole, and may still hold expired steps.
    closed: str = ""  # Why it refuses submits as if it were frozen, if it does.
    memo: Any = None  # For the back end: what it derived from the fields above.

    @property
    def is_present(self) -> bool:
        """Whether it is the current period's, as `Address.scope` gives that."""
        return self.start == self.valid_from


Segment = tuple[int, str] | None  # A segment's column and value, or None for all ranked players.
HIDDEN_PLAYERS = (-1, "")  # As a segment, for slices.
TEAMS = (-2, "")  # As a segment, whose rows and keys are those of `rules.of_teams`.
Batch = Sequence[tuple[Scope, Operation]]
Steps = list[tuple[Scope, Operation]]  # A batch that is being put together.
Runs = list[tuple[Scope, Sequence[CheckedSubmit]]]  # Neighbours that go to the same period.


class Span(NamedTuple):
    """Up to `limit` rows of a range, `offset` from its start or, if `reverse`, from its end.

    With `around`, the rows are centred on that player instead. With `newcomer` there are none, and
    the position and rank are those that a new player with this score would get.
    """

    limit: int
    within: Range = Range()
    offset: int = 0
    reverse: bool = False
    around: Key | None = None
    newcomer: SortScore | None = None


class Slice(NamedTuple):
    rows: list[Row]  # Always best first.
    position: int  # Of the first row, from 0.
    rank: int  # Of the first row.
    total: int


class Found(NamedTuple):
    rows: list[tuple[Row, int | None]]  # Each with its rank, or None if it is hidden.
    total: int


class Between(NamedTuple):
    """Records in the order of time, item and key: from one time and item up to another."""

    stop: tuple[int, str]
    start: tuple[int, str] = (-FOREVER, "")
    page: int = CHUNK


def before_time(time: int) -> Between:
    return Between((time, ""))


class Fetched(NamedTuple):
    version: int  # Grows with every write that a reader could notice.
    stamp: int
    records: list[Record]


class Defined(NamedTuple):
    """A board is created empty, altered in place, replaced by another, or dropped."""

    name: str
    how: Literal["created", "altered", "replaced", "dropped"]
    board: Definition | None = None  # For the first two.


News = Defined | tuple[Definition, str, Edit]  # An edit comes with its board and period.


class Watch(Protocol):
    """The changes to one family since the watch began. Awaited calls may raise WatchLost."""

    def follow(self, board: Definition) -> None:
        """Have `read` give this board's edits, as it does those of each that a Defined has."""

    async def backlog(self) -> int:
        """How many changes are unread. A watch that is not asked for a minute may be lost."""

    async def read(self, count: int) -> list[News]: ...


class SubmitTerms(NamedTuple):
    """What a fast path needs for submits. It declines those before which expiry is due."""

    checker: SubmitChecker
    period: Interval  # The times that a submit's `at` may name.
    without_token: Interval  # The times at which it may take such a submit.
    with_token: Interval


DECLINED: Any = object()


class FastPath:
    """The busiest calls without coroutines or layers, on unchecked input. Each may decline."""

    __slots__ = ("rules", "scope")
    rules: Rules  # Those of the rows that it gives and takes.
    scope: Scope

    def is_current(self) -> bool:
        """Whether its board is known to be still there, with the same rules."""
        return False

    def narrowed(self, rules: Rules, segment: Segment) -> "FastPath":
        """One that reads a segment, whose column is by these rules."""
        return NO_FAST_PATH

    def submit(self, key: Any, score: Any, given: Mapping[str, Any]) -> Result | None:
        return None

    def submit_together(
        self,
        submits: Sequence[tuple["FastPath", CheckedSubmit]],
        receipts: Sequence[tuple["FastPath", Record]] = (),
    ) -> list[Result] | None:
        """On any boards of this store, all or none. The `receipts` must be new, and are put too."""
        return None

    def find(self, key: Any, want: str) -> Any:
        """A player's "rank", "score" or "entry"; in a league also their "cohort" or "seat"."""
        return DECLINED

    def count(self) -> int | None:
        return None

    def version(self) -> int | None:
        """The board's, plus the second in which the present period began."""
        return None

    def rows(self, count: int, around: Any = None) -> tuple[list[Row], int, int] | None:
        """The first rows or those centred on a player, with the first one's position and rank."""
        return None


NO_FAST_PATH = FastPath()


class Backend(Protocol):
    batch_limit: int  # The most rows or records that one call should read or write.
    has_fast_paths: bool
    is_in_memory: bool  # Whether this process holds all of it.
    is_snapshot: bool  # Whether it shows one moment for good.
    slow_commits: bool  # Whether a write keeps all other writers out while it waits for a disk.

    def now(self) -> int:
        """The store's time, as well as it is known without asking."""

    def fast_path(
        self, scope: Scope, segment: Segment, held: FastPath, terms: "SubmitTerms | None"
    ) -> FastPath:
        """One into `scope`, `held` if that is still good. Without `terms` it only reads."""

    def atomic_groups(self, names: Sequence[str]) -> list[list[str]]:
        """These boards, in groups that one `write` or `swap` can change together."""

    def awaited(self) -> "Backend":
        """The same store, for use on an event loop."""

    def find_now(self, name: str) -> Definition | None:
        """As `define(name)`; on an event loop, what is known without waiting."""

    async def define(
        self, name: str, rules: Rules | None = None, old: Definition | None = None
    ) -> Definition | None:
        """Find a board. Given `rules`, create it if it is absent.

        Given `old` too, change that definition's rules to ones that its rows already fit.
        """

    async def names(self, under: str | None = None) -> list[str]:
        """The boards of one family, the STAGED ones, or by default all of the others."""

    async def boards_of(
        self, key: Key, under: str | None = None, kinds: str | None = None
    ) -> list[str]:
        """At least those of `names(under)` that hold a row or a record of this player.

        Given `kinds`, other records need not count. Some names may no longer be a board's.
        """

    async def forget(self, key: Key) -> None:
        """Keep no note of this player for the boards that hold nothing of theirs."""

    async def tidy(self, board: Definition, limit: int) -> int:
        """As `forget`, for one board and about `limit` more players. Counts those forgotten."""

    async def drop(self, name: str) -> bool: ...

    async def swap(
        self, boards: Sequence[tuple[Definition, Definition | None]], pause: Record | None = None
    ) -> None:
        """Give staged boards of one family their final names, each in place of the board given.

        They then count as new boards or, under the old board's `pause`, as that board altered.
        Their staged names are left for the caller to drop.
        """

    async def write(self, batch: Batch, ranked: bool = False) -> list[Any]:
        """Apply a batch and give its answers. It is all or nothing for each family's run of it.

        A player whom the store hides gets a HIDDEN record with their first row on a board that has
        none for them. Removing one leaves them hidden, too.
        """

    async def write_everywhere(self, on_store: ForPlayers, on_boards: ForPlayers) -> None:
        """Write to the store, and then to each board that may hold one of the same players.

        STAGED boards count too. A first row that is written meanwhile either is reached, or follows
        the store as it is afterwards. After an error it can be repeated.
        """

    async def lookup(
        self, scope: Scope, segment: Segment, keys: Sequence[Key], ranks: str
    ) -> Found:
        """The rows that exist, and the number of players.

        `ranks` is the board's own kind, or "competition", which alone needs that number. If it is
        empty, any number will do as the rank of a player who is not hidden.
        """

    async def slice(self, scope: Scope, segment: Segment, span: Span) -> Slice: ...

    async def count(self, scope: Scope, segment: Segment, within: Range) -> int: ...

    async def segment_values(self, scope: Scope, column: int) -> list[str]: ...

    async def fetch(self, scope: Scope, wanted: Sequence[Record] = ()) -> Fetched:
        """The board's state, and the records with the names of those `wanted`, absent or not."""

    def records(
        self, scope: Scope, kind: str = "", which: Key | Between | None = None
    ) -> AsyncIterator[list[Record]]:
        """Pages of all records, or of one kind: all, a player's, or some in order."""

    def hold(self, name: str) -> AbstractAsyncContextManager[bool]:
        """Try for a lock that all processes share. It ends with its holder, however that ends."""

    def watch(
        self, family: str, watcher: str, bounded: bool = False
    ) -> AbstractAsyncContextManager[Watch]:
        """Begin a watch. Its end also ends one that a dead process left under that name.

        On a server, one that is `bounded` is lost when it falls far behind, or a player is erased.
        """

    async def is_same_store(self, other: "Backend") -> bool:
        """Whether the other leads to this store, under whatever address."""

    async def back_up(self, path: str) -> bool:
        """Write a new file store by a quicker way than a copy, and say whether there is one."""

    async def close(self) -> None: ...


def unknown_board(name: str) -> UnknownBoard:
    return UnknownBoard(f"there is no board named {name!r}")


def store_moved(where: str) -> StoreMoved:
    return StoreMoved(f"this store has moved to {where}, and takes no more writes")


def rules_changed(name: str) -> RulesMismatch:
    return RulesMismatch(f"board {name!r} was created again with other rules; open it again")


def board_closed(scope: Scope) -> BoardClosed:
    period = f"period {scope.period} of " if scope.period else ""
    name, state = final_name(scope.board.name), scope.closed or "is frozen"
    message = f"{period}board {name!r} {state} and takes no submits"
    if scope.closed and (late := scope.board.rules.late):
        message += f"; after an end, those whose `at` lies before it count for {late}"
    return BoardClosed(message, name, scope.period)


def unexpected(key: Key) -> Conflict:
    return Conflict(f"the score of {shown(key)} is not the one that was expected")


def rules_of(scope: Scope, segment: Segment) -> Rules:
    return scope.board.rules.of_teams if segment == TEAMS else scope.board.rules


def token_reused(key: Key, token: str | None) -> InvalidInput:
    return InvalidInput(
        f"token {shown(token)} was used for {shown(key)} with another score or part"
    )
