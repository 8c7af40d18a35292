"""The private parts of SortedList that RowIndex builds on. A new release must keep them."""

import pytest
from sortedcontainers import SortedList


class Small(SortedList):
    DEFAULT_LOAD_FACTOR = 4


def holding(*sublists):
    """Filled from outside, as RowIndex fills itself."""
    values = Small()
    values._lists.extend(map(list, sublists))
    values._maxes.extend(sublist[-1] for sublist in sublists)
    values._len = sum(map(len, sublists))
    return values


def assert_holds(values, *sublists):
    assert values._lists == list(map(list, sublists))
    assert values._maxes == [sublist[-1] for sublist in sublists]
    assert list(values) == [value for sublist in sublists for value in sublist]
    assert len(values) == sum(map(len, sublists))
    assert not values._index  # RowIndex would leave a positional index stale.


def test_a_new_list_has_no_state_that_we_do_not_know():
    state = {"_len": 0, "_load": 4, "_lists": [], "_maxes": [], "_index": [], "_offset": 0}
    assert vars(Small()) == state


def test_public_reads_follow_the_sublists():
    values = holding([0, 1, 2], [3, 4, 5])
    assert list(reversed(values)) == [5, 4, 3, 2, 1, 0]
    assert list(values.irange(2, 4)) == [2, 3, 4]
    assert_holds(values, [0, 1, 2], [3, 4, 5])


def test_expand_splits_in_place_only_beyond_twice_the_load():
    values = holding(range(8), range(10, 19), range(20, 24))
    values._expand(0)
    values._expand(1)
    assert_holds(values, range(8), range(10, 14), range(14, 19), range(20, 24))


@pytest.mark.parametrize(
    ("before", "pos", "after"),
    [
        ([[0, 1, 2], [3, 4, 5], [6, 7, 8]], 1, [[0, 1, 2, 4, 5], [6, 7, 8]]),
        ([[0, 1, 2], [3, 4, 5], [6, 7, 8]], 0, [[1, 2, 3, 4, 5], [6, 7, 8]]),
        ([range(8), [8, 9, 10]], 1, [range(4), [4, 5, 6, 7, 9, 10]]),
        ([[0, 1, 2, 3], [4, 5, 6]], 0, [[1, 2, 3], [4, 5, 6]]),
        ([[0]], 0, []),
    ],
    ids=["to the one before", "the first to the next", "and splits", "not above half", "empty"],
)
def test_delete_joins_a_sublist_at_half_the_load(before, pos, after):
    values = holding(*before)
    values._delete(pos, 0)
    assert_holds(values, *after)
