"""Reads boards as they were at one moment, while writers go on.

It begins to watch a family's changes, reads its boards a page at a time, and then adds the changes
that were made meanwhile, up to one instant. A board that is altered or replaced is read again.
"""

import os
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Protocol

from leaderboard.api.changes import Changes, backlog_of, travels
from leaderboard.api.pacing import Pace
from leaderboard.api.session import Session
from leaderboard.backends.contract import (
    CHUNK,
    HIDDEN_PLAYERS,
    Defined,
    Definition,
    Scope,
    Span,
    Watch,
    WatchLost,
    WritesRefused,
    unknown_board,
)
from leaderboard.backends.operations import Edit, PutRecords, PutRows, PutStamp
from leaderboard.backends.records import PERIOD, Record
from leaderboard.rules.errors import RulesMismatch, StoreError, UnknownBoard
from leaderboard.rules.rows import Range, after_row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import family

ATTEMPTS = 10


class Sink(Protocol):
    async def begin(self, name: str, rules: Rules | None) -> None:
        """Forget all that came for this board so far. With `rules`, it then comes anew."""

    async def put(self, name: str, period: str, edit: Edit) -> None: ...


async def move_window(session: Session, board: Definition) -> None:
    """Bring a rolling board's stored rows in step with the clock, as any plain read does."""
    if board.rules.window:
        with suppress(WritesRefused):
            await session.backend.count(Scope(board), None, Range())


async def pages(
    session: Session, board: Definition, only: str | None = None
) -> AsyncIterator[tuple[str, Edit]]:
    """All of a board, or of its rows `only` one period's. What changes meanwhile may be missed."""
    backend = session.backend
    await move_window(session, board)
    periods: list[Record] = []
    records: list[Record] = []
    async for page in backend.records(Scope(board, as_stored=True)):
        periods += (each for each in page if each.kind == PERIOD and only in (None, each.item))
        now = backend.now()
        records += (each for each in page if each.kind != PERIOD and travels(each, now))
        if len(records) >= CHUNK:
            yield "", PutRecords(records[:CHUNK])
            del records[:CHUNK]
    if records:  # In one order, so that a small board's dump is the same from any store.
        yield (
            "",
            PutRecords(sorted(records, key=lambda each: (each.kind, str(each.key), each.item))),
        )
    for period in sorted(periods, key=lambda each: (each.time, each.item)):
        yield period.item, PutRecords([period])
        scope = Scope(board, period.item, as_stored=True)
        for segment in (None, HIDDEN_PLAYERS):
            span = Span(CHUNK)
            while rows := (await backend.slice(scope, segment, span)).rows:
                yield period.item, PutRows(rows)
                if len(rows) < CHUNK:
                    break
                span = Span(CHUNK, Range(after_row(rows[-1])))


async def send_boards(
    source: Session, names: Sequence[str] | None, sink: Sink, only: str | None = None
) -> list[str]:
    """Give the sink these boards or else all, each family as of one moment; return the names."""
    families: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(await source.backend.names()) if names is None else names:
        families[family(name)].append(name)
    sent: set[str] = set()
    for family_name, members in families.items():
        for attempts_left in range(ATTEMPTS, -1, -1):
            copy = _FamilyCopy(source, family_name, names and members, sink, only)
            try:
                sent.update(await copy.send())
                break
            except WatchLost as error:
                await copy.take_back()
                if not attempts_left:
                    raise StoreError(
                        f"the boards of {family_name!r} on {source.backend} could not be copied: "
                        "they were written to in ways that could not be followed: too fast, or on "
                        "a server that refuses this client's writes"
                    ) from error
        if names and (missing := set(members) - sent):
            raise unknown_board(min(missing))
    return sorted(sent) if names is None else list(names)


class _FamilyCopy:
    def __init__(
        self, source: Session, name: str, wanted: Sequence[str] | None, sink: Sink, only: str | None
    ) -> None:
        self._source = source
        self._name = name
        self._wanted = dict.fromkeys(wanted or ())
        self._sink = sink
        self._only = only
        self._pace = Pace(source)
        self._watch: Watch | None = None
        self._boards: dict[str, tuple[Definition, Changes]] = {}
        self._created: set[str] = set()  # Their changes are all that there is to them.
        self._is_known: dict[str, bool] = {}  # Also of those that are absent.
        self._reads: Counter[str] = Counter()
        self._begun: set[str] = set()
        self._unwatched: dict[str, object] = {}

    async def send(self) -> list[str]:
        backend, sink = self._source.backend, self._sink
        async with AsyncExitStack() as stack:
            with suppress(WritesRefused):  # As by a replica. Then nothing may change meanwhile.
                watching = backend.watch(self._name, os.urandom(8).hex())
                self._watch = await stack.enter_async_context(watching)
            while unknown := await self._unknown():
                for name in unknown:
                    if not self._is_known.get(name):
                        await self._read(name)
        for name, state in self._unwatched.items():
            if await self._state_of(name) != state:
                raise WatchLost
        await self.take_back(kept=self._boards)
        for name, (board, changes) in self._boards.items():
            if name in self._created:
                await sink.begin(name, board.rules)
            while change := changes.pop():
                await sink.put(name, *change)
                await self._pace.rest(True)
            stamp = backend.now()
            with suppress(RulesMismatch, UnknownBoard):
                stamp = (await backend.fetch(Scope(board, as_stored=True))).stamp
            await sink.put(name, "", PutStamp(stamp))
        return list(self._boards)

    async def take_back(self, kept: Iterable[str] = ()) -> None:
        for name in sorted(self._begun.difference(kept)):
            await self._sink.begin(name, None)

    async def _unknown(self) -> list[str]:
        """The boards that are left to read. If none is, the copy is of this moment."""
        names = self._wanted or await self._source.backend.names(self._name)
        await self._catch_up()
        return [name for name in (*names, *self._is_known) if not self._is_known.get(name)]

    async def _read(self, name: str) -> None:
        self._reads[name] += 1
        if self._reads[name] > ATTEMPTS + 1:
            raise StoreError(f"board {name!r} could not be copied: it kept being altered")
        if not self._watch:
            self._unwatched[name] = await self._state_of(name)
        self._forget(name, is_known=True)
        if not (board := await self._source.backend.define(name)):
            return
        self._boards[name] = board, Changes()
        if self._watch:
            self._watch.follow(board)
        self._begun.add(name)
        await self._sink.begin(name, board.rules)
        try:
            async for period, edit in pages(self._source, board, self._only):
                await self._sink.put(name, period, edit)
                # Left in the watch, a busy writer's changes would soon outweigh the boards.
                await self._pace.rest(await self._catch_up(), self._watch)
        except (RulesMismatch, UnknownBoard):
            self._forget(name, is_known=False)

    async def _catch_up(self) -> bool:
        """Says whether anything had changed."""
        if not self._watch:
            return False
        changed = False
        async for page in backlog_of(self._watch):
            changed = True
            for news in page:
                if isinstance(news, Defined):
                    self._note(news)
                elif (held := self._boards.get(news[0].name)) and held[0] is news[0]:
                    held[1].add(news[1], news[2])
        return changed

    def _note(self, news: Defined) -> None:
        name, created, gone = news
        if name in self._wanted or not self._wanted:
            self._forget(name, is_known=bool(created or gone))
            if created:
                self._boards[name] = created, Changes()
                self._created.add(name)

    def _forget(self, name: str, is_known: bool) -> None:
        self._boards.pop(name, None)
        self._created.discard(name)
        self._is_known[name] = is_known

    async def _state_of(self, name: str) -> object:
        backend = self._source.backend
        with suppress(RulesMismatch, UnknownBoard):
            if board := await backend.define(name):
                return board, await backend.fetch(Scope(board, as_stored=True))
        return None
