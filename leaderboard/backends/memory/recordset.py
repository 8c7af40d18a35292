"""A board's records of one kind: by player, and by time for those that have one."""

from collections.abc import Iterable, Iterator
from itertools import islice
from operator import itemgetter
from typing import Any

from leaderboard.backends.contract import Between
from leaderboard.backends.keymap import KeyMap
from leaderboard.backends.records import Record
from leaderboard.backends.untracking import (
    UntrackedSortedList,
    untrack,
    untrack_all,
    untrack_nested,
)
from leaderboard.rules.values import Key


class RecordSet:
    __slots__ = ("_by_time", "by_key", "is_loading", "size")

    def __init__(self) -> None:
        # Most players have one record of a kind, and a dict for it would triple its size.
        self.by_key: KeyMap[Key, Record | dict[str, Record]] = KeyMap()
        self._by_time: UntrackedSortedList | None = None
        self.size = 0
        self.is_loading = False  # The order of time is then left to `reindex`, which sorts once.

    def get(self, key: Key, item: str) -> Record | None:
        shards = self.by_key.shards
        held = shards[hash(key) % len(shards)].get(key)
        if isinstance(held, dict):
            return held.get(item)
        return held if held and held.item == item else None

    def of(self, key: Key) -> list[Record]:
        held = self.by_key.get(key)
        return list(held.values()) if isinstance(held, dict) else [held] if held else []

    def put(self, record: Record) -> None:
        _, key, item, value, time = record
        untrack(record)
        if isinstance(value, tuple):
            untrack_nested((value,))
        shards = self.by_key.shards
        shard = shards[hash(key) % len(shards)]
        held, old = shard.get(key), None
        if held is None:
            if value is not None:
                self.by_key.put(key, record)
                self._index(record)
            return
        if type(held) is Record and held.item == item and held.time == time and value is not None:
            shard[key] = record  # The commonest case: one more line on a page of history.
            untrack(shard)
            return
        if isinstance(held, dict):
            old = held.get(item)
            if value is not None:
                held[item] = record
                untrack(held)
            elif old and held.pop(item) and not held:
                self.by_key.put(key, None)
        elif held.item == item:
            old = held
            self.by_key.put(key, None if value is None else record)
        elif value is not None:
            untrack(both := {held.item: held, item: record})
            self.by_key.put(key, both)
        if old and value is not None and old.time == time:
            return
        if old:
            self.size -= 1
            if old.time is not None and self._by_time and not self.is_loading:
                self._by_time.remove(_time_order(old))
        if value is not None:
            self._index(record)

    def _index(self, record: Record) -> None:
        self.size += 1
        if record.time is not None and not self.is_loading:
            if self._by_time is None:
                self._by_time = UntrackedSortedList()
            untrack(place := _time_order(record))
            self._by_time.add(place)

    def between(self, which: Between, after: Record | None = None) -> list[Record]:
        if self._by_time is None:
            return []
        places = self._by_time.irange(
            _time_order(after) if after else which.start, which.stop, (False, False)
        )
        return [
            record
            for _, item, _, key in islice(places, which.page)
            if (record := self.get(key, item))
        ]

    def part(self, number: int) -> tuple[list[Any], int]:
        """Names for `named` of one part of the records, and how many parts there are.

        The number of parts changes once, from one to many. So a caller that has read the
        only part may get some records twice, but misses none.
        """
        shards = self.by_key.shards
        return list(shards[number]), len(shards)

    def named(self, names: Iterable[Any]) -> list[Record]:
        return [record for key in names for record in self.of(key)]

    def __iter__(self) -> Iterator[Record]:
        for held in self.by_key.values():
            yield from held.values() if isinstance(held, dict) else (held,)

    def containers(self) -> list[Any]:
        """What holds its records, in pieces that are each quick to free."""
        return [*self.by_key.shards, self._by_time._lists if self._by_time else []]

    def reindex(self) -> None:
        records = list(self)
        places = [_time_order(record) for record in records if record.time is not None]
        untrack_all(places)
        # Many records share a time. Sorting by one field after the other compares no tuples.
        for field in (1, 0):
            places.sort(key=itemgetter(field))
        self._by_time = UntrackedSortedList(places) if places else None
        self.size, self.is_loading = len(records), False


def _time_order(record: Record) -> tuple[int | None, str, bool, Key]:
    _, key, item, _, time = record
    return time, item, type(key) is int, key
