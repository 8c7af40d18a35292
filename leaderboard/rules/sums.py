"""Addition that keeps decimal scores tied: 0.1 + 0.2 equals 0.3. Twin: lua/sums.lua."""

from leaderboard.rules.errors import InvalidInput
from leaderboard.rules.values import MAX_SCORE, Number, Score

OUT_OF_RANGE = "the sum would leave the range of scores, ±2**53"


def add_numbers(a: Number, b: Number, *, saturate: bool = False) -> Number:
    total = a + b
    if type(total) is float:
        largest = max(abs(a), abs(b), abs(total))
        exponent = int(f"{largest:.14e}".partition("e")[2])
        total = round(total, max(0, 14 - exponent))
        if total.is_integer():
            total = int(total)
    if -MAX_SCORE <= total <= MAX_SCORE:
        return total
    if saturate:
        return MAX_SCORE if total > 0 else -MAX_SCORE
    raise InvalidInput(OUT_OF_RANGE)


def add_scores(a: Score, b: Score, *, saturate: bool = False) -> Score:
    if isinstance(a, tuple) and isinstance(b, tuple):
        return tuple(add_numbers(x, y, saturate=saturate) for x, y in zip(a, b, strict=True))
    return add_numbers(a, b, saturate=saturate)  # type: ignore[arg-type]
