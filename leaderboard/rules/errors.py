"""Every error that the package raises."""

import reprlib
from collections.abc import Sequence
from typing import Literal

Reason = Literal["invalid_input", "out_of_bounds", "unknown_submit"]


class LeaderboardError(Exception):
    """The base of all errors below."""


class InvalidInput(LeaderboardError, ValueError):
    """An argument was refused, and nothing changed."""

    _reason: Reason = "invalid_input"  # Not subclasses, whose names would show to callers.


class RulesMismatch(LeaderboardError):
    """The board exists with other rules than those asked for."""


class BoardClosed(LeaderboardError):
    """The board or period takes no submits: it is frozen, not yet open, or over.

    `board` is its name, and `period` the key of the period, if it has periods. `key` is the player,
    if only they were refused.
    """

    submits: Sequence[object] = ()  # Not public: with a `key`, all that the board refuses so.

    def __init__(
        self, message: str = "", board: str = "", period: str = "", key: str | int | None = None
    ) -> None:
        super().__init__(message)
        self.board = board
        self.period = period or None
        self.key = key


class OutOfAttempts(BoardClosed):
    """The player has used all of their attempts."""


class Conflict(LeaderboardError):
    """The player's score is not the one that was expected. Nothing changed."""


class FeedGap(LeaderboardError):
    """The changes after this cursor have expired, or a restore or failover has undone it."""


class UnknownBoard(LeaderboardError):
    """The store has no board of that name."""


class StoreError(LeaderboardError):
    """The store failed. A write may or may not have applied: retry it with the same token."""


class StoreMoved(StoreError):
    """The store has moved, and takes no writes. This one did not apply: send it to the new one."""


class BatchError(StoreError):
    """A `submit_many` was cut short. Send it again with the same token.

    The first `applied` items are certainly in, and the `uncertain` ones after them may be.
    """

    def __init__(self, message: str, applied: int = 0, uncertain: int = 0) -> None:
        super().__init__(message)
        self.applied = applied
        self.uncertain = uncertain


def refused(reason: Reason, message: str) -> InvalidInput:
    """An InvalidInput that the HTTP service gives a code of its own."""
    error = InvalidInput(message)
    error._reason = reason
    return error


def reason_of(error: InvalidInput) -> Reason:
    return error._reason


_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 60


def shown(value: object) -> str:
    """A value as an error message quotes it: short, with control characters escaped."""
    try:
        return _brief.repr(value)
    except ValueError:  # Python refuses to print an int of thousands of digits.
        return "a huge number"
