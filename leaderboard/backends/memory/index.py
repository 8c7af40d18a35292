"""The tuned part: a SortedList of rows that finds positions with few cache misses.

Two things stand beside SortedList's sublists, and only the writer changes them:

* Marks. Each row has a float that never decreases along the list, packed in one array for each
  sublist. A search bisects the floats and compares rows only where marks are equal.
* Sizes. The length of each sublist, summed in groups and those in blocks, gives a position in three
  short sums. They replace SortedList's positional index, which is built lazily, so by readers.

Change the list through `add` and `remove` alone.
"""

import sysconfig
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, MutableSequence
from functools import partial
from itertools import accumulate
from math import floor
from typing import Any

from sortedcontainers import SortedList

from leaderboard.rules.rows import Edge, Row

HAS_GIL = not sysconfig.get_config_var("Py_GIL_DISABLED")

# Without the GIL, reading an array while it is resized is unsafe. Reading a list is not.
_pack: Callable[..., Any] = partial(array, "d")
if not HAS_GIL:
    _pack = list

_PER_MICROSECOND = 2.0**-48  # Two years either side of the origin fit in ±0.25.


class RowIndex(SortedList):  # type: ignore[misc]
    DEFAULT_LOAD_FACTOR = 128  # Sizes then stay within 256: ints that Python keeps in one place.
    LEAST_SHIFT = 4

    _lists: list[list[Row]]
    _len: int

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        super().__init__()
        ordered = list(rows)
        self._origin: int = ordered[-1][1] if ordered else 0
        ordered.sort(key=self._mark)  # Floats sort faster, and leave the next sort little to do.
        ordered.sort()
        load = self._load
        self._lists.extend(ordered[i : i + load] for i in range(0, len(ordered), load))
        self._maxes.extend(rows[-1] for rows in self._lists)
        self._len = len(ordered)
        self._marks: list[MutableSequence[float]] = [
            _pack(map(self._mark, rows)) for rows in self._lists
        ]
        self._last_marks: MutableSequence[float] = _pack(marks[-1] for marks in self._marks)
        self._sizes = list(map(len, self._lists))
        self._shift = 0
        self._groups: list[int] = []
        self._blocks: list[int] = []
        self._regroup(0)

    @property
    def sublists(self) -> list[list[Row]]:
        return self._lists

    def _mark(self, edge: Edge) -> float:
        """Whole scores spread over ±0.25 by time; fractions squeeze into the gaps between."""
        head: Any = edge[0]
        if type(head) is int:
            lean: float = (edge[1] - self._origin) * _PER_MICROSECOND
            if -0.25 < lean < 0.25:
                return head + lean
            return head + (0.25 if lean > 0 else -0.25)
        if type(head) is tuple:
            return float(head[0])
        whole = floor(head)
        return float(whole + (0.25 + (head - whole) / 2))

    def _locate(self, edge: Edge, mark: float, listed: bool) -> tuple[int, int]:
        """The sublist and index of the first row that is not before `edge`."""
        last_marks = self._last_marks
        pos = bisect_left(last_marks, mark)
        try:
            if last_marks[pos] == mark:
                pos = bisect_left(self._maxes, edge, pos, bisect_right(last_marks, mark, pos))
            marks = self._marks[pos]
        except IndexError:
            return (pos - 1, self._sizes[-1]) if pos else (0, 0)
        index = bisect_left(marks, mark)
        # A listed row that shares its mark with no other is found without a look at the rows.
        if marks[index] == mark and not (listed and marks[index + 1 - len(marks)] != mark):
            index = bisect_left(self._lists[pos], edge, index, bisect_right(marks, mark, index))
        return pos, index

    def position(self, edge: Edge, listed: bool = False) -> int:
        """How many rows come before `edge`. It is quicker if known to be a `listed` row."""
        pos, index = self._locate(edge, self._mark(edge), listed)
        return self._count_to(pos, index, 0)

    def _count_to(self, pos: int, index: int, change: int) -> int:
        """The position of an index in a sublist, whose size has just changed by `change`."""
        shift = self._shift
        group = pos >> shift
        block = group >> shift
        if change:
            self._sizes[pos] += change
            self._groups[group] += change
            self._blocks[block] += change
            self._len += change
        index = sum(self._sizes[group << shift : pos], index)
        if group:
            return sum(self._blocks[:block], sum(self._groups[block << shift : group], index))
        return index

    def add(self, row: Row) -> int:
        """Insert a row and return its position."""
        if not self._len:
            RowIndex.__init__(self, [row])
            return 0
        mark = self._mark(row)
        pos, index = self._locate(row, mark, False)
        rows = self._lists[pos]
        if index == len(rows):
            self._maxes[pos] = row
            self._last_marks[pos] = mark
        rows.insert(index, row)
        self._marks[pos].insert(index, mark)
        position = self._count_to(pos, index, 1)
        if len(rows) > self._load << 1:
            self._expand(pos)
            self._recut(pos, pos + 1)
        return position

    def remove(self, row: Row) -> int:
        """Take out a row that is there and return the position that it had."""
        pos, index = self._locate(row, self._mark(row), True)
        rows, marks = self._lists[pos], self._marks[pos]
        del marks[index]
        size = len(marks)
        if size <= self._load >> 1 and (len(self._sizes) > 1 or not size):
            position = self._count_to(pos, index, 0)
            self._delete(pos, index)  # Joins the sublist to its neighbour.
            first = max(pos - 1, 0)
            self._recut(first, min(first + 2, len(self._sizes)))
            return position
        del rows[index]
        if index == size:
            self._maxes[pos] = rows[-1]
            self._last_marks[pos] = marks[-1]
        return self._count_to(pos, index, -1)

    def rows(self, start: int, stop: int) -> list[Row]:
        """The rows at positions from `start` up to `stop`."""
        wanted = min(stop, self._len) - start
        if wanted <= 0:
            return []
        pos = 0
        if start >= self._sizes[0]:
            pos, start = _step_into(self._blocks, start)
            for level in (self._groups, self._sizes):
                first = pos << self._shift
                pos, start = _step_into(level[first : first + (1 << self._shift)], start)
                pos += first
        found = self._lists[pos][start : start + wanted]
        while len(found) < wanted:
            pos += 1
            found += self._lists[pos][: wanted - len(found)]
        return found

    def _recut(self, first: int, stop: int) -> None:
        """Follow SortedList after it split or joined the sublists from `first` up to `stop`."""
        marks = _pack(())
        for part in self._marks[first:stop]:
            marks += part
        new_stop = stop + len(self._lists) - len(self._marks)
        sizes = list(map(len, self._lists[first:new_stop]))
        parts = [
            marks[end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True)
        ]
        self._marks[first:stop] = parts
        self._last_marks[first:stop] = _pack(part[-1] for part in parts)
        self._sizes[first:stop] = sizes
        self._regroup(first)

    def _regroup(self, first: int) -> None:
        """Sum again from sublist `first` on. Groups and blocks are about ∛sublists wide."""
        shift = max((len(self._sizes).bit_length() + 1) // 3, self.LEAST_SHIFT)
        first = first if shift == self._shift else 0
        self._shift, width = shift, 1 << shift
        for parts, sums in ((self._sizes, self._groups), (self._groups, self._blocks)):
            first >>= shift
            starts = range(first << shift, len(parts), width)
            sums[first:] = [sum(parts[start : start + width]) for start in starts]

    def check(self) -> None:
        """Assert every invariant; for tests."""
        assert list(self) == sorted(self)
        assert self._maxes == [rows[-1] for rows in self._lists]
        assert self._len == sum(self._sizes)
        assert all(size <= 2 * self._load for size in self._sizes)
        assert not self._index
        assert [list(marks) for marks in self._marks] == [
            list(map(self._mark, rows)) for rows in self._lists
        ]
        flat = [mark for marks in self._marks for mark in marks]
        assert flat == sorted(flat)
        assert list(self._last_marks) == [marks[-1] for marks in self._marks]
        assert self._sizes == list(map(len, self._lists))
        for listed in (False, True):
            assert [self.position(row, listed) for row in self] == list(range(len(self)))


def _step_into(sizes: list[int], position: int) -> tuple[int, int]:
    """Which of the consecutive parts holds `position`, and where within it."""
    ends = list(accumulate(sizes))
    part = bisect_right(ends, position)
    return part, position - ends[part] + sizes[part]
