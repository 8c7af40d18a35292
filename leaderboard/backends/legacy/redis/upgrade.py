"""Upgrades a store in place, in steps that can be repeated.

The store gets the present format first, so that no earlier release connects again. Until the last
step has ended, the key `upgrading` names the next one, and whoever connects carries on from there.
"""

from itertools import count, pairwise

from leaderboard.backends.contract import STAGED, STORE, Scope, final_name
from leaderboard.backends.diagnostics import LONG_WAIT, logger, note_long_wait
from leaderboard.backends.legacy.redis.bans import BansUpgrade
from leaderboard.backends.legacy.redis.format1 import Format1
from leaderboard.backends.legacy.redis.keyspace import EarlierKeyspace
from leaderboard.backends.operations import PutRecords
from leaderboard.backends.records import PROFILE, name_records
from leaderboard.backends.redis import codec, scripts
from leaderboard.backends.redis.backend import RedisBackend
from leaderboard.backends.redis.keyspace import Keyspace
from leaderboard.backends.redis.scripts import FREES, Script
from leaderboard.rules.errors import StoreError
from leaderboard.rules.names import names_in_json
from leaderboard.rules.times import SECOND

QUIET = 2 * SECOND  # For this long no process of an earlier release may have written.
PERIODS_A_CALL = 200

_NEXT_STEP = Script("upgrade_step", FREES)
_RENAME_BOARD = Script("upgrade_board", FREES)
_RENAME_TABLES = Script("upgrade_tables", FREES)


class Upgrade:
    def __init__(self, space: Keyspace) -> None:
        self._space = space
        self._backend = RedisBackend(space)
        self._earlier = EarlierKeyspace(space)
        self._format_1 = Format1(self._earlier)

    async def run(self) -> None:
        for tenths in count():
            async with self._backend.hold(":upgrade") as held:
                if held:
                    await self._take_steps()
                    return
            if tenths == 10 * LONG_WAIT:
                note_long_wait(self._space.link.label, "another process to upgrade it")
            await self._space.sleep(0.1)

    async def _take_steps(self) -> None:
        version, _ = await self._space.store_format()
        if version < codec.FORMAT:
            await self._require_quiet(version)
        steps = {
            b"1": self._format_1.upgrade_store,
            b"2": self._convert_format_2,
            b"index": self._index_players,
            b"names": self._index_names_again,
        }
        following: dict[bytes, bytes] = dict(pairwise([b"", *steps, b"%d" % codec.FORMAT]))
        step = b""
        while step := await self._space.link.run(
            _NEXT_STEP, self._space.format_keys(), (b"", codec.FORMAT, step, following[step])
        ):
            logger.info("Upgrading %r: step %s", self._space.link.label, step.decode())
            await steps[step]()
        if version < codec.FORMAT:
            logger.info("Upgraded %r from format %d", self._space.link.label, version)

    async def _convert_format_2(self) -> None:
        await self._rename(STORE.name)  # Now no earlier process can add a board to its list.
        for name in await _all_names(self._backend):
            # Format 2 converted a board that the first release was creating only when it met it.
            await self._format_1.upgrade_board(name)
            await self._rename(name)
        await BansUpgrade(self._space).write_lifts(await _all_names(self._backend))

    async def _index_names_again(self) -> None:
        """Format 2 had only the first of a name's spellings."""
        async for page in self._backend.records(Scope(STORE), PROFILE):
            names = [new for old in page for new in name_records(old.key, names_in_json(old.value))]
            if names:
                await self._backend.write([(Scope(STORE), PutRecords(names))])

    async def _index_players(self) -> None:
        """A step of its own, as the lifts cannot be found once the copies of the bans are gone."""
        await BansUpgrade(self._space).index_players(await _all_names(self._backend))

    async def _rename(self, name: str) -> None:
        space, earlier, run = self._space, self._earlier, self._space.link.run
        meta, lists = space.board_keys(name)
        if name == STORE.name or await self._has_earlier_keys(name):
            keys = [*earlier.board_keys(name), meta, lists, earlier.named_key("hold", name)]
            if not await run(_RENAME_BOARD, keys, (b"", codec.FORMAT, int(name == STORE.name))):
                raise self._busy()
        if name == STORE.name or not await self._exists(meta, lists):
            return
        table_space = await earlier.command(b"HGET", meta, b"space")
        if table_space is None:  # Format 1 had none, and a damaged board has it in its lists.
            marks = await earlier.command(b"ZRANGEBYLEX", lists, b"[#", b"($")
            table_space = b"".join(marks)[1:]
        # A board without periods has one table, which is renamed even if its record is lost.
        members = [b"@P" + bytes(8)]
        while members:
            tables = [(name, table_space.decode(), member[9:-1].decode()) for member in members]
            keys = [
                key
                for table in tables
                for pair in zip(earlier.table_keys(*table), space.table_keys(*table), strict=True)
                for key in pair
            ]
            await run(_RENAME_TABLES, keys, (b"",))
            members = await earlier.command(
                b"ZRANGEBYLEX", lists, b"(" + members[-1], b"(@Q", b"LIMIT", 0, PERIODS_A_CALL
            )

    async def _has_earlier_keys(self, name: str) -> bool:
        """Where the last braces are hashed, a name may be listed whose keys could not be made."""
        return await self._exists(*self._earlier.board_keys(name))

    async def _exists(self, *keys: bytes) -> bool:
        return bool(await self._space.link.run(scripts.READ_COMMAND, keys, (b"", b"EXISTS", *keys)))

    async def _require_quiet(self, version: int) -> None:
        """Redis cannot say who is connected to a store, but it shows who writes or holds."""
        if version == 1:
            names = await self._format_1.listed_names()
        else:
            names = [STORE.name, *await _all_names(self._format_1)]
        for name in names:
            await self._require_one_slot(name)
        states = await self._states(names)
        now = self._space.server_clock.readings()[0]
        times = [time for state in states if state for time in codec.CLOCKS.unpack_from(state)]
        if recent := [time for time in times if now - QUIET < time < now + SECOND]:
            await self._space.sleep((max(recent) + QUIET - now) / SECOND)
            if states != await self._states(names):
                raise self._busy()
        for name in names if version == 1 else ():
            async for channel in self._format_1.hold_channels(name):
                await self._require_no_listener(self._earlier.board_keys(name)[0], channel)
        builders = [":" + name.partition(STAGED)[2][:-1] for name in names if STAGED in name]
        for name in {":upgrade", *names, *builders}:
            hold = self._earlier.named_key("hold", name)
            if channel := await self._earlier.command(b"HGET", hold, b"channel"):
                await self._require_no_listener(hold, channel)

    async def _states(self, names: list[str]) -> list[bytes | None]:
        metas = [self._earlier.board_keys(name)[0] for name in names]
        return [await self._earlier.command(b"HGET", meta, b"state") for meta in metas]

    async def _require_no_listener(self, key: bytes, channel: bytes) -> None:
        asking = (b"", b"PUBSUB", b"SHARDNUMSUB", channel)
        if (await self._space.link.run(scripts.READ_COMMAND, [key], asking))[1]:
            raise self._busy()

    async def _require_one_slot(self, name: str) -> None:
        """For keys that were imported into a service that hashes their last braces."""
        if not await self._has_earlier_keys(name):
            return
        try:
            await self._exists(self._earlier.board_keys(name)[0], self._space.board_keys(name)[0])
        except StoreError as error:
            if "CROSSSLOT" not in str(error):
                raise
            raise StoreError(
                f"{self._backend} cannot rename the keys of board {name!r}, which an earlier "
                "release stored. Open the store with readonly=True, and copy it to another prefix"
            ) from error

    def _busy(self) -> StoreError:
        return StoreError(
            f"a process of an earlier release is writing to {self._backend}. Stop those first: "
            "this release upgrades the store, which the earlier one then refuses"
        )


async def _all_names(backend: RedisBackend) -> list[str]:
    """A crash just after a swap leaves only the staged name of a board listed."""
    staged = await backend.names(STAGED)
    staged = [name for name in staged if name != STAGED]  # Not the probe of `is_same_store`.
    return sorted({*await backend.names(), *staged, *map(final_name, staged)})
