"""Exact live ranks: in memory, in a file, or on Redis."""

from leaderboard import aio
from leaderboard.api.blocking import Board, Leaderboard, PeriodicBoard, Store, View, connect
from leaderboard.rules.errors import (
    BatchError,
    BoardClosed,
    InvalidInput,
    LeaderboardError,
    RulesMismatch,
    StoreError,
    UnknownBoard,
)
from leaderboard.rules.results import Entry, Page, Result, Submission
from leaderboard.rules.ruleset import Rules

__version__ = "0.2.0"

__all__ = [
    "BatchError",
    "Board",
    "BoardClosed",
    "Entry",
    "InvalidInput",
    "Leaderboard",
    "LeaderboardError",
    "Page",
    "PeriodicBoard",
    "Result",
    "Rules",
    "RulesMismatch",
    "Store",
    "StoreError",
    "Submission",
    "UnknownBoard",
    "View",
    "aio",
    "connect",
]
