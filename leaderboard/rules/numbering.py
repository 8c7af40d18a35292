"""Rank numbers for a run of neighbouring rows."""

from collections.abc import Sequence

from leaderboard.rules.rows import Row


def number_rows(ranks: str, rows: Sequence[Row], position: int, rank: int) -> Sequence[int]:
    """The rank of each row, given the first one's `rank` and its `position` from 0."""
    if ranks == "ordinal" or not rows:
        return range(position + 1, position + 1 + len(rows))
    numbers = []
    head = rows[0][0]
    for place, row in enumerate(rows, position + 1):
        if row[0] != head:
            head = row[0]
            rank = rank + 1 if ranks == "dense" else place
        numbers.append(rank)
    return numbers
