"""Where a handle's calls go: which board, and which of its periods."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from leaderboard.backends.contract import FOREVER, Backend, ClockMoved, Scope
from leaderboard.rules.calendars import KeyFunction, Period
from leaderboard.rules.errors import InvalidInput, StoreError
from leaderboard.rules.ruleset import FUNCTION, Rules
from leaderboard.rules.times import EARLIEST, SECOND, to_datetime

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Session:
    """An open store and the settings that it was opened with."""

    backend: Backend
    token_ttl: int
    readonly: bool = False
    on_loop: bool = False

    def require_writable(self) -> None:
        if self.readonly:
            raise StoreError(f"the store {self.backend} was opened with readonly=True")


class Address:
    """A board without periods."""

    __slots__ = ("name", "rules", "session", "whole")

    def __init__(self, session: Session, name: str, rules: Rules) -> None:
        self.session = session
        self.name = name
        self.rules = rules
        self.whole = Scope(name, rules)

    def scope(self, at: int | None = None) -> Scope:
        """The scope for a call now, or for a submit dated `at`."""
        return self.whole

    def status(self) -> Awaitable[tuple[int, bool]]:
        return self.session.backend.status(self.whole, "")

    def fixed(self) -> "Address":
        """An address that stays with the present period."""
        return self

    def call(self, operation: Callable[..., Awaitable[T]], *args: Any) -> Awaitable[T]:
        return operation(self.whole, *args)


class Timeline:
    """A periodic board's calendar, with what was last worked out about the present."""

    def __init__(self, name: str, rules: Rules, function: KeyFunction | None) -> None:
        self.calendar = rules.calendar(function)
        self.knows_present = rules.cycle != FUNCTION or function is not None
        self._name = name
        self._rules = rules
        self._present = Scope(name, rules, valid_until=-FOREVER)

    def present(self, now: int) -> Scope:
        last = self._present
        by_function = self._rules.cycle == FUNCTION
        if last.valid_from <= now < last.valid_until and (
            not by_function or self.calendar.at(now).key == last.period
        ):
            return last
        key, start, end = period = self.calendar.at(now)
        if by_function:
            # Nobody knows when such a period ends; trust the key for a second.
            scope = Scope(self._name, self._rules, key, now, -FOREVER, now - SECOND, now + SECOND)
        else:
            scope = Scope(self._name, self._rules, key, start, self._keep_from(period), start, end)
        self._present = scope
        return scope

    def _keep_from(self, period: Period) -> int:
        keep, last = self._rules.keep, self._present
        if not keep:
            return -FOREVER
        if period.start == last.valid_until and last.keep_from > -FOREVER:
            return self.calendar.at(last.keep_from).end
        for _ in range(keep - 1):
            if period.start <= EARLIEST:
                return -FOREVER
            period = self.calendar.before(period)
        return period.start


class PeriodAddress(Address):
    """One period of a periodic board: `pinned`, or else whichever is current at each call."""

    __slots__ = ("_last", "pinned", "timeline")

    def __init__(
        self,
        session: Session,
        name: str,
        rules: Rules,
        timeline: Timeline,
        pinned: Period | None = None,
    ) -> None:
        super().__init__(session, name, rules)
        self.timeline = timeline
        self.pinned = pinned
        self._last = (self.whole, self.whole)

    def pin(self, period: Period) -> "PeriodAddress":
        return PeriodAddress(self.session, self.name, self.rules, self.timeline, period)

    def fixed(self) -> "PeriodAddress":
        return self if self.pinned else self.pin(self.timeline.calendar.at(self.now()))

    def now(self) -> int:
        return self.session.backend.now()

    def status(self) -> Awaitable[tuple[int, bool]]:
        def attempt() -> Awaitable[tuple[int, bool]]:
            present = self.board_scope()
            scope = self._beside(present, self.pinned) if self.pinned else present
            return self.session.backend.status(scope, present.period)

        return in_time(attempt)

    def board_scope(self) -> Scope:
        """The present, as far as it is known: a cycle function may not have been supplied."""
        return self.timeline.present(self.now()) if self.timeline.knows_present else self.whole

    def scope(self, at: int | None = None) -> Scope:
        if at is None and not self.pinned:
            return self.timeline.present(self.now())
        return self.scopes([at])[0]

    def scopes(self, times: Iterable[int | None]) -> list[Scope]:
        """The scopes of some submits, as one object for each period."""
        pinned = self.pinned
        present = self.board_scope() if pinned else self.timeline.present(self.now())
        undated = self._beside(present, pinned) if pinned else present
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
                known[period.key] = self._beside(present, period)
            scopes.append(known[period.key])
        return scopes

    def _beside(self, present: Scope, period: Period) -> Scope:
        """Another period's scope, valid for as long as the present one."""
        basis, scope = self._last
        if basis is not present or scope.period != period.key:
            limits = (present.keep_from, present.valid_from, present.valid_until)
            scope = Scope(self.name, self.rules, period.key, period.start, *limits)
            self._last = (present, scope)
        return scope

    def call(self, operation: Callable[..., Awaitable[T]], *args: Any) -> Awaitable[T]:
        return in_time(lambda: operation(self.scope(), *args))


async def in_time(attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeat an attempt until the period that it picked is the one that the store's clock shows."""
    for _ in range(20):
        try:
            return await attempt()
        except ClockMoved:
            continue
    raise StoreError("the period kept changing before the store could be reached")
