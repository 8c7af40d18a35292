"""Changes: what a plan yields, a file's log holds, and the state applies.

Each sets something outright, so applying a run of them twice does no harm. `board` is a number,
which stays with a board whatever its name.
"""

from collections.abc import Sequence
from typing import NamedTuple

from leaderboard.backends.records import Record
from leaderboard.rules.rows import Row
from leaderboard.rules.values import Key

STORE_NUMBER = 0


class SetBoard(NamedTuple):
    board: int
    name: str
    rules: str
    born: int


class DropBoard(NamedTuple):
    board: int


class SetClocks(NamedTuple):
    board: int
    version: int
    stamp: int


class SetRecords(NamedTuple):
    board: int
    records: Sequence[Record]


class SetRows(NamedTuple):
    board: int
    period: str
    rows: Sequence[Row]
    removed: Sequence[Key] = ()


class ClearRows(NamedTuple):
    board: int
    period: str


class ErasePlayer(NamedTuple):
    board: int
    key: Key


Change = SetBoard | DropBoard | SetClocks | SetRecords | SetRows | ClearRows | ErasePlayer
