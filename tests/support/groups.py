"""For tests of leagues that run both blocking and async."""

from leaderboard import aio
from tests.support.awaited import Awaited


def cohorts_of(board):
    return [Awaited(each) if isinstance(each, aio.AsyncView) else each for each in board.cohorts()]
