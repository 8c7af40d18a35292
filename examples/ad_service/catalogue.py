"""The ads, on a board whose score is the end time: its order is the listing's order."""

import asyncio
import math
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple, Self, cast

import msgspec

from examples.ad_service.protocol import Ad, parse_query
from leaderboard import Entry
from leaderboard.aio import AsyncBoard, AsyncStore

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SECOND = 1_000_000
CACHE_BYTES = 32 * 1024 * 1024


def micros(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def end_of(entry: Entry) -> int:
    seconds, fraction = cast(tuple[int, int], entry.score)
    return seconds * SECOND + fraction


class Stored(NamedTuple):
    ad: Ad
    start: int
    end: int
    item: bytes  # As the listing shows it.

    @classmethod
    def of(cls, entry: Entry) -> Self:
        ad = msgspec.convert(entry.data, Ad)
        item = msgspec.json.encode({"title": ad.title, "endAt": ad.end})
        return cls(ad, micros(ad.start), end_of(entry), item)


class Listing:
    """The active ads, and the answers made from them.

    It holds until the board's version grows or any ad starts or ends.
    """

    def __init__(self, version: int, since: int, until: float, active: list[Stored]) -> None:
        self._version = version
        self._since = since
        self._until = until
        self._active = active
        self._answers: dict[bytes, bytes] = {}
        self._bytes = 0

    def holds(self, version: int, now: int) -> bool:
        return version <= self._version and self._since <= now < self._until

    def answer(self, query_string: bytes) -> bytes:
        if (body := self._answers.get(query_string)) is None:
            query = parse_query(query_string)
            matches = (stored.item for stored in self._active if stored.ad.admits(query))
            first = min(query.offset, len(self._active))
            body = b'{"items":[%b]}' % b",".join(islice(matches, first, first + query.limit))
            self._bytes += len(query_string) + len(body) + 150
            if self._bytes > CACHE_BYTES:
                self._answers, self._bytes = {}, 0
            self._answers[query_string] = body
        return body


class Catalogue:
    def __init__(self, ads: AsyncBoard, counter: AsyncBoard, clock: Callable[[], float]) -> None:
        self._ads = ads
        self._counter = counter
        self._clock = clock
        self._listing = Listing(-1, 0, 0, [])
        self._rebuilding = asyncio.Lock()

    @classmethod
    async def open(cls, store: AsyncStore, clock: Callable[[], float]) -> Self:
        # Two columns, seconds and microseconds: in one, an end in the year 9999 would not fit.
        ads = await store.board("ads", order=("low", "low"), ties="key", keys=int)
        return cls(ads, await store.board("ads:counter", update="add"), clock)

    async def add(self, ad: Ad) -> int:
        """Store an ad and return its number, which no other process can have been given."""
        number = cast(int, (await self._counter.submit("last", 1)).score)
        await self._ads.submit(number, divmod(micros(ad.end), SECOND), data=msgspec.to_builtins(ad))
        return number

    async def listing(self) -> Listing:
        """Asks for the version every time, so that no ad is late, whoever added it."""
        version, now = await self._ads.version, self._now()
        if not self._listing.holds(version, now):
            async with self._rebuilding:  # One request rebuilds, and those behind it use its work.
                if not self._listing.holds(version, self._now()):
                    self._listing = await self._read(await self._ads.version)
        return self._listing

    async def _read(self, version: int) -> Listing:
        now = self._now()
        # `low` skips what ended in earlier seconds, and the filter what ended within this one.
        unended = self._ads.scan(lambda entry: end_of(entry) > now, low=now // SECOND)
        ads = [Stored.of(entry) async for entry in unended]
        changes = (stored.end if stored.start < now else stored.start + 1 for stored in ads)
        active = [stored for stored in ads if stored.start < now]
        return Listing(version, now, min(changes, default=math.inf), active)

    async def clear_ended(self) -> None:
        last_second = self._now() // SECOND - 1
        if await self._ads.count(None, last_second):
            await self._ads.remove_between(None, last_second)

    def _now(self) -> int:
        return round(self._clock() * SECOND)
