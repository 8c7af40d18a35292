"""The contract, over an engine in this process."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Concatenate, ParamSpec, TypeVar

from leaderboard.backends.contract import (
    CHUNK,
    FOREVER,
    NO_SHORTCUT,
    Cargo,
    ClockMoved,
    Mark,
    Outcome,
    PeriodState,
    Receiver,
    Scope,
    Segment,
    Shortcut,
    Slice,
    Span,
    Write,
)
from leaderboard.backends.memory import edits, reads, submits
from leaderboard.backends.memory.engine import Engine, Job, Transaction
from leaderboard.backends.memory.shortcut import MemoryShortcut
from leaderboard.backends.memory.state import BoardState
from leaderboard.rules.policy import Options
from leaderboard.rules.rows import Head, Range, Row
from leaderboard.rules.ruleset import FUNCTION, Rules
from leaderboard.rules.values import Key

T = TypeVar("T")
P = ParamSpec("P")


class MemoryBackend:
    batch_limit = sys.maxsize

    def __init__(self, engine: Engine, *, on_loop: bool = False) -> None:
        self.engine = engine
        self.file = engine.file
        self._on_loop = on_loop

    def __str__(self) -> str:
        return self.engine.label

    def now(self) -> int:
        return self.engine.now()

    def shortcut(self, scope: Scope, segment: Segment, held: Shortcut) -> Shortcut:
        board = self.engine.store.boards.get(scope.name)
        if isinstance(held, MemoryShortcut) and held.board is board and held.scope is scope:
            return held
        if board is None or board.rules != scope.rules or scope.start < scope.keep_from:
            return NO_SHORTCUT
        if board.rules.cycle == FUNCTION:  # It has to be asked for the period at every call.
            return NO_SHORTCUT
        return MemoryShortcut(self.engine, board, scope, segment)

    def awaited(self) -> "MemoryBackend":
        return MemoryBackend(self.engine, on_loop=True)

    async def open(self, name: str, create: Rules | None) -> Rules | None:
        if board := self.engine.read(lambda: self.engine.store.boards.get(name)):
            return board.rules
        return create and await self._write(lambda txn: edits.create(txn, name, create))

    async def names(self) -> list[str]:
        return self.engine.read(lambda: list(self.engine.store.boards))

    async def drop(self, name: str) -> bool:
        return await self._write(lambda txn: edits.drop(txn, name))

    async def submit(
        self, scopes: Sequence[Scope], writes: Sequence[Write], ranked: bool
    ) -> list[Outcome]:
        distinct = list(dict.fromkeys(scopes))
        return await self._write(lambda txn: submits.submit(txn, scopes, writes, ranked), distinct)

    async def edit(self, scope: Scope, key: Key, amendment: Options | None) -> bool:
        return await self._write(lambda txn: edits.edit(txn, scope, key, amendment), [scope])

    async def clear(self, scope: Scope, within: Range) -> int:
        return await self._write(lambda txn: edits.clear(txn, scope, within), [scope])

    async def freeze(self, scope: Scope, frozen: bool) -> None:
        await self._write(lambda txn: edits.freeze(txn, scope, frozen), [scope])

    async def mark(self, scope: Scope | None, key: Key, mark: Mark) -> None:
        await self._write(lambda txn: edits.mark(txn, scope, key, mark), [scope] if scope else [])
        if mark == "erase":
            await self._block(self.engine.scrub)

    async def lookup(
        self, scope: Scope, segment: Segment, keys: Sequence[Key], ranks: str
    ) -> tuple[list[tuple[Row, int | None]], int]:
        return await self._read(reads.lookup, scope, segment, keys, ranks)

    async def slice(self, scope: Scope, segment: Segment, span: Span) -> Slice:
        return await self._read(reads.cut, scope, segment, span)

    async def count(self, scope: Scope, segment: Segment, within: Range) -> int:
        return await self._read(reads.count, scope, segment, within)

    async def foresee(self, scope: Scope, segment: Segment, head: Head) -> tuple[int, int]:
        return await self._read(reads.foresee, scope, segment, head, self.now())

    async def status(self, scope: Scope, current: str) -> tuple[int, bool]:
        def roll_over(txn: Transaction) -> None:
            board = txn.store.board(scope)
            txn.touch(board)
            board.current = current

        version, frozen, seen = await self._read(reads.status, scope)
        if current and seen != current:
            await self._write(roll_over, durable=False)
            version, frozen, _ = await self._read(reads.status, scope)
        return version, frozen

    async def hidden(self, scope: Scope) -> list[Key]:
        return await self._read(reads.hidden, scope)

    async def segment_values(self, scope: Scope, column: int) -> list[str]:
        return await self._read(reads.segment_values, scope, column)

    async def periods(self, scope: Scope) -> list[PeriodState]:
        return sorted(await self._read(reads.periods, scope), key=lambda state: state.start)

    @asynccontextmanager
    async def hold(self, scope: Scope) -> AsyncIterator[PeriodState | None]:
        taken: list[BoardState] = []

        def take(txn: Transaction) -> PeriodState | None:
            board = txn.store.board(scope)
            table = board.table(scope)
            if table is None or scope.period in board.held:
                return None
            edits.freeze(txn, scope, True)
            board.held.add(scope.period)
            taken.append(board)
            return table.state

        def finish(txn: Transaction) -> None:
            if table := taken[0].tables.get(scope.period):
                state = table.state._replace(frozen=True, settled=True)
                if txn.store.board(scope) is taken[0]:
                    edits.set_period(txn, taken[0], state)

        try:
            state = await self._write(take, [scope])
            yield state
            if state:
                await self._write(finish)
        finally:
            for board in taken:
                board.held.discard(scope.period)

    async def set_profile(self, key: Key, text: str) -> None:
        await self._write(lambda txn: edits.set_profile(txn, key, text))

    async def profiles(self, keys: Sequence[Key]) -> list[str]:
        return self.engine.read(lambda: [self.engine.store.profiles.get(key) or "" for key in keys])

    async def export(self, scope: Scope | None, receive: Receiver) -> None:
        for cargo in self._board_cargo(scope) if scope else self._store_cargo():
            await receive(cargo)

    def _store_cargo(self) -> Iterator[Cargo]:
        read, store = self.engine.read, self.engine.store
        for keys in _chunks(read(list, store.hidden)):
            yield Cargo(hidden=keys)
        for shard in store.profiles.shards:
            for profiles in _chunks(read(list, shard.items())):
                yield Cargo(profiles=profiles)

    def _board_cargo(self, scope: Scope) -> Iterator[Cargo]:
        read = self.engine.read
        board = read(self.engine.store.board, scope)
        for keys in _chunks(read(list, board.hidden)):
            yield Cargo(hidden=keys)
        for table in read(list, board.tables.values()):
            if not board.expired(table.state, scope):
                yield Cargo(period=table.state)
                for shard in table.rows.shards:
                    for rows in _chunks(read(list, shard.values())):
                        yield Cargo(period=table.state, rows=rows)
        for players in board.receipts.shards:
            for receipts in _chunks(read(reads.receipts, players)):
                yield Cargo(receipts=receipts)
        yield read(lambda: Cargo(board.stamp, board.frozen))

    async def restore(self, scope: Scope | None, cargo: Cargo) -> None:
        await self._write(lambda txn: edits.restore(txn, scope, cargo))

    async def backup(self, path: str) -> bool:
        return await self._block(lambda: self.engine.backup(path))

    async def close(self) -> None:
        await self._block(self.engine.close)

    async def _block(self, call: Callable[[], T]) -> T:
        if self._on_loop and self.engine.journalled:
            return await asyncio.to_thread(call)
        return call()

    async def _write(self, job: Job[T], scopes: Sequence[Scope] = (), durable: bool = True) -> T:
        def timely(txn: Transaction) -> T:
            for scope in timed:
                _check_time(scope, txn.now)
                edits.expire(txn, scope)
            return job(txn)

        timed = [scope for scope in scopes if scope.rules.kind != "plain"]
        for scope in timed:
            if scope.rules.window:
                await self._retire(scope)
        if self._on_loop:
            return await self.engine.write_awaited(timely if timed else job, durable)
        return self.engine.write(timely if timed else job, durable)

    async def _read(
        self,
        look: Callable[Concatenate[BoardState, Scope, P], T],
        scope: Scope,
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        engine = self.engine
        if scope.valid_until < FOREVER:
            _check_time(scope, engine.now())
        elif scope.rules.window:
            await self._retire(scope)
        return engine.read(lambda: look(engine.store.board(scope), scope, *args, **kwargs))

    async def _retire(self, scope: Scope) -> None:
        """Retire expired steps a chunk at a time, so that other callers get their turn."""
        engine = self.engine
        oldest = scope.rules.layout.oldest_step(engine.now())
        while due := engine.read(lambda: reads.due(engine.store.board(scope), oldest)):
            for keys in _chunks(due):
                # It follows from the time alone, so a crash loses nothing if it is not saved yet.
                await self._write(
                    lambda txn, keys=keys: edits.retire(txn, scope, keys, oldest),  # type: ignore[misc]
                    durable=False,
                )
                if self._on_loop:
                    await asyncio.sleep(0)


def _check_time(scope: Scope, now: int) -> None:
    if not scope.valid_from <= now < scope.valid_until:
        raise ClockMoved


def _chunks(items: list[Any]) -> Iterator[list[Any]]:
    return (items[start : start + CHUNK] for start in range(0, len(items), CHUNK))
