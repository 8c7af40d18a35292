"""Moves boards between stores without loss, a bounded part at a time."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

from leaderboard.api.copies.bans import BansAsHides, BansHeldBack
from leaderboard.api.copies.read import Sink, send_boards
from leaderboard.api.copies.stage import Progress, refuse_taken, staging
from leaderboard.api.features import hiding, players
from leaderboard.api.session import Session, open_session
from leaderboard.backends.contract import STORE, Scope, unknown_board
from leaderboard.backends.diagnostics import logger
from leaderboard.backends.operations import Edit, Erase, PutRows
from leaderboard.backends.records import PROFILE, Record
from leaderboard.backends.whole_files import refuse_existing
from leaderboard.rules.errors import InvalidInput, StoreError
from leaderboard.rules.rows import KEY
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key, check_board_name, check_keys


class TransferOptions(TypedDict, total=False):
    boards: Iterable[str] | None
    overwrite: bool
    progress: Progress | None


def chosen(boards: Iterable[str] | None) -> list[str] | None:
    return (
        None if boards is None else list(map(str, check_keys(boards, check_board_name, "boards")))
    )


async def require_boards(source: Session, names: list[str] | None) -> None:
    for name in names or ():
        if not await source.backend.define(name):
            raise unknown_board(name)


class PlayersNoted:
    """A sink that passes all on, and notes whose entries came by."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._players: set[Key] = set()

    async def begin(self, name: str, rules: Rules | None) -> None:
        await self._sink.begin(name, rules)

    async def put(self, name: str, period: str, edit: Edit) -> None:
        if type(edit) is PutRows:
            self._players.update(row[KEY] for row in edit.rows)
        elif type(edit) is Erase:
            self._players.discard(edit.key)
        await self._sink.put(name, period, edit)

    def their_profiles(self, records: Sequence[Record]) -> list[Record]:
        """Of the store's own records, those that go with a copy of only some boards."""
        return [each for each in records if each.kind == PROFILE and each.key in self._players]


async def receive(
    target: Session,
    expected: Iterable[str],
    send: Callable[[Sink], Awaitable[list[str]]],
    records: AsyncIterator[Sequence[Record]],
    bans: Sequence[Key],
    *,
    is_whole: bool,
    overwrite: bool,
    progress: Progress | None,
) -> list[str]:
    """The boards appear only once all of them, the profiles and the bans have come."""
    target.require_writable()
    if not overwrite:
        refuse_taken(target, list(set(expected) & set(await target.backend.names())))
    async with staging(target, progress) as stage:
        boards = (BansHeldBack if is_whole else BansAsHides)(stage, bans)
        noted = PlayersNoted(boards)
        names = await send(boards if is_whole else noted)
        async for page in records:
            page = page if is_whole else noted.their_profiles(page)
            if texts := {record.key: record.value for record in page if record.kind == PROFILE}:
                await players.put_profiles(target, texts, overwrite and is_whole)
        if any(board.rules.feed for board in stage.boards.values()):
            own_bans = set(await hiding.banned(target))
            for name in stage.boards:
                await stage.restart_feed_if_hiding(name, own_bans)
        if is_whole:
            await boards.bring_bans(target)
        await stage.install(overwrite)
    return names


def log_restored(target: Session, names: list[str]) -> list[str]:
    """Apart from `receive`, which also fills the scratch store of a backup."""
    for name in names:
        logger.info("Restored board %r into %r", name, str(target.backend))
    return names


async def copy(
    source: Session,
    target: Session,
    *,
    boards: Iterable[str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> list[str]:
    names = chosen(boards)
    await require_boards(source, names)
    target.require_writable()
    if overwrite and await target.backend.is_same_store(source.backend):
        raise InvalidInput("the source and the target are the same store")
    expected = await source.backend.names() if names is None else names
    return await receive(
        target,
        expected,
        lambda sink: send_boards(source, names, sink),
        source.backend.records(Scope(STORE), PROFILE),
        await hiding.banned(source),
        is_whole=names is None,
        overwrite=overwrite,
        progress=progress,
    )


async def back_up(source: Session, path: str) -> None:
    refuse_existing(path, "a backup")
    if await source.backend.back_up(path):
        return
    try:
        scratch = TemporaryDirectory(dir=os.path.dirname(os.path.abspath(path)))
    except OSError as error:
        raise StoreError(f"{path}: {error.strerror}") from error
    with scratch as folder:
        target = await open_session(Path(folder, "copy.db"), source.on_loop, sync=False)
        try:
            await copy(source, target)
            await back_up(target, path)
        finally:
            await target.backend.close()
