"""The blocking API: each call runs its async twin to its end on the caller's thread.

The methods are spelled out, and hold no logic, so that an editor can show them. Their docstrings
are copies: edit the async one, and run `make docstrings`.
"""

from leaderboard.api.blocking.boards import Board
from leaderboard.api.blocking.opening import Leaderboard, connect
from leaderboard.api.blocking.periods import Cohort, League, LeaguePeriod, PeriodicBoard
from leaderboard.api.blocking.stores import Store
from leaderboard.api.blocking.views import View

__all__ = [
    "Board",
    "Cohort",
    "Leaderboard",
    "League",
    "LeaguePeriod",
    "PeriodicBoard",
    "Store",
    "View",
    "connect",
]
