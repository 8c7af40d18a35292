"""When a tournament takes submits, and how many from each player."""

from typing import NamedTuple

from leaderboard.rules.errors import OutOfAttempts, shown
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import FOREVER, Interval, check_time
from leaderboard.rules.values import Key

Attempts = tuple[int, int]  # used, granted


class Opening(NamedTuple):
    closed: str  # Why the board takes no submits, if it does not.
    lasts: Interval


def opening(rules: Rules, now: int) -> Opening:
    opens = check_time(rules.opens, "opens") if rules.opens else -FOREVER
    closes = check_time(rules.closes, "closes") if rules.closes else FOREVER
    if rules.closes and now >= closes:
        return Opening(f"closed at {rules.closes.isoformat()}", Interval(closes, FOREVER))
    if rules.opens and now < opens:
        return Opening(f"opens at {rules.opens.isoformat()}", Interval(-FOREVER, opens))
    return Opening("", Interval(opens, closes))


def attempts_left(rules: Rules, attempts: Attempts | None) -> int:
    used, granted = attempts or (0, 0)
    return max(0, (rules.attempts or 0) + granted - used)


def with_one_used(
    rules: Rules, attempts: Attempts | None, key: Key, board: str, period: str
) -> Attempts:
    used, granted = attempts or (0, 0)
    if used >= (rules.attempts or 0) + granted:
        where = f"{board!r} in {period}" if period else repr(board)
        raise OutOfAttempts(f"{shown(key)} has no attempts left on {where}", board, key)
    return used + 1, granted


def with_granted(rules: Rules, attempts: Attempts | None, more: int) -> Attempts:
    """A grant counts in full, also for a player who has used more than the rule now allows."""
    used, granted = attempts or (0, 0)
    return used, max(granted, used - (rules.attempts or 0)) + more if more else granted
