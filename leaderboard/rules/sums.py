"""Addition that keeps decimal scores tied: 0.1 + 0.2 equals 0.3. Twin: lua/sums.lua."""

from collections.abc import Sequence
from math import fsum
from operator import add

from leaderboard.rules.errors import InvalidInput
from leaderboard.rules.values import MAX_SCORE, Number, Score

OUT_OF_RANGE = "the sum would leave the range of scores, ±2**53"


def exponent_of(number: Number) -> int:
    return int(f"{number:.14e}".partition("e")[2])


def add_numbers(a: Number, b: Number, *, bounded: bool = True) -> Number:
    """A `bounded` sum is refused if `b` takes it beyond the range of scores."""
    total = a + b
    if type(total) is float:
        total = _rounded(total, max(abs(a), abs(b), abs(total)))
    if -MAX_SCORE <= total <= MAX_SCORE:
        return total
    if bounded and total * b > 0:
        raise InvalidInput(OUT_OF_RANGE)
    return int(float(total))  # Rounded, as Redis has to.


def sum_numbers(numbers: Sequence[Number], bounded: bool) -> Number:
    """As `add_numbers` does for two, and the same in any order."""
    total = sum(numbers)
    if type(total) is float:
        total = fsum(numbers)
        total = _rounded(total, max(abs(total), max(numbers), -min(numbers)))
    if -MAX_SCORE <= total <= MAX_SCORE:
        return total
    if bounded:
        raise InvalidInput(OUT_OF_RANGE)
    return int(float(total))


def _rounded(total: float, largest: Number) -> Number:
    """To the 15 digits that are exact in the largest number of the sum."""
    total = round(total, max(0, 14 - exponent_of(largest)))
    return int(total) if total.is_integer() else total


def add_scores(a: Score, b: Score, *, bounded: bool = True) -> Score:
    if type(a) is tuple and type(b) is tuple:
        total = tuple(map(add, a, b))
        if type(sum(total)) is int and min(total) >= -MAX_SCORE and max(total) <= MAX_SCORE:
            return total  # Whole numbers, which need no rounding.
        return tuple(add_numbers(x, y, bounded=bounded) for x, y in zip(a, b, strict=True))
    return add_numbers(a, b, bounded=bounded)  # type: ignore[arg-type]


def take_back(total: Score, part: Score) -> Score | None:
    """A sum without one of its parts, or None if that would bring earlier rounding to light."""
    if isinstance(total, tuple) and isinstance(part, tuple):
        columns = tuple(map(take_back, total, part))
        return None if None in columns else columns  # type: ignore[return-value]
    largest = max(abs(total), abs(part))  # type: ignore[arg-type]
    if largest >= 1e15:
        return None
    rest = add_numbers(total, -part)  # type: ignore[arg-type,operator]
    return rest if exponent_of(rest) >= exponent_of(largest) else None
