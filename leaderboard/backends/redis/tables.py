"""The contract's reads and writes of rows and records, over Redis."""

from collections.abc import AsyncIterator, Coroutine, Sequence
from itertools import groupby
from typing import Any

from leaderboard.backends.contract import (
    CHUNK,
    TEAMS,
    Batch,
    Between,
    Definition,
    Fetched,
    Found,
    Scope,
    Segment,
    Slice,
    Span,
    rules_of,
)
from leaderboard.backends.operations import Erase, PutRecords, PutRows
from leaderboard.backends.records import HIDDEN, PERIOD, Record
from leaderboard.backends.redis import batches, codec, scripts
from leaderboard.backends.redis.groups import GroupWriter, write_alone
from leaderboard.backends.redis.index import PlayerIndex
from leaderboard.backends.redis.keyspace import Keyspace, Stranger
from leaderboard.rules.errors import StoreError
from leaderboard.rules.rows import Range, segments_of
from leaderboard.rules.values import Key, family

PERIODS_A_CALL = 200
MOST_TRIES = 20  # Of a write that others keep making outdated.

_OF_TEAMS = frozenset({"rules", "teams", "ties"})
_SHARED_RANKS = frozenset({"rules", "shared_ranks"})
_NEWCOMER = frozenset({"clock"})
_LOOKUP_TEAMS = scripts.LOOKUP.having(_OF_TEAMS)
_SLICE_TEAMS = scripts.SLICE.having(_OF_TEAMS)
_FOLLOW_HIDING = scripts.WRITE_FREEING.having(frozenset({"records", "edits"}))


class RedisTables:
    def __init__(self, space: Keyspace) -> None:
        self._space = space
        self._run = space.run
        self.now = space.now
        self._index = PlayerIndex(space)
        self._groups = GroupWriter(space)

    def write(self, batch: Batch, ranked: bool = False) -> Coroutine[Any, Any, list[Any]]:
        # A ranked batch is of submits, to one family.
        return self._write(batch, True) if ranked else self._write_by_family(batch)

    async def _write_by_family(self, batch: Batch) -> list[Any]:
        answers = []
        for _, run in groupby(batch, lambda step: family(step[0].board.name)):
            part = []
            for scope, operation in run:
                if type(operation) is Erase:
                    await self._erase(scope, operation)
                else:
                    part.append((scope, operation))
            if part:
                answers += await self._write(part)
                await self._hide_in_all_periods(part)
        return answers

    async def _write(self, batch: Batch, ranked: bool = False) -> list[Any]:
        sent = packed = batches.pack(batch, ranked)
        joins_group = ranked and batches.can_join_group(packed)
        for _ in range(MOST_TRIES):
            try:
                if joins_group:
                    return await self._groups.write(sent)
                return await write_alone(self._space, sent)
            except Stranger:
                name = packed.scopes[0].board.name
            admission = await self._index.admission(name, batches.players(packed))
            sent = batches.admitting(packed, admission)
        raise StoreError(
            f"a player of board {name!r} kept being hidden or erased; nothing was written"
        )

    async def _erase(self, scope: Scope, erasure: Erase) -> None:
        """Rows go first: while a period has the player's row, a submit can add records."""
        removals: Batch = []
        async for tables in self._periods(scope.board, PERIODS_A_CALL):
            if removals:
                await self._write(removals)
            removals = [(each, PutRows((), [erasure.key])) for each in tables]
        while (await self._write([*removals, (scope, erasure)]))[-1] == CHUNK:
            removals = []

    async def _hide_in_all_periods(self, batch: Batch) -> None:
        """Finish what one script cannot, as a board may have any number of periods."""
        for scope, operation in batch:
            if type(operation) is PutRecords and (
                keys := [
                    codec.key_bytes(each.key) for each in operation.records if each.kind == HIDDEN
                ]
            ):
                async for tables in self._periods(scope.board, max(1, PERIODS_A_CALL // len(keys))):
                    numbers = range(1, len(tables) + 1)
                    edits = (batches.operation_bytes(b"H", n, key) for n in numbers for key in keys)
                    await self._run(_FOLLOW_HIDING, tables, b"", b"".join(edits))

    async def _periods(self, board: Definition, size: int) -> AsyncIterator[list[Scope]]:
        if board.rules.cycle:
            async for page in self.records(Scope(board), PERIOD):
                for start in range(0, len(page), size):
                    yield [Scope(board, record.item) for record in page[start : start + size]]

    async def lookup(
        self, scope: Scope, segment: Segment, keys: Sequence[Key], ranks: str
    ) -> Found:
        ranking, layout = codec.ranking(segment), rules_of(scope, segment).layout
        script = _LOOKUP_TEAMS if segment == TEAMS else scripts.LOOKUP
        if ranks == "competition":
            script = script.having(_SHARED_RANKS)
        fields = codec.row_fields(keys, segment)
        reply = await self._run(script, [scope], ranking, codec.initial(ranks), fields)
        found = []
        for number, text in enumerate(reply[: len(keys)]):
            if text:
                row = codec.read_row(layout, keys[number], text)
                if not segment or segment == TEAMS or segment in enumerate(segments_of(row)):
                    rank = reply[len(keys) + number] if ranks else int(not codec.is_hidden(text))
                    found.append((row, rank or None))
        return Found(found, reply[-1] if reply and ranks == "competition" else 0)

    async def slice(self, scope: Scope, segment: Segment, span: Span) -> Slice:
        layout, ranking = rules_of(scope, segment).layout, codec.ranking(segment)
        script = _SLICE_TEAMS if segment == TEAMS else scripts.SLICE
        position, rank, total, members, texts = await self._run(
            script if span.newcomer is None else script.having(_NEWCOMER),
            [scope],
            ranking,
            *codec.edges(layout, span.within),
            span.limit,
            span.offset,
            int(span.reverse),
            b"" if span.around is None else codec.key_bytes(span.around),
            b"" if span.newcomer is None else codec.score_bytes(span.newcomer),
            int(scope.as_stored),
        )
        return Slice(
            codec.read_members(layout, len(ranking), members, texts), position, rank, total
        )

    async def count(self, scope: Scope, segment: Segment, within: Range) -> int:
        edges = codec.edges(rules_of(scope, segment).layout, within)
        return int(await self._run(scripts.COUNT, [scope], codec.ranking(segment), *edges))

    async def segment_values(self, scope: Scope, column: int) -> list[str]:
        values = page = await self._run(scripts.VALUES, [scope], column, b"")
        while len(page) == CHUNK:
            page = await self._run(scripts.VALUES, [scope], column, page[-1])
            values = values + page
        return [value.decode() for value in values]

    async def fetch(self, scope: Scope, wanted: Sequence[Record] = ()) -> Fetched:
        layout = scope.board.rules.layout
        records: list[Record] = []
        for start in range(0, len(wanted) or 1, CHUNK):
            fields = list(map(codec.field, wanted[start : start + CHUNK]))
            clocks, *texts = await self._run(scripts.FETCH, [scope], *fields)
            records += (
                codec.read_record(layout, field, text or b"")
                for field, text in zip(fields, texts, strict=True)
            )
        version, stamp = codec.CLOCKS.unpack_from(clocks)
        return Fetched(int(version), int(stamp), records)

    async def records(
        self, scope: Scope, kind: str = "", which: Key | Between | None = None
    ) -> AsyncIterator[list[Record]]:
        size, layout = CHUNK, scope.board.rules.layout
        if isinstance(which, Between):
            start, stop = (
                b"@%b%b%b" % (kind.encode(), codec.time_bytes(time), item.encode())
                for time, item in (which.start, which.stop)
            )
            size = which.page
        else:
            start = b"=" + kind.encode() if which is None else codec.field(Record(kind, which))
            stop = start + codec.LAST
        start = b"[" + start
        while True:
            last, *flat = await self._run(scripts.LIST, [scope], start, b"(" + stop, size)
            if flat:
                pairs = zip(flat[::2], flat[1::2], strict=True)
                yield [codec.read_record(layout, field, text or b"") for field, text in pairs]
            if len(flat) < 2 * size:
                return
            start = b"(" + last
