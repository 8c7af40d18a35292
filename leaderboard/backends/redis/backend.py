"""The contract, over Redis."""

import os
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from leaderboard.backends.contract import (
    CHUNK,
    NO_SHORTCUT,
    Cargo,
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
    token_reused,
)
from leaderboard.backends.redis import codec, scripts
from leaderboard.backends.redis.keyspace import Keyspace
from leaderboard.backends.redis.link import Argument, Refusal, open_link
from leaderboard.rules.errors import InvalidInput, StoreError, UnknownBoard, shown
from leaderboard.rules.policy import NO_OPTIONS, Options
from leaderboard.rules.rows import Head, Range, Row, segments_of
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import Clock
from leaderboard.rules.values import Key

PERIODS_A_CALL = 200


async def open_redis(
    target: Any,
    prefix: str,
    clock: Clock | None,
    timeout: float,
    replicas: int | None,
    on_loop: bool,
) -> "RedisBackend":
    if not isinstance(prefix, str) or "{" in prefix or "}" in prefix:
        raise InvalidInput(f"prefix must be text without braces, not {shown(prefix)}")
    link = await open_link(target, timeout=timeout, replicas=replicas, on_loop=on_loop)
    space = Keyspace(link, prefix, clock)
    try:
        await space.command(scripts.STORE_READ, "boards", b"SCARD")  # Checks the format and time.
    except BaseException:
        await space.link.close()
        raise
    return RedisBackend(space)


class RedisBackend:
    batch_limit = CHUNK
    file: Path | None = None

    def __init__(self, space: Keyspace) -> None:
        self._space = space
        self._run = space.run

    def __str__(self) -> str:
        return self._space.link.label

    def now(self) -> int:
        return self._space.now()

    def shortcut(self, scope: Scope, segment: Segment, held: Shortcut) -> Shortcut:
        return NO_SHORTCUT

    def awaited(self) -> "RedisBackend":
        return RedisBackend(self._space.awaited())

    async def open(self, name: str, create: Rules | None) -> Rules | None:
        return await self._space.open(name, create)

    async def names(self) -> list[str]:
        return [name.decode() for name in await self._space.members("boards")]

    async def drop(self, name: str) -> bool:
        return await self._space.drop(name)

    async def submit(
        self, scopes: Sequence[Scope], writes: Sequence[Write], ranked: bool
    ) -> list[Outcome]:
        numbers: dict[Scope, int] = {}
        items = [
            codec.write_bytes(numbers.setdefault(scope, len(numbers) + 1), write)
            for scope, write in zip(scopes, writes, strict=True)
        ]
        try:
            reply = await self._run(scripts.SUBMIT, list(numbers), b"1" if ranked else b"", *items)
        except Refusal as refusal:
            key, _, options = writes[refusal.detail - 1]
            raise token_reused(key, (options or NO_OPTIONS).token) from None
        outcomes, start = [], 0
        for scope in scopes if ranked else ():
            outcome, start = codec.read_outcome(scope.rules.layout, reply, start)
            outcomes.append(outcome)
        return outcomes

    async def edit(self, scope: Scope, key: Key, amendment: Options | None) -> bool:
        if amendment is None:
            reply = await self._run(scripts.REMOVE, [scope], codec.key_bytes(key), b"remove")
        else:
            reply = await self._run(
                scripts.AMEND,
                [scope],
                codec.key_bytes(key),
                b"segments" if amendment.data is None else b"data",
                codec.segment_changes(amendment.segments),
                (amendment.data or "").encode(),
            )
        return bool(reply == b"1")

    async def clear(self, scope: Scope, within: Range) -> int:
        edges = codec.edges(scope.rules.layout, within)
        total = 0
        while True:
            removed = int(await self._run(scripts.CLEAR, [scope], *edges, CHUNK))
            total += removed
            if removed < CHUNK or within == Range():
                return total
            scope = _timeless(scope)  # Once begun, finish in the same period.

    async def freeze(self, scope: Scope, frozen: bool) -> None:
        await self._run(scripts.FREEZE, [scope], int(frozen))

    async def mark(self, scope: Scope | None, key: Key, mark: Mark) -> None:
        raw = codec.key_bytes(key)
        if scope:
            await self._mark_board(scope, raw, mark)
            return
        command = b"SADD" if mark == "hide" else b"SREM"
        await self._space.command(scripts.STORE_EDIT, "hidden", command, raw)
        if mark == "erase":
            await self.set_profile(key, "")
        for name in await self.names():
            rules = await self.open(name, None)
            if rules and type(key) is rules.keys:
                with suppress(UnknownBoard):
                    await self._mark_board(Scope(name, rules), raw, mark)

    async def _mark_board(self, scope: Scope, key: bytes, mark: Mark) -> None:
        whole = Scope(scope.name, scope.rules)
        done: set[str] = set()
        tables = await self._tables(whole, done) or [whole]
        while tables:
            for start in range(0, len(tables), PERIODS_A_CALL):
                part = tables[start : start + PERIODS_A_CALL]
                while await self._run(scripts.MARK, part, key, mark.encode()) == b"1":
                    pass
            done.update(table.period for table in tables)
            tables = await self._tables(whole, done)  # Any that began before the mark was set.

    async def _tables(self, whole: Scope, done: set[str]) -> list[Scope]:
        """The board's other periods, newest first."""
        states = await self.periods(whole) if whole.rules.cycle else []
        return [_period_scope(whole, state) for state in reversed(states) if state.key not in done]

    async def lookup(
        self, scope: Scope, segment: Segment, keys: Sequence[Key], ranks: str
    ) -> tuple[list[tuple[Row, int | None]], int]:
        view, kind = codec.view(segment), codec.initial(ranks)
        reply = await self._run(scripts.LOOKUP, [scope], view, kind, *map(codec.key_bytes, keys))
        found = []
        for number, key in enumerate(keys):
            if record := reply[2 * number + 1]:
                row = codec.read_record(scope.rules.layout, key, record)
                if not segment or segment in enumerate(segments_of(row)):
                    found.append((row, reply[2 * number + 2] or None))
        return found, reply[0]

    async def slice(self, scope: Scope, segment: Segment, span: Span) -> Slice:
        layout, view = scope.rules.layout, codec.view(segment)
        position, rank, total, members, records = await self._run(
            scripts.SLICE,
            [scope],
            view,
            *codec.edges(layout, span.within),
            span.limit,
            span.offset,
            int(span.reverse),
            b"" if span.around is None else codec.key_bytes(span.around),
        )
        return Slice(codec.read_members(layout, len(view), members, records), position, rank, total)

    async def count(self, scope: Scope, segment: Segment, within: Range) -> int:
        edges = codec.edges(scope.rules.layout, within)
        return int(await self._run(scripts.COUNT, [scope], codec.view(segment), *edges))

    async def foresee(self, scope: Scope, segment: Segment, head: Head) -> tuple[int, int]:
        view, raw = codec.view(segment), codec.head_bytes(head)
        position, rank = await self._run(scripts.FORESEE, [scope], view, raw)
        return position, rank

    async def status(self, scope: Scope, current: str) -> tuple[int, bool]:
        script = scripts.ROLL_OVER if current else scripts.STATUS
        version, frozen = await self._run(script, [scope], current.encode())
        return version, bool(frozen)

    async def hidden(self, scope: Scope) -> list[Key]:
        return [
            codec.read_key(item[1:]) async for page in self._list(scope, b"H") for item, _ in page
        ]

    async def segment_values(self, scope: Scope, column: int) -> list[str]:
        values = page = await self._run(scripts.VALUES, [scope], column, b"")
        while len(page) == CHUNK:
            page = await self._run(scripts.VALUES, [scope], column, page[-1])
            values = values + page
        return [value.decode() for value in values]

    async def periods(self, scope: Scope) -> list[PeriodState]:
        states = []
        async for page in self._list(scope, b"P"):
            for item, marks in page:
                start, frozen, settled, _ = codec.PERIOD.unpack(marks)
                if start >= scope.keep_from or scope.rules.settles > settled:
                    key = item[8:].decode()
                    states.append(PeriodState(key, int(start), bool(frozen), bool(settled)))
        return states

    async def _list(self, scope: Scope, kind: bytes) -> AsyncIterator[list[tuple[bytes, bytes]]]:
        last = kind
        while True:
            page = _pairs(await self._run(scripts.LIST, [scope], kind, last))
            yield page
            if len(page) < CHUNK:
                return
            last = page[-1][0]

    @asynccontextmanager
    async def hold(self, scope: Scope) -> AsyncIterator[PeriodState | None]:
        channel = self._space.keys(scope.name)[0] + os.urandom(12).hex().encode()
        async with self._space.link.listening(channel, (scripts.LISTENERS, [channel], ())):
            settled = await self._run(scripts.HOLD, [scope], b"take", channel)
            if not settled:
                yield None
                return
            scope = _timeless(scope)
            try:
                yield PeriodState(scope.period, scope.start, True, settled == b"1")
            except Exception:
                with suppress(StoreError):  # Hanging up releases it too, a moment later.
                    await self._run(scripts.HOLD, [scope], b"release", channel)
                raise
            await self._run(scripts.HOLD, [scope], b"settle", channel)

    async def set_profile(self, key: Key, text: str) -> None:
        command, raw = self._space.command, codec.key_bytes(key)
        if text:
            await command(scripts.STORE_ADD, "profiles", b"HSET", raw, text.encode())
        else:
            await command(scripts.STORE_EDIT, "profiles", b"HDEL", raw)

    async def profiles(self, keys: Sequence[Key]) -> list[str]:
        texts = []
        for start in range(0, len(keys), CHUNK):
            fields = map(codec.key_bytes, keys[start : start + CHUNK])
            texts += await self._space.command(scripts.STORE_READ, "profiles", b"HMGET", *fields)
        return [text.decode() if text else "" for text in texts]

    async def export(self, scope: Scope | None, receive: Receiver) -> None:
        if scope is None:
            async for page in self._space.scan("hidden"):
                await receive(Cargo(hidden=list(map(codec.read_key, page))))
            async for page in self._space.scan("profiles", b"HSCAN"):
                profiles = [(codec.read_key(key), text.decode()) for key, text in _pairs(page)]
                await receive(Cargo(profiles=profiles))
            return
        scope, layout = _timeless(scope), scope.rules.layout
        async for marks in self._list(scope, b"H"):
            await receive(Cargo(hidden=[codec.read_key(item[1:]) for item, _ in marks]))
        for state in await self.periods(scope):
            cursor, table = None, _period_scope(scope, state)
            while cursor != b"0":
                _, cursor, found = await self._run(scripts.EXPORT, [table], cursor or b"0")
                rows = [
                    codec.read_record(layout, codec.read_key(key), record)
                    for key, record in _pairs(found)
                    if key
                ]
                await receive(Cargo(period=state, rows=rows))
        async for tokens in self._list(scope, b"T"):
            await receive(Cargo(receipts=[codec.read_receipt(layout, *item) for item in tokens]))
        _, stamp, frozen = codec.STATE.unpack((await self._run(scripts.EXPORT, [scope], b"0"))[0])
        await receive(Cargo(int(stamp), bool(frozen)))

    async def restore(self, scope: Scope | None, cargo: Cargo) -> None:
        hidden = list(map(codec.key_bytes, cargo.hidden))
        if scope is None:
            if hidden:
                await self._space.command(scripts.STORE_ADD, "hidden", b"SADD", *hidden)
            if fields := [(codec.key_bytes(key), text.encode()) for key, text in cargo.profiles]:
                await self._space.command(scripts.STORE_ADD, "profiles", b"HSET", *chain(*fields))
            return
        layout = scope.rules.layout
        await self._put(scope, b"hidden", ((key, b"") for key in hidden))
        tokens = ((codec.token_field(*r[:2]), codec.receipt_bytes(r)) for r in cargo.receipts)
        await self._put(scope, b"tokens", tokens)
        if cargo.stamp is not None:
            await self._put(scope, b"state", [(cargo.stamp, int(cargo.frozen))])
        if state := cargo.period:
            table = _period_scope(scope, state)
            await self._put(table, b"period", [(int(state.frozen), int(state.settled))])
            rows = (
                (codec.key_bytes(row[2]), codec.record_bytes(layout, row)) for row in cargo.rows
            )
            await self._put(table, b"rows", rows)

    async def _put(
        self, scope: Scope, kind: bytes, pairs: Iterable[tuple[Argument, Argument]]
    ) -> None:
        if arguments := list(chain.from_iterable(pairs)):
            await self._run(scripts.RESTORE, [scope], kind, *arguments)

    async def backup(self, path: str) -> bool:
        return False

    async def close(self) -> None:
        await self._space.link.close()


def _pairs(flat: list[bytes]) -> list[tuple[bytes, bytes]]:
    return list(zip(flat[::2], flat[1::2], strict=True))


def _period_scope(scope: Scope, state: PeriodState) -> Scope:
    return Scope(scope.name, scope.rules, state.key, state.start)


def _timeless(scope: Scope) -> Scope:
    return Scope(scope.name, scope.rules, scope.period, scope.start, scope.keep_from)
