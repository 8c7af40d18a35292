"""Reads boards as they were at one moment, while writers go on.

It begins to watch a family's changes, reads its boards a page at a time, and then adds the changes
that were made meanwhile, up to one instant.
"""

import os
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Protocol

from leaderboard.api.pacing import Pace
from leaderboard.api.session import Session
from leaderboard.backends.contract import (
    CHUNK,
    HIDDEN_PLAYERS,
    Definition,
    Fetched,
    Scope,
    Span,
    Watch,
    WatchLost,
    WritesRefused,
    unknown_board,
)
from leaderboard.backends.memory.keymap import KeyMap
from leaderboard.backends.operations import Edit, Erase, PutRecords, PutRows, PutStamp
from leaderboard.backends.records import BATCH, PAUSE, PERIOD, TOKEN, UPKEEP, Record
from leaderboard.rules.errors import RulesMismatch, StoreError, UnknownBoard
from leaderboard.rules.rows import KEY, Range, Row, after_row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key, family

ATTEMPTS = 10


class Sink(Protocol):
    async def begin(self, name: str, rules: Rules | None) -> None:
        """Forget all that came for this board so far. With `rules`, it then comes anew."""

    async def put(self, name: str, period: str, edit: Edit) -> None: ...


def travels(record: Record, now: int) -> bool:
    if record.kind in (TOKEN, BATCH) and record.value:
        return (record.time or 0) > now
    return record.kind not in (PAUSE, UPKEEP)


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


class Changes:
    """What a watch has shown, joined into fewer and larger edits with the same outcome.

    It may come to be as large as the boards, so it grows and is freed a piece at a time.
    """

    def __init__(self) -> None:
        self.erasures: list[Erase] = []  # They also come in their turn.
        self._ready: deque[tuple[str, str, Edit]] = deque()
        # The row of a player who was removed is empty.
        self._rows: defaultdict[tuple[str, str], KeyMap[Key, Row]] = defaultdict(KeyMap)
        self._records: defaultdict[str, deque[Record]] = defaultdict(deque)

    async def take(self, watch: Watch, count: int, boards: Sequence[Definition]) -> None:
        for start in range(0, count, CHUNK):
            for board, period, edit in await watch.read(min(CHUNK, count - start), boards):
                self._add(board.name, period, edit)

    def _add(self, name: str, period: str, edit: Edit) -> None:
        if type(edit) is PutRows:
            table = self._rows[name, period]
            for row in edit.rows:
                table.put(row[KEY], row)
            for key in edit.removed:
                table.put(key, ())
        elif type(edit) is PutRecords and edit.records[0].kind != PERIOD:
            self._records[name] += (each for each in edit.records if travels(each, 0))
        elif type(edit) is Erase:
            for table in (table for (of, _), table in self._rows.items() if of == name):
                table.put(edit.key, None)
            self._records[name] = deque(r for r in self._records[name] if r.key != edit.key)
            self.erasures.append(edit)
            self._ready.append((name, period, edit))
        else:
            while rows := self._pop_rows(name, period):
                self._ready.append((name, period, rows))
            self._ready.append((name, period, edit))

    def pop(self) -> tuple[str, str, Edit] | None:
        """The next edit, with its board's name and its period. More may be taken in between."""
        if self._ready:
            return self._ready.popleft()
        for name, records in self._records.items():
            if part := [records.popleft() for _ in range(min(CHUNK, len(records)))]:
                return name, "", PutRecords(part)
        while self._rows:
            name, period = next(iter(self._rows))
            if rows := self._pop_rows(name, period):
                return name, period, rows
        return None

    def _pop_rows(self, name: str, period: str) -> PutRows | None:
        part: list[tuple[Key, Row]] = []
        for shard in self._rows[name, period].shards:
            part += [shard.popitem() for _ in range(min(CHUNK - len(part), len(shard)))]
        if not part:
            del self._rows[name, period]
            return None
        return PutRows([row for _, row in part if row], [key for key, row in part if not row])


async def send_boards(
    source: Session, names: Sequence[str] | None, sink: Sink, only: str | None = None
) -> list[str]:
    """Give the sink these boards or else all, each family as of one moment; return the names."""
    families: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(await source.backend.names()) if names is None else names:
        families[family(name)].append(name)
    sent = []
    for family_name, members in families.items():
        for attempts_left in range(ATTEMPTS, -1, -1):
            boards: dict[str, Definition | None] = {}
            try:
                await _send_family(source, family_name, names and members, boards, sink, only)
                break
            except (WatchLost, RulesMismatch, UnknownBoard) as error:
                for name in filter(boards.get, boards):
                    await sink.begin(name, None)
                if not attempts_left:
                    raise StoreError(
                        f"the boards of {family_name!r} on {source.backend} could not be copied: "
                        "they kept being altered or dropped, or written to in ways that could not "
                        "be followed: too fast, or on a server that refuses this client's writes"
                    ) from error
        for name, board in boards.items():
            if board:
                sent.append(name)
            elif names:
                raise unknown_board(name)
    return sorted(sent) if names is None else list(names)


async def _send_family(
    source: Session,
    family_name: str,
    names: Sequence[str] | None,
    boards: dict[str, Definition | None],
    sink: Sink,
    only: str | None,
) -> None:
    backend, pace, changes = source.backend, Pace(source), Changes()
    watch: Watch | None = None
    clocks: dict[Definition, Fetched] = {}

    async def catch_up() -> bool:
        # Left in the watch, a busy writer's changes would soon outweigh the boards themselves.
        if not watch or not (backlog := await watch.backlog()):
            return False
        await changes.take(watch, backlog, list(clocks))
        return True

    async with AsyncExitStack() as stack:
        with suppress(WritesRefused):  # As by a replica. Then nothing may change meanwhile.
            watch = await stack.enter_async_context(backend.watch(family_name, os.urandom(8).hex()))
        # The copy is of the moment of the last catching up after which no board is new.
        while new := [n for n in names or await backend.names(family_name) if n not in boards]:
            for name in new:
                if board := boards.setdefault(name, await backend.define(name)):
                    clocks[board] = await backend.fetch(Scope(board, as_stored=True))
                    await sink.begin(name, board.rules)
                    async for period, edit in pages(source, board, only):
                        await sink.put(name, period, edit)
                        await pace.rest(await catch_up(), watch)
            await catch_up()
        # This also raises if a board has been altered or replaced.
        last = {board: await backend.fetch(Scope(board, as_stored=True)) for board in clocks}
    if not watch and last != clocks:
        raise WatchLost
    while change := changes.pop():
        await sink.put(*change)
        await pace.rest(True)
    for board, fetched in last.items():
        await sink.put(board.name, "", PutStamp(fetched.stamp))
