"""An open store, and the two ways to write to it: `write` and `transact`."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from random import SystemRandom
from typing import Any, TypeVar, TypeVarTuple

from leaderboard.backends.contract import (
    Backend,
    Batch,
    Between,
    Definition,
    GuardFailed,
    Paused,
    Scope,
)
from leaderboard.backends.diagnostics import LONG_WAIT, Observer, note_long_wait, note_retry
from leaderboard.backends.opening import open_backend
from leaderboard.backends.operations import (
    ForPlayers,
    Operation,
    PutRecords,
    PutRows,
    RequireRecord,
)
from leaderboard.backends.records import PAUSE, Record
from leaderboard.rules.errors import RulesMismatch, StoreError, UnknownBoard
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import Duration, Interval, check_duration
from leaderboard.rules.values import Key

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

DEFAULT_TOKEN_TTL = timedelta(hours=24)
PATIENCE = 6  # Conflicts, after which a transaction has the other writers wait for it.
MOST_TRIES = 20  # Of anything that is tried again because of what others did meanwhile.
LONGEST_WAIT = 120  # Seconds that a write waits while others keep pausing its board.

_random = SystemRandom()


@dataclass(slots=True)
class Sweep:
    """How far this process has got in its round of the store's boards: see expiry.py."""

    not_due: Interval
    boards_left: list[str] = field(default_factory=list)
    deletes_by: int | None = None  # A reading of the clock, while there is more to delete.


@dataclass(frozen=True, slots=True)
class Pause:
    """Makes all other writers of some boards wait. In memory or a file, STORE stands for all."""

    boards: Sequence[Definition]
    record: Record

    def ending(self) -> Batch:
        """The steps that end it. They fail as a guard if a waiting writer has ended it first."""
        steps = RequireRecord(self.record), PutRecords([self.record.absent()])
        return [(Scope(board, as_stored=True), step) for board in self.boards for step in steps]


@dataclass(frozen=True, slots=True)
class Session:
    backend: Backend
    token_ttl: int
    sweep: Sweep
    readonly: bool = False
    on_loop: bool = False
    observe: Observer | None = None  # See observing.py.

    def require_writable(self) -> None:
        if self.readonly:
            raise StoreError(f"the store {self.backend} was opened with readonly=True")

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds) if self.on_loop else time.sleep(seconds)

    async def let_others_run(self) -> None:
        if self.on_loop:
            await asyncio.sleep(0)

    async def record(self, scope: Scope, wanted: Record) -> Record:
        return (await self.backend.fetch(scope, [wanted])).records[0]

    async def records(
        self, scope: Scope, kind: str, which: Key | Between | None = None
    ) -> list[Record]:
        pages = self.backend.records(scope, kind, which)
        return [record async for page in pages for record in page]

    # The back end's five ways to write, each of which here waits for a pause to end.

    def write(self, batch: Batch, ranked: bool = False) -> Awaitable[list[Any]]:
        return self._unpaused(self.backend.write, batch, ranked)

    def write_everywhere(self, on_store: ForPlayers, on_boards: ForPlayers) -> Awaitable[None]:
        return self._unpaused(self.backend.write_everywhere, on_store, on_boards)

    def define(
        self, name: str, rules: Rules, old: Definition | None = None
    ) -> Awaitable[Definition | None]:
        return self._unpaused(self.backend.define, name, rules, old)

    def drop(self, name: str) -> Awaitable[bool]:
        return self._unpaused(self.backend.drop, name)

    def swap(
        self, boards: Sequence[tuple[Definition, Definition | None]], pause: Record | None = None
    ) -> Awaitable[None]:
        return self._unpaused(self.backend.swap, boards, pause)

    async def _unpaused(self, write: Callable[[*Ts], Awaitable[T]], *arguments: *Ts) -> T:
        began, is_logged = None, False
        while True:
            try:
                return await write(*arguments)
            except Paused as paused:
                board = paused.scope.board
            began = began or time.monotonic()
            with suppress(RulesMismatch, UnknownBoard):  # An alter ends its pause so.
                is_logged = await self._wait_out_pause(board, began, is_logged)

    async def _wait_out_pause(self, board: Definition, began: float, is_logged: bool) -> bool:
        """Says whether the wait, which may span several pauses, has been logged as long."""
        if time.monotonic() - began > LONGEST_WAIT:
            raise _too_busy([board])
        scope = Scope(board, as_stored=True)
        pause, seen = await self.record(scope, Record(PAUSE)), time.monotonic()
        while pause.value and await self.record(scope, pause) == pause:
            if not is_logged and (is_logged := time.monotonic() - began > LONG_WAIT):
                note_long_wait(board.name or str(self.backend), "a pause of its writers to end")
            _, milliseconds = pause.value
            if time.monotonic() - seen > milliseconds / 1000:  # Its owner is taken for dead.
                await self.end_pause(Pause([board], pause))
            # Ever less often, or many waiters would crowd out the one whom they wait for.
            await self.sleep(min(max(0.001, (time.monotonic() - began) / 20), 0.25))
        return is_logged

    async def pause(self, boards: Sequence[Definition], seconds: float) -> Pause:
        """Pause boards of one family. Writers wait for `seconds` and one more, at most."""
        record = Record(PAUSE, value=(os.urandom(8).hex(), round(1000 * (seconds + 1))))
        scopes = [Scope(board, as_stored=True) for board in boards]
        # Putting no rows makes it wait, as any write does, for another's pause to end.
        await self.write(
            [(scope, step) for step in (PutRows(), PutRecords([record])) for scope in scopes]
        )
        return Pause(boards, record)

    async def end_pause(self, pause: Pause) -> None:
        for board in pause.boards:
            with suppress(GuardFailed, RulesMismatch, UnknownBoard):
                await self.backend.write(Pause([board], pause.record).ending())

    async def transact(
        self,
        boards: Sequence[Definition],
        fn: Callable[["Transaction"], Awaitable[T]],
        failed: "Transaction | None" = None,
    ) -> T:
        """Run `fn`, which reads and then writes to `boards` under guards, until its guards hold.

        After a few conflicts the boards' other writers wait for it. If its guards fail even then,
        it raises StoreError after MOST_TRIES, which include one that `failed` in the caller.
        """
        slowest, retries = 0.0, 0
        for conflicts in range(1 if failed else 0, MOST_TRIES):
            if failed and not failed.has_guessed:
                subject, retries = boards[0].name if boards else "", retries + 1
                note_retry(retries, subject or str(self.backend), "another writer came between")
            pause = (
                await self.pause(boards, 2 * slowest) if boards and conflicts >= PATIENCE else None
            )
            transaction, began = Transaction(self, conflicts, pause), time.monotonic()
            try:
                return await fn(transaction)
            except GuardFailed:
                failed, slowest = transaction, max(slowest, time.monotonic() - began)
            finally:
                if transaction.pause:
                    await self.end_pause(transaction.pause)
            if conflicts:
                await self.sleep(_random.uniform(0, 0.0002 * 2 ** min(conflicts, PATIENCE)))
        raise _too_busy(boards)


@dataclass(slots=True)
class Transaction:
    """One try of `Session.transact`. Its writes go through this object; the first ends a pause."""

    session: Session
    conflicts: int  # How many tries came before it.
    pause: Pause | None
    # It skipped a read that is seldom needed. If it fails, the next try is not reported as a retry.
    has_guessed: bool = False

    def write(self, batch: Batch, ranked: bool = False) -> Awaitable[list[Any]]:
        if self.pause:
            return self._write_and_end_pause([*self.pause.ending(), *batch], ranked)
        return self.session.write(batch, ranked)

    async def _write_and_end_pause(self, batch: Batch, ranked: bool) -> list[Any]:
        answers = await self.session.write(batch, ranked)
        self.pause = None
        return answers

    async def write_to(self, scope: Scope, *steps: Operation) -> list[Any]:
        return await self.write([(scope, step) for step in steps])

    async def replace(self, scope: Scope, old: Sequence[Record], new: Sequence[Record]) -> None:
        """Put the `new` records, provided that the `old` ones still stand."""
        await self.write_to(scope, *map(RequireRecord, old), PutRecords(new))


def _too_busy(boards: Sequence[Definition]) -> StoreError:
    where = repr(boards[0].name) if boards else "the board"
    return StoreError(f"others kept writing to {where}; nothing was written")


def new_session(backend: Backend, token_ttl: int, on_loop: bool, readonly: bool = False) -> Session:
    # The first sweep waits, so that a short script pays nothing for it.
    return Session(backend, token_ttl, Sweep(Interval.after(backend.now())), readonly, on_loop)


async def open_session(
    target: Any, on_loop: bool, token_ttl: Duration = DEFAULT_TOKEN_TTL, **options: Any
) -> Session:
    ttl = check_duration(token_ttl, "token_ttl")
    backend = await open_backend(target, on_loop=on_loop, **options)
    return new_session(backend, ttl, on_loop, options.get("readonly", False))
