"""Records: all that a board holds beside its ranked rows.

Back ends store, list, expire, copy and erase records of any kind alike, so a new kind is one more
letter here. They give a meaning of their own only to the first five.
"""

from typing import Any, NamedTuple

from leaderboard.rules.values import Key

# fmt: off
PERIOD = "P"   # item: its key, or "" without a cycle. time: its start. Its rows go with it.
HIDDEN = "H"   # key: a player who is left out of all rankings.
FROZEN = "F"   # item: a period that takes no submits, or "" for the whole board.
TOKEN = "T"    # key, item: a player and a token. time: its expiry. value: the score and the Result.
PAUSE = "W"    # value: who makes all other writes wait.
SETTLED = "S"  # item: a period.
BATCH = "A"    # item: a token. time: its expiry. value: a digest of the batch, and how much is in.
UPKEEP = "U"   # value: the clock's reading at the last upkeep.
PROFILE = "I"  # key: a player. value: JSON text. Of the store, as are HIDDEN ones for all boards.
# fmt: on


class Record(NamedTuple):
    """The first three fields name it. A `value` is JSON, with tuples for lists; None is absence."""

    kind: str
    key: Key = ""
    item: str = ""
    value: Any = True
    time: int | None = None

    def absent(self) -> "Record":
        return Record(self.kind, self.key, self.item, None)


def tupled(value: Any) -> Any:
    """From JSON's lists back to the tuples that rows and records are made of."""
    return tuple(map(tupled, value)) if type(value) is list else value
