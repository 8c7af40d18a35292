"""A store: named boards, profiles, and what applies to all boards at once."""

import os
from collections.abc import Coroutine, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any, Self, TypedDict, Unpack
from zoneinfo import ZoneInfo

from leaderboard.api import dumps, transfer
from leaderboard.api.address import Address, PeriodAddress, Session, Timeline, in_time
from leaderboard.api.boards import AsyncBoard
from leaderboard.api.periods import AsyncPeriodicBoard
from leaderboard.api.writes import check_submission, time_of, to_result
from leaderboard.backends.contract import CHUNK, Mark, Write, unknown_board
from leaderboard.backends.opening import open_backend
from leaderboard.rules.calendars import KeyFunction
from leaderboard.rules.errors import InvalidInput, RulesMismatch, UnknownBoard, shown
from leaderboard.rules.records import KEEP, Result, Submission, SubmitOptions
from leaderboard.rules.ruleset import Kind, RankingRules, Rules
from leaderboard.rules.times import Clock, Duration, When, check_duration
from leaderboard.rules.values import (
    Key,
    Score,
    check_any_key,
    check_board_name,
    check_keys,
    decode_data,
    encode_data,
    family,
)

DEFAULT_TOKEN_TTL = timedelta(hours=24)


class StoreOptions(TypedDict, total=False):
    clock: Clock | None
    token_ttl: Duration
    readonly: bool
    sync: bool
    prefix: str
    timeout: Duration
    replicas: int | None


class PeriodicRules(RankingRules, total=False):
    cycle: str | timedelta | KeyFunction
    tz: str | ZoneInfo
    week_start: str
    start: When | None
    keep: int | None
    settles: bool


class RollingRules(RankingRules, total=False):
    window: Duration
    step: Duration


async def open_session(
    target: Any, on_loop: bool, token_ttl: Duration = DEFAULT_TOKEN_TTL, **options: Any
) -> Session:
    ttl = check_duration(token_ttl, "token_ttl")
    backend = await open_backend(target, on_loop=on_loop, **options)
    return Session(backend, ttl, options.get("readonly", False), on_loop)


class AsyncStore:
    """Named boards in memory, in a file or on Redis."""

    def __init__(self, session: Session, functions: dict[str, KeyFunction] | None = None) -> None:
        self._session = session
        self._backend = session.backend
        self._addresses: dict[str, Address] = {}  # Spares `submit` a round trip for each board.
        self._functions = {} if functions is None else functions

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._backend}>"

    async def board(self, name: str, **rules: Unpack[RankingRules]) -> AsyncBoard:
        """Create or open a board. A rule that differs from the stored one raises RulesMismatch."""
        return AsyncBoard(await self._open(name, "plain", rules))

    async def periodic(self, name: str, **rules: Unpack[PeriodicRules]) -> AsyncPeriodicBoard:
        """Create or open a board that starts afresh with each period of its `cycle`."""
        return AsyncPeriodicBoard(await self._open(name, "periodic", rules))

    async def rolling(self, name: str, **rules: Unpack[RollingRules]) -> AsyncBoard:
        """Create or open a board that counts the last `window` of time, moving a `step` at once."""
        return AsyncBoard(await self._open(name, "rolling", rules))

    def __getitem__(self, name: str) -> Coroutine[Any, Any, AsyncBoard]:
        return self.open(name)

    async def open(self, name: str) -> AsyncBoard:
        """Open a board of whatever kind, or raise UnknownBoard. `store[name]` is the same."""
        address = await self._find(name)
        return AsyncPeriodicBoard(address) if address.rules.cycle else AsyncBoard(address)

    async def _find(self, name: str) -> Address:
        rules = await self._backend.open(check_board_name(name), None)
        if rules is None:
            self._addresses.pop(name, None)
            raise unknown_board(name)
        return self._address(name, rules)

    async def _open(self, name: str, kind: Kind, wanted: Mapping[str, object]) -> Address:
        name = check_board_name(name)
        stored = await self._backend.open(name, None)
        if stored is None:
            rules = Rules.of(wanted)
            if rules.kind != kind:
                raise InvalidInput(_WRONG_KIND[kind])
            if self._session.readonly:
                raise unknown_board(name)
            stored = await self._backend.open(name, rules) or rules
        stored.require(name, kind, wanted)
        if callable(function := wanted.get("cycle")):
            self._functions[name] = function
            self._addresses.pop(name, None)
        return self._address(name, stored)

    def _address(self, name: str, rules: Rules) -> Address:
        address = self._addresses.get(name)
        if address is None or (address.rules is not rules and address.rules != rules):
            if rules.cycle:
                timeline = Timeline(name, rules, self._functions.get(name))
                address = PeriodAddress(self._session, name, rules, timeline)
            else:
                address = Address(self._session, name, rules)
            self._addresses[name] = address
        return address

    async def boards(self) -> list[str]:
        """The names of all boards, in order."""
        return sorted(await self._backend.names())

    async def drop(self, name: str) -> bool:
        """Delete a board with all of its periods, marks and tokens. Says whether it was there."""
        self._session.require_writable()
        self._addresses.pop(check_board_name(name), None)
        self._functions.pop(name, None)
        return await self._backend.drop(name)

    async def submit(
        self,
        key: Key,
        scores: Mapping[str, Score | Submission],
        **options: Unpack[SubmitOptions],
    ) -> dict[str, Result]:
        """Submit for one player to several boards of one family: to all of them, or to none.

        The options are those of a board's `submit`, and a Submission's own come first.
        Each board takes those of the shared `segments` that it has.
        """
        self._session.require_writable()
        if not isinstance(scores, Mapping) or len(scores) > CHUNK:
            raise InvalidInput(f"scores must map up to {CHUNK} boards to scores: {shown(scores)}")
        known = self._addresses
        families = {family(name if name in known else check_board_name(name)) for name in scores}
        if len(families) > 1:
            raise InvalidInput(
                "boards submitted to together must share a name up to the first ':', "
                f"as 'arena:all' and 'arena:weekly' do; these have {shown(sorted(families))}"
            )
        try:
            addresses = [known.get(name) or await self._find(name) for name in scores]
            return await self._submit(addresses, key, scores, options)
        except (RulesMismatch, UnknownBoard):  # Another process may have replaced a board.
            addresses = [await self._find(name) for name in scores]
            return await self._submit(addresses, key, scores, options)

    async def _submit(
        self,
        addresses: list[Address],
        key: Key,
        scores: Mapping[str, Score | Submission],
        options: SubmitOptions,
    ) -> dict[str, Result]:
        if not addresses:
            return {}
        segments = options.get("segments")
        for name in segments if segments and isinstance(segments, Mapping) else ():
            if not any(name in address.rules.segments for address in addresses):
                raise InvalidInput(f"none of these boards has the segment {shown(name)}")
        writes = [_write_for(each, key, scores[each.name], options) for each in addresses]
        times = list(zip(addresses, map(time_of, writes), strict=True))
        outcomes = await in_time(
            lambda: self._backend.submit([each.scope(at) for each, at in times], writes, True)
        )
        return {
            address.name: to_result(address.rules.layout, outcome)
            for address, outcome in zip(addresses, outcomes, strict=True)
        }

    async def set_profile(self, key: Key, profile: Any) -> None:
        """Keep JSON about a player, once for all boards. None removes it."""
        self._session.require_writable()
        await self._backend.set_profile(check_any_key(key), encode_data(profile, "profile"))

    async def profiles(self, keys: Iterable[Key]) -> dict[Key, Any]:
        """The profiles of those players that have one."""
        wanted = check_keys(keys, check_any_key)
        texts = await self._backend.profiles(wanted)
        return {key: decode_data(text) for key, text in zip(wanted, texts, strict=True) if text}

    async def hide(self, key: Key) -> None:
        """Hide a player on every board, also on those created later."""
        await self._mark(key, "hide")

    async def unhide(self, key: Key) -> None:
        """Remove a player's hidden mark from every board."""
        await self._mark(key, "unhide")

    async def erase(self, key: Key) -> None:
        """Remove every trace of a player: entries in all periods, tokens, marks and the profile."""
        await self._mark(key, "erase")

    async def _mark(self, key: Key, mark: Mark) -> None:
        self._session.require_writable()
        await self._backend.mark(None, check_any_key(key), mark)

    async def backup(self, path: str | os.PathLike[str]) -> None:
        """Write everything to a new file, which `connect` opens. The store stays in use."""
        await transfer.back_up(self._session, os.fspath(path))

    async def copy_to(
        self, target: "AsyncStore", **options: Unpack[transfer.TransferOptions]
    ) -> list[str]:
        """Copy boards, profiles and hidden marks to another store without loss; return the names.

        boards: the names to copy; by default all.
        overwrite: replace the target's boards and profiles. Otherwise a board that it has is
            refused before any write, and a profile that it has stays.
        progress: called with each number of entries copied.
        """
        if not isinstance(target, AsyncStore):
            raise InvalidInput(f"copy_to takes a store from connect(), not {type(target).__name__}")
        return await transfer.copy(self._session, target._session, **options)

    async def dump(
        self,
        file: dumps.File,
        *,
        boards: Iterable[str] | None = None,
        progress: transfer.Progress | None = None,
    ) -> list[str]:
        """Write what `copy_to` would copy to a new file or a binary stream; return the names."""
        return await dumps.dump(self._session, file, boards, progress)

    async def load(
        self, file: dumps.File, **options: Unpack[transfer.TransferOptions]
    ) -> list[str]:
        """Read a dump, with the options of `copy_to`. A damaged one changes nothing."""
        return await dumps.load(self._session, file, **options)

    async def close(self) -> None:
        """Release the file or the connections. A client that you supplied stays open."""
        await self._backend.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


_WRONG_KIND = {
    "plain": "use store.periodic for a cycle, and store.rolling for a window",
    "periodic": "a new periodic board needs a cycle, such as cycle='weekly'",
    "rolling": "a new rolling board needs window= and step=, each a timedelta",
}


def _write_for(
    address: Address, key: Key, value: Score | Submission, shared: SubmitOptions
) -> Write:
    if not shared and not isinstance(value, Submission):
        return address.rules.layout.check_key(key), address.rules.layout.head(value), None
    own = value if isinstance(value, Submission) else Submission(score=value)
    if own.key not in (None, key):
        raise InvalidInput(f"the Submission for {address.name!r} is for another player")
    taken: dict[str, Any] = {
        name: option
        for name, option in shared.items()
        if getattr(own, name, None) is (KEEP if name == "data" else None)
    }
    if isinstance(segments := taken.get("segments"), Mapping):
        names = address.rules.segments
        taken["segments"] = {name: segments[name] for name in names if name in segments}
    return check_submission(address, replace(own, key=key, **taken))
