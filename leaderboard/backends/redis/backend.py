"""The rest of the contract over Redis: which boards there are, holds and watches."""

import os
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, suppress
from itertools import groupby
from typing import Self

from leaderboard.backends.contract import (
    CHUNK,
    NO_FAST_PATH,
    STAGED,
    STORE,
    Backend,
    Defined,
    Definition,
    FastPath,
    GuardFailed,
    Paused,
    Scope,
    Segment,
    SubmitTerms,
    final_name,
    listed_under,
)
from leaderboard.backends.operations import (
    ForPlayers,
    PutRecords,
)
from leaderboard.backends.records import Record
from leaderboard.backends.redis import codec, scripts
from leaderboard.backends.redis.holds import Hold
from leaderboard.backends.redis.keyspace import Damaged, Handle
from leaderboard.backends.redis.net.link import Argument
from leaderboard.backends.redis.players import PlayerBoards
from leaderboard.backends.redis.tables import RedisTables
from leaderboard.backends.redis.watching import RedisWatch, announcement
from leaderboard.backends.waiting import finish
from leaderboard.rules.errors import RulesMismatch, UnknownBoard
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key, family

# Two kinds of record that only this back end needs.
LISTED = "B"  # Of the store. key: what `names` takes. item: a board.
NEW = Record("N")  # Of a board that is not yet listed.

BOARDS_A_CALL = 500  # A swap has seven arguments for each, and some services take only 3,999.


def listing(name: str) -> Record:
    return Record(LISTED, f"\0{listed_under(name)}", name)  # No player has such a key to erase.


class RedisBackend(RedisTables):
    batch_limit = CHUNK
    has_fast_paths = is_in_memory = is_snapshot = False
    slow_commits = False

    def __str__(self) -> str:
        return self._space.link.label

    def fast_path(
        self, scope: Scope, segment: Segment, held: FastPath, terms: SubmitTerms | None
    ) -> FastPath:
        return NO_FAST_PATH

    def atomic_groups(self, names: Sequence[str]) -> list[list[str]]:
        families = [list(its) for _, its in groupby(sorted(names, key=family), family)]
        size = BOARDS_A_CALL
        return [its[n : n + size] for its in families for n in range(0, len(its), size)]

    def awaited(self) -> Self:
        return type(self)(self._space.awaited())

    def find_now(self, name: str) -> Definition | None:
        space = self._space
        return space.last_seen.get(name) if space.link.on_loop else finish(self.define(name))

    async def define(
        self, name: str, rules: Rules | None = None, old: Definition | None = None
    ) -> Definition | None:
        if rules and old:
            arguments = (codec.FORMAT, rules.text.encode(), new_id := os.urandom(8), old.handle.id)
            altered = old._replace(rules=rules, handle=old.handle._replace(id=new_id))
            news = announcement(Defined(name, "altered", altered))
            board, _ = await self._define(scripts.ALTER, name, b"alter", *arguments, news)
            if not board or board.handle.id != new_id:
                raise GuardFailed
            return board
        # Looking first lets a board that exists be opened on a server that is out of memory.
        board, new = await self._define(scripts.FIND, name, b"find")
        if rules and not board:
            if STAGED in name:  # First, so that nothing which a crash leaves is unknown.
                await self._list(listing(name))
            handle = Handle(os.urandom(8), os.urandom(8).hex())
            arguments = (codec.FORMAT, rules.text.encode(), handle.id, handle.space.encode())
            news = announcement(Defined(name, "created", Definition(name, rules, 0, handle)))
            board, new = await self._define(scripts.CREATE, name, b"create", *arguments, news)
        if board and new and STAGED not in name and not self._space.readonly:
            await self._list(
                listing(name)
            )  # Apart, as the store's records may lie on another shard.
            scope = Scope(board, as_stored=True)
            with suppress(Paused, RulesMismatch, UnknownBoard):
                await self.write([(scope, PutRecords([NEW.absent()]))])
        return board

    async def _define(
        self, script: scripts.Script, name: str, *arguments: Argument
    ) -> tuple[Definition | None, bool]:
        space = self._space
        keys = space.board_keys(name) + [space.key(name, "changes")] * script.writes
        now, *found = await space.link.run(script, keys, (b"", *arguments))
        space.server_clock.correct(now)
        if found == [b"damaged"]:
            raise space.damaged(name)
        if not found:
            space.last_seen.pop(name, None)
            return None, False
        version, text, born, board_id, table_space, new, upgrading = found
        handle = Handle(
            board_id, table_space.decode(), space.check_format(version, f"board {name!r}")
        )
        board = Definition(name, Rules.from_text(text), int(born), handle)
        if upgrading:
            raise space.being_upgraded()
        if STAGED not in name:
            space.last_seen[name] = board
        return board, bool(new)

    async def _list(self, record: Record) -> None:
        await self.write([(Scope(STORE), PutRecords([record]))])

    async def names(self, under: str | None = None) -> list[str]:
        pages = self.records(Scope(STORE), LISTED, under and f"\0{under}")
        return [
            each.item async for page in pages for each in page if under or STAGED not in each.item
        ]

    async def boards_of(
        self, key: Key, under: str | None = None, kinds: str | None = None
    ) -> list[str]:
        return await self._players.names(key, under)

    async def write_everywhere(self, on_store: ForPlayers, on_boards: ForPlayers) -> None:
        await self._players.write_everywhere(on_store, on_boards)

    async def forget(self, key: Key) -> None:
        await self._players.forget(key)

    async def tidy(self, board: Definition, limit: int) -> int:
        return await self._players.tidy(board, limit)

    @property
    def _players(self) -> PlayerBoards:
        return PlayerBoards(self, self._space)

    async def drop(self, name: str) -> bool:
        space = self._space
        final = None
        with suppress(Damaged):  # This checks its format, and lists what a swap has left unlisted.
            final = await self.define(final_name(name))
        keys, changes = space.board_keys(name), space.key(name, "changes")
        news = announcement(Defined(name, "dropped"))
        found = left = await space.link.run(scripts.DROP, [*keys, changes], (b"", b"?", b""))
        while left:
            # A board without periods has one table, which goes even if its record is lost.
            table_space, members = left[0], [b"@P" + bytes(8), *left[1:]]
            tables = [
                key
                for member in members
                for key in space.table_keys(name, table_space.decode(), member[9:-1].decode())
            ]
            arguments = (b"", table_space, news, *members)
            left = await space.link.run(scripts.DROP, [*keys, *tables, changes], arguments)
        await self._list(listing(name).absent())
        if (await self._define(scripts.FIND, name, b"find"))[0]:  # Created again meanwhile.
            await self._list(listing(name))
        if STAGED not in name or not final:
            await self._players.forget_dropped(final_name(name))
        return bool(found)

    async def swap(
        self, boards: Sequence[tuple[Definition, Definition | None]], pause: Record | None = None
    ) -> None:
        space = self._space
        keys = [space.key(boards[0][0].name, "spare")]
        ids: list[Argument] = []
        for staged, old in boards:
            keys += space.board_keys(staged.name) + space.board_keys(final_name(staged.name))
            born = old.born if old and old.rules.means_as(staged.rules) else staged.born
            ids += staged.handle.id, old.handle.id if old else b"", born
        guard = codec.record_bytes(STORE.rules.layout, pause) if pause else b""
        keys.append(space.key(boards[0][0].name, "changes"))
        news = announcement(*(Defined(final_name(new.name), "replaced") for new, _ in boards))
        if not await space.link.run(scripts.SWAP, keys, (b"", guard, news, *ids)):
            raise GuardFailed

    def hold(self, name: str) -> AbstractAsyncContextManager[bool]:
        return Hold(self._space, name).taken()

    def watch(self, family: str, watcher: str, bounded: bool = False) -> RedisWatch:
        return RedisWatch(self._space, family, watcher, bounded)

    async def is_same_store(self, other: Backend) -> bool:
        """One Redis has many addresses, so put a record in this one and look in the other."""
        if not isinstance(other, RedisBackend):
            return False
        probe = Record(LISTED, f"\0probe-{os.urandom(12).hex()}", STAGED)
        try:
            await self._list(probe)
            return (await other.fetch(Scope(STORE), [probe])).records == [probe]
        finally:
            await self._list(probe.absent())

    async def back_up(self, path: str) -> bool:
        return False

    async def close(self) -> None:
        await self._space.link.close()
