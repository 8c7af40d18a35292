"""A store's keys on Redis: their names, the server's clock, and running scripts on scopes."""

import asyncio
import time
from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple

from leaderboard.backends.contract import (
    STORE,
    ClockMoved,
    Definition,
    GuardFailed,
    Paused,
    Scope,
    WritesRefused,
    board_closed,
    final_name,
    rules_changed,
    unknown_board,
)
from leaderboard.backends.redis import batches, codec, scripts
from leaderboard.backends.redis.net.link import Argument, Refusal, Runner
from leaderboard.backends.redis.scripts import Script
from leaderboard.backends.waiting import finish
from leaderboard.rules.errors import InvalidInput, StoreError
from leaderboard.rules.sums import OUT_OF_RANGE
from leaderboard.rules.times import SECOND, Clock, read_clock
from leaderboard.rules.values import family

# Some servers hash a key's first braces and some its last, so it has only one pair. The other
# escapes keep different names apart.
_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in "{}()%"}


class Damaged(StoreError):
    """Some of a board's keys are gone."""


class Stranger(Exception):
    """A write names a player whom its family does not know: see index.py. Nothing was done."""


class Handle(NamedTuple):
    id: bytes  # New with each definition, so that a script can tell an outdated one.
    space: str  # Part of its tables' names, so that a board can be built beside another.
    format: int = codec.FORMAT


class Described(NamedTuple):
    """What a script needs of one scope."""

    keys: list[bytes]  # meta, lists, rows, order
    family_keys: list[bytes]  # For writes: the index of players, and the list of changes.
    text: bytes  # As the only scope of a call.
    reading_parts: frozenset[str]
    writing_parts: frozenset[str]


class ServerClock:
    """The server's time, carried forward from its last word by a clock that cannot be set.

    That clock stops while the machine sleeps, which shows when the time of day runs ahead of it.
    """

    def __init__(self) -> None:
        self.correct(0)

    def correct(self, now: int) -> None:
        self._offsets = now - time.monotonic_ns() // 1000, now - time.time_ns() // 1000

    def readings(self) -> tuple[int, int]:
        steady, of_day = self._offsets
        return time.monotonic_ns() // 1000 + steady, time.time_ns() // 1000 + of_day


class Keyspace:
    def __init__(self, link: Runner, prefix: str, clock: Clock | None, readonly: bool) -> None:
        self.link = link
        self.prefix = prefix
        self.readonly = readonly
        self.server_clock = ServerClock()
        self.last_seen: dict[str, Definition] = {}
        self._clock = clock

    def awaited(self) -> "Keyspace":
        twin = copy(self)
        twin.link = self.link.awaited()
        return twin

    def now(self) -> int:
        if self._clock:
            return read_clock(self._clock)
        steady, of_day = self.server_clock.readings()
        if of_day - steady < SECOND:
            return steady
        if self.link.on_loop:  # It cannot wait here; a script corrects a wrong guess.
            return of_day
        finish(self.store_format())
        return self.server_clock.readings()[0]

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds) if self.link.on_loop else time.sleep(seconds)

    def key(self, name: str, what: str) -> bytes:
        """A key in the family of the board `name`, which is its hash tag."""
        return f"{self.prefix}{{{family(name) or STORE.name}}}{what}".encode()

    def named_key(self, what: str, name: str, table: str = "") -> bytes:
        return self.key(name, f"{what}({name.translate(_ESCAPES)}){table.translate(_ESCAPES)}")

    def board_keys(self, name: str) -> list[bytes]:
        return [self.named_key(what, name) for what in ("meta", "lists")]

    def table_keys(self, name: str, space: str, period: str) -> list[bytes]:
        name = final_name(name)
        return [self.named_key(what, name, space + period) for what in ("rows", "order")]

    def index_key(self, name: str) -> bytes:
        return self.key(name, "players")

    def format_keys(self) -> list[bytes]:
        return [self.key(STORE.name, what) for what in ("format", "upgrading")]

    async def store_format(self, record: bool = False) -> tuple[int, bool]:
        """The store's format, 0 if it has none yet, and whether an upgrade is unfinished."""
        script, wanted = (
            (scripts.SET_FORMAT, codec.FORMAT) if record else (scripts.READ_FORMAT, b"")
        )
        keys = [*self.format_keys(), self.key(STORE.name, f"lists{{{STORE.name}}}")]
        now, found, upgrading = await self.link.run(script, keys, (b"", wanted))
        self.server_clock.correct(now)
        return self.check_format(found or b"0", f"the prefix {self.prefix!r}"), bool(upgrading)

    def being_upgraded(self) -> StoreError:
        return StoreError(
            f"{self.link.label} is being upgraded; opening it for writing finishes that"
        )

    def check_format(self, version: bytes, holder: str) -> int:
        holder = f"{holder} on {self.link.label}"
        if not version.isdigit():
            raise StoreError(f"{holder} holds data that is not a leaderboard's")
        if int(version) > codec.FORMAT:
            raise StoreError(
                f"{holder} has format {int(version)}, newer than this release's {codec.FORMAT}; "
                "upgrade leaderboard-engine"
            )
        return int(version)

    def _describe(self, scope: Scope) -> Described:
        if scope.memo is None:
            name, _, _, handle = scope.board
            board_id, space, _ = handle or Handle(bytes(8), "")
            keys = self.board_keys(name) + self.table_keys(name, space, scope.period)
            text = codec.SCOPE_PLACE.pack(1, 1, 1, 3) + codec.scope_bytes(scope, board_id)
            parts = codec.scope_parts(scope, False), codec.scope_parts(scope, True)
            family_keys = [self.index_key(name), self.key(name, "changes")]
            scope.memo = Described(keys, family_keys, text, *parts)
        described: Described = scope.memo
        return described

    def description(self, scopes: Sequence[Scope]) -> object:
        """Equal for scopes that mean the same."""
        if len(scopes) == 1:
            return self._describe(scopes[0]).text
        return tuple(self._describe(scope).text for scope in scopes)

    def _describe_all(
        self, scopes: Sequence[Scope], writes: bool
    ) -> tuple[list[bytes], list[bytes], frozenset[str]]:
        """The keys, descriptions and script parts of a call. Each key is named once."""
        first = scopes[0].memo or self._describe(scopes[0])
        if not writes:
            return first.keys, [first.text], first.reading_parts
        if len(scopes) == 1:
            return first.keys + first.family_keys, [first.text], first.writing_parts
        places: dict[bytes, int] = {}
        first_scopes: dict[bytes, int] = {}
        texts, parts = [], frozenset({"scopes"})
        for number, described in enumerate(map(self._describe, scopes), 1):
            meta, _, rows, _ = described.keys
            for key in described.keys:
                places.setdefault(key, len(places) + 1)
            board = first_scopes.setdefault(meta, number)
            place = codec.SCOPE_PLACE.pack(number, board, places[meta], places[rows])
            texts.append(place + described.text[len(place) :])
            parts |= described.writing_parts
        return [*places, *first.family_keys], texts, parts

    async def run(
        self,
        script: Script,
        scopes: Sequence[Scope],
        *args: Argument,
        deadline: float | None = None,
    ) -> Any:
        """Run a script on some scopes, first retiring the steps that it says have expired."""
        keys, described, parts = self._describe_all(scopes, script.writes)
        if parts:
            script = script.having(parts)
        while True:
            now = read_clock(self._clock) if self._clock else b""
            try:
                return await self.link.run(script, keys, (now, *args, *described), deadline)
            except Refusal as refusal:
                if refusal.reason != "due":
                    raise self.explain(refusal, scopes) from None
                due = scopes[refusal.detail - 1]
            deadline = deadline or time.monotonic() + self.link.limits[script.awaits_replicas]
            if self.readonly and self._clock:
                raise WritesRefused("a read-only store's own clock deletes nothing")
            retiring = [Scope(due.board, as_stored=True)]
            while any(
                await self.run(scripts.RETIRE, retiring, b"", batches.RETIRING)
            ):  # Until none.
                if time.monotonic() > deadline:
                    raise StoreError(
                        f"{self.link.label}: timed out while retiring the expired steps of board "
                        f"{due.board.name!r}; the next call carries on"
                    )

    def explain(self, refusal: Refusal, scopes: Sequence[Scope]) -> Exception:
        if refusal.reason == "moved":
            if not self._clock:
                self.server_clock.correct(refusal.detail)
            return ClockMoved()
        if refusal.reason == "stranger":
            return Stranger()
        if refusal.reason in ("token", "unexpected"):
            return refusal
        scope = scopes[refusal.detail - 1]
        name = scope.board.name
        return {
            "unknown": unknown_board(name),
            "rules": rules_changed(name),
            "closed": board_closed(scope),
            "range": InvalidInput(OUT_OF_RANGE),
            "guard": GuardFailed(),
            "paused": Paused(scope),
            "damaged": self.damaged(name),
            "late": StoreError(f"{self.link.label}: a later call overtook this one"),
        }[refusal.reason]

    def damaged(self, name: str) -> StoreError:
        return Damaged(
            f"board {name!r} has lost keys on {self.link.label}, evicted or deleted. Set "
            "maxmemory-policy to noeviction, then drop the board and load it again"
        )
