"""An open store, with the settings that it was opened with."""

import asyncio
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from random import SystemRandom
from typing import Any

from leaderboard.backends.contract import Backend, Batch, Between, GuardFailed, Paused, Scope
from leaderboard.backends.opening import open_backend
from leaderboard.backends.operations import Operation, PutRecords, PutRows, RequireRecord
from leaderboard.backends.records import PAUSE, Record
from leaderboard.rules.errors import RulesMismatch, StoreError, UnknownBoard
from leaderboard.rules.times import Duration, check_duration
from leaderboard.rules.values import Key

DEFAULT_TOKEN_TTL = timedelta(hours=24)

_random = SystemRandom()


@dataclass(frozen=True, slots=True)
class Session:
    backend: Backend
    token_ttl: int
    readonly: bool = False
    on_loop: bool = False

    def require_writable(self) -> None:
        if self.readonly:
            raise StoreError(f"the store {self.backend} was opened with readonly=True")

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds) if self.on_loop else time.sleep(seconds)

    async def write(self, batch: Batch, ranked: bool = False) -> list[Any]:
        """Write, after waiting for whoever has paused one of the boards."""
        while True:
            try:
                return await self.backend.write(batch, ranked)
            except Paused as paused:
                scope = Scope(paused.scope.board, as_stored=True)
            pause = await self.record(scope, Record(PAUSE))
            since = time.monotonic()
            while pause.value and await self.record(scope, pause) == pause:
                if time.monotonic() - since > pause.value[1] / 1000:
                    await self.end_pause(scope, pause)
                await self.sleep(0.001)

    async def try_write(self, scope: Scope, *steps: Operation) -> bool:
        """Write to one scope, and say whether the guards held."""
        try:
            await self.write([(scope, step) for step in steps])
        except GuardFailed:
            return False
        return True

    async def back_off(self, conflicts: int) -> None:
        if conflicts:
            await self.sleep(_random.uniform(0, 0.0002 * 2 ** min(conflicts, 6)))

    async def pause(self, scope: Scope, seconds: float = 0) -> Record:
        """Make a board's other writers wait. After a second more, they take this one for dead."""
        pause = Record(PAUSE, value=(os.urandom(8).hex(), round(1000 * (seconds + 1))))
        # Putting no rows makes it wait, as any write does, for another's pause to end.
        await self.write([(scope, PutRows()), (scope, PutRecords([pause]))])
        return pause

    async def end_pause(self, scope: Scope, pause: Record) -> None:
        with suppress(GuardFailed, RulesMismatch, UnknownBoard):
            steps = RequireRecord(pause), PutRecords([pause.absent()])
            await self.backend.write([(scope, step) for step in steps])

    async def record(self, scope: Scope, wanted: Record) -> Record:
        return (await self.backend.fetch(scope, [wanted])).records[0]

    async def records(
        self, scope: Scope, kind: str, which: Key | Between | None = None
    ) -> list[Record]:
        pages = self.backend.records(scope, kind, which)
        return [record async for page in pages for record in page]


async def open_session(
    target: Any, on_loop: bool, token_ttl: Duration = DEFAULT_TOKEN_TTL, **options: Any
) -> Session:
    ttl = check_duration(token_ttl, "token_ttl")
    backend = await open_backend(target, on_loop=on_loop, **options)
    return Session(backend, ttl, options.get("readonly", False), on_loop)
