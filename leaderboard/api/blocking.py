"""The blocking interface: the same coroutines, run to their end on the caller's thread."""

import inspect
import os
from collections.abc import Callable, Coroutine, Iterable, Iterator
from datetime import datetime
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from leaderboard.api.boards import AsyncBoard
from leaderboard.api.leagues import AsyncCohort, AsyncLeague, AsyncLeaguePeriod
from leaderboard.api.matches import Rate
from leaderboard.api.periods import DEFAULT_GRACE, AsyncPeriodicBoard
from leaderboard.api.stores import AsyncStore, StoreOptions, open_store
from leaderboard.api.transfer import TransferOptions
from leaderboard.api.views import AsyncView, Scan, Where
from leaderboard.backends.contract import DECLINED
from leaderboard.backends.waiting import finish
from leaderboard.rules.display import Display
from leaderboard.rules.errors import InvalidInput, UnknownBoard
from leaderboard.rules.results import Entry, Result, SubmitOptions
from leaderboard.rules.ruleset import (
    AnyRules,
    LeagueRules,
    PeriodicRules,
    RankingRules,
    RollingRules,
    Rules,
)
from leaderboard.rules.times import Clock, Duration
from leaderboard.rules.values import Key, Number, Score

T = TypeVar("T")
P = ParamSpec("P")
F = TypeVar("F", bound=Callable[..., Any])


def _blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Any, P], T]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return finish(method(self._core, *args, **kwargs))

    return call


def _converted(
    method: Callable[Concatenate[Any, P], Any], convert: Callable[[Any], T]
) -> Callable[Concatenate[Any, P], T]:
    """For a method that does not wait."""

    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return convert(method(self._core, *args, **kwargs))

    return call


def _documented(source: object) -> Callable[[F], F]:
    def copy_doc(method: F) -> F:
        method.__doc__ = source.__doc__
        return method

    return copy_doc


class View:
    """The reads of a board or a segment. Safe to share between threads."""

    def __init__(self, core: AsyncView) -> None:
        self._core = core

    @property
    def name(self) -> str:
        return self._core.name

    @property
    def rules(self) -> Rules:
        """The board's rules as they are now."""
        return self._core.rules

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} in {self._core._address.backend}>"

    percentile = _blocking(AsyncView.percentile)
    bottom = _blocking(AsyncView.bottom)
    among = _blocking(AsyncView.among)
    between = _blocking(AsyncView.between)
    count = _blocking(AsyncView.count)
    page = _blocking(AsyncView.page)
    rank_for = _blocking(AsyncView.rank_for)
    hidden = _blocking(AsyncView.hidden)
    segment_values = _blocking(AsyncView.segment_values)

    @_documented(AsyncView.get)
    def get(self, key: Key) -> Entry | None:
        entry = self._core._fast.find(key, "entry")
        return finish(self._core._get(key)) if entry is DECLINED else entry

    @_documented(AsyncView.score)
    def score(self, key: Key) -> Any:
        score = self._core._fast.find(key, "score")
        return finish(self._core.score(key)) if score is DECLINED else score

    @_documented(AsyncView.rank)
    def rank(self, key: Key) -> int | None:
        rank = self._core._fast.find(key, "rank")
        return finish(self._core.rank(key)) if rank is DECLINED else rank

    @_documented(AsyncView.top)
    def top(self, n: int = 10, offset: int = 0) -> list[Entry]:
        return self._core._fast_top(n, offset) or finish(self._core._top_of(n, offset))

    @_documented(AsyncView.around)
    def around(self, key: Key, n: int = 5) -> list[Entry]:
        return self._core._fast_around(key, n) or finish(self._core._around(key, n))

    @_documented(AsyncView.scan)
    def scan(
        self,
        where: Where | None = None,
        *,
        low: Number | None = None,
        high: Number | None = None,
        reverse: bool = False,
        limit: int | None = None,
    ) -> Iterator[Entry]:
        return _walk(Scan(self._core, where, low, high, reverse, limit))

    @_documented(AsyncView.segment)
    def segment(self, /, **one: str) -> "View":
        return View(self._core.segment(**one))

    @property
    @_documented(AsyncView.version)
    def version(self) -> int:
        return finish(self._core.version())

    @property
    @_documented(AsyncView.frozen)
    def frozen(self) -> bool:
        return finish(self._core.frozen())

    @property
    @_documented(AsyncView.display)
    def display(self) -> Display:
        return finish(self._core.display())

    def __iter__(self) -> Iterator[Entry]:
        return self.scan()

    def __len__(self) -> int:
        return self._core._fast.count() or self.count()

    def __bool__(self) -> bool:
        return True  # Also when it is empty, so that `if board:` asks nothing of the store.

    def __contains__(self, key: Key) -> bool:
        return self.get(key) is not None


def _walk(scan: Scan) -> Iterator[Entry]:
    while entries := finish(scan.fetch()):
        yield from scan.matches(entries)


class Board(View):
    """A board, a rolling board, or one period of a periodic board."""

    _core: AsyncBoard

    @_documented(AsyncBoard.submit)
    def submit(self, key: Key, score: Score, **options: Unpack[SubmitOptions]) -> Result:
        result = self._core._fast.submit(key, score, options)
        return finish(self._core._submit(key, score, options)) if result is None else result

    submit_many = _blocking(AsyncBoard.submit_many)
    amend = _blocking(AsyncBoard.amend)
    remove = _blocking(AsyncBoard.remove)
    remove_between = _blocking(AsyncBoard.remove_between)
    clear = _blocking(AsyncBoard.clear)
    hide = _blocking(AsyncBoard.hide)
    unhide = _blocking(AsyncBoard.unhide)
    freeze = _blocking(AsyncBoard.freeze)
    unfreeze = _blocking(AsyncBoard.unfreeze)
    set_score = _blocking(AsyncBoard.set_score)
    history = _blocking(AsyncBoard.history)
    void = _blocking(AsyncBoard.void)
    unvoid = _blocking(AsyncBoard.unvoid)
    attempts_left = _blocking(AsyncBoard.attempts_left)
    grant_attempts = _blocking(AsyncBoard.grant_attempts)
    describe = _blocking(AsyncBoard.describe)
    teams = _converted(AsyncBoard.teams, View)

    @_documented(AsyncBoard.revise)
    def revise(
        self, keys: Iterable[Key], fn: Rate, *, token: str | None = None
    ) -> dict[Key, Result]:
        return finish(self._core.revise(keys, _plain_function(fn), token=token))

    @_documented(AsyncBoard.settle)
    def settle(self, fn: Callable[[str, Any], object], *, grace: Duration = 0) -> list[str]:
        _plain_function(fn)
        return finish(self._core.settle(lambda key, board: fn(key, _board(board)), grace=grace))

    @property
    @_documented(AsyncBoard.settled)
    def settled(self) -> bool:
        return finish(self._core.settled())


def _plain_function(fn: F) -> F:
    if not callable(fn) or inspect.iscoroutinefunction(fn):
        raise InvalidInput("fn must be a plain function; an async one needs leaderboard.aio")
    return fn


class PeriodicBoard(Board):
    """Reads and edits go to the current period; a submit goes to the period that holds its time."""

    _core: AsyncPeriodicBoard

    current = _converted(AsyncPeriodicBoard.current, Board)
    previous = _converted(AsyncPeriodicBoard.previous, Board)
    at = _converted(AsyncPeriodicBoard.at, Board)
    period = _converted(AsyncPeriodicBoard.period, Board)
    key = _converted(AsyncPeriodicBoard.key, str)
    keys = _blocking(AsyncPeriodicBoard.keys)
    previous_ranks = _blocking(AsyncPeriodicBoard.previous_ranks)

    @_documented(AsyncPeriodicBoard.bounds)
    def bounds(self, key: str | None = None) -> tuple[datetime, datetime]:
        return self._core.bounds(key)

    @_documented(AsyncPeriodicBoard.settle)
    def settle(
        self, fn: Callable[[str, Any], object], *, grace: Duration = DEFAULT_GRACE
    ) -> list[str]:
        return super().settle(fn, grace=grace)


class Cohort(View):
    """The players who compete with each other in one period of a league."""

    _core: AsyncCohort

    @property
    @_documented(AsyncCohort.id)
    def id(self) -> str:
        return self._core.id

    @property
    def tier(self) -> str:
        return self._core.tier


class LeaguePeriod(Board):
    """One period of a league."""

    _core: AsyncLeaguePeriod

    seat = _blocking(AsyncLeaguePeriod.seat)

    @_documented(AsyncLeaguePeriod.cohort)
    def cohort(self, key: Key) -> Cohort:
        return Cohort(finish(self._core.cohort(key)))

    @_documented(AsyncLeaguePeriod.cohorts)
    def cohorts(self) -> list[Cohort]:
        return list(map(Cohort, finish(self._core.cohorts())))


class League(LeaguePeriod, PeriodicBoard):
    """A submit's ranks are those in the player's cohort. Other reads span the whole league."""

    _core: AsyncLeague

    current = _converted(AsyncLeague.current, LeaguePeriod)
    previous = _converted(AsyncLeague.previous, LeaguePeriod)
    at = _converted(AsyncLeague.at, LeaguePeriod)
    period = _converted(AsyncLeague.period, LeaguePeriod)
    tier = _blocking(AsyncLeague.tier)
    place = _blocking(AsyncLeague.place)


def _board(core: AsyncBoard) -> Board:
    if isinstance(core, AsyncLeaguePeriod):
        return League(core) if isinstance(core, AsyncLeague) else LeaguePeriod(core)
    return PeriodicBoard(core) if isinstance(core, AsyncPeriodicBoard) else Board(core)


class Leaderboard(Board):
    """A board of its own, in this process and in memory.

    >>> board = Leaderboard(update="add")
    >>> board.submit("ana", 120).rank
    1
    >>> board.submit("bo", 150).rank, board.rank("ana")
    (1, 2)
    """

    def __init__(self, *, clock: Clock | None = None, **rules: Unpack[RankingRules]) -> None:
        store = finish(open_store("memory://", False, clock=clock))
        # A name of its own is what makes another board's cursors foreign.
        super().__init__(finish(store.board(os.urandom(6).hex(), **rules)))


class Store:
    """Named boards in memory, in a file or on Redis. Safe to share between threads."""

    def __init__(self, core: AsyncStore) -> None:
        self._core = core

    def __repr__(self) -> str:
        return f"<Store {self._core._backend}>"

    @_documented(AsyncStore.board)
    def board(self, name: str, **rules: Unpack[RankingRules]) -> Board:
        return Board(finish(self._core.board(name, **rules)))

    @_documented(AsyncStore.periodic)
    def periodic(self, name: str, **rules: Unpack[PeriodicRules]) -> PeriodicBoard:
        return PeriodicBoard(finish(self._core.periodic(name, **rules)))

    @_documented(AsyncStore.league)
    def league(self, name: str, **rules: Unpack[LeagueRules]) -> League:
        return League(finish(self._core.league(name, **rules)))

    @_documented(AsyncStore.rolling)
    def rolling(self, name: str, **rules: Unpack[RollingRules]) -> Board:
        return Board(finish(self._core.rolling(name, **rules)))

    @_documented(AsyncStore.open)
    def open(self, name: str) -> Board:
        return _board(finish(self._core.open(name)))

    __getitem__ = open

    @_documented(AsyncStore.alter)
    def alter(self, name: str, **rules: Unpack[AnyRules]) -> Board:
        return _board(finish(self._core.alter(name, **rules)))

    def __contains__(self, name: str) -> bool:
        try:
            self.open(name)
        except (UnknownBoard, InvalidInput):
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(self.boards())

    boards = _blocking(AsyncStore.boards)
    drop = _blocking(AsyncStore.drop)
    submit = _blocking(AsyncStore.submit)
    commit = _blocking(AsyncStore.commit)
    void = _blocking(AsyncStore.void)
    unvoid = _blocking(AsyncStore.unvoid)
    find = _blocking(AsyncStore.find)
    set_profile = _blocking(AsyncStore.set_profile)
    profiles = _blocking(AsyncStore.profiles)
    hide = _blocking(AsyncStore.hide)
    unhide = _blocking(AsyncStore.unhide)
    erase = _blocking(AsyncStore.erase)
    backup = _blocking(AsyncStore.backup)
    dump = _blocking(AsyncStore.dump)
    load = _blocking(AsyncStore.load)
    close = _blocking(AsyncStore.close)

    @_documented(AsyncStore.copy_to)
    def copy_to(self, target: "Store", **options: Unpack[TransferOptions]) -> list[str]:
        if not isinstance(target, Store):
            raise InvalidInput(f"copy_to takes a blocking store, not {type(target).__name__}")
        return finish(self._core.copy_to(target._core, **options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(target: Any, **options: Unpack[StoreOptions]) -> Store:
    """Open a store: a file's path, "memory://", a Redis URL or a redis-py client.

    clock: a function that returns Unix seconds, in place of the system's or Redis's clock.
    token_ttl: how long a submit's token is remembered; 24 hours.
    readonly: refuse writes. A file is then a snapshot.
    sync: for a file, False survives a killed process but not a power cut, and is faster.
    prefix: what every Redis key starts with; "leaderboard:".
    timeout: how long to wait for each reply from Redis; 5 seconds.
    replicas: how many Redis replicas must have a write before it is acknowledged. By
        default, under Sentinel all that it could promote, and otherwise none.

    >>> with connect("memory://") as store:
    ...     store.board("arena").submit("ana", 120).rank
    1
    """
    return Store(finish(open_store(target, False, **options)))
