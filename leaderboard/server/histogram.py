"""How scores are spread, from a count for each bin. No entries are read but a few at the edges."""

import math
from decimal import Decimal
from itertools import count, pairwise

from leaderboard import Entry
from leaderboard.aio import AsyncView
from leaderboard.rules.values import Number
from leaderboard.server.response_types import Bin


async def histogram(view: AsyncView, most: int, focus: bool = False) -> list[Bin]:
    """With `focus`, scores that lie far out share one bin at each end."""
    if not (ends := await _ends(view)):
        return []
    least, greatest = ends[0], ends[-1]
    main = await _main_range(view, least, greatest) if focus and most >= 4 else []
    inner = edges(main[0], main[-1], most - 2) if main else edges(least, greatest, most)
    bounds = [least] * (least < inner[0]) + inner + [greatest] * (greatest > inner[-1])
    bins = []
    for low, high in pairwise(bounds):
        last = high if high == bounds[-1] else math.nextafter(high, -math.inf)
        bins.append(Bin(low, high, await view.count(low, last), low < inner[0] or high > inner[-1]))
    return bins


async def is_discrete(view: AsyncView, bins: list[Bin]) -> bool:
    """Whether each bin holds only one score, its `low`, as with ratings from 1 to 5."""
    for each in bins:
        if each.count and not each.far and await view.count(each.low, each.low) != each.count:
            return False
    return True


async def _ends(
    view: AsyncView, low: Number | None = None, high: Number | None = None
) -> list[Number]:
    scans = (view.scan(low=low, high=high, reverse=way, limit=1) for way in (False, True))
    return sorted([_first_column(entry) for scan in scans async for entry in scan])


async def _main_range(view: AsyncView, least: Number, greatest: Number) -> list[Number]:
    """The ends of the scores without outliers (by Tukey's fences), if that is much narrower."""
    players = await view.count()
    # Where the middle half is all one score, a wider middle has to give the scale.
    for skipped in (players // 4, players // 20, players // 100, 1) if players >= 4 else ():
        marks = await view.top(1, skipped) + await view.top(1, players - 1 - skipped)
        middle = sorted(map(_first_column, marks))
        if skipped and middle and (reach := 1.5 * (middle[-1] - middle[0])):
            low, high = max(least, middle[0] - reach), min(greatest, middle[-1] + reach)
            return await _ends(view, low, high) if high - low <= (greatest - least) / 3 else []
    return []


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
