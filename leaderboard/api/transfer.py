"""Moves boards between stores without loss, a bounded part at a time."""

import os
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

from leaderboard.api.address import Session, Timeline
from leaderboard.backends.contract import Cargo, Scope, unknown_board
from leaderboard.backends.opening import open_backend
from leaderboard.rules.errors import InvalidInput, LeaderboardError, StoreError
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import check_board_name, check_keys

Progress = Callable[[int], object]
Sink = Callable[[str | None, Cargo], Awaitable[None]]  # None: the store's own data.


class TransferOptions(TypedDict, total=False):
    boards: Iterable[str] | None
    overwrite: bool
    progress: Progress | None


def chosen(available: Iterable[str], boards: Iterable[str] | None) -> list[str]:
    return (
        sorted(available)
        if boards is None
        else list(map(str, check_keys(boards, check_board_name, "boards")))
    )


async def catalogue(source: Session, boards: Iterable[str] | None) -> dict[str, Rules]:
    found = {}
    for name in chosen(await source.backend.names(), boards):
        if rules := await source.backend.open(name, None):
            found[name] = rules
        elif boards is not None:
            raise unknown_board(name)
    return found


async def send(source: Session, boards: dict[str, Rules], sink: Sink) -> None:
    """Give the sink all that is live in these boards, one after another, then the store's own."""
    backend = source.backend
    for name, rules in boards.items():
        scope = Scope(name, rules)
        if rules.keep:
            scope.keep_from = Timeline(name, rules, None).present(backend.now()).keep_from

        async def receive(cargo: Cargo, name: str = name) -> None:
            now = backend.now()
            live = [receipt for receipt in cargo.receipts if receipt.expires > now]
            await sink(name, cargo._replace(receipts=live))

        await backend.export(scope, receive)
    await backend.export(None, lambda cargo: sink(None, cargo))


class Arrival:
    """Writes cargo into a store. Each board's comes together, and ends with its stamp."""

    def __init__(
        self, target: Session, boards: dict[str, Rules], progress: Progress | None
    ) -> None:
        self._backend = target.backend
        self._boards = boards
        self._progress = progress
        self._unfinished: Scope | None = None
        target.require_writable()

    async def run(self, deliver: Callable[[Sink], Awaitable[None]], overwrite: bool) -> list[str]:
        taken = sorted(self._boards.keys() & set(await self._backend.names()))
        if taken and not overwrite:
            raise InvalidInput(
                f"{self._backend} already has {', '.join(map(repr, taken[:5]))}"
                f"{' and more' if taken[5:] else ''}; nothing was written. Overwrite to replace"
            )
        try:
            await deliver(self._receive if overwrite else self._receive_new)
        except BaseException:
            if self._unfinished:  # Half a board would give wrong ranks.
                with suppress(LeaderboardError):
                    await self._backend.drop(self._unfinished.name)
            raise
        return list(self._boards)

    async def _receive_new(self, name: str | None, cargo: Cargo) -> None:
        """Leave the profiles that the target has."""
        held = await self._backend.profiles([key for key, _ in cargo.profiles])
        new = [profile for profile, text in zip(cargo.profiles, held, strict=True) if not text]
        await self._receive(name, cargo._replace(profiles=new))

    async def _receive(self, name: str | None, cargo: Cargo) -> None:
        if name and not self._unfinished:
            await self._backend.drop(name)
            self._unfinished = Scope(name, self._boards[name])
            await self._backend.open(name, self._boards[name])
        await self._backend.restore(self._unfinished, cargo)
        if cargo.stamp is not None:
            self._unfinished = None
        if self._progress and cargo.rows:
            self._progress(len(cargo.rows))


async def copy(
    source: Session,
    target: Session,
    *,
    boards: Iterable[str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> list[str]:
    found = await catalogue(source, boards)
    arrival = Arrival(target, found, progress)
    if overwrite and await _same_store(source, target):
        raise InvalidInput("the source and the target are the same store")
    return await arrival.run(lambda sink: send(source, found, sink), overwrite)


async def _same_store(source: Session, target: Session) -> bool:
    """One Redis has many addresses, so look for a mark; overwriting itself would empty it."""
    if source.backend.file and source.backend.file == target.backend.file:
        return True
    probe = f"probe-{os.urandom(12).hex()}"
    await target.backend.set_profile(probe, "0")
    try:
        return await source.backend.profiles([probe]) == ["0"]
    finally:
        await target.backend.set_profile(probe, "")


async def back_up(source: Session, path: str) -> None:
    if os.path.lexists(path):
        raise InvalidInput(f"{path} exists; a backup never overwrites a file")
    if await source.backend.backup(path):
        return
    try:
        scratch = TemporaryDirectory(dir=os.path.dirname(os.path.abspath(path)))
    except OSError as error:
        raise StoreError(f"{path}: {error.strerror}") from error
    with scratch as folder:
        backend = await open_backend(Path(folder, "copy.db"), on_loop=source.on_loop, sync=False)
        try:
            await copy(source, Session(backend, source.token_ttl))
            await backend.backup(path)
        finally:
            await backend.close()
