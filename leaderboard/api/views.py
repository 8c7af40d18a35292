"""Every read, over a whole board or one segment of it."""

import sys
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
)
from itertools import repeat
from typing import Any, Generic, Self, TypeVar

from leaderboard.api import cursors
from leaderboard.api.address import Address
from leaderboard.backends.contract import CHUNK, Scope, Segment, Slice, Span
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.numbering import number_rows
from leaderboard.rules.records import Entry, Page
from leaderboard.rules.rows import Range, Row, after_row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key, Number, Score, check_count, check_keys, check_text

T = TypeVar("T")
Where = Callable[[Entry], object]

EVERYTHING = 2**48
CACHED_TOP = 1000


class Pending(Generic[T]):
    """A property's value on its way. Both `await board.version` and `.version()` work."""

    def __init__(self, fetch: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._fetch = fetch

    def __call__(self) -> Coroutine[Any, Any, T]:
        return self._fetch()

    def __await__(self) -> Generator[Any, None, T]:
        return self._fetch().__await__()

    def __bool__(self) -> bool:
        raise TypeError("await this property first")


class AsyncView:
    """The reads of a board or a segment. In memory each costs O(log n), plus the entries given."""

    def __init__(self, address: Address, segment: Segment = None) -> None:
        self._address = address
        self._segment = segment
        self._backend = address.session.backend
        self._layout = address.rules.layout
        self._top: tuple[list[Row], list[Entry]] = ([], [])

    @property
    def name(self) -> str:
        return self._address.name

    @property
    def rules(self) -> Rules:
        return self._address.rules

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} in {self._backend}>"

    def __await__(self) -> Generator[Any, None, Self]:
        """Views are made without waiting, but awaiting one does no harm."""
        yield from ()
        return self

    async def get(self, key: Key) -> Entry | None:
        """The player's entry, or None. A hidden player's has `rank=None`."""
        found, _ = await self._lookup([self._layout.check_key(key)], self.rules.ranks)
        return Entry(found[0][1], found[0][0], self._layout) if found else None

    async def score(self, key: Key) -> Score | None:
        """The player's score, or None."""
        entry = await self.get(key)
        return entry.score if entry else None

    async def rank(self, key: Key) -> int | None:
        """The player's rank from 1; None if unknown or hidden."""
        found, _ = await self._lookup([self._layout.check_key(key)], self.rules.ranks)
        return found[0][1] if found else None

    async def percentile(self, key: Key) -> float | None:
        """The share of players who score no better, from 0 to 100; None if unknown or hidden."""
        found, total = await self._lookup([self._layout.check_key(key)], "competition")
        rank = found[0][1] if found else None
        return None if rank is None else 100 * (total - rank + 1) / total

    async def top(self, n: int = 10, offset: int = 0) -> list[Entry]:
        """The best `n` entries, after skipping `offset`."""
        found = await self._slice(Span(check_count(n, "n"), offset=check_count(offset, "offset")))
        return self._entries(found) if offset else self._top_entries(found.rows)

    async def bottom(self, n: int = 10) -> list[Entry]:
        """The worst `n` entries, worst first."""
        return self._entries(await self._slice(Span(check_count(n, "n"), reverse=True)))[::-1]

    async def around(self, key: Key, n: int = 5) -> list[Entry]:
        """The player with `n` neighbours on each side, sliding at either end to stay full."""
        span = Span(2 * check_count(n, "n") + 1, around=self._layout.check_key(key))
        return self._entries(await self._slice(span))

    async def among(self, keys: Iterable[Key], *, rerank: bool = False) -> list[Entry]:
        """Those of `keys` that are ranked, in board order. `rerank` numbers them from 1."""
        found, _ = await self._lookup(check_keys(keys, self._layout.check_key), self.rules.ranks)
        ranked = sorted(pair for pair in found if pair[1] is not None)
        if rerank:
            return self._entries(Slice([row for row, _ in ranked], 0, 1, len(ranked)))
        return [Entry(rank, row, self._layout) for row, rank in ranked]

    async def between(
        self, low: Number | None, high: Number | None, *, limit: int | None = None
    ) -> list[Entry]:
        """The entries whose first column lies from `low` to `high`, in board order."""
        most = EVERYTHING if limit is None else check_count(limit, "limit")
        return self._entries(await self._slice(Span(most, self._layout.between(low, high))))

    async def count(self, low: Number | None = None, high: Number | None = None) -> int:
        """How many players have a first column from `low` to `high`."""
        within = self._layout.between(low, high)
        return await self._address.call(self._backend.count, self._segment, within)

    async def page(self, size: int = 25, cursor: str | None = None) -> Page:
        """One page of entries. An entry that does not move is never skipped or repeated."""
        return await self._address.call(self._page, check_count(size, "size", 1), cursor)

    async def _page(self, scope: Scope, size: int, cursor: str | None) -> Page:
        span, origin = Span(size), None
        if cursor is not None:
            row, after, backwards = cursors.decode(scope, self._segment, cursor)
            edge, origin = cursors.edge(row, after), (row, after)
            span = Span(size, Range(stop=edge) if backwards else Range(edge), reverse=backwards)
        found = await self._backend.slice(scope, self._segment, span)
        rows = found.rows

        def link(place: tuple[Row, bool] | None, backwards: bool) -> str | None:
            return place and cursors.encode(
                scope, self._segment, place[0], after=place[1], backwards=backwards
            )

        more = found.position + len(rows) < found.total
        return Page(
            self._entries(found),
            link((rows[-1], True) if rows else origin, False) if more else None,
            link((rows[0], False) if rows else origin, True) if found.position else None,
        )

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

        It reads in chunks and holds no lock between them, so `where` may be slow, or may write.
        """
        return aiter(Scan(self, where, low, high, reverse, limit))

    def __aiter__(self) -> AsyncIterator[Entry]:
        return self.scan()

    async def rank_for(self, score: Score) -> int | None:
        """The rank that a new player with this score would get now; None if beyond the cap."""
        head = self._layout.head(score)
        position, rank = await self._address.call(self._backend.foresee, self._segment, head)
        return None if self.rules.cap and position >= self.rules.cap else rank

    async def hidden(self) -> list[Key]:
        """The keys that are marked hidden on this board, in order."""
        return sorted(await self._address.call(self._backend.hidden))

    @property
    def version(self) -> Pending[int]:
        """A number that grows with every change to the board."""

        async def fetch() -> int:
            return (await self._address.status())[0]

        return Pending(fetch)

    @property
    def frozen(self) -> Pending[bool]:
        """Whether submits are refused."""

        async def fetch() -> bool:
            return (await self._address.status())[1]

        return Pending(fetch)

    def segment(self, /, **one: str) -> "AsyncView":
        """The players with one segment value, as in `segment(country="tr")`, ranked among them."""
        if len(one) != 1 or self._segment:
            raise InvalidInput(
                f"a view has exactly one segment, as in segment(country='tr'), not {shown(one)}"
                + (" on top of another" if self._segment else "")
            )
        ((name, value),) = one.items()
        column = self._layout.segment_column(name)
        return AsyncView(self._address, (column, check_text(value, f"segment {name!r}")))

    async def segment_values(self, name: str) -> list[str]:
        """The values of a segment that the board's ranked players have, in order."""
        column = self._layout.segment_column(name)
        return sorted(await self._address.call(self._backend.segment_values, column))

    def _lookup(
        self, keys: list[Key], ranks: str
    ) -> Awaitable[tuple[list[tuple[Row, int | None]], int]]:
        return self._address.call(self._backend.lookup, self._segment, keys, ranks)

    async def _slice(self, span: Span) -> Slice:
        return await self._address.call(self._backend.slice, self._segment, span)

    def _entries(self, found: Slice) -> list[Entry]:
        ranks = number_rows(self.rules.ranks, found.rows, found.position, found.rank)
        return list(map(Entry, ranks, found.rows, repeat(self._layout)))

    def _top_entries(self, rows: list[Row]) -> list[Entry]:
        """Entries for the first rows; those of the last call, if the rows are the same."""
        known_rows, entries = self._top
        if rows != known_rows:
            entries = self._entries(Slice(rows, 0, 1, 0))
            if len(rows) <= CACHED_TOP:
                self._top = (rows, entries)
        return entries.copy()


class Scan:
    """A walk through a range of one period, a chunk at a time."""

    def __init__(
        self,
        view: AsyncView,
        where: Where | None,
        low: Number | None,
        high: Number | None,
        reverse: bool,
        limit: int | None,
    ) -> None:
        if where is not None and not callable(where):
            raise InvalidInput(f"where must be a function of an entry, not {shown(where)}")
        self._view = AsyncView(view._address.fixed(), view._segment)
        self._where = where
        self._within = view._layout.between(low, high)
        self._reverse = bool(reverse)
        self._wanted = sys.maxsize if limit is None else check_count(limit, "limit")
        self._size = 32 if where else min(self._wanted, 128)

    async def fetch(self) -> list[Entry]:
        if not self._wanted or not self._size:
            return []
        found = await self._view._slice(Span(self._size, self._within, reverse=self._reverse))
        entries = self._view._entries(found)
        self._size = min(2 * self._size, CHUNK) if len(entries) == self._size else 0
        if entries and self._reverse:
            self._within = Range(self._within.start, found.rows[0][:3])
            entries.reverse()
        elif entries:
            self._within = Range(after_row(found.rows[-1]), self._within.stop)
        return entries

    def matches(self, entries: list[Entry]) -> Iterator[Entry]:
        for entry in filter(self._where, entries):
            self._wanted -= 1
            yield entry
            if not self._wanted:
                return

    async def __aiter__(self) -> AsyncIterator[Entry]:
        while entries := await self.fetch():
            for entry in self.matches(entries):
                yield entry
