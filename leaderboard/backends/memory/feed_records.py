"""A board's FEED records, of which there may be millions: a RecordSet at a quarter of the size.

Each is one string of bytes, which starts with its serial. Times never fall as serials rise, so one
order serves both.
"""

import marshal
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice
from struct import Struct
from typing import Any

from leaderboard.backends.contract import Between
from leaderboard.backends.keymap import KeyMap
from leaderboard.backends.records import FEED, Record
from leaderboard.backends.untracking import UntrackedSortedList, untrack
from leaderboard.rules.feed import item_of
from leaderboard.rules.values import Key

_PLACE = Struct(">Qq")  # Serial and time. The key and the value follow.


def _record(packed: bytes) -> Record:
    serial, time = _PLACE.unpack_from(packed)
    key, gap, *rest = marshal.loads(packed[_PLACE.size :])
    return Record(FEED, key, item_of(serial), (serial - gap, *rest), time)


def _time_order(packed: bytes) -> tuple[int, str]:
    serial, time = _PLACE.unpack_from(packed)
    return time, item_of(serial)


def _find(own: list[bytes], serial: int) -> tuple[int, bool]:
    """Where a serial belongs among a player's records, and whether it is there."""
    index = bisect_left(own, start := serial.to_bytes(8))
    return index, index < len(own) and own[index].startswith(start)


class FeedRecords:
    __slots__ = ("_in_order", "by_key")

    def __init__(self) -> None:
        self.by_key: KeyMap[Key, bytes | list[bytes]] = KeyMap()  # No list for a single one.
        self._in_order = UntrackedSortedList()

    @property
    def size(self) -> int:
        return len(self._in_order)

    def _own(self, key: Key) -> list[bytes]:
        held = self.by_key.get(key)
        return held if isinstance(held, list) else [held] if held else []

    def get(self, key: Key, item: str) -> Record | None:
        index, is_there = _find(own := self._own(key), int(item))
        return _record(own[index]) if is_there else None

    def of(self, key: Key) -> list[Record]:
        return list(map(_record, self._own(key)))

    def put(self, record: Record) -> None:
        _, key, item, value, time = record
        index, is_there = _find(own := self._own(key), serial := int(item))
        if is_there:
            self._in_order.discard(own.pop(index))
        if value is not None:
            gap = serial - value[0]  # To the serial before it, which would take 8 bytes more.
            packed = _PLACE.pack(serial, time) + marshal.dumps((key, gap, *value[1:]))
            own.insert(index, packed)
            self._in_order.add(packed)
        if len(own) < 2:
            self.by_key.put(key, own[0] if own else None)
        elif len(own) == 2:
            untrack(own)
            self.by_key.put(key, own)

    def between(self, which: Between, after: Record | None = None) -> list[Record]:
        records = self._in_order
        start = (after.time or 0, item_of(int(after.item) + 1)) if after else which.start
        first, stop = (bisect_left(records, each, key=_time_order) for each in (start, which.stop))
        return list(map(_record, islice(records.islice(first, stop), which.page)))

    def part(self, number: int) -> tuple[list[Any], int]:
        shards = self.by_key.shards
        return list(shards[number]), len(shards)

    def named(self, names: Iterable[Any]) -> list[Record]:
        return [record for key in names for record in self.of(key)]

    def __iter__(self) -> Iterator[Record]:
        return map(_record, self._in_order)

    def containers(self) -> list[Any]:
        return [*self.by_key.shards, self._in_order._lists]

    def reindex(self) -> None:
        self._in_order = UntrackedSortedList()
        for held in self.by_key.values():
            for packed in held if isinstance(held, list) else [held]:
                self._in_order.add(packed)
