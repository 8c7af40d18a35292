"""Every read, over a whole board or one segment of it."""

from collections.abc import AsyncIterator, Generator, Iterable
from functools import partial
from typing import Any, Self

from leaderboard.api.address import Address, Follower, following
from leaderboard.api.features import hiding
from leaderboard.api.features.search import Search
from leaderboard.api.handles import HandleCache
from leaderboard.api.pages import read_page
from leaderboard.api.pending import Pending
from leaderboard.api.scan import Scan, Where
from leaderboard.backends.contract import DECLINED, NO_FAST_PATH, TEAMS, FastPath, Slice, Span
from leaderboard.backends.records import DISPLAY, Record
from leaderboard.rules.display import Display
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.names import SearchText
from leaderboard.rules.numbering import number_rows
from leaderboard.rules.results import Entry, Page, RowEntry, row_entries
from leaderboard.rules.rows import Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key, Number, Score, check_count, check_keys, check_text

EVERYTHING = 2**48
CACHED_TOP = 1000


class AsyncView(Follower):
    """The reads of a board or a segment. Safe to share between threads.

    In the costs, N is the number of players and k the number of entries returned. Round trips are
    those to Redis; a file is read from memory.
    """

    def __init__(self, address: Address, fast: FastPath = NO_FAST_PATH) -> None:
        self._address: Address = address
        self._fast = fast
        self._views: HandleCache[Any, Any] = HandleCache()  # Of its segments, teams and periods.
        self._top: tuple[Rules | None, list[Row], list[Entry]] = (None, [], [])

    @property
    def name(self) -> str:
        """The board's name in its store. O(1), no round trip."""
        return self._address.board.name

    @property
    def rules(self) -> Rules:
        """The board's rules. O(1), at most one round trip.

        On an event loop, another process's `alter` shows after the next call.
        """
        self._move_to(self._address.renewed_now())
        return self._address.rules

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} in {self._address.backend}>"

    def __await__(self) -> Generator[Any, None, Self]:
        """Views are made without waiting, but awaiting one does no harm."""
        yield from ()
        return self

    def _move_to(self, address: Address) -> None:
        """Follow an alter, which may have taken away what the kept views show."""
        if address is not self._address:
            super()._move_to(address)
            self._views.clear()

    def _renew_fast_path(self) -> None:
        """After a call that the fast path declined, see whether there is a better one."""
        if self._address.backend.has_fast_paths:
            self._fast = self._address.fast_path(self._fast)

    async def get(self, key: Key) -> Entry | None:
        """The player's entry, or None. A hidden player's has `rank=None`.

        O(log N), one round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> entry = await board.get("bo")
        >>> entry.rank, entry.key, entry.score
        (2, 'bo', 20)
        """
        entry = self._fast.find(key, "entry")
        return await self._get(key) if entry is DECLINED else entry

    async def score(self, key: Key) -> Any:
        """The player's score, hidden or not; None if unknown.

        At most O(log N), one round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> await board.score("bo"), await board.score("nobody")
        (20, None)
        """
        if (score := self._fast.find(key, "score")) is not DECLINED:
            return score
        entry = await self._get(key)
        return entry.score if entry else None

    async def rank(self, key: Key) -> int | None:
        """The player's rank from 1; None if unknown or hidden.

        O(log N), one round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> await board.rank("bo"), await board.rank("nobody")
        (2, None)
        """
        rank: int | None = self._fast.find(key, "rank")
        if rank is not DECLINED:
            return rank
        entry = await self._get(key)
        return entry.rank if entry else None

    @following
    async def _get(self, key: Key) -> Entry | None:
        address = self._address
        found, _ = await address.rows([address.layout.check_key(key)])
        self._renew_fast_path()
        return RowEntry(found[0][1], found[0][0], address.layout) if found else None

    @following
    async def percentile(self, key: Key) -> float | None:
        """The share of players who score no better, from 0 to 100; None if unknown or hidden.

        O(log N), one round trip.
        """
        address = self._address
        found, total = await address.rows([address.layout.check_key(key)], "competition")
        rank = found[0][1] if found else None
        return None if rank is None else 100 * (total - rank + 1) / total

    async def top(self, n: int = 10, offset: int = 0) -> list[Entry]:
        """The best `n` entries, after skipping `offset`.

        O(log N + k) at any offset, one round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> [(entry.rank, entry.key) for entry in await board.top(2)]
        [(1, 'ana'), (2, 'bo')]
        """
        return self._fast_top(n, offset) or await self._top_of(n, offset)

    def _fast_top(self, n: int, offset: int) -> list[Entry] | None:
        fast = self._fast
        if type(n) is type(offset) is int and n > 0 == offset and (found := fast.rows(n)):
            return self._top_entries(fast.rules, found[0])
        return None

    @following
    async def _top_of(self, n: int, offset: int) -> list[Entry]:
        self._renew_fast_path()
        address = self._address
        span = Span(check_count(n, "n"), offset=check_count(offset, "offset"))
        found = await address.slice(span)
        return address.entries(found) if offset else self._top_entries(address.rules, found.rows)

    @following
    async def bottom(self, n: int = 10) -> list[Entry]:
        """The worst `n` entries, worst first. O(log N + k), one round trip."""
        address = self._address
        found = await address.slice(Span(check_count(n, "n"), reverse=True))
        return address.entries(found)[::-1]

    async def around(self, key: Key, n: int = 5) -> list[Entry]:
        """The player with `n` neighbours on each side, sliding at either end to stay full.

        Empty for an unknown `key`. O(log N + k), one round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> [entry.key for entry in await board.around("cy", 1)]
        ['ana', 'bo', 'cy']
        """
        return self._fast_around(key, n) or await self._around(key, n)

    def _fast_around(self, key: Key, n: int) -> list[Entry] | None:
        fast = self._fast
        if type(n) is int and n >= 0 and key is not None and (found := fast.rows(2 * n + 1, key)):
            rows, position, rank = found
            ranks = number_rows(fast.rules.ranks, rows, position, rank)
            return row_entries(ranks, rows, fast.rules.layout)
        return None

    @following
    async def _around(self, key: Key, n: int) -> list[Entry]:
        self._renew_fast_path()
        address = self._address
        span = Span(2 * check_count(n, "n") + 1, around=address.layout.check_key(key))
        return address.entries(await address.slice(span))

    async def among(self, keys: Iterable[Key], *, rerank: bool = False) -> list[Entry]:
        """Those of `keys` that are ranked, in board order. `rerank` numbers them from 1.

        O(log N) for each key, one round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> [(entry.rank, entry.key) for entry in await board.among(["cy", "bo"], rerank=True)]
        [(1, 'bo'), (2, 'cy')]
        """
        return await self._among(check_keys(keys, self._address.layout.check_key), rerank)

    @following
    async def _among(self, keys: list[Key], rerank: bool) -> list[Entry]:
        address = self._address
        found, _ = await address.rows(keys, "" if rerank else address.rules.ranks)
        if rerank:
            rows = sorted([row for row, rank in found if rank is not None])
            return address.entries(Slice(rows, 0, 1, len(rows)))
        ranked = sorted(pair for pair in found if pair[1] is not None)
        return [RowEntry(rank, row, address.layout) for row, rank in ranked]

    @following
    async def find(self, text: str, limit: int = 20) -> list[Entry]:
        """The entries with the `text` in their key, or in a name in their profile or data.

        At most `limit`, the exact name first. Letter case and accents do not matter.
        O(N), two round trips for each 250 entries. It stops once it has `limit` exact matches.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"Joséphine": 30, "José": 20, "Bo": 10})
        3
        >>> [(entry.rank, entry.key) for entry in await board.find("jose")]
        [(2, 'José'), (1, 'Joséphine')]
        """
        return await Search(self._address, SearchText(text)).best(check_count(limit, "limit"))

    @following
    async def between(
        self, low: Number | None, high: Number | None, *, limit: int | None = None
    ) -> list[Entry]:
        """The entries whose first column lies from `low` to `high`, in board order.

        Both bounds are inclusive, and None is open. `limit` keeps only the first so many.
        O(log N + k), one round trip.
        """
        address = self._address
        most = EVERYTHING if limit is None else check_count(limit, "limit")
        found = await address.slice(Span(most, address.layout.between(low, high)))
        return address.entries(found)

    async def count(self, low: Number | None = None, high: Number | None = None) -> int:
        """How many players have a first column from `low` to `high`; by default, all.

        Both bounds are inclusive, and None is open. O(log N), one round trip.
        """
        everyone = self._fast.count() if low is high is None else None
        return await self._count(low, high) if everyone is None else everyone

    @following
    async def _count(self, low: Number | None, high: Number | None) -> int:
        self._renew_fast_path()
        address = self._address
        within = address.layout.between(low, high)
        return await address.read(
            lambda backend, scope: backend.count(scope, address.segment, within)
        )

    @following
    async def page(self, size: int = 25, cursor: str | None = None) -> Page:
        """One page of `size` entries. An entry that does not move is never skipped or repeated.

        `cursor` is another page's `next` or `previous`; None starts at the top.
        O(log N + k), one round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> first = await board.page(2)
        >>> second = await board.page(2, first.next)
        >>> [entry.key for entry in second.entries], second.next
        (['cy'], None)
        """
        address, size = self._address, check_count(size, "size", 1)
        return await address.read(partial(read_page, address, size, cursor))

    def scan(
        self,
        where: Where | None = None,
        *,
        low: Number | None = None,
        high: Number | None = None,
        reverse: bool = False,
        limit: int | None = None,
    ) -> AsyncIterator[Entry]:
        """The entries for which `where` is true, lazily and at most `limit` of them.

        `low` and `high` bound the first column, as in `between`. `reverse` starts from the worst.
        It reads in chunks and holds no lock between them, so `where` may be slow, or may write.
        O(log N + its entries) and one round trip for each chunk, of up to 1,000.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena")
        >>> await board.submit_many({"ana": 30, "bo": 20, "cy": 10})
        3
        >>> [entry.key async for entry in board.scan(lambda entry: entry.key != "bo")]
        ['ana', 'cy']
        """
        return aiter(Scan(self._address, where, low, high, reverse, limit))

    def __aiter__(self) -> AsyncIterator[Entry]:
        return self.scan()

    @following
    async def rank_for(self, score: Score) -> int | None:
        """The rank that a new player with this `score` would get now; None if beyond the cap.

        O(log N), one round trip.
        """
        address = self._address
        found = await address.slice(Span(0, newcomer=address.layout.sort_score(score)))
        return None if address.rules.cap and found.position >= address.rules.cap else found.rank

    @following
    async def hidden(self) -> list[Any]:
        """The keys that are hidden on this board, by its own `hide` or the store's, in order.

        O(k log k), two round trips, and one more for each 1,000.
        """
        address = self._address
        if address.segment == TEAMS:
            return []
        return await hiding.hidden_on(address.session, address.board)

    @following
    async def _status(self) -> tuple[int, bool]:
        return await self._address.status()

    @property
    def version(self) -> Pending[int]:
        """A number that grows with every change to the board. O(1), one round trip."""
        return Pending(self._version)

    def _known_version(self) -> int | None:
        return self._fast.version() if self._address.polls_fast else None

    async def _version(self) -> int:
        if (version := self._known_version()) is None:
            version, _ = await self._status()
            if self._address.polls_fast:
                self._renew_fast_path()
        return version

    @property
    def frozen(self) -> Pending[bool]:
        """Whether `freeze` or `settle` has stopped submits. O(1), one round trip."""

        async def fetch() -> bool:
            return (await self._status())[1]

        return Pending(fetch)

    @property
    def display(self) -> Pending[Display]:
        """How the board is shown: what `describe` has set. O(1), one round trip."""
        return Pending(self._display)

    @following
    async def _display(self) -> Display:
        address = self._address
        return Display.from_stored(
            (await address.session.record(address.stored, Record(DISPLAY))).value
        )

    def segment(self, /, **one: str) -> "AsyncView":
        """The players with one segment value, as in `segment(country="tr")`, ranked among them.

        The view is live, and has every read at the same cost. O(1), no round trip.

        >>> store = await leaderboard.aio.connect("memory://")
        >>> board = await store.board("arena", segments=("country",))
        >>> result = await board.submit("ana", 30, segments={"country": "se"})
        >>> result = await board.submit("bo", 20, segments={"country": "tr"})
        >>> await board.segment(country="tr").rank("bo")
        1
        """
        try:
            (name_and_value,) = one.items()
            view: AsyncView = self._views[name_and_value]
        except (ValueError, KeyError, TypeError):
            view = self._segment(one)
        return view

    def _segment(self, one: dict[str, str]) -> "AsyncView":
        address = self._address
        if len(one) != 1 or address.segment:
            raise InvalidInput(
                f"a view has exactly one segment, as in segment(country='tr'), not {shown(one)}"
                + (" on top of another" if address.segment else "")
            )
        ((name, value),) = one.items()
        if name not in address.rules.segments:
            self._move_to(address := address.renewed_now())
        segment = address.layout.segment_column(name), check_text(value, f"segment {name!r}")
        view = AsyncView(address.narrowed(segment), self._fast.narrowed(address.rules, segment))
        self._views.keep((name, value), view)
        return view

    def _teams(self) -> "AsyncView":
        address = self._address
        if not address.rules.teams:
            self._move_to(address := address.renewed_now())
        teams: AsyncView = self._views.get(TEAMS) or AsyncView(address.narrowed(TEAMS))
        self._views[TEAMS] = teams
        return teams

    @following
    async def segment_values(self, name: str) -> list[str]:
        """The values of the segment `name` that the board's ranked players have, in order.

        O(log N) for each value, one round trip for each 1,000.
        """
        address = self._address
        column = address.layout.segment_column(name)
        return sorted(
            await address.read(lambda backend, scope: backend.segment_values(scope, column))
        )

    def _top_entries(self, rules: Rules, rows: list[Row]) -> list[Entry]:
        """Entries for the first rows; those of the last call, if the rows are the same."""
        known_rules, known_rows, entries = self._top
        if rows != known_rows or rules is not known_rules:
            entries = row_entries(number_rows(rules.ranks, rows, 0, 1), rows, rules.layout)
            if len(rows) <= CACHED_TOP:
                self._top = (rules, rows, entries)
        return entries.copy()
