import random
from bisect import bisect_left, insort
from math import inf

import pytest

from leaderboard.backends.memory.index import RowIndex

HEADS = {
    "few": lambda rng: rng.randrange(3),
    "mixed": lambda rng: rng.choice([0, 1, -1, 0.25, 0.75, -1e-300, 1 - 2**-53, 5e-324]),
    "huge": lambda rng: rng.choice([-1, 1]) * (2**53 - rng.randrange(4)),
    "near the end of fractions": lambda rng: 2**51 + rng.choice([0, 0.5, 1, 1.5, 2]),
    "tuples": lambda rng: (rng.randrange(3), rng.random()),
}


@pytest.mark.parametrize("heads", HEADS)
@pytest.mark.usefixtures("tiny_sublists")
def test_agrees_with_a_plain_list_while_growing_and_shrinking(heads):
    rng = random.Random(heads)
    index, rows = RowIndex(), []
    for step in range(900):
        if rows and rng.random() < (0.3 if step < 350 else 0.75):
            position = rng.randrange(len(rows))
            assert index.remove(rows.pop(position)) == position
        else:
            row = (HEADS[heads](rng), rng.choice([0, 1, 2**20, 2**46, -(2**52)]), step)
            insort(rows, row)
            assert index.add(row) == rows.index(row)
        for _ in range(2 * bool(rows)):
            old = rows.pop(position := rng.randrange(len(rows)))
            insort(rows, new := (HEADS[heads](rng), rng.randrange(2**45), old[2]))
            assert index.replace(old, new) == (position + 1, rows.index(new) + 1)
        index.check()
        edge = (HEADS[heads](rng), rng.choice([-inf, inf, 1]))
        assert index.position(edge) == bisect_left(rows, edge)
        start = rng.randrange(len(rows) + 2)
        assert index.rows(start, start + 9) == rows[start : start + 9]
