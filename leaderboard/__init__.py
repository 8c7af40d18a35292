"""Exact live ranks: in memory, in a file, or on Redis."""

from leaderboard import aio
from leaderboard.api.blocking import (
    Board,
    Cohort,
    Leaderboard,
    League,
    LeaguePeriod,
    Mirror,
    PeriodicBoard,
    Store,
    View,
    connect,
)
from leaderboard.backends.diagnostics import Call
from leaderboard.rules.display import Column, Display
from leaderboard.rules.errors import (
    BatchError,
    BoardClosed,
    Conflict,
    FeedGap,
    InvalidInput,
    LeaderboardError,
    OutOfAttempts,
    RulesMismatch,
    StoreError,
    StoreMoved,
    UnknownBoard,
)
from leaderboard.rules.feed import Change
from leaderboard.rules.results import Entry, Page, PastSubmit, Result, Seat, Submission
from leaderboard.rules.ruleset import Rules

__version__ = "0.3.0"

__all__ = [
    "BatchError",
    "Board",
    "BoardClosed",
    "Call",
    "Change",
    "Cohort",
    "Column",
    "Conflict",
    "Display",
    "Entry",
    "FeedGap",
    "InvalidInput",
    "Leaderboard",
    "LeaderboardError",
    "League",
    "LeaguePeriod",
    "Mirror",
    "OutOfAttempts",
    "Page",
    "PastSubmit",
    "PeriodicBoard",
    "Result",
    "Rules",
    "RulesMismatch",
    "Seat",
    "Store",
    "StoreError",
    "StoreMoved",
    "Submission",
    "UnknownBoard",
    "View",
    "aio",
    "connect",
]
