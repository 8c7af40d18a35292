"""A store: named boards, profiles, and what applies to all boards at once."""

import os
from collections.abc import Coroutine, Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, Self, TypeVar, Unpack, cast

from leaderboard.api.address import Address
from leaderboard.api.board import AsyncBoard
from leaderboard.api.copies import alter, clone, dump, move, transfer
from leaderboard.api.copies.dump import File
from leaderboard.api.copies.stage import Progress
from leaderboard.api.directory import Directory
from leaderboard.api.features import (
    across_boards,
    hiding,
    history,
    matches,
    merge,
    name_index,
    player_export,
    players,
)
from leaderboard.api.features.leagues import AsyncLeague
from leaderboard.api.features.periods import AsyncPeriodicBoard
from leaderboard.api.handles import HandleCache
from leaderboard.api.session import Session
from leaderboard.backends.contract import CHUNK
from leaderboard.backends.diagnostics import logger
from leaderboard.backends.records import HISTORY
from leaderboard.rules.calendars import KeyFunction
from leaderboard.rules.errors import InvalidInput, RulesMismatch, UnknownBoard, shown
from leaderboard.rules.keywords import (
    AnyRules,
    LeagueRules,
    PeriodicRules,
    RankingRules,
    RollingRules,
)
from leaderboard.rules.merge import check_pair
from leaderboard.rules.names import SearchText
from leaderboard.rules.results import Entry, Result, Submission, SubmitOptions
from leaderboard.rules.values import (
    Key,
    Score,
    check_any_key,
    check_board_name,
    check_count,
    check_keys,
    check_prefix,
    decode_data,
    encode_data,
    family,
    family_of_prefix,
)

B = TypeVar("B", bound=AsyncBoard)


class AsyncStore:
    """Named boards in memory, in a file or on Redis. Safe to share between threads.

    In the costs, N is the number of players on a board. Round trips are those to Redis.
    """

    def __init__(self, session: Session, functions: dict[str, KeyFunction] | None = None) -> None:
        self._session = session
        self._backend = session.backend
        self._directory = Directory(session, {} if functions is None else functions)
        self._handles: HandleCache[str, AsyncBoard] = HandleCache()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._backend}>"

    async def board(self, name: str, **rules: Unpack[RankingRules]) -> AsyncBoard:
        """Create or open a board. A rule that differs from the stored one raises RulesMismatch.

        Rules that are left out are those stored. Boards whose `name`s agree up to the first ":"
        are a family, and can be written together. Durations are timedeltas or seconds.

        Rules, with the default first:
        - `order`: "high" or "low" wins; or a tuple of them, for tuple scores.
        - `update`: a player's next score counts if "best", will "replace", or will "add".
        - `ties`: the "earliest", the "latest" or the lowest "key" is first on equal scores.
        - `ranks`: ties are numbered "ordinal" 1234, "competition" 1224 or "dense" 1223.
        - `keys`: str or int.
        - `segments`: (), or names such as ("country",), each of whose values is ranked apart.
        - `cap`: None, or keep only the best so many. Not with "add", segments or history.
        - `parts`: None; or a score is the sum of a player's best so many parts, or of "all".
        - `token_ttl`: the store's, or how long a submit's token is remembered.
        - `history`: None, or how long each submit is kept, so that it can be voided.
        - `feed`: None, or how long each change of a score is kept, for `changes`.
        - `min_score`, `max_score`: None, or refuse a submit whose first column lies outside.
        - `opens`, `closes`: None, or when submits start and stop: aware datetimes or Unix seconds.
        - `late`: None, or how long after `closes` a submit whose `at` lies before it still counts.
        - `attempts`: None, or how many submits each player has.
        - `settles`: False, or True if `settle` will be used.
        - `teams`: None, or the segment whose values are ranked too, by their players' sum.
        - `team_best`: None, or count only each team's best so many players.

        O(1), one round trip to open and a few to create.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> race = await store.board("race", order=("high", "low"))
        >>> await race.submit_many({"ana": (100, 40), "bo": (100, 35)})
        2
        >>> await race.rank("bo")
        1
        """
        return self._handle(await self._directory.open(name, "plain", rules), AsyncBoard)

    async def periodic(self, name: str, **rules: Unpack[PeriodicRules]) -> AsyncPeriodicBoard:
        """Create or open a board that starts afresh with each period of its `cycle`.

        - `cycle`: "minute", "hourly", "daily", "weekly", "monthly" or "yearly"; a timedelta; a
          list of the moments between which seasons lie; or a function from local datetime to key,
          which must be given at every open.
        - `tz`: the IANA zone in which periods turn; "UTC".
        - `week_start`: the first day of a weekly period; "monday".
        - `start`: for a timedelta cycle, an aware datetime at which a period starts.
        - `keep`: how many periods to keep, the current one included; all.

        The `name` and these rules are as in `board`: `order`, `update`, `ties`, `ranks`, `keys`,
        `segments`, `cap`, `parts`, `token_ttl`, `history`, `feed`, `min_score`, `max_score`,
        `opens`, `closes`, `late`, `attempts`, `settles`, `teams` and `team_best`. Attempts count in
        each period.

        O(1), one round trip to open and a few to create.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> daily = await store.periodic("arena:daily", cycle="daily", tz="Asia/Tokyo")
        >>> (await daily.submit("ana", 30, at=1_700_000_000)).period
        '2023-11-15'
        """
        address = await self._directory.open(name, "periodic", rules)
        return self._handle(address, AsyncPeriodicBoard)

    async def league(self, name: str, **rules: Unpack[LeagueRules]) -> AsyncLeague:
        """Create or open a periodic board whose players meet in cohorts, and move between tiers.

        - `tiers`: their names, from the lowest, where players start.
        - `size`: players in a cohort, up to 1,000; a number, or one for each tier.
        - `promote`, `demote`: how many of a full cohort go up and down, likewise; none.
        - `promote_from`: None, or the first column that a player needs, or better, to go up.
        - `cycle`, `tz`, `week_start`, `start`, `keep`: as in `periodic`, but no cycle function.

        The `name` and these rules are as in `board`: `order`, `update`, `ties`, `ranks`, `keys`,
        `segments`, `cap`, `parts`, `token_ttl`, `history`, `feed`, `min_score`, `max_score`,
        `opens`, `closes`, `late`, `attempts`, `settles`, `teams` and `team_best`. Here the default
        update is "add", a cap is refused, and `late` also follows the end of each period.

        O(1), two round trips to open and a few to create.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> league = await store.league("xp", cycle="weekly", tiers=("tin", "gold"), size=2)
        >>> await league.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> (await league.cohort("cy")).id
        'tin-2'
        """
        wanted: dict[str, object] = dict(rules)
        if await self._backend.define(check_board_name(name)) is None:
            if not rules.get("tiers"):
                raise InvalidInput("a new league needs cycle=, tiers= and size=")
            wanted.setdefault("update", "add")
        address = await self._directory.open(name, "periodic", wanted)
        if not address.rules.tiers:
            raise RulesMismatch(f"board {name!r} is a periodic board, not a league")
        return self._handle(address, AsyncLeague)

    async def rolling(self, name: str, **rules: Unpack[RollingRules]) -> AsyncBoard:
        """Create or open a board that counts the last `window` of time, moving a `step` at once.

        - `window`: how far back scores count, as a timedelta or seconds; up to 20,000 whole steps.
        - `step`: at least a second. Steps align to the Unix epoch.

        The `name` and these rules are as in `board`: `order`, `update`, `ties`, `ranks`, `keys`,
        `segments`, `cap`, `parts`, `token_ttl`, `history`, `feed`, `min_score`, `max_score`,
        `opens`, `closes`, `late`, `attempts`, `settles`, `teams` and `team_best`. Here a cap, parts
        and settling are refused.

        O(1), one round trip to open and a few to create. The first call after a step expires
        retires it, in proportion to the step's players.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> last7 = await store.rolling("arena:7d", window=7 * 86_400, step=3600, update="add")
        >>> await last7.submit_many([("ana", 10), ("ana", 5)])
        2
        >>> await last7.score("ana")
        15
        """
        return self._handle(await self._directory.open(name, "rolling", rules), AsyncBoard)

    def __getitem__(self, name: str) -> Coroutine[Any, Any, AsyncBoard]:
        return self.open(name)

    async def open(self, name: str) -> AsyncBoard:
        """Open the board `name`, of whatever kind, or raise UnknownBoard, as `store[name]` does.

        A type checker sees a plain board; `periodic(name)` and `league(name)` say more.
        O(1), one round trip.
        """
        board = self._handles.get(name) if type(name) is str else None
        if board is None or not board._fast.is_current():
            board = self._handle(await self._directory.find(name))
        return board

    def _handle(self, address: Address, kind: type[B] | None = None) -> B:
        """The handle that was last given out for this definition of a board, or a new one."""
        rules, name = address.rules, address.board.name
        usual = AsyncLeague if rules.tiers else AsyncPeriodicBoard if rules.cycle else AsyncBoard
        if kind and kind is not usual:
            return kind(address)
        board = self._handles.get(name)
        if board is None or board._address is not address:
            board = self._handles.keep(name, usual(address))
        with suppress(InvalidInput):  # Its cycle function may not have been supplied.
            board._renew_fast_path()
        return cast(B, board)

    async def alter(self, name: str, **rules: Unpack[AnyRules]) -> AsyncBoard:
        """Change rules of the board `name` while it is in use, and return it.

        It keeps periods, marks, tokens and windows, and loses no concurrent write. Handles in every
        process follow. The rules are those of `board`, `periodic`, `league` and `rolling`.

        - O(1), a few round trips: `update`, `token_ttl`, `history`, `feed`, `min_score`,
          `max_score`, `opens`, `closes`, `late`, `attempts`, `settles`, `keep`, `window`, `size`,
          `promote`, `demote`, `promote_from`, more `tiers`, the moments of a `cycle` that lie
          ahead, and what the next item leaves out. A longer `keep`, `window` or `history` first
          deletes what has expired, and `history=None` then deletes the history.
        - O(N log N), as the board is built anew while writers go on: `order`, `ties`, `ranks` to or
          from "dense", a lower `cap`, `parts`, `teams`, `team_best`, `segments` other than one
          added at the end, and a rolling board's `update`.
        - Refused: `keys`, any other `cycle`, `tz`, `week_start`, `start`, `step`, the number of
          columns, the kind of board, whether there are `parts`, and taking a tier away.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> board = await store.alter("arena", order="low")
        >>> await board.rank("cy")
        1
        """
        self._session.require_writable()
        await alter.alter(self._session, check_board_name(name), rules)
        return await self.open(name)

    async def boards(self, prefix: str = "") -> list[str]:
        """The names of the boards that start with `prefix`, in order.

        O(B log B) and a round trip for each 1,000 of B boards: all, or the family that it names.
        """
        names = await self._backend.names(family_of_prefix(check_prefix(prefix)))
        return sorted(name for name in names if name.startswith(prefix))

    async def drop(self, name: str) -> bool:
        """Delete the board `name` with its periods, marks and tokens. Says whether it was there.

        At most O(its entries); on Redis O(its family's players), with a few round trips for each
        500 of them, and one for each 200 periods.
        """
        self._session.require_writable()
        self._directory.forget(check_board_name(name))
        self._handles.pop(name, None)
        if dropped := await self._session.drop(name):
            logger.info("Dropped board %r from %r", name, str(self._backend))
        return dropped

    async def submit(
        self,
        key: Key,
        scores: Mapping[str, Score | Submission],
        *,
        skip_closed: bool = False,
        **options: Unpack[SubmitOptions],
    ) -> dict[str, Result | Any]:
        """Submit for one player to several boards of one family: to all of them, or to none.

        `scores` maps boards' names to scores or Submissions. The options are those of a board's
        `submit`: `update`, `at`, `data`, `segments`, `token`, `only`, `expect`, `overtaken` and
        `part`. A Submission's own come first. Each board takes those of the shared segments that it
        has, and a shared part if it has parts.
        With `skip_closed`, a board that would raise BoardClosed is left out, with None as result.

        O(log N) for each board, one round trip. Counting attempts, or taking a seat, reads first.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> overall = await store.board("arena:all")
        >>> weekly = await store.periodic("arena:weekly", cycle="weekly")
        >>> results = await store.submit("ana", {"arena:all": 5, "arena:weekly": 5}, token="m81")
        >>> {name: result.rank for name, result in results.items()}
        {'arena:all': 1, 'arena:weekly': 1}
        """
        results = matches.submit_fast(self._directory.known, key, scores, options)
        return results or await self._submit(key, scores, options, skip_closed)

    async def _submit(
        self,
        key: Key,
        scores: Mapping[str, Score | Submission],
        options: SubmitOptions,
        skip_closed: bool,
    ) -> dict[str, Result | None]:
        self._session.require_writable()
        if not isinstance(scores, Mapping) or len(scores) > CHUNK:
            raise InvalidInput(f"scores must map up to {CHUNK} boards to scores: {shown(scores)}")
        values = list(scores.values())
        results = await self._directory.on_boards(
            list(scores),
            lambda boards: matches.submit_to_boards(boards, key, values, options, skip_closed),
        )
        return dict(zip(scores, results or (), strict=True))

    async def commit(
        self,
        submissions: Iterable[Submission],
        *,
        token: str | None = None,
        skip_closed: bool = False,
    ) -> list[Result | Any]:
        """Apply up to 1,000 `submissions`, each naming its `board` of one family: all or none.

        The ranks are those before and after the whole commit. A `token` makes it apply once.
        With `skip_closed`, those that would raise BoardClosed are left out, with None as result.
        O(log N) for each, one round trip. Counting attempts, or taking a seat, reads first.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> table = await store.board("cup", update="add")
        >>> match = [
        ...     leaderboard.Submission("bo", 1, board="cup"),
        ...     leaderboard.Submission("ana", 3, board="cup"),
        ... ]
        >>> [result.rank for result in await store.commit(match, token="m81")]
        [2, 1]
        """
        if type(submissions) is not list and isinstance(submissions, Iterable):
            submissions = list(islice(submissions, CHUNK + 1))
        results = matches.commit_fast(self._directory.known, submissions, token)
        return results or await self._commit(submissions, token, skip_closed)

    async def _commit(
        self, submissions: Iterable[Submission], token: str | None, skip_closed: bool
    ) -> list[Result | None]:
        self._session.require_writable()
        items = (
            list(islice(submissions, CHUNK + 1)) if isinstance(submissions, Iterable) else [None]
        )
        named = [each for each in items if isinstance(each, Submission) and each.board is not None]
        if len(named) < len(items) or len(items) > CHUNK:
            raise InvalidInput(f"commit takes up to {CHUNK:,} Submissions, each with its board=")
        results = await self._directory.on_boards(
            [each.board for each in named],
            lambda boards: matches.commit(boards, named, token, skip_closed),
        )
        return list(results or ())

    async def void(self, family: str, key: Key, *, token: str) -> dict[str, Result]:
        """Void the submit with this `token` on every board of a `family` that has it, atomically.

        Boards without the rule `history` are passed over; the result names those that changed.
        O(log N + the player's history) and a few round trips for each of their boards.
        """
        return await self._void(family, key, token, True)

    async def unvoid(self, family: str, key: Key, *, token: str) -> dict[str, Result]:
        """Let the voided submit with this `token` count again on every board of a `family`.

        O(log N + the player's history) and a few round trips for each of their boards.
        """
        return await self._void(family, key, token, False)

    async def _void(self, name: str, key: Key, token: str, voided: bool) -> dict[str, Result]:
        self._session.require_writable()
        key, (chosen, missing) = check_any_key(key), history.choice(None, token)
        names = []
        for each in await self._backend.boards_of(key, family(check_board_name(name)), HISTORY):
            with suppress(UnknownBoard):
                rules = (await self._directory.find(each)).rules
                if rules.history and rules.keys is type(key):
                    names.append(each)
        results = await self._directory.on_boards(
            sorted(names), lambda found: history.void(found, key, chosen, voided)
        )
        if not results:
            raise missing
        return results

    async def set_profile(self, key: Key, profile: Any) -> None:
        """Keep a `profile`, any JSON of up to 16 KiB, once for all boards. None removes it.

        O(log profiles), two round trips.
        """
        self._session.require_writable()
        await players.put_profiles(
            self._session, {check_any_key(key): encode_data(profile, "profile")}
        )

    async def find(self, text: str, limit: int = 20) -> list[Any]:
        """Players whose profile's `name` or `display_name` has a word that starts with the `text`.

        At most `limit` keys, the exact name first. Letter case and accents do not matter.
        O(log profiles + limit + namesakes), about five round trips.
        """
        wanted = SearchText(text)
        return await name_index.find_profiles(self._session, wanted, check_count(limit, "limit"))

    async def profiles(self, keys: Iterable[Key | Entry]) -> dict[Any, Any]:
        """The profiles of those players that have one. `keys` may also be entries.

        O(1) for each player, one round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> await store.set_profile("ana", {"name": "Ana"})
        >>> await store.profiles(await board.top())
        {'ana': {'name': 'Ana'}}
        """
        wanted = check_keys(
            keys, lambda one: check_any_key(one.key if isinstance(one, Entry) else one)
        )
        texts = await players.profile_texts(self._session, wanted)
        return {key: decode_data(text) for key, text in texts.items()}

    async def entries(self, key: Key, *, prefix: str = "") -> dict[str, Entry]:
        """The player's entry on each board that has one now, and whose name starts with `prefix`.

        O(log N) and two round trips for each of the player's boards.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> result = await (await store.board("level:1")).submit("ana", 30)
        >>> {name: entry.rank for name, entry in (await store.entries("ana")).items()}
        {'level:1': 1}
        """
        key, prefix = check_any_key(key), check_prefix(prefix)
        return await across_boards.entries(
            self._session, self._directory, key, lambda name: name.startswith(prefix)
        )

    async def export_player(self, key: Key) -> dict[str, Any]:
        """All that `erase` would delete of a player, ready for JSON, and nothing about others.

        O(the player's data). A few round trips for each of their boards, and one for each period.
        """
        return await player_export.export(self._session, self._directory, check_any_key(key))

    async def merge(self, source: Key, into: Key) -> None:
        """Give the player `into` the scores of `source`, as submits with their own times.

        Then `source` is gone. It is atomic for each family; after an error or a crash, repeat it.
        O(log N) for each score. A few round trips for each of the source's boards and periods.
        """
        self._session.require_writable()
        await merge.merge(self._session, self._directory, *check_pair(source, into))

    async def hide(self, key: Key) -> None:
        """Hide a player on every board, also on those created later.

        O(log N) for each of their boards and its periods, and a few round trips. In the process it
        also looks into every other board.
        """
        self._session.require_writable()
        await hiding.ban(self._session, check_any_key(key))

    async def unhide(self, key: Key) -> None:
        """Remove a player's hidden mark from every board.

        O(log N) for each of their boards and its periods, and a few round trips. In the process it
        also looks into every other board.
        """
        self._session.require_writable()
        await hiding.unban(self._session, check_any_key(key))

    async def hidden(self) -> list[Any]:
        """The keys of the players who are hidden store-wide, in order, with integers first.

        O(k log k), one round trip for each 1,000.
        """
        return await hiding.banned(self._session)

    async def erase(self, key: Key, *, keep_hidden: bool = False) -> None:
        """Remove every trace of a player: entries, history, seats, tokens, marks and the profile.

        With `keep_hidden` they stay hidden wherever they are, so that erasing ends no ban.
        O(log N) for each of their boards and its periods, and a few round trips, as `hide`. A file
        is read through once.
        """
        self._session.require_writable()
        await hiding.erase(self._session, check_any_key(key), keep_hidden)

    async def clone(
        self, name: str, new_name: str, *, period: str | None = None, overwrite: bool = False
    ) -> AsyncBoard:
        """Make the frozen plain board `new_name` from one moment of the board `name`; return it.

        It has the order, ties, segments, teams, hidden players and display, but no tokens or
        history. `period` is a period's key, by default the current one's. With `overwrite` it
        replaces a board that has the new name. `unfreeze` makes it live.

        O(N log N), about two round trips for each 1,000 entries. Writers go on.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> result = await board.submit("ana", 30)
        >>> yesterday = await store.clone("arena", "arena:yesterday")
        >>> result = await board.submit("bo", 40)
        >>> await yesterday.rank("ana"), await board.rank("ana")
        (1, 2)
        """
        self._session.require_writable()
        board = await self.open(name)
        if period is not None:
            if not isinstance(board, AsyncPeriodicBoard):
                raise InvalidInput(f"board {name!r} has no periods")
            board = board.period(period)
        await clone.clone(board._address, check_board_name(new_name), overwrite)
        return await self.open(new_name)

    async def backup(self, path: str | os.PathLike[str]) -> None:
        """Write everything, each family as of one moment, to a new file store at `path`.

        O(N log N) for each board, about one round trip for each 1,000 entries. Writers go on.
        """
        await transfer.back_up(self._session, os.fspath(path))

    async def copy_to(
        self, target: "AsyncStore", **options: Unpack[transfer.TransferOptions]
    ) -> list[str]:
        """Copy boards, profiles and hidden marks to the store `target`; return the boards' names.

        Each family is copied as it was at one moment, and each board appears whole or not at all.

        - `boards`: the names to copy; by default all. With it only those boards change, and only
          the profiles of their players are added, where the target has none.
        - `overwrite`: replace the target's boards and profiles. Otherwise a board that it has is
          refused before any write, and a profile that it has stays.
        - `progress`: called with each number of entries copied.

        O(N log N) for each board, about one round trip for each 1,000 entries. Writers go on.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> await store.copy_to(await leaderboard.aio.connect("memory://"))
        ['arena']
        """
        if not isinstance(target, AsyncStore):
            raise InvalidInput(f"copy_to takes a store from connect(), not {type(target).__name__}")
        names = await transfer.copy(self._session, target._session, **options)
        return transfer.log_restored(target._session, names)

    async def move_to(self, target: "AsyncStore", *, progress: Progress | None = None) -> list[str]:
        """Take this memory or file store to the store `target`; return the boards' names.

        The target then has every acknowledged write. This store can still be read and copied, but
        in every process its writes raise StoreMoved. After a failure or a crash it goes on as it
        was, and the move can be repeated. `progress` is as in `copy_to`.

        O(N log N) for each board, about one round trip for each 1,000 entries. Writers go on, and
        wait for up to about a second at the end.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> result = await (await store.board("arena")).submit("ana", 30)
        >>> await store.move_to(await leaderboard.aio.connect("memory://"))
        ['arena']
        """
        if not isinstance(target, AsyncStore):
            raise InvalidInput(f"move_to takes a store from connect(), not {type(target).__name__}")
        return await move.move(self._session, target._session, progress)

    async def dump(
        self,
        file: File,
        *,
        boards: Iterable[str] | None = None,
        progress: Progress | None = None,
    ) -> list[str]:
        """Write what `copy_to` would copy to `file`, a new path or a binary stream.

        `boards`, `progress` and the result are as in `copy_to`.
        O(N) for each board, about one round trip for each 1,000 entries.
        """
        return await dump.dump(self._session, file, boards, progress)

    async def load(self, file: File, **options: Unpack[transfer.TransferOptions]) -> list[str]:
        """Read a dump from `file`, a path or a binary stream. A damaged one changes nothing.

        `boards`, `overwrite`, `progress` and the result are as in `copy_to`.
        O(N log N) for each board, about one round trip for each 1,000 entries.
        """
        return transfer.log_restored(self._session, await dump.load(self._session, file, **options))

    async def close(self) -> None:
        """Release the file or the connections. A client that you supplied stays open.

        O(1), no round trip. After an `erase`, a file is rebuilt first.
        """
        await self._backend.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
