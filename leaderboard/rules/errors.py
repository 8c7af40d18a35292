"""Every error that the package raises."""

import reprlib


class LeaderboardError(Exception):
    """The base of all errors below."""


class InvalidInput(LeaderboardError, ValueError):
    """An argument was refused, and nothing changed."""


class RulesMismatch(LeaderboardError):
    """The board exists with other rules than those asked for."""


class BoardClosed(LeaderboardError):
    """The board or period is frozen and takes no submits."""


class UnknownBoard(LeaderboardError):
    """The store has no board of that name."""


class StoreError(LeaderboardError):
    """The store failed. A write may or may not have applied: retry it with the same token."""


_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 60


def shown(value: object) -> str:
    """A value as an error message quotes it: short, with control characters escaped."""
    try:
        return _brief.repr(value)
    except ValueError:  # Python refuses to print an int of thousands of digits.
        return "a huge number"
