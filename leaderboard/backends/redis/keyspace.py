"""A store's keys on Redis: their names, running scripts on them, creating and dropping them."""

import time
from collections.abc import AsyncIterator, Sequence
from copy import copy
from typing import Any

from leaderboard.backends.contract import (
    CHUNK,
    ClockMoved,
    Scope,
    board_closed,
    rules_changed,
    unknown_board,
)
from leaderboard.backends.redis import codec, scripts
from leaderboard.backends.redis.link import Argument, Refusal, Runner
from leaderboard.backends.redis.scripts import Script
from leaderboard.rules.errors import InvalidInput, StoreError
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.sums import OUT_OF_RANGE
from leaderboard.rules.times import Clock, from_seconds
from leaderboard.rules.values import family


class ServerClock:
    """The server's time, carried forward from its last word by a clock that cannot be set."""

    def __init__(self) -> None:
        self._offset = 0

    def now(self) -> int:
        return time.monotonic_ns() // 1000 + self._offset

    def correct(self, now: int) -> None:
        self._offset = now - time.monotonic_ns() // 1000


class Keyspace:
    def __init__(self, link: Runner, prefix: str, clock: Clock | None) -> None:
        self.link = link
        self._prefix = prefix
        self._clock = clock
        self._server_clock = ServerClock()

    def awaited(self) -> "Keyspace":
        twin = copy(self)
        twin.link = self.link.awaited()
        return twin

    def now(self) -> int:
        return from_seconds(self._clock()) if self._clock else self._server_clock.now()

    def keys(self, name: str, period: str = "") -> tuple[bytes, ...]:
        """The meta, lists, rows and order keys. The first braces are the hash tag."""
        stem = f"{self._prefix}{{{family(name)}}}"
        return (
            f"{stem}meta{{{name}}}".encode(),
            f"{stem}lists{{{name}}}".encode(),
            f"{stem}rows{{{name}}}{period}".encode(),
            f"{stem}order{{{name}}}{period}".encode(),
        )

    async def run(self, script: Script, scopes: Sequence[Scope], *args: Argument) -> Any:
        """Run a script on some scopes, first removing whatever it says has expired."""
        keys: list[bytes] = []
        described = []
        for scope in scopes:
            if scope.memo is None:
                scope.memo = self.keys(scope.name, scope.period), codec.scope_bytes(scope)
            keys += scope.memo[0]
            described.append(scope.memo[1])
        while True:
            now = self.now() if self._clock else b""
            try:
                return await self.link.run(script, keys, (now, *args, *described))
            except Refusal as refusal:
                if refusal.reason != "due":
                    raise self._explain(refusal, scopes) from None
                due = scopes[refusal.detail - 1]
            await self._expire(due)

    def _explain(self, refusal: Refusal, scopes: Sequence[Scope]) -> Exception:
        if refusal.reason == "moved":
            self._server_clock.correct(refusal.detail)
            return ClockMoved()
        if refusal.reason == "token":
            return refusal
        scope = scopes[refusal.detail - 1]
        return {
            "unknown": unknown_board(scope.name),
            "rules": rules_changed(scope.name),
            "closed": board_closed(scope),
            "range": InvalidInput(OUT_OF_RANGE),
            "damaged": self._damaged(scope.name),
            "late": StoreError(f"{self.link.label}: a later call overtook this one"),
        }[refusal.reason]

    def _damaged(self, name: str) -> StoreError:
        return StoreError(
            f"board {name!r} has lost keys on {self.link.label}, evicted or deleted. Set "
            "maxmemory-policy to noeviction, then drop the board and load it again"
        )

    async def _expire(self, scope: Scope) -> None:
        if scope.rules.window:
            while await self.run(scripts.RETIRE, [scope]) == b"1":
                pass
        elif found := await self._find(scope.name):
            await self._drop_periods(scope.name, found[2], b"X" + codec.time_bytes(scope.keep_from))

    async def command(self, script: Script, what: str, command: bytes, *args: Argument) -> Any:
        """Run one command on the store-wide key `what`."""
        keys = [f"{self._prefix}{{:store}}{kind}".encode() for kind in ("format", what)]
        record = codec.FORMAT if command in (b"SADD", b"HSET") else b""
        now, version, reply = await self.link.run(script, keys, (b"", record, command, *args))
        self._server_clock.correct(now)
        self._check_format(version or b"1", f"the prefix {self._prefix!r}")
        return reply

    async def scan(self, what: str, command: bytes = b"SSCAN") -> AsyncIterator[list[bytes]]:
        cursor = b"0"
        while True:
            cursor, found = await self.command(
                scripts.STORE_READ, what, command, cursor, b"COUNT", CHUNK // 2
            )
            yield found
            if cursor == b"0":
                return

    async def members(self, what: str) -> set[bytes]:
        return {member async for page in self.scan(what) for member in page}

    def _check_format(self, version: bytes, holder: str) -> None:
        if not version.isdigit():
            raise StoreError(
                f"{holder} on {self.link.label} holds data that is not a leaderboard's"
            )
        if int(version) > codec.FORMAT:
            raise StoreError(
                f"{holder} on {self.link.label} has format {int(version)}, newer than this "
                f"release's {codec.FORMAT}; upgrade leaderboard-engine"
            )

    async def _find(self, name: str, create: Rules | None = None) -> list[bytes]:
        """Nothing, [b"damaged"], or the board's format, rules, birth and "new" mark."""
        rules = (create.text.encode(), codec.rules_id(create)) if create else (b"", b"")
        script = scripts.CREATE if create else scripts.FIND
        now, *found = await self.link.run(script, self.keys(name), (b"", codec.FORMAT, *rules))
        self._server_clock.correct(now)
        if len(found) > 1:
            self._check_format(found[0], f"board {name!r}")
        return list(found)

    async def open(self, name: str, create: Rules | None) -> Rules | None:
        # Looking first lets a board that exists be opened on a server that is out of memory.
        found = await self._find(name) or (create and await self._find(name, create))
        if not found:
            return None
        if found == [b"damaged"]:
            raise self._damaged(name)
        rules = Rules.from_text(found[1])
        if found[3]:
            # The store-wide keys may lie on another shard. Listing the board before reading the
            # marks, while store.hide marks before it reads the list, leaves no gap between them.
            await self.command(scripts.STORE_EDIT, "boards", b"SADD", name.encode())
            marks = await self.members("hidden")
            hidden = [key for key in marks if type(codec.read_key(key)) is rules.keys]
            await self.link.run(scripts.ADOPT, self.keys(name)[:2], (b"", *hidden))
        return rules

    async def drop(self, name: str) -> bool:
        found = await self._find(name)
        if found:
            await self._drop_periods(name, b"".join(found[2:3]), b"P")
        await self.command(scripts.STORE_EDIT, "boards", b"SREM", name.encode())
        if await self._find(name):  # Created again meanwhile.
            await self.command(scripts.STORE_EDIT, "boards", b"SADD", name.encode())
        return bool(found)

    async def _drop_periods(self, name: str, birth: bytes, which: bytes) -> None:
        # A board without periods has one table, whose key is empty: it goes in the first call.
        items = [b"P" + codec.time_bytes(0)]
        while items:
            keys = [*self.keys(name)[:2]]
            for item in items:
                keys += self.keys(name, item[8:].decode())[2:]
            items = await self.link.run(scripts.DROP, keys, (b"", birth, which, *items))
