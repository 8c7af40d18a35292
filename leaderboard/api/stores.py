"""A store: named boards, profiles, and what applies to all boards at once."""

import os
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, Self, TypedDict, TypeVar, Unpack

from leaderboard.api import altering, dumps, everywhere, matches, profiles, transfer, undoing
from leaderboard.api.address import ATTEMPTS, Address, address_of, period_kept_changing
from leaderboard.api.boards import AsyncBoard
from leaderboard.api.leagues import AsyncLeague
from leaderboard.api.periods import AsyncPeriodicBoard
from leaderboard.api.session import Session, open_session
from leaderboard.api.staging import Progress, clear_leftovers
from leaderboard.backends.contract import (
    CHUNK,
    STORE,
    ClockMoved,
    Definition,
    Scope,
    unknown_board,
)
from leaderboard.backends.records import HIDDEN, PROFILE, Record
from leaderboard.rules.calendars import KeyFunction
from leaderboard.rules.errors import InvalidInput, RulesMismatch, StoreError, UnknownBoard, shown
from leaderboard.rules.results import Entry, Result, Submission, SubmitOptions
from leaderboard.rules.ruleset import (
    AnyRules,
    Kind,
    LeagueRules,
    PeriodicRules,
    RankingRules,
    RollingRules,
    Rules,
)
from leaderboard.rules.times import SECOND, Clock, Duration
from leaderboard.rules.values import (
    Key,
    Score,
    check_any_key,
    check_board_name,
    check_count,
    check_keys,
    decode_data,
    encode_data,
    family,
)

T = TypeVar("T")


class StoreOptions(TypedDict, total=False):
    clock: Clock | None
    token_ttl: Duration
    readonly: bool
    sync: bool
    prefix: str
    timeout: Duration
    replicas: int | None


async def open_store(target: Any, on_loop: bool, **options: Unpack[StoreOptions]) -> "AsyncStore":
    session = await open_session(target, on_loop, **options)
    if not session.readonly and target != "memory://":
        with suppress(StoreError):  # A store that takes no writes now can still be read.
            await clear_leftovers(session)
    return AsyncStore(session)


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

    async def league(self, name: str, **rules: Unpack[LeagueRules]) -> AsyncLeague:
        """Create or open a periodic board whose players meet in cohorts, and move between tiers."""
        wanted: dict[str, object] = dict(rules)
        if await self._backend.define(check_board_name(name)) is None:
            if not rules.get("tiers"):
                raise InvalidInput("a new league needs cycle=, tiers= and size=")
            wanted.setdefault("update", "add")
        address = await self._open(name, "periodic", wanted)
        if not address.rules.tiers:
            raise RulesMismatch(f"board {name!r} is a periodic board, not a league")
        return AsyncLeague(address)

    async def rolling(self, name: str, **rules: Unpack[RollingRules]) -> AsyncBoard:
        """Create or open a board that counts the last `window` of time, moving a `step` at once."""
        return AsyncBoard(await self._open(name, "rolling", rules))

    def __getitem__(self, name: str) -> Coroutine[Any, Any, AsyncBoard]:
        return self.open(name)

    async def open(self, name: str) -> AsyncBoard:
        """Open a board of whatever kind, or raise UnknownBoard. `store[name]` is the same."""
        address = await self._find(name)
        if address.rules.tiers:
            return AsyncLeague(address)
        return AsyncPeriodicBoard(address) if address.rules.cycle else AsyncBoard(address)

    async def _find(self, name: str) -> Address:
        board = await self._backend.define(check_board_name(name))
        if board is None:
            self._addresses.pop(name, None)
            raise unknown_board(name)
        return self._address(board)

    async def _open(self, name: str, kind: Kind, wanted: Mapping[str, object]) -> Address:
        name = check_board_name(name)
        board = await self._backend.define(name)
        while board is None:
            rules = Rules.of(wanted)
            if rules.kind != kind:
                raise InvalidInput(_WRONG_KIND[kind])
            if self._session.readonly:
                raise unknown_board(name)
            board = await self._backend.define(name, rules)
        board.rules.require(name, kind, wanted)
        if callable(function := wanted.get("cycle")):
            self._functions[name] = function
            self._addresses.pop(name, None)
        return self._address(board)

    def _address(self, board: Definition) -> Address:
        address = self._addresses.get(board.name)
        if address is None or address.board != board:
            function = self._functions.get(board.name)
            address = self._addresses[board.name] = address_of(self._session, board, function)
        return address

    async def alter(self, name: str, **rules: Unpack[AnyRules]) -> AsyncBoard:
        """Change rules of a board in use, and return it. Handles in every process follow.

        It keeps periods, marks, tokens and windows, and loses no concurrent write. The type of key,
        the number of columns, the kind of board and its calendar or step cannot change.
        O(1), unless the entries need a new order or index; writers go on while that is built.
        """
        self._session.require_writable()
        await altering.alter(self._session, check_board_name(name), rules)
        return await self.open(name)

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
        if self._backend.local and (
            fast := matches.send_fast(self._addresses, key, scores, options)
        ):
            return fast
        self._session.require_writable()
        if not isinstance(scores, Mapping) or len(scores) > CHUNK:
            raise InvalidInput(f"scores must map up to {CHUNK} boards to scores: {shown(scores)}")
        values = list(scores.values())
        results = await self._on_boards(
            list(scores),
            lambda boards: matches.send(
                boards, matches.writes_for_one(boards, key, values, options)
            ),
        )
        for address in (
            filter(None, map(self._addresses.get, scores)) if self._backend.local else ()
        ):
            address.for_matches = address.fast_path(address.for_matches)
        return dict(zip(scores, results or (), strict=True))

    async def commit(
        self, submissions: Iterable[Submission], *, token: str | None = None
    ) -> list[Result]:
        """Apply up to 1,000 Submissions, each naming its `board` of one family: all or none.

        The ranks are those before and after the whole commit. It is one round trip on Redis.
        """
        self._session.require_writable()
        items = (
            list(islice(submissions, CHUNK + 1)) if isinstance(submissions, Iterable) else [None]
        )
        named = [each for each in items if isinstance(each, Submission) and each.board is not None]
        if len(named) < len(items) or len(items) > CHUNK:
            raise InvalidInput(f"commit takes up to {CHUNK:,} Submissions, each with its board=")
        results = await self._on_boards(
            [each.board for each in named],
            lambda boards: matches.send(boards, matches.writes_of_commit(boards, named, token)),
        )
        return results or []

    async def void(self, family: str, key: Key, *, token: str) -> dict[str, Result]:
        """Void a submit on every board of a family that has it in its history, atomically."""
        return await self._void(family, key, token, True)

    async def unvoid(self, family: str, key: Key, *, token: str) -> dict[str, Result]:
        """Let a voided submit count again on every board of a family."""
        return await self._void(family, key, token, False)

    async def _void(self, name: str, key: Key, token: str, voided: bool) -> dict[str, Result]:
        self._session.require_writable()
        key, (chosen, missing) = check_any_key(key), undoing.choice(None, token)
        boards = [
            await self._backend.define(each)
            for each in await self._backend.names(family(check_board_name(name)))
        ]
        names = [
            each.name
            for each in boards
            if each and each.rules.history and each.rules.keys is type(key)
        ]
        results = await self._on_boards(
            sorted(names), lambda found: undoing.void(found, key, chosen, voided)
        )
        if not results:
            raise missing
        return results

    async def _on_boards(
        self, names: list[Any], act: Callable[[list[Address]], Awaitable[T]]
    ) -> T | None:
        """Act on boards of one family, and again if they or the period changed meanwhile."""
        known = self._addresses
        families = {
            family(name if type(name) is str and name in known else check_board_name(name))
            for name in names
        }
        if len(families) > 1:
            raise InvalidInput(
                "boards submitted to together must share a name up to the first ':', "
                f"as 'arena:all' and 'arena:weekly' do; these have {shown(sorted(families))}"
            )
        if not names:
            return None
        addresses = [known.get(name) or await self._find(name) for name in names]
        for attempts_left in range(ATTEMPTS, -1, -1):
            try:
                return await act(addresses)
            except ClockMoved:
                pass
            except (RulesMismatch, UnknownBoard, InvalidInput):
                # Another process may have altered or replaced a board, or the time was misjudged.
                before, now = [each.board for each in addresses], self._backend.now()
                found = {name: await self._find(name) for name in set(names)}
                addresses = [found[name] for name in names]
                same_time = abs(self._backend.now() - now) < 2 * SECOND
                if not attempts_left or (
                    same_time and before == [each.board for each in addresses]
                ):
                    raise
        raise period_kept_changing()

    async def set_profile(self, key: Key, profile: Any) -> None:
        """Keep JSON about a player, once for all boards. None removes it."""
        self._session.require_writable()
        await profiles.put(self._session, {check_any_key(key): encode_data(profile, "profile")})

    async def find(self, text: str, limit: int = 20) -> list[Key]:
        """Players whose profile's `name` or `display_name` has a word that starts with the text.

        Whole names come first. Letter case and accents do not matter. O(log n + limit).
        """
        if not isinstance(text, str):
            raise InvalidInput(f"find takes text, not {shown(text)}")
        plain = text[:1000].encode(errors="replace").decode()
        return await profiles.find(self._session, plain, check_count(limit, "limit"))

    async def profiles(self, keys: Iterable[Key | Entry]) -> dict[Key, Any]:
        """The profiles of those players that have one."""
        wanted = [
            Record(PROFILE, key)
            for key in check_keys(
                keys, lambda one: check_any_key(one.key if isinstance(one, Entry) else one)
            )
        ]
        found = (await self._backend.fetch(Scope(STORE), wanted)).records
        return {record.key: decode_data(record.value) for record in found if record.value}

    async def hide(self, key: Key) -> None:
        """Hide a player on every board, also on those created later."""
        self._session.require_writable()
        await everywhere.put_hidden(self._session, [Record(HIDDEN, check_any_key(key))])

    async def unhide(self, key: Key) -> None:
        """Remove a player's hidden mark from every board."""
        self._session.require_writable()
        await everywhere.put_hidden(self._session, [Record(HIDDEN, check_any_key(key)).absent()])

    async def erase(self, key: Key) -> None:
        """Remove every trace of a player: entries in all periods, tokens, marks and the profile."""
        self._session.require_writable()
        await everywhere.erase(self._session, check_any_key(key))

    async def backup(self, path: str | os.PathLike[str]) -> None:
        """Write everything, each family as of one moment, to a new file that `connect` opens."""
        await transfer.back_up(self._session, os.fspath(path))

    async def copy_to(
        self, target: "AsyncStore", **options: Unpack[transfer.TransferOptions]
    ) -> list[str]:
        """Copy boards, profiles and hidden marks to another store without loss; return the names.

        Each family is copied as it was at one moment, and each board appears whole or not at all.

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
        progress: Progress | None = None,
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
