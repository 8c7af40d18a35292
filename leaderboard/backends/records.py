"""Records: all that a board holds beside its ranked rows.

Back ends store, list, expire, copy and erase records of any kind alike, so a new kind is one more
letter here. They give a meaning of their own only to the first six.
"""

from typing import Any, NamedTuple

from leaderboard.rules.names import search_terms
from leaderboard.rules.values import Key, decode_data

# fmt: off
PERIOD = "P"   # item: its key, or "" without a cycle. time: its start. Its rows go with it.
HIDDEN = "H"   # key: a player who is left out of all rankings.
FROZEN = "F"   # item: a period that takes no submits, or "" for the whole board.
TOKEN = "T"    # key, item: a player and a token. time: its expiry. value: the score and the Result.
PAUSE = "W"    # value: who makes all other writes wait, and for how many ms at most.
HISTORY = "Y"  # A page of a player's submits: see history.py.
SETTLED = "S"  # item: a period.
BATCH = "A"    # item: a token. time: its expiry. value: a digest of the batch, and how much is in;
               # with a player as key, the grant or revision that it was used for.
UPKEEP = "U"   # value: the clock's reading at the last upkeep.
PROFILE = "I"  # key: a player. value: JSON text. Of the store, as are HIDDEN ones for all boards.
NAME = "M"     # Of the store. key: a player. item: their name, time 0; or from a later word on, 1.
DISPLAY = "D"  # value: the board's title and columns.
ATTEMPTS = "C" # key, item: a player and a period. time: its start. value: used, and granted.
SEAT = "L"     # key: a player. value: see api/seating.py.
CLEARED = "K"  # item: a period. value: a mark that each `clear` of a board with history renews.
WINDOWS = "V"  # value: for voids, until when the board had which other windows.
COHORTS = "O"  # item: a period and a tier. value: how many cohorts, and players in the last.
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


def cohort_counter(period: str, tier: str) -> Record:
    return Record(COHORTS, "", f"{period}#{tier}")


def profile_records(key: Key, text: str) -> list[Record]:
    """A profile, and the records by which its names are found."""
    terms = search_terms(decode_data(text))
    return [
        Record(PROFILE, key, "", text),
        *(Record(NAME, key, t, time=n) for t, n in terms.items()),
    ]
