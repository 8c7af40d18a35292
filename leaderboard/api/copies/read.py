"""Reads boards as they were at one moment, while writers go on.

It begins to watch a family's changes, reads its boards a page at a time, and then adds the changes
that were made meanwhile, up to one instant. A board that is altered or replaced is read again.
"""

import os
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from math import inf
from typing import Protocol

from leaderboard.api.copies.backlog import Changes, backlog_of, is_copied
from leaderboard.api.copies.pacing import Pace
from leaderboard.api.session import Session
from leaderboard.backends.contract import (
    CHUNK,
    HIDDEN_PLAYERS,
    Defined,
    Definition,
    Scope,
    Segment,
    Span,
    Watch,
    WatchLost,
    WritesRefused,
    unknown_board,
)
from leaderboard.backends.operations import Edit, PutRecords, PutRows, PutStamp
from leaderboard.backends.records import PERIOD, Record
from leaderboard.rules.errors import RulesMismatch, StoreError, UnknownBoard
from leaderboard.rules.rows import Range, Row, after_row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import family

MOST_READS = 10  # Of one board or family.
ROUNDS = 1000  # Of reading the boards that were altered or replaced during the one before.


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
        records += (each for each in page if each.kind != PERIOD and is_copied(each, now))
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
        for segment in (None, HIDDEN_PLAYERS):
            async for part in rows(session, board, period.item, segment):
                yield part


async def periods(session: Session, board: Definition) -> AsyncIterator[tuple[str, Edit]]:
    for period in await session.records(Scope(board, as_stored=True), PERIOD):
        yield period.item, PutRecords([period])


async def rows(
    session: Session, board: Definition, period: str, segment: Segment = None
) -> AsyncIterator[tuple[str, Edit]]:
    """Writers can keep adding rows ahead of the scan. So once it has read as many as there were,
    it reads the rest in growing spans, without handing them on in between."""
    scope, span, held = Scope(board, period, as_stored=True), Span(CHUNK), deque[Row]()
    found = await session.backend.slice(scope, segment, span)
    expected = found.total
    while len(found.rows) == span.limit:
        expected -= CHUNK
        if expected >= 0:
            yield period, PutRows(found.rows)
        else:
            held += found.rows
        span = Span(span.limit + CHUNK * (expected < 0), Range(after_row(found.rows[-1])))
        found = await session.backend.slice(scope, segment, span)
    held += found.rows
    while held:
        yield period, PutRows([held.popleft() for _ in range(min(CHUNK, len(held)))])


async def send_boards(
    source: Session,
    names: Sequence[str] | None,
    sink: Sink,
    only: str | None = None,
    kind: "type[FamilyCopy] | None" = None,
) -> list[str]:
    """Give the sink these boards or else all, each family as of one moment; return the names."""
    families: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(await source.backend.names()) if names is None else names:
        families[family(name)].append(name)
    sent: set[str] = set()
    for family_name, members in families.items():
        for tries_left in range(MOST_READS, -1, -1):
            copy = (kind or FamilyCopy)(source, family_name, names and members, sink, only)
            try:
                sent.update(await copy.send())
                break
            except WatchLost as error:
                await copy.take_back()
                if not tries_left:
                    raise StoreError(
                        f"the boards of {family_name!r} on {source.backend} could not be copied: "
                        "they were written to in ways that could not be followed: too fast, or on "
                        "a server that refuses this client's writes"
                    ) from error
        if names and (missing := set(members) - sent):
            raise unknown_board(min(missing))
    return sorted(sent) if names is None else list(names)


@dataclass(slots=True)
class _BoardState:
    """What a copy knows of one name in its family."""

    is_known: bool = False
    board: Definition | None = None
    changes: Changes | None = None
    is_new: bool = False  # Created during the copy, so its changes are all of it.
    reads: int = 0
    is_begun: bool = False  # The sink has some of it.
    state_when_read: object = None  # Without a watch, this must not have changed at the end.

    def reset(self, board: Definition | None, is_known: bool, is_new: bool = False) -> None:
        self.board, self.changes, self.is_known, self.is_new = board, None, is_known, is_new


class FamilyCopy:
    is_in_same_store = False  # Whether the sink writes to the store that is being read.

    def __init__(
        self, source: Session, name: str, wanted: Sequence[str] | None, sink: Sink, only: str | None
    ) -> None:
        self._source = source
        self._name = name
        self._is_whole = not wanted
        self._sink = sink
        self._only = only
        self._pace = Pace(source, commits=self.is_in_same_store and source.backend.slow_commits)
        self._watch: Watch | None = None
        self._members = defaultdict(_BoardState, {name: _BoardState() for name in wanted or ()})
        self._unknown = dict.fromkeys(self._members)

    async def send(self) -> list[str]:
        async with AsyncExitStack() as stack:
            with suppress(WritesRefused):  # As by a replica. Then nothing may change meanwhile.
                await self._begin_watch(stack)
            await self._read_all()
        for name, member in () if self._watch else self._members.items():
            if await self._state_of(name) != member.state_when_read:
                raise WatchLost
        await self._put_changes()
        for name, board in self._boards().items():
            await self._sink.put(name, "", PutStamp(await self._stamp_of(board)))
        return list(self._boards())

    async def _begin_watch(self, stack: AsyncExitStack) -> None:
        watching = self._source.backend.watch(self._name, os.urandom(8).hex())
        self._watch = await stack.enter_async_context(watching)

    def _boards(self) -> dict[str, Definition]:
        return {name: member.board for name, member in self._members.items() if member.board}

    async def _put_changes(self, seconds: float = inf) -> bool:
        """Bring the sink up to the last catching up. Says whether the time was enough for that."""
        deadline = time.monotonic() + seconds
        for name, member in self._members.items():
            if member.is_new or (member.is_begun and not member.board):
                member.is_new, member.is_begun = False, bool(member.board)
                await self._sink.begin(name, member.board.rules if member.board else None)
            while change := member.changes and member.changes.pop():
                await self._sink.put(name, *change)
                await self._rest(True)
                if time.monotonic() > deadline:
                    return False
            member.changes = None
        return True

    async def _stamp_of(self, board: Definition) -> int:
        with suppress(RulesMismatch, UnknownBoard):
            return (await self._source.backend.fetch(Scope(board, as_stored=True))).stamp
        return self._source.backend.now()

    async def _rest(self, writers: bool, watch: Watch | None = None) -> None:
        await self._pace.rest(writers, watch)

    async def take_back(self) -> None:
        for name, member in self._members.items():
            if member.is_begun:
                await self._sink.begin(name, None)

    async def _read_all(self) -> None:
        """The copy is of the moment of the last catching up, after which nothing was unknown."""
        for _ in range(ROUNDS):
            if not await self._read_unknown():
                return
        raise _kept_changing(f"the boards of {self._name!r}")

    async def _read_unknown(self) -> bool:
        """Catch up, and read the boards that are not known then. Says whether there were any."""
        if self._is_whole:  # Each time, as Redis may list a board long after creating it.
            self._unknown |= dict.fromkeys(await self._source.backend.names(self._name))
        await self._catch_up()
        unknown = [name for name in self._unknown if not self._members[name].is_known]
        self._unknown = {}
        for name in unknown:
            if not self._members[name].is_known:
                await self._read(name, self._members[name])
        return bool(unknown)

    async def _read(self, name: str, member: _BoardState) -> None:
        member.reads += 1
        if member.reads > MOST_READS + 1:
            raise _kept_changing(f"board {name!r}")
        if not self._watch:
            member.state_when_read = await self._state_of(name)
        member.reset(board := await self._source.backend.define(name), is_known=True)
        if not board:
            return
        if self._watch:
            self._watch.follow(board)
        member.is_begun = True
        await self._sink.begin(name, board.rules)
        try:
            async for period, edit in pages(self._source, board, self._only):
                await self._sink.put(name, period, edit)
                # Left in the watch, a busy writer's changes would soon outweigh the boards.
                await self._rest(await self._catch_up(), self._watch)
            await move_window(self._source, board)  # A step may have expired meanwhile.
        except (RulesMismatch, UnknownBoard):
            self._read_again(name)

    def _read_again(self, name: str) -> None:
        self._members[name].reset(None, is_known=False)
        self._unknown[name] = None

    async def _catch_up(self) -> bool:
        """Says whether anything had changed."""
        if not self._watch:
            return False
        changed = False
        async for page in backlog_of(self._watch):
            changed = True
            for news in page:
                if not isinstance(news, Defined):
                    self._add(*news)
                elif self._is_whole or news.name in self._members:
                    self._note(news, self._members[news.name])
        return changed

    def _add(self, board: Definition, period: str, edit: Edit) -> None:
        if (member := self._members.get(board.name)) and member.board is board:
            member.changes = member.changes or Changes()
            member.changes.add(period, edit)

    def _note(self, news: Defined, member: _BoardState) -> None:
        if news.how in ("created", "dropped"):
            member.reset(news.board, is_known=True, is_new=bool(news.board))
        elif news.how == "altered" and member.is_new:
            member.board = news.board
        else:
            self._read_again(news.name)

    async def _state_of(self, name: str) -> object:
        backend = self._source.backend
        with suppress(RulesMismatch, UnknownBoard):
            if board := await backend.define(name):
                return board, await backend.fetch(Scope(board, as_stored=True))
        return None


def _kept_changing(what: str) -> StoreError:
    return StoreError(f"{what} kept being altered or replaced, and could not be copied")
