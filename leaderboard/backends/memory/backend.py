"""The contract, over an engine in this process."""

import asyncio
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, TypeVar

from leaderboard.backends.contract import (
    CHUNK,
    NO_FAST_PATH,
    STAGED,
    STORE,
    TEAMS,
    WHOLE_STORE,
    Backend,
    Batch,
    Between,
    ClockMoved,
    Defined,
    Definition,
    FastPath,
    Fetched,
    Found,
    News,
    Scope,
    Segment,
    Slice,
    Span,
    SubmitTerms,
    WatchLost,
)
from leaderboard.backends.memory import plan, reads
from leaderboard.backends.memory.changes import STORE_NUMBER
from leaderboard.backends.memory.draft import Draft
from leaderboard.backends.memory.engine import Engine, Plan
from leaderboard.backends.memory.fast_submits import MemoryFastPath, SharedFastPath
from leaderboard.backends.memory.players import boards_with
from leaderboard.backends.memory.state import Family, Watcher
from leaderboard.backends.operations import Erase, ForPlayers, Submit
from leaderboard.backends.records import MOVED, Record
from leaderboard.backends.waiting import finish
from leaderboard.rules.rows import Range
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import FOREVER
from leaderboard.rules.values import Key

T = TypeVar("T")


class MemoryBackend:
    batch_limit = sys.maxsize
    has_fast_paths = is_in_memory = True

    def __init__(self, engine: Engine, *, on_loop: bool = False, is_snapshot: bool = False) -> None:
        self.engine = engine
        self.is_snapshot = is_snapshot
        self.slow_commits = engine.shared
        self.now = engine.now
        self._on_loop = on_loop

    def __str__(self) -> str:
        return self.engine.label

    def fast_path(
        self, scope: Scope, segment: Segment, held: FastPath, terms: SubmitTerms | None
    ) -> FastPath:
        board = self.engine.state.boards.get(scope.board.name)
        if board is None or board.current != scope.board or scope.expired or segment == TEAMS:
            return NO_FAST_PATH
        if not (isinstance(held, MemoryFastPath) and held.board is board and held.scope is scope):
            if scope.board.rules.has_cycle_function:  # It is asked for the period at every call.
                return NO_FAST_PATH
            kind = SharedFastPath if self.engine.shared else MemoryFastPath
            held = kind(self.engine, board, scope, segment, self._on_loop)
        if terms:
            held.set_terms(terms)
        return held

    def atomic_groups(self, names: Sequence[str]) -> list[list[str]]:
        return [list(names)] if names else []

    def awaited(self) -> "MemoryBackend":
        return MemoryBackend(self.engine, on_loop=True, is_snapshot=self.is_snapshot)

    def find_now(self, name: str) -> Definition | None:
        if not self._on_loop:
            return finish(self.define(name))
        board = self.engine.state.boards.get(name)
        return board.definition if board else None

    async def define(
        self, name: str, rules: Rules | None = None, old: Definition | None = None
    ) -> Definition | None:
        engine = self.engine
        if engine.is_behind():
            await engine.catch_up(self._on_loop)
        board = engine.read(lambda: engine.state.boards.get(name))
        if rules and (old or not board):
            await self._write(lambda draft: plan.define(draft, name, rules, old))
            return await self.define(name)
        return board.definition if board else None

    async def names(self, under: str | None = None) -> list[str]:
        def look() -> list[str]:
            families = self.engine.state.families
            wanted = [under] if under else [name for name in families if name != STAGED]
            return [name for each in wanted if each in families for name in families[each].boards]

        await self.engine.catch_up(self._on_loop)
        return self.engine.read(look)

    async def boards_of(
        self, key: Key, under: str | None = None, kinds: str | None = None
    ) -> list[str]:
        def look() -> list[str]:
            state = self.engine.state
            boards = state.families.get(under, Family()).boards if under else state.boards
            names = [board.definition.name for board in boards_with(key, boards.values(), kinds)]
            return [name for name in names if name != STORE.name and STAGED not in name]

        await self.engine.catch_up(self._on_loop)
        return self.engine.read(look)

    async def forget(self, key: Key) -> None:
        pass  # There is no index that could fall behind.

    async def tidy(self, board: Definition, limit: int) -> int:
        return 0

    async def drop(self, name: str) -> bool:
        return await self._write(lambda draft: plan.drop(draft, name))

    async def swap(
        self, boards: Sequence[tuple[Definition, Definition | None]], pause: Record | None = None
    ) -> None:
        await self._write(lambda draft: plan.swap(draft, boards, pause))

    async def write(self, batch: Batch, ranked: bool = False) -> list[Any]:
        rolling, only_submits = [], True
        for scope, operation in batch:
            only_submits = only_submits and type(operation) is Submit
            if scope.board.rules.window and not scope.as_stored:
                rolling.append(scope)
                await self._move_window(scope)

        def planned(draft: Draft) -> list[Any]:
            for scope in rolling:
                while self.engine.move_window(scope, draft.now):
                    pass
            return plan.write(draft, batch, ranked)

        answers = await self._write(planned, only_submits)
        if not only_submits and any(type(operation) is Erase for _, operation in batch):
            await self.engine.remove_traces(self._on_loop)
        return answers

    async def write_everywhere(self, on_store: ForPlayers, on_boards: ForPlayers) -> None:
        await self._write(lambda draft: plan.write_everywhere(draft, on_store, on_boards))
        if type(on_store) is Erase:
            await self.engine.remove_traces(self._on_loop)

    async def lookup(
        self, scope: Scope, segment: Segment, keys: Sequence[Key], ranks: str
    ) -> Found:
        return await self._read(reads.lookup, scope, segment, keys, ranks)

    async def slice(self, scope: Scope, segment: Segment, span: Span) -> Slice:
        now = 0 if span.newcomer is None else self.now()
        return await self._read(reads.cut, scope, segment, span, now)

    async def count(self, scope: Scope, segment: Segment, within: Range) -> int:
        return await self._read(reads.count, scope, segment, within)

    async def segment_values(self, scope: Scope, column: int) -> list[str]:
        return await self._read(reads.segment_values, scope, column)

    async def fetch(self, scope: Scope, wanted: Sequence[Record] = ()) -> Fetched:
        return await self._read(reads.fetch, scope, wanted)

    async def records(
        self, scope: Scope, kind: str = "", which: Key | Between | None = None
    ) -> AsyncIterator[list[Record]]:
        if which is not None:
            last = None
            while page := await self._read(reads.some_records, scope, kind, which, last):
                yield page
                last = page[-1]
            return
        for each in [kind] if kind else await self._read(reads.kinds, scope):
            shard, shards = 0, 1
            while shard < shards:
                found, shards = await self._read(reads.shard_of_records, scope, each, shard)
                for start in range(0, len(found), CHUNK):
                    yield found[start : start + CHUNK]
                shard += 1

    def hold(self, name: str) -> AbstractAsyncContextManager[bool]:
        return self.engine.hold(name)

    @asynccontextmanager
    async def watch(
        self, family: str, watcher: str, bounded: bool = False
    ) -> AsyncIterator["MemoryWatch"]:
        engine = self.engine
        engine.refuse_if_interrupting()
        with engine.changing:
            state, is_whole = engine.state, family == WHOLE_STORE
            lists = state.all_watchers() if is_whole else [state.family(family).watchers]
            watch = MemoryWatch(self, lists[0])
            for watchers in lists:
                watchers.append(watch.changes)
        try:
            yield watch
        finally:
            with engine.changing:
                for watchers in state.all_watchers() if is_whole else lists:
                    watchers[:] = [each for each in watchers if each is not watch.changes]

    async def is_same_store(self, other: Backend) -> bool:
        if not isinstance(other, MemoryBackend):
            return False
        return (self.engine.file or self.engine) == (other.engine.file or other.engine)

    async def back_up(self, path: str) -> bool:
        if (await self.fetch(Scope(STORE), [Record(MOVED)])).records[0].value:
            return False  # A copy of its file would take no writes either.
        back_up = self.engine.back_up
        return await asyncio.to_thread(back_up, path) if self._on_loop else back_up(path)

    async def close(self) -> None:
        if self._on_loop and self.engine.file:
            await asyncio.to_thread(self.engine.close)
        else:
            self.engine.close()

    async def _write(self, planned: Plan[T], shareable: bool = False) -> T:
        if self._on_loop:
            return await self.engine.write_awaited(planned, shareable)
        return self.engine.write(planned, shareable)

    async def _read(self, look: Callable[..., T], scope: Scope, *args: Any) -> T:
        engine = self.engine
        if engine.shared and engine.is_behind():
            await engine.catch_up(self._on_loop)
        if scope.valid_until < FOREVER:
            if not scope.valid_from <= engine.now() < scope.valid_until:
                raise ClockMoved
        elif scope.board.rules.window and not scope.as_stored:
            return await self._read_window(look, scope, args)
        return engine.read(lambda: look(engine.state.board(scope), scope, *args))

    async def _read_window(self, look: Callable[..., T], scope: Scope, args: tuple[Any, ...]) -> T:
        engine = self.engine

        def look_if_current() -> list[T]:
            board = engine.state.board(scope)
            return [look(board, scope, *args)] if reads.window_shows(board, scope, now) else []

        while True:
            now = engine.now()
            if found := engine.read(look_if_current):
                return found[0]
            await self._move_window(scope)

    async def _move_window(self, scope: Scope) -> None:
        """A chunk at a time, so that other callers get their turn."""
        engine = self.engine
        while not engine.read(
            lambda: reads.window_shows(engine.state.board(scope), scope, engine.now())
        ):
            engine.refuse_if_interrupting()
            engine.move_window(scope)
            if self._on_loop:
                await asyncio.sleep(0)


class MemoryWatch:
    def __init__(self, backend: MemoryBackend, watchers: list[Watcher]) -> None:
        self.changes: Watcher = deque()
        self._backend = backend
        self._watchers = watchers
        self._followed: dict[int, Definition] = {STORE_NUMBER: STORE}

    def follow(self, board: Definition) -> None:
        self._followed[board.handle] = board

    async def backlog(self) -> int:
        engine = self._backend.engine
        await engine.catch_up(self._backend._on_loop)
        count = engine.read(len, self.changes)
        if not any(each is self.changes for each in self._watchers):
            raise WatchLost
        return count

    async def read(self, count: int) -> list[News]:
        found: list[News] = []
        for _ in range(count):
            news = self.changes.popleft()
            if isinstance(news, Defined):
                found.append(news)
                if news.board:
                    self.follow(news.board)
            elif board := self._followed.get(news[0]):
                found.append((board, news[1], news[2]))
        return found
