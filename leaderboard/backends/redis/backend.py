"""The rest of the contract over Redis: which boards there are, holds and watches."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Self

from leaderboard.backends.contract import (
    CHUNK,
    NO_FAST_PATH,
    STAGED,
    STORE,
    Definition,
    FastPath,
    GuardFailed,
    Scope,
    Segment,
    WatchLost,
    final_name,
    listed_under,
)
from leaderboard.backends.operations import (
    Edit,
    PutRecords,
    PutRows,
    RemoveRange,
    RequireRecord,
)
from leaderboard.backends.records import HIDDEN, PERIOD, Record
from leaderboard.backends.redis import codec, scripts
from leaderboard.backends.redis.keyspace import Damaged, Handle, Keyspace
from leaderboard.backends.redis.link import Argument
from leaderboard.backends.redis.tables import RedisTables
from leaderboard.backends.waiting import finish
from leaderboard.rules.errors import RulesMismatch, StoreError, UnknownBoard
from leaderboard.rules.ruleset import Rules

# Two kinds of record that only this back end needs.
LISTED = "B"  # Of the store. key: what `names` takes. item: a board.
NEW = Record("N")  # Of a board that is not yet listed, or lacks the store's HIDDEN records.


def listing(name: str) -> Record:
    return Record(LISTED, f"\0{listed_under(name)}", name)  # No player has such a key to erase.


class RedisBackend(RedisTables):
    local = False
    batch_limit = CHUNK
    file: Path | None = None

    def __str__(self) -> str:
        return self._space.link.label

    def now(self) -> int:
        return self._space.now()

    def fast_path(
        self, scope: Scope, segment: Segment, held: FastPath, token_ttl: int | None, upkeep_at: int
    ) -> FastPath:
        return NO_FAST_PATH

    def awaited(self) -> Self:
        return type(self)(self._space.awaited())

    def find_now(self, name: str) -> Definition | None:
        space = self._space
        return space.last_seen.get(name) if space.link.on_loop else finish(self.define(name))

    async def define(
        self, name: str, rules: Rules | None = None, old: Definition | None = None
    ) -> Definition | None:
        if rules and old:
            arguments = (codec.FORMAT, rules.text.encode(), new_id := os.urandom(8), old.handle.id)
            board, _ = await self._define(scripts.ALTER, name, b"alter", *arguments)
            if not board or board.handle.id != new_id:
                raise GuardFailed
            return board
        # Looking first lets a board that exists be opened on a server that is out of memory.
        board, new = await self._define(scripts.FIND, name, b"find")
        if rules and not board:
            if STAGED in name:  # First, so that nothing which a crash leaves is unknown.
                await self._list(listing(name))
            arguments = (codec.FORMAT, rules.text.encode(), os.urandom(8), _random_name())
            board, new = await self._define(scripts.CREATE, name, b"create", *arguments)
        if board and new and STAGED not in name and not self._space.readonly:
            # The store's records may lie on another shard. Listing the board before reading them,
            # while store.hide writes its own before it reads the list, leaves no gap.
            await self._list(listing(name))
            scope, banned = Scope(board, as_stored=True), await self._banned(board)
            with suppress(GuardFailed, RulesMismatch, UnknownBoard):
                await self.write(
                    [(scope, RequireRecord(NEW)), (scope, PutRecords([*banned, NEW.absent()]))]
                )
        return board

    async def _define(
        self, script: scripts.Script, name: str, *arguments: Argument
    ) -> tuple[Definition | None, bool]:
        space = self._space
        now, *found = await space.link.run(script, space.board_keys(name), (b"", *arguments))
        space.server_clock.correct(now)
        if found == [b"damaged"]:
            raise space.damaged(name)
        if not found:
            space.last_seen.pop(name, None)
            return None, False
        version, text, born, board_id, table_space, new, upgrading = found
        handle = Handle(
            board_id, table_space.decode(), space.check_format(version, f"board {name!r}")
        )
        board = Definition(name, Rules.from_text(text), int(born), handle)
        if upgrading or handle.format < codec.FORMAT:
            return await self._outdated(board, bool(upgrading))
        if STAGED not in name:
            space.last_seen[name] = board
        return board, bool(new)

    async def _outdated(self, board: Definition, upgrading: bool) -> tuple[Definition | None, bool]:
        """What `_define` gives for a board of an earlier format."""
        raise NotImplementedError

    async def _banned(self, board: Definition) -> list[Record]:
        pages = self.records(Scope(STORE), HIDDEN)
        return [each async for page in pages for each in page if type(each.key) is board.rules.keys]

    async def _list(self, record: Record) -> None:
        await self.write([(Scope(STORE), PutRecords([record]))])

    async def names(self, under: str | None = None) -> list[str]:
        pages = self.records(Scope(STORE), LISTED, under and f"\0{under}")
        return [
            each.item async for page in pages for each in page if under or STAGED not in each.item
        ]

    async def drop(self, name: str) -> bool:
        space = self._space
        with suppress(Damaged):  # This checks its format, and lists what a swap has left unlisted.
            await self.define(final_name(name))
        keys = space.board_keys(name)
        found = left = await space.link.run(scripts.DROP, keys, (b"", b"?"))
        while left:
            # A board without periods has one table, which goes even if its record is lost.
            table_space, members = left[0], [b"@P" + bytes(8), *left[1:]]
            tables = [
                key
                for member in members
                for key in space.table_keys(name, table_space.decode(), member[9:-1].decode())
            ]
            left = await space.link.run(scripts.DROP, keys + tables, (b"", table_space, *members))
        await self._list(listing(name).absent())
        if (await self._define(scripts.FIND, name, b"find"))[0]:  # Created again meanwhile.
            await self._list(listing(name))
        return bool(found)

    async def swap(
        self, boards: Sequence[tuple[Definition, Definition | None]], pause: Record | None = None
    ) -> None:
        space = self._space
        keys = [space.key(boards[0][0].name, "spare")]
        ids: list[bytes] = []
        for staged, old in boards:
            keys += space.board_keys(staged.name) + space.board_keys(final_name(staged.name))
            ids += staged.handle.id, old.handle.id if old else b""
            if not pause:
                await self.write(
                    [(Scope(staged, as_stored=True), PutRecords(await self._banned(staged)))]
                )
        guard = codec.record_bytes(STORE.rules.layout, pause) if pause else b""
        if not await space.link.run(scripts.SWAP, keys, (b"", guard, *ids)):
            raise GuardFailed

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[bool]:
        link, key = self._space.link, self._space.key(name, f"hold{{{name}}}")
        channel = key + _random_name()
        async with link.listening(channel, (scripts.HOLD, [key], (b"", b"renew", channel))):
            try:
                while (taken := await link.run(scripts.HOLD, [key], (b"", b"take", channel))) < 0:
                    await self._space.sleep(0.05)
                yield bool(taken)
            finally:
                with suppress(StoreError):  # Hanging up releases it too, a moment later.
                    await link.run(scripts.HOLD, [key], (b"", b"release", channel))

    def watch(self, family: str, watcher: str) -> "RedisWatch":
        return RedisWatch(self._space, family, watcher)

    async def close(self) -> None:
        await self._space.link.close()


class RedisWatch:
    def __init__(self, space: Keyspace, family: str, watcher: str) -> None:
        self.position = 0
        self._link = space.link
        self._tail: tuple[Argument, Argument] = (0, b"")
        self._keys = [space.key(family, "changes")]
        self._name = watcher.encode()
        self._server: object = None

    async def __aenter__(self) -> Self:
        self.position, _ = await self.run(b"begin")
        return self

    async def __aexit__(self, *_: object) -> None:
        with suppress(StoreError, WatchLost):
            await self.run(b"end")

    async def run(self, action: bytes, *indexes: int) -> tuple[int, list[bytes]]:
        arguments = (*self._tail, *indexes)
        reply = await self._link.run(
            scripts.WATCH, self._keys, (b"", action, self._name, *arguments)
        )
        # What was read from a former primary may hold writes that its successor never got.
        before, self._server = self._server, self._link.server_of(self._keys[0])
        if not reply or before not in (None, self._server):
            raise WatchLost
        self._tail = reply[0] - 1, reply[1]
        return reply[0], reply[2]

    async def backlog(self) -> int:
        return (await self.run(b"read", 1, 0))[0] - self.position

    async def read(
        self, count: int, boards: Sequence[Definition]
    ) -> list[tuple[Definition, str, Edit]]:
        by_id = {board.handle.id: board for board in boards}
        _, texts = await self.run(b"read", self.position, self.position + count - 1)
        self.position += count
        return [_read_change(board, text) for text in texts if (board := by_id.get(text[1:9]))]


def _read_change(board: Definition, text: bytes) -> tuple[Definition, str, Edit]:
    period, start = codec.read_sized(text, 9)
    name, start = codec.read_sized(text, start)
    layout, value = board.rules.layout, text[start:]
    if text.startswith(b"e"):
        record = codec.read_record(layout, name, value)
        return board, record.item if record.kind == PERIOD else "", PutRecords([record])
    if text.startswith(b"x"):
        return board, period.decode(), RemoveRange()
    key = codec.read_key(name)
    edit = PutRows([codec.read_row(layout, key, value)]) if value else PutRows((), [key])
    return board, period.decode(), edit


def _random_name() -> bytes:
    return os.urandom(8).hex().encode()
