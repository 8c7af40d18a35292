"""Builds boards beside the store's own, out of sight, and then swaps them in whole."""

import os
from collections.abc import AsyncIterator, Callable, Sequence, Set
from contextlib import asynccontextmanager, suppress
from itertools import groupby

from leaderboard.api.session import MOST_TRIES, Session
from leaderboard.backends.contract import (
    STAGED,
    Definition,
    GuardFailed,
    Scope,
    final_name,
    staged_name,
    unknown_board,
)
from leaderboard.backends.diagnostics import BOARD_CHANGED, note_retry
from leaderboard.backends.feed import NO_END, RESTART_LINK, appended
from leaderboard.backends.operations import Edit, Erase, PutRecords, PutRows
from leaderboard.backends.records import HIDDEN
from leaderboard.rules.errors import InvalidInput, LeaderboardError, StoreError
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key, family

Progress = Callable[[int], object]


class Staging:
    def __init__(self, session: Session, builder: str, progress: Progress | None) -> None:
        self.boards: dict[str, Definition] = {}
        self.installed: dict[str, Definition] = {}
        self.begun: set[str] = set()
        self._session = session
        self.builder = builder
        self._progress = progress

    async def begin(self, name: str, rules: Rules | None) -> None:
        session, staged = self._session, staged_name(name, self.builder)
        if self.boards.pop(name, None):
            await session.drop(staged)
        if rules:
            self.begun.add(staged)
            if (board := await session.define(staged, rules)) is None:
                raise unknown_board(name)
            self.boards[name] = board

    def board(self, name: str) -> Definition:
        return self.boards.get(name) or self.installed[name]

    async def put(self, name: str, period: str, edit: Edit) -> None:
        await self._session.write([(Scope(self.board(name), period, as_stored=True), edit)])
        if type(edit) is Erase:
            await self._session.backend.forget(edit.key)
        if self._progress and type(edit) is PutRows and edit.rows:
            self._progress(len(edit.rows))

    async def restart_feed(self, name: str) -> PutRecords:
        """Have those who follow this board read it afresh. Gives the edit that takes that back."""
        board = self.board(name)
        if not board.rules.feed:
            return PutRecords([])
        end = await self._session.record(Scope(board, as_stored=True), NO_END)
        link, new_end = appended(end, [RESTART_LINK], self._session.backend.now())
        await self.put(name, "", PutRecords([link, new_end]))
        return PutRecords([link.absent(), end])

    async def restart_feed_if_hiding(self, name: str, bans: Set[Key]) -> PutRecords:
        """The target's own `bans` hide players as they arrive, which their feed does not tell."""
        board = self.board(name)
        if bans and board.rules.feed:
            marks = await self._session.records(Scope(board, as_stored=True), HIDDEN)
            if any(mark.value and mark.key in bans for mark in marks):
                return await self.restart_feed(name)
        return PutRecords([])

    async def install(self, overwrite: bool) -> None:
        """Swap all boards in: together where the store can, and otherwise a family at a time."""
        backend = self._session.backend
        if not overwrite:  # Again, as one may have been created meanwhile.
            refuse_taken(
                self._session, [name for name in self.boards if await backend.define(name)]
            )
        installed: list[str] = []
        for names in backend.atomic_groups(sorted(self.boards)):
            await self._swap(names, overwrite, installed)
            installed += names

    async def _swap(self, names: list[str], overwrite: bool, installed: list[str]) -> None:
        backend = self._session.backend
        for tries in range(MOST_TRIES):
            if tries:
                note_retry(tries, names[0], BOARD_CHANGED)
            present = {name: await backend.define(name) for name in names}
            if not overwrite:
                refuse_taken(self._session, list(filter(present.get, names)), installed)
            for name in filter(present.get, names):
                await self.restart_feed(name)
            with suppress(GuardFailed):
                await self._session.swap([(self.boards[name], present[name]) for name in names])
                break
            for name in names:
                if await backend.define(self.boards[name].name) != self.boards[name]:
                    cause = (
                        "another process took this one for dead, and removed its unfinished copy"
                    )
                    raise StoreError(f"board {name!r} was not written: {cause}. Run this again")
        else:
            raise StoreError(f"board {names[0]!r} kept being altered or replaced by others")
        for name in names:
            del self.boards[name]
            if board := await backend.define(name):
                self.installed[name] = board


def refuse_taken(target: Session, taken: list[str], installed: Sequence[str] = ()) -> None:
    def some(names: Sequence[str]) -> str:
        return ", ".join(map(repr, sorted(names)[:5])) + " and more" * (len(names) > 5)

    if taken:
        written = f"only {some(installed)}" if installed else "no board"
        raise InvalidInput(
            f"{target.backend} already has {some(taken)}; {written} was written. "
            "Overwrite to replace"
        )


@asynccontextmanager
async def staging(session: Session, progress: Progress | None = None) -> AsyncIterator[Staging]:
    session.require_writable()
    await clear_leftovers(session)
    builder = os.urandom(8).hex()
    async with session.backend.hold(f":{builder}"):
        stage = Staging(session, builder, progress)
        try:
            yield stage
        finally:
            with suppress(LeaderboardError):  # Or whoever comes next clears them.
                for name in stage.begun:
                    await session.drop(name)


async def clear_leftovers(session: Session) -> None:
    """Drop the staged boards whose builders have died."""

    def builder_of(name: str) -> str:
        return name.removeprefix(final_name(name)).strip(":{}")

    backend = session.backend
    for builder, names in groupby(sorted(await backend.names(STAGED), key=builder_of), builder_of):
        async with backend.hold(f":{builder}") as dead:
            for name in names if dead else ():
                async with backend.watch(family(name), builder):
                    await session.drop(name)
