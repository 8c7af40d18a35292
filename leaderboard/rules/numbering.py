"""Rank numbers for a run of neighbouring rows."""

from collections.abc import Sequence

from leaderboard.rules.rows import SCORE, Row


def number_rows(ranks: str, rows: Sequence[Row], position: int, rank: int) -> Sequence[int]:
    """The rank of each row, given the first one's `rank` and its `position` from 0."""
    if ranks == "ordinal" or not rows:
        return range(position + 1, position + 1 + len(rows))
    numbers = []
    sort_score = rows[0][SCORE]
    for place, row in enumerate(rows, position + 1):
        if row[SCORE] != sort_score:
            sort_score = row[SCORE]
            rank = rank + 1 if ranks == "dense" else place
        numbers.append(rank)
    return numbers
