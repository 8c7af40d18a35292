"""Records: all that a board holds beside its ranked rows.

Back ends store, list, expire, copy and erase records of any kind alike, so a new kind is one more
letter here. They give a meaning of their own only to the first seven, and to the feed's.
"""

from typing import Any, NamedTuple

from leaderboard.rules import history
from leaderboard.rules.names import names_in_json, search_terms
from leaderboard.rules.rows import Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key

# fmt: off
PERIOD = "P"   # item: its key, or "" without a cycle. time: its start. Its rows go with it.
HIDDEN = "H"   # key: a player. value: whether they are left out of all rankings; False lifts a ban.
FROZEN = "F"   # item: a period that takes no submits, or "" for the whole board.
TOKEN = "T"    # key, item: a player and a token. time: its expiry. value: the score and the Result.
PAUSE = "W"    # value: who makes all other writes wait, and for how many ms at most.
HISTORY = "Y"  # A page of a player's submits: see rules/history.py.
MOVED = "Z"    # Of the store, which then takes no writes. value: the target's address and id.
SETTLED = "S"  # item: a period.
BATCH = "A"    # item: a token. time: its expiry. value: a digest of the batch, and how much is in;
               # with a player as key, the grant or revision that it was used for. For a commit, the
               # item is a digest of its submissions.
CLOCK = "U"    # value: the clock's last reading. time: from when things may be deleted by it.
PROFILE = "I"  # key: a player. value: JSON text. Of the store, whose HIDDEN records are its bans.
NAME = "M"     # key: a player. item: their name, time 0; or from a later word on, 1. The store has
               # those of profiles, and a board those that were indexed with its entries.
MOVE = "J"     # Of the store. value: its id; or with an item, a note: see api/copies/arrival.py.
DISPLAY = "D"  # value: the board's title and columns.
ATTEMPTS = "C" # key, item: a player and a period. time: its start. value: used, and granted.
SEAT = "L"     # key: a player. value: see rules/leagues.py.
PARTS = "R"    # key, item: a player and a period. time: its start. value: see parts.py.
CLEARED = "K"  # item: a period. value: a mark that each `clear` of a board with history renews.
WINDOWS = "V"  # value: for voids, until when the board had which other windows.
COHORTS = "O"  # item: a period and a tier. value: how many cohorts, and players in the last.
FEED = "E"     # key: a player, or "". item, time: its place. value: see feed.py.
FEED_END = "G" # value: the place of the last FEED record.
# fmt: on

NOTICEABLE = (PERIOD, HIDDEN, FROZEN, SETTLED, DISPLAY)  # The kinds that readers see.


class Record(NamedTuple):
    """The first three fields name it. A `value` is JSON, with tuples for lists; None is absence."""

    kind: str
    key: Key = ""
    item: str = ""
    value: Any = True
    time: int | None = None

    def absent(self) -> "Record":
        return Record(self.kind, self.key, self.item, None)

    def is_live(self, now: int) -> bool:
        """Whether it is there, and its time, which is its expiry, has not come."""
        return self.value is not None and (self.time or 0) > now


def open_page(key: Key, period: str) -> Record:
    return Record(HISTORY, key, history.page_name(period), None)


def history_records(
    rules: Rules, page: Record, row: Row | None, line: str, now: int
) -> list[Record]:
    """What adds a line to a player's open `page`, which may be absent."""
    kind, key, item, old, time = page
    value, time = history.with_line(rules, old, time or 0, row, line, now)
    opened = tuple.__new__(Record, (kind, key, item, value, time))  # Half the time of Record(...).
    if not old or old[0] == value[0]:
        return [opened]
    return [page._replace(item=history.page_name(history.period_of(item), old[0])), opened]


def cohort_counter(period: str, tier: str) -> Record:
    return Record(COHORTS, "", f"{period}#{tier}")


def name_records(key: Key, names: list[str]) -> list[Record]:
    return [Record(NAME, key, term, True, part) for term, part in search_terms(names).items()]


def profile_records(key: Key, text: str) -> list[Record]:
    """A profile, and the records by which its names are found."""
    return [Record(PROFILE, key, "", text), *name_records(key, names_in_json(text))]
