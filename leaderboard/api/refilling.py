"""Replaces the entries of a board in use, and keeps what else it holds at that moment."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from leaderboard.api.altering import Rebuild
from leaderboard.api.copying import ATTEMPTS as ROUNDS
from leaderboard.api.session import Session
from leaderboard.api.staging import Staging, staging
from leaderboard.backends.contract import (
    CHUNK,
    Definition,
    Scope,
    Watch,
    WatchLost,
    unknown_board,
)
from leaderboard.backends.operations import Edit, Erase, PutRecords
from leaderboard.backends.records import ATTEMPTS, BATCH, DISPLAY, HIDDEN, TOKEN, Record
from leaderboard.rules.errors import RulesMismatch, StoreError
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import family

KEPT = (HIDDEN, TOKEN, BATCH, DISPLAY, ATTEMPTS)


async def refill(
    session: Session,
    name: str,
    rules: Rules,
    fill: Callable[[Definition], None],
    check: Callable[[], None],
) -> None:
    """`check` runs last, while other writers wait, and may refuse."""
    async with staging(session) as stage:
        for _ in range(ROUNDS):
            if (old := await session.backend.define(name)) is None:
                raise unknown_board(name)
            if old.rules != rules:
                raise RulesMismatch(f"board {name!r} was given other rules; nothing was imported")
            with suppress(WatchLost, RulesMismatch):
                await stage.begin(name, rules)
                exempt = await _exempt_from_cap(session, old)
                for start in range(0, len(exempt), CHUNK):
                    await stage.put(name, "", PutRecords(exempt[start : start + CHUNK]))
                fill(stage.boards[name])
                async with session.backend.watch(family(name), stage.builder) as watch:
                    return await _CarryOver(session, old, stage, watch, exempt, check).run()
    raise StoreError(f"board {name!r} kept being changed by others; nothing was imported")


async def _exempt_from_cap(session: Session, board: Definition) -> list[Record]:
    """The hidden marks, where they decide which entries are kept."""
    scope = Scope(board, as_stored=True)
    return await session.records(scope, HIDDEN) if board.rules.cap else []


class _CarryOver(Rebuild):
    def __init__(
        self,
        session: Session,
        old: Definition,
        stage: Staging,
        watch: Watch,
        exempt: list[Record],
        check: Callable[[], None],
    ) -> None:
        super().__init__(session, old, stage, watch)
        self._pages = [self._kept_records()]
        self._exempt = exempt
        self._check = check

    async def _kept_records(self) -> AsyncIterator[tuple[str, Edit]]:
        for kind in KEPT:
            async for page in self._session.backend.records(self._scope, kind):
                yield "", PutRecords(page)

    async def _put(self, period: str, edit: Edit, is_change: bool = True) -> None:
        if type(edit) is PutRecords:
            if kept := [record for record in edit.records if record.kind in KEPT]:
                await super()._put(period, PutRecords(kept))
        elif type(edit) is Erase:
            await super()._put(period, edit)

    async def _swap(self, pause: Record) -> bool:
        self._check()
        if {*await _exempt_from_cap(self._session, self._old)} != {*self._exempt}:
            raise WatchLost
        return await super()._swap(pause)
