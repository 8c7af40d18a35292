"""Where a handle's calls go: which board, which of its periods, and which segment."""

from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from leaderboard.api.copies.snapshot import PrivateCopy
from leaderboard.api.expiry import Expiry
from leaderboard.api.session import MOST_TRIES, Session
from leaderboard.api.timeline import Timeline
from leaderboard.backends import parts
from leaderboard.backends.contract import (
    NO_FAST_PATH,
    TEAMS,
    Backend,
    ClockMoved,
    Definition,
    FastPath,
    Found,
    Scope,
    Segment,
    Slice,
    Span,
    SubmitTerms,
    WritesRefused,
    final_name,
)
from leaderboard.backends.diagnostics import BOARD_CHANGED, note_retry
from leaderboard.backends.records import FROZEN, PERIOD, SETTLED, Record
from leaderboard.rules.calendars import KeyFunction, Period
from leaderboard.rules.errors import InvalidInput, RulesMismatch, StoreError
from leaderboard.rules.numbering import number_rows
from leaderboard.rules.results import Entry, row_entries
from leaderboard.rules.rows import Range, Row
from leaderboard.rules.submits import SubmitChecker
from leaderboard.rules.times import FOREVER, MICROSECOND, SECOND, Interval, to_datetime
from leaderboard.rules.tournaments import Opening, opening, taken_until
from leaderboard.rules.values import Key, family

T = TypeVar("T")
P = ParamSpec("P")
Read = Callable[[Backend, Scope], Awaitable[T]]

_FROZEN = Record(FROZEN)


class Address:
    """A board without periods, under one definition."""

    def __init__(self, session: Session, board: Definition) -> None:
        self.session = session
        self.backend = session.backend
        self.board = board
        self.family = family(board.name)
        self.rules = rules = board.rules  # At the address of its teams: the teams' rules.
        self.layout = board.rules.layout
        self.segment: Segment = None
        self.whole = Scope(board)
        self.stored = Scope(board, as_stored=True)  # For records. It leaves a window as it is.
        self.expiry = Expiry(session, board)
        self.token_ttl = rules.token_ttl // MICROSECOND if rules.token_ttl else session.token_ttl
        self.checker = SubmitChecker(
            final_name(board.name), rules, self.backend.now, self.token_ttl
        )
        self.for_matches = NO_FAST_PATH  # The fast path that `store.submit` and `commit` use.
        self.expires = bool(rules.keep or rules.window or rules.history or rules.feed)
        self._last_admitting = self.stored, self.stored
        self._private = PrivateCopy(session, board) if board.rules.window else None

    def _copy(self) -> Self:
        twin = object.__new__(type(self))  # A fifth of the time of copy.copy.
        twin.__dict__.update(self.__dict__)
        return twin

    def narrowed(self, segment: Segment) -> Self:
        narrower = self._copy()
        narrower.segment = segment
        if segment == TEAMS:
            if not self.rules.teams:
                raise InvalidInput(f"board {self.board.name!r} has no teams; give it teams=")
            narrower.rules = self.rules.of_teams
            narrower.layout = narrower.rules.layout
        return narrower

    def moved(self, session: Session, board: Definition) -> "Address":
        """The same period and segment of another definition."""
        address, segment = self._unsegmented(session, board), self.segment
        if segment and segment != TEAMS and (name := self.layout.segment_names[segment[0]]):
            segment = address.layout.segment_column(name), segment[1]
        return address.narrowed(segment) if segment else address

    def _unsegmented(self, session: Session, board: Definition) -> "Address":
        return Address(session, board)

    async def renewed(self) -> "Address | None":
        """The address with which a failed call is worth repeating, if there is one.

        That is a new one after an alter, or this one if the estimate of the store's time was off.
        """
        before, board = self.backend.now(), None
        with suppress(StoreError):
            board = await self.backend.define(self.board.name)
        if board == self.board:
            return self if abs(self.backend.now() - before) > 2 * SECOND else None
        return self._following(board)

    def renewed_now(self) -> "Address":
        """As `renewed`, for calls that are not awaited."""
        board = None
        with suppress(StoreError):
            board = self.backend.find_now(self.board.name)
        return (board != self.board and self._following(board)) or self

    def _following(self, board: Definition | None) -> "Address | None":
        if board and (board.born == self.board.born or board.rules == self.board.rules):
            return self.moved(self.session, board)
        return None

    def scope(self, at: int | None = None) -> Scope:
        """The scope for a call now, or for a submit dated `at`."""
        return self.whole

    def admitting(self, scope: Scope, at: int | None = None) -> Scope:
        """The scope for submits: closed if need be, and valid for as long as that stays so.

        `at` is the latest of their times, if all of them are dated.
        """
        rules = self.board.rules
        if not (rules.opens or rules.closes or self._may_be_closed(scope)):
            return scope
        now, (basis, known) = self.backend.now(), self._last_admitting
        if at is not None and rules.late:
            return self._admitting(scope, now, at)
        if basis is not scope or not known.valid_from <= now < known.valid_until:
            known = self._admitting(scope, now, FOREVER)
            self._last_admitting = scope, known
        return known

    def _admitting(self, scope: Scope, now: int, at: int) -> Scope:
        closed, lasts = self._opening(scope, now, at)
        start, end = lasts.overlap(Interval(scope.valid_from, scope.valid_until))
        return replace(scope, closed=closed, valid_from=start, valid_until=end, memo=None)

    def _may_be_closed(self, scope: Scope) -> bool:
        """Whether its period may take no submits, though the board does."""
        return False

    def closure(self, scope: Scope) -> str:
        """Why not even a moderator can write to its period, if that is so."""
        return ""

    def _opening(self, scope: Scope, now: int, at: int) -> Opening:
        return opening(self.board.rules, now, at)

    async def stored_row(self, scope: Scope, key: Key) -> Row | None:
        """A player's row as a guard needs it: with its steps or parts, if the board has those."""
        if self.rules.parts:
            record = await self.session.record(scope, parts.record_of(scope, key))
            return None if scope.expired else parts.row_of(self.layout, record)
        if self.rules.window:  # A plain read brings the board in step with the clock.
            await self.backend.count(self.whole, None, Range())
        stored = replace(scope, as_stored=True, memo=None)
        found, _ = await self.backend.lookup(stored, None, [key], self.rules.ranks)
        return found[0][0] if found else None

    def rows(self, keys: list[Key], ranks: str | None = None) -> Awaitable[Found]:
        ranks = self.rules.ranks if ranks is None else ranks
        return self.read(lambda backend, scope: backend.lookup(scope, self.segment, keys, ranks))

    def slice(self, span: Span) -> Awaitable[Slice]:
        return self.read(lambda backend, scope: backend.slice(scope, self.segment, span))

    def entries(self, found: Slice) -> list[Entry]:
        ranks = number_rows(self.rules.ranks, found.rows, found.position, found.rank)
        return row_entries(ranks, found.rows, self.layout)

    @property
    def polls_fast(self) -> bool:
        """Whether a fast path knows the version, which counts the present step or period too."""
        return not self.board.rules.window

    def expiry_not_due(self, with_token: bool) -> Interval:
        """When a submit has nothing to delete first, here or on the store's other boards."""
        sweep = self.session.sweep.not_due
        return sweep.overlap(self.expiry.not_due) if self.expires or with_token else sweep

    def fast_path(self, held: FastPath) -> FastPath:
        scope = self.scope()
        if self.session.readonly or self.segment:
            return self.backend.fast_path(scope, self.segment, held, None)
        not_due = self.expiry_not_due(False), self.expiry_not_due(True)
        terms = SubmitTerms(self.checker, self._span(scope), *not_due)
        return self.backend.fast_path(self.admitting(scope), None, held, terms)

    def _span(self, scope: Scope) -> Interval:
        """The times that belong to the period of `scope()`."""
        return Interval(scope.valid_from, scope.valid_until)

    def scopes(self, times: Iterable[int | None]) -> list[Scope]:
        return [self.whole for _ in times]

    async def if_kept(self, period: str) -> Scope:
        """As `readable` for the period with this key, and expired also if it has been deleted."""
        return self.whole

    def present(self) -> Scope:
        """A scope for what concerns all periods."""
        return self.stored

    async def readable(self) -> Scope:
        """The scope for any call but a submit."""
        return self.whole

    def fixed(self) -> Self:
        """An address that stays with the present period."""
        return self

    def read(self, look: Read[T]) -> Awaitable[T]:
        if self._private:
            return self._read_window(look, self._private)
        return look(self.backend, self.whole)

    async def _read_window(self, look: Read[T], private: PrivateCopy) -> T:
        try:
            return await look(self.backend, self.whole)
        except WritesRefused:  # Steps have expired, and this store may not write to drop them.
            backend, board = await private.current()
            return await look(backend, Scope(board))

    async def status(self) -> tuple[int, bool]:
        """The version, and whether submits are refused."""
        if not (step := self.board.rules.layout.step):
            return await self._status(self.whole, 0)
        began = self.backend.now() // step * step
        scope = Scope(self.board, valid_from=began, valid_until=began + step, as_stored=True)
        return await self._status(scope, began)

    async def _status(self, scope: Scope, began: int) -> tuple[int, bool]:
        """The version includes when the present step or period `began`, so it grows then too."""
        wanted = [_FROZEN]
        if scope.period and not scope.expired:
            wanted.append(Record(FROZEN, "", scope.period))
        version, _, frozen = await self.backend.fetch(scope, wanted)
        return version + began // SECOND, bool(frozen[0].value or frozen[-1].value)


class PeriodAddress(Address):
    """One period of a periodic board: `pinned`, or else whichever is current at each call."""

    def __init__(self, session: Session, board: Definition, function: KeyFunction | None) -> None:
        super().__init__(session, board)
        self.timeline = Timeline(board, function)
        self.pinned: Period | None = None
        self._fixed_at: int | None = None  # If it was pinned to whichever period held that time.
        self._last = (self.whole, self.whole)

    def _unsegmented(self, session: Session, board: Definition) -> "PeriodAddress":
        address = PeriodAddress(session, board, self.timeline.function)
        address.pinned, address._fixed_at = self.pinned, self._fixed_at
        if self.pinned and board.rules.season_bounds:  # They may have moved.
            calendar, key, at = address.timeline.calendar, self.pinned.key, self._fixed_at
            with suppress(InvalidInput):
                address.pinned = calendar.named(key, 0) if at is None else calendar.at(at)
        return address

    def pin(self, period: Period) -> Self:
        address = self._copy()
        address.pinned, address._fixed_at = period, None
        return address

    @property
    def polls_fast(self) -> bool:
        return not (self.pinned or self.timeline.by_function)

    def _span(self, scope: Scope) -> Interval:
        return Interval(self.pinned.start, self.pinned.end) if self.pinned else super()._span(scope)

    def _may_be_closed(self, scope: Scope) -> bool:
        is_past_league = self.board.rules.tiers and not scope.is_present
        return bool(is_past_league or self.closure(scope))

    def closure(self, scope: Scope) -> str:
        return self.timeline.calendar.closure(scope.period)

    def _opening(self, scope: Scope, now: int, at: int) -> Opening:
        if closure := self.closure(scope):
            return Opening(closure, Interval(-FOREVER, FOREVER))
        of_board = super()._opening(scope, now, at)
        if not self._may_be_closed(scope):
            return of_board
        end = self.timeline.calendar.at(scope.start).end
        late = Interval(end, taken_until(self.board.rules, end, at))
        if late.holds(now) and not scope.expired:
            return Opening(of_board.closed, of_board.lasts.overlap(late))
        return Opening(
            "is not the current one", Interval(late.end if now >= late.end else -FOREVER, FOREVER)
        )

    def is_pinned_to(self, scope: Scope) -> bool:
        return scope.board is self.board and bool(self.pinned and self.pinned.key == scope.period)

    def fixed(self) -> Self:
        if self.pinned:
            return self
        address = self.pin(self.timeline.calendar.at(now := self.backend.now()))
        address._fixed_at = now
        return address

    def present(self) -> Scope:
        """As far as it is known: a cycle function may not have been supplied."""
        timeline = self.timeline
        return timeline.present(self.backend.now()) if timeline.knows_present else self.whole

    def scope(self, at: int | None = None) -> Scope:
        if at is None and not self.pinned:
            return self.timeline.present(self.backend.now())
        return self.scopes([at])[0]

    async def if_kept(self, period: str) -> Scope:
        scope = await self.pin(self.timeline.calendar.named(period, self.backend.now())).readable()
        if scope.expired or (await self.session.record(scope, Record(PERIOD, "", period))).value:
            return scope
        return replace(scope, expired=True, memo=None)

    async def readable(self) -> Scope:
        scope = self.scope()
        if scope.expired and self.board.rules.settles:  # It is kept until it is settled.
            settled = await self.session.record(scope, Record(SETTLED, "", scope.period))
            return replace(scope, expired=bool(settled.value), memo=None)
        return scope

    def read(self, look: Read[T]) -> Awaitable[T]:
        if not self.pinned:
            return look(self.backend, self.timeline.present(self.backend.now()))
        return self._read_pinned(look)

    async def _read_pinned(self, look: Read[T]) -> T:
        return await look(self.backend, await self.readable())

    async def status(self) -> tuple[int, bool]:
        present = self.present()
        scope = await self.readable() if self.pinned else present
        return await self._status(scope, self.timeline.began(present))

    def scopes(self, times: Iterable[int | None]) -> list[Scope]:
        """The scopes of some submits, as one object for each period."""
        pinned = self.pinned
        present = self.present() if pinned else self.timeline.present(self.backend.now())
        undated = self._other_period(present, pinned) if pinned else present
        known = {undated.period: undated}
        period = Period("", 0, 0)
        scopes = []
        for at in times:
            if at is None:
                scopes.append(undated)
                continue
            if not period.start <= at < period.end:
                period = self.timeline.calendar.at(at)
            if period.key not in known:
                if pinned:
                    raise InvalidInput(f"at ({to_datetime(at)}) is not in period {pinned.key}")
                known[period.key] = self._other_period(present, period)
            scopes.append(known[period.key])
        return scopes

    def _other_period(self, present: Scope, period: Period) -> Scope:
        """Another period's scope, valid for as long as the present one."""
        basis, scope = self._last
        if basis is not present or scope.period != period.key:
            expired = period.start < self.timeline.kept_from(present)
            valid = present.valid_from, present.valid_until
            scope = Scope(self.board, period.key, period.start, expired, *valid)
            self._last = (present, scope)
        return scope


def address_of(session: Session, board: Definition, function: KeyFunction | None = None) -> Address:
    return PeriodAddress(session, board, function) if board.rules.cycle else Address(session, board)


class Follower:
    """What has an address, and keeps up with the board when it is altered."""

    _address: Any

    def _move_to(self, address: Address) -> None:
        self._address = address


H = TypeVar("H", bound=Follower)


def following(
    method: Callable[Concatenate[H, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[H, P], Coroutine[Any, Any, T]]:
    """Repeats a call during which a new period began, or the board was altered.

    The method must read its handle's address once, as another thread may replace it.
    """

    @wraps(method)
    async def call(self: H, /, *args: P.args, **kwargs: P.kwargs) -> T:
        for tries_left in range(MOST_TRIES, -1, -1):
            address = self._address
            try:
                return await method(self, *args, **kwargs)
            except ClockMoved:
                pass
            except (RulesMismatch, InvalidInput):
                if not tries_left or (renewed := await address.renewed()) is None:
                    raise
                self._move_to(renewed)
            if tries_left:
                note_retry(MOST_TRIES - tries_left + 1, address.board.name, BOARD_CHANGED)
        raise period_kept_changing()

    return call


def period_kept_changing() -> StoreError:
    return StoreError("the period kept changing before the store could be reached")
