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


def opening(rules: Rules, now: int, at: int = FOREVER) -> Opening:
    """For submits that are dated `at` or earlier; by default for those without a date."""
    opens = check_time(rules.opens, "opens") if rules.opens else -FOREVER
    closes = check_time(rules.closes, "closes") if rules.closes else FOREVER
    last_call = taken_until(rules, closes, at)
    if rules.closes and now >= last_call:
        return Opening(f"closed at {rules.closes.isoformat()}", Interval(last_call, FOREVER))
    if rules.opens and now < opens:
        return Opening(f"opens at {rules.opens.isoformat()}", Interval(-FOREVER, opens))
    return Opening("", Interval(opens, last_call))


def taken_until(rules: Rules, end: int, at: int) -> int:
    """Until when something that is over at `end` takes a submit that is dated `at`."""
    return min(end + rules.late_span, FOREVER) if at < end else end


def attempts_left(rules: Rules, attempts: Attempts | None) -> int:
    used, granted = attempts or (0, 0)
    return max(0, (rules.attempts or 0) + granted - used)


def with_one_used(
    rules: Rules, attempts: Attempts | None, key: Key, board: str, period: str
) -> Attempts:
    used, granted = attempts or (0, 0)
    if used >= (rules.attempts or 0) + granted:
        where = f"{board!r} in {period}" if period else repr(board)
        raise OutOfAttempts(f"{shown(key)} has no attempts left on {where}", board, period, key)
    return used + 1, granted


def with_granted(rules: Rules, attempts: Attempts | None, more: int) -> Attempts:
    """A grant counts in full, also for a player who has used more than the rule now allows."""
    used, granted = attempts or (0, 0)
    return used, max(granted, used - (rules.attempts or 0)) + more if more else granted
