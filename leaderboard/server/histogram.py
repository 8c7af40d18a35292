"""How scores are spread, from a count for each bin. No entry is read but the two at the ends."""

import math
from decimal import Decimal
from itertools import count, pairwise

from leaderboard import Entry
from leaderboard.aio import AsyncView
from leaderboard.rules.values import Number
from leaderboard.server.answers import Bin


async def histogram(view: AsyncView, most: int) -> list[Bin]:
    ends = sorted(map(_first_column, await view.top(1) + await view.bottom(1)))
    if not ends:
        return []
    bounds = edges(ends[0], ends[-1], most)
    bins = []
    for low, high in pairwise(bounds):
        last = high if high == bounds[-1] else math.nextafter(high, -math.inf)
        bins.append(Bin(low, high, await view.count(low, last)))
    return bins


def _first_column(entry: Entry) -> Number:
    score: Number | tuple[Number, ...] = entry.score
    return score[0] if isinstance(score, tuple) else score


def edges(least: Number, greatest: Number, most: int) -> list[Number]:
    """Round numbers, 1, 2 or 5 times a power of ten apart, that enclose both ends."""
    if least == greatest:
        return [least, greatest]
    low, high = Decimal(str(least)), Decimal(str(greatest))
    power = ((high - low) / most).adjusted()
    if isinstance(least, int) and isinstance(greatest, int):
        power = max(power, 0)
    steps = (Decimal(digit).scaleb(up) for up in count(power) for digit in (1, 2, 5))
    runs = ((step, range(math.floor(low / step), math.floor(high / step) + 2)) for step in steps)
    exact = next([step * n for n in run] for step, run in runs if len(run) <= most + 1)
    return sorted({int(edge) if edge == int(edge) else float(edge) for edge in exact})
