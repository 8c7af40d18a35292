"""A player's boards on Redis: writing to all of them, and forgetting those that hold nothing.

index.py says why the steps are safe in this order.
"""

from collections.abc import Sequence
from contextlib import suppress

from leaderboard.backends.contract import (
    CHUNK,
    STAGED,
    STORE,
    Backend,
    Definition,
    Scope,
    final_name,
)
from leaderboard.backends.diagnostics import BOARD_CHANGED, note_retry
from leaderboard.backends.operations import Erase, ForPlayers, only_for, players_of
from leaderboard.backends.records import PERIOD
from leaderboard.backends.redis import codec, scripts
from leaderboard.backends.redis.index import Doubt, Names, PlayerIndex, by_name
from leaderboard.backends.redis.keyspace import Damaged, Keyspace
from leaderboard.backends.redis.tables import MOST_TRIES, PERIODS_A_CALL
from leaderboard.rules.errors import RulesMismatch, StoreError, UnknownBoard
from leaderboard.rules.values import Key, family

BOARDS_A_CALL = 200
ERASING_PASSES = 4  # A player who is still listed after so many keeps coming back.


class PlayerBoards:
    def __init__(self, backend: Backend, space: Keyspace) -> None:
        self._backend = backend
        self._space = space
        self._index = PlayerIndex(space)

    async def names(self, key: Key, under: str | None) -> list[str]:
        families = [under] if under else await self._index.families(key)
        return [name for each in families for name in await self._index.boards(each, key)]

    async def write_everywhere(self, on_store: ForPlayers, on_boards: ForPlayers) -> None:
        await self._backend.write([(Scope(STORE), on_store)])
        erasure = on_boards if isinstance(on_boards, Erase) else None
        for _ in range(ERASING_PASSES):
            doubt, listed = await self._fence(players_of(on_boards), to_forget=bool(erasure))
            staged = await self._backend.names(STAGED) if listed else []
            for boards in listed.values():
                await self._write(by_name(boards), staged, on_boards)
            if not erasure:
                return
            if erasure.keep_hidden:
                await self.forget(erasure.key)
                return
            if await self._unlist(erasure.key, doubt, listed):
                return

    async def _fence(self, keys: Sequence[Key], to_forget: bool) -> tuple[Doubt, dict[str, Names]]:
        """In all of these players' families. Gives their boards in each."""
        doubt = await self._index.doubt(keys)
        return doubt, {
            name: await self._index.fence(name, doubt, its, to_forget)
            for name, its in by_name(doubt.families).items()
        }

    async def _write(
        self, players: dict[str, list[Key]], staged: list[str], operation: ForPlayers
    ) -> None:
        """To the boards of one family that are listed for these players."""
        names, most = list(players), max(map(len, players.values()), default=1)
        size = max(1, min(BOARDS_A_CALL, CHUNK // most))
        for start in range(0, len(names), size):
            part = names[start : start + size]
            for tries in range(MOST_TRIES):
                if tries:
                    note_retry(tries, part[0], BOARD_CHANGED)
                batch = [
                    (Scope(board, as_stored=True), only_for(set(keys), operation))
                    for board in await self._boards(part, staged, may_be_outdated=not tries)
                    if (keys := players[final_name(board.name)])
                ]
                with suppress(RulesMismatch, UnknownBoard):
                    await self._backend.write(batch)
                    break
            else:
                raise StoreError(
                    f"board {part[0]!r} kept being altered or replaced; call this again"
                )

    async def _boards(
        self, names: list[str], staged: list[str], may_be_outdated: bool = False
    ) -> list[Definition]:
        """Staged boards come first, as one may take its final name at any moment."""
        seen = self._space.last_seen if may_be_outdated else {}
        wanted = set(names)
        twins = [name for name in staged if final_name(name) in wanted]
        boards = [seen.get(name) or await self._backend.define(name) for name in twins + names]
        return [board for board in boards if board]

    async def forget(self, key: Key) -> None:
        doubt, listed = await self._fence([key], to_forget=True)
        for boards in listed.values():
            boards[key] = [name for name in boards[key] if await self._absent(name, [key])]
        await self._unlist(key, doubt, listed)

    async def _unlist(self, key: Key, doubt: Doubt, listed: dict[str, Names]) -> bool:
        """Take these boards out of a player's entries, and say whether no entry is left."""
        index = self._index
        left = [name for name in listed if await index.forget_boards(name, doubt, listed[name])]
        return not listed or bool(await index.forget_families(doubt, {key: left}))

    async def _forget_absent(self, name: str, keys: Sequence[Key]) -> int:
        """Unlist a board for those of these players who have nothing there, and count them."""
        if not keys:
            return 0
        index, its_family = self._index, family(name)
        doubt = await index.doubt(keys)
        await index.fence(its_family, doubt, keys, to_forget=True)
        absent = await self._absent(name, keys)
        left = absent and await index.forget_boards(its_family, doubt, {k: [name] for k in absent})
        if left:
            await index.forget_families(doubt, {key: [its_family] for key in left})
        return len(absent)

    async def tidy(self, board: Definition, limit: int) -> int:
        if board.rules.cycle and not board.rules.keep:  # It has ever more tables, and loses none.
            return 0
        sample = (await self._index.find(board.name, limit)).keys[:CHUNK]
        return await self._forget_absent(board.name, await self._absent_from(board, sample))

    async def forget_dropped(self, name: str) -> None:
        cursor = None
        while cursor != b"0":
            cursor, keys, _ = await self._index.find(name, CHUNK // 2, cursor or b"0")
            for start in range(0, len(keys), CHUNK):
                await self._forget_absent(name, keys[start : start + CHUNK])
        if floor := (await self._index.find(name, CHUNK // 2, b"0")).lone_floor:
            staged = await self._backend.names(STAGED)
            if family(name) not in map(family, staged) and not await self._backend.names(
                family(name)
            ):
                await self._index.remove(name, floor)

    async def _absent(self, name: str, keys: Sequence[Key]) -> list[Key]:
        """Those who have nothing on this board, nor on one that is being built in its place."""
        try:
            for board in await self._boards([name], await self._backend.names(STAGED)):
                keys = await self._absent_from(board, keys)
        except (RulesMismatch, UnknownBoard, Damaged):
            return []
        return list(keys)

    async def _absent_from(self, board: Definition, keys: Sequence[Key]) -> list[Key]:
        space, periods = self._space, [""]
        if board.rules.cycle and keys:
            pages = self._backend.records(Scope(board, as_stored=True), PERIOD)
            periods += [record.item async for page in pages for record in page]
        raw_keys = list(map(codec.key_bytes, keys))
        while periods and raw_keys:
            tables = [
                space.table_keys(board.name, board.handle.space, periods.pop())[0]
                for _ in periods[:PERIODS_A_CALL]
            ]
            arguments = (b"", board.handle.id, *raw_keys)
            raw_keys = await space.link.run(
                scripts.ABSENT, [*space.board_keys(board.name), *tables], arguments
            )
        return list(map(codec.read_key, raw_keys))
