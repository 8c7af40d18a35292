"""Format 1's fields: reading them as records, and converting them to format 2.

Its tables stay. Its other fields become records, a page at a time, so that an upgrade which
is cut short is finished by whoever comes next.
"""

import os
from collections.abc import AsyncIterator, Sequence
from struct import Struct
from typing import Any

from leaderboard.backends.contract import (
    CHUNK,
    STORE,
    Between,
    Definition,
    Fetched,
    Scope,
    WritesRefused,
    listed_under,
)
from leaderboard.backends.legacy.format1 import period_records, token_record
from leaderboard.backends.legacy.redis.keyspace import EarlierKeyspace
from leaderboard.backends.operations import PutRecords
from leaderboard.backends.records import (
    FROZEN,
    HIDDEN,
    NAME,
    PERIOD,
    PROFILE,
    SETTLED,
    Record,
    profile_records,
)
from leaderboard.backends.redis import codec
from leaderboard.backends.redis.backend import LISTED, NEW, RedisBackend, listing
from leaderboard.backends.redis.keyspace import Handle
from leaderboard.backends.redis.net.link import Argument
from leaderboard.backends.redis.watching import RedisWatch
from leaderboard.rules.rows import Layout
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key

_PERIOD = Struct(">dBBB")  # start, frozen, settled, whether any row is long
_OUTCOME = Struct(">ddBBBH")  # rank, previous rank, changed, and the lengths of what follows
_STORE_KEYS = {HIDDEN: "hidden", PROFILE: "profiles", LISTED: "boards"}


class Format1(RedisBackend):
    _space: EarlierKeyspace

    async def upgrade_store(self) -> None:
        names = await self.listed_names()
        for name in names:
            await self._fence(name)
        for kind in _STORE_KEYS:
            async for page in self._store_records(kind):
                if kind == PROFILE:
                    page = [each for old in page for each in profile_records(old.key, old.value)]
                await self.write([(Scope(STORE), PutRecords(page))])
        for name in names:
            await self.upgrade_board(name)
        for what in _STORE_KEYS.values():
            await self._command(b"UNLINK", self._space.key(STORE.name, what))

    async def listed_names(self) -> list[str]:
        return list({each.item async for page in self._store_records(LISTED) for each in page})

    async def hold_channels(self, name: str) -> AsyncIterator[bytes]:
        """Those on which the processes listen that are settling this board."""
        meta = self._space.board_keys(name)[0]
        async for members, _ in self._fields(name, b"P"):
            holds = [b"S" + member[8:] for member in members]
            for channel in filter(None, await self._command(b"HMGET", meta, *holds)):
                yield channel

    async def _command(self, command: bytes, key: bytes, *arguments: Argument) -> Any:
        return await self._space.command(command, key, *arguments)

    async def _fence(self, name: str) -> None:
        """From here on every call of the first release on this board fails."""
        meta = self._space.board_keys(name)[0]
        if await self._command(b"HGET", meta, b"format") == b"1":
            fields = (b"format", 2, b"id", os.urandom(8), b"upgrading", 1)
            await self._command(b"HSET", meta, *fields)

    async def upgrade_board(self, name: str) -> None:
        await self._fence(name)
        meta, lists = self._space.board_keys(name)
        wanted = (b"upgrading", b"rules", b"id", b"state", b"new")
        upgrading, text, board_id, state, new = await self._command(b"HMGET", meta, *wanted)
        if not upgrading:
            return
        board = Definition(name, Rules.from_text(text), 0, Handle(board_id, ""))
        # No table's, so that damage to one is no obstacle.
        whole = Scope(board, "\0", as_stored=True)
        if await self._command(b"EXISTS", lists):  # Or it is damaged, and can only be dropped.
            # The first write rewrites the state, so it has to carry what that said.
            flags = [Record(FROZEN)] * (state[16:] == b"\1") + [NEW] * bool(new)
            await self.write([(whole, PutRecords(flags))])
            for kind in (b"H", b"T", b"P"):
                async for members, texts in self._fields(name, kind):
                    await self._convert(whole, members, texts)
            for kind in (b"E", b"X"):
                await self._command(b"ZREMRANGEBYLEX", lists, b"[" + kind, b"(%b\xff" % kind)
        await self._command(b"HDEL", meta, b"upgrading", b"new", b"current")

    async def _convert(self, whole: Scope, members: list[bytes], texts: list[bytes]) -> None:
        name, layout = whole.board.name, whole.board.rules.layout
        meta, lists = self._space.board_keys(name)
        await self.write([(whole, PutRecords(_records(layout, members, texts)))])
        fields = list(map(_field, members))
        for member, text in zip(members, texts, strict=True):
            if member.startswith(b"P"):
                fields.append(b"S" + member[8:])
                rows = self._space.table_keys(name, "", member[8:].decode())[0]
                if text and not text[-1] and await self._command(b"EXISTS", rows):
                    await self._command(b"HSET", rows, b"", b"short")
        await self._command(b"HDEL", meta, *fields)
        await self._command(b"ZREM", lists, *members)

    async def _fields(
        self, name: str, kind: bytes
    ) -> AsyncIterator[tuple[list[bytes], list[bytes]]]:
        meta, lists = self._space.board_keys(name)
        last, stop = kind, b"(%b\xff" % kind
        while members := await self._command(
            b"ZRANGEBYLEX", lists, b"(" + last, stop, b"LIMIT", 0, CHUNK
        ):
            yield members, await self._command(b"HMGET", meta, *map(_field, members))
            last = members[-1]

    async def _store_records(self, kind: str) -> AsyncIterator[list[Record]]:
        key, cursor = self._space.key(STORE.name, _STORE_KEYS[kind]), None
        while cursor != b"0":
            command = b"HSCAN" if kind == PROFILE else b"SSCAN"
            cursor, found = await self._command(command, key, cursor or b"0", b"COUNT", CHUNK // 2)
            if kind == PROFILE:
                pairs = zip(found[::2], found[1::2], strict=True)
                page = [Record(kind, codec.read_key(raw), "", text.decode()) for raw, text in pairs]
            elif kind == HIDDEN:
                page = [Record(kind, codec.read_key(raw)) for raw in found]
            else:
                page = [listing(raw.decode()) for raw in found]
            for start in range(0, len(page), CHUNK):
                yield page[start : start + CHUNK]


class Format1Reader(Format1):
    """Gives what is still in format 1 as records."""

    async def _is_old(self, scope: Scope) -> bool:
        if scope.board is not STORE:
            return bool(scope.board.handle.format == 1)
        return await self._space.follow_upgrade() == 1

    async def names(self, under: str | None = None) -> list[str]:
        if not await self._is_old(Scope(STORE)):
            return await super().names(under)
        return [name for name in await self.listed_names() if under in (None, listed_under(name))]

    async def fetch(self, scope: Scope, wanted: Sequence[Record] = ()) -> Fetched:
        found = await super().fetch(scope, wanted)
        if not wanted or not await self._is_old(scope):
            return found
        if scope.board is STORE:
            key, records = self._space.key(STORE.name, "profiles"), []
            for each in wanted:
                text = await self._command(b"HGET", key, codec.key_bytes(each.key))
                records.append(each._replace(value=text and text.decode()))
        else:
            held = {
                each[:3]: each
                async for page in self.records(scope, PERIOD + FROZEN + SETTLED)
                for each in page
            }
            records = [held.get(each[:3], each.absent()) for each in wanted]
        return found._replace(records=records)

    async def records(
        self, scope: Scope, kind: str = "", which: Key | Between | None = None
    ) -> AsyncIterator[list[Record]]:
        if not await self._is_old(scope):
            async for page in super().records(scope, kind, which):
                yield page
            return
        if scope.board is STORE:
            pages = self._store_records(PROFILE if kind == NAME else kind)
        else:
            pages = self._board_records(scope, kind)
        async for page in pages:
            if kind == NAME and scope.board is STORE:
                page = [each for old in page for each in profile_records(old.key, old.value)]
            page = [each for each in page if not kind or each.kind in kind]
            if isinstance(which, Between):
                yield [each for each in page if which.start <= (each.time, each.item) < which.stop]
            else:
                yield [each for each in page if which in (None, each.key)]

    async def _board_records(self, scope: Scope, kinds: str) -> AsyncIterator[list[Record]]:
        name, layout = scope.board.name, scope.board.rules.layout
        state = await self._command(b"HGET", self._space.board_keys(name)[0], b"state")
        yield [Record(FROZEN)] * (state[16:] == b"\1" if state else 0)
        for kind in (b"H", b"T", b"P"):
            if not kinds or kind.decode() in kinds or kind == b"P":
                async for members, texts in self._fields(name, kind):
                    yield _records(layout, members, texts)
        await super().fetch(scope)  # Raises if it was upgraded meanwhile.

    def watch(self, family: str, watcher: str, bounded: bool = False) -> RedisWatch:
        if self._space.version == 1:
            raise WritesRefused("the first release tells no watcher what it changes")
        return super().watch(family, watcher, bounded)


def _field(member: bytes) -> bytes:
    return b"P" + member[8:] if member.startswith(b"P") else member


def _records(layout: Layout, members: list[bytes], texts: list[bytes]) -> list[Record]:
    records: list[Record] = []
    for member, text in zip(members, texts, strict=True):
        if text is None:  # Converted by an upgrade that was then cut short.
            continue
        if member.startswith(b"H"):
            records.append(Record(HIDDEN, codec.read_key(member[1:])))
        elif member.startswith(b"P"):
            start, frozen, settled, _ = _PERIOD.unpack(text)
            records += period_records(member[8:].decode(), int(start), frozen, settled)
        else:
            records.append(_token(layout, member, text))
    return records


def _token(layout: Layout, field: bytes, text: bytes) -> Record:
    key, token_start = codec.read_sized(field, 1)
    start = 7 + codec.width(layout)
    sent = codec.read_score(layout, text[7:start])
    rank, previous_rank, changed, new, old, _ = _OUTCOME.unpack_from(text, start)
    rest = text[start + _OUTCOME.size :]
    score, previous = (
        codec.read_score(layout, raw) if raw else None
        for raw in (rest[:new], rest[new : new + old])
    )
    period = rest[new + old :].decode()
    outcome = int(rank) or None, score, int(previous_rank) or None, previous, changed, period
    token, expires = field[token_start:].decode(), codec.read_time(text[:7])
    return token_record(layout, codec.read_key(key), token, expires, sent, outcome)
