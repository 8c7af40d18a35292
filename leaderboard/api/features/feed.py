"""Begins a new board's feed, and reads a feed: its end, and the changes after a cursor.

The back ends add each change, in the commit that changes the score. rules/feed.py has the chain.
"""

import time
from contextlib import aclosing, suppress

from leaderboard.api.address import Address
from leaderboard.api.features.history import token_as_sent
from leaderboard.api.session import Session
from leaderboard.backends.contract import CHUNK, Between, Definition, GuardFailed, Scope
from leaderboard.backends.feed import NO_END, RESTART, end_of, unique_end
from leaderboard.backends.operations import PutRecords, RequireRecord
from leaderboard.backends.records import FEED, Record
from leaderboard.rules.errors import FeedGap, InvalidInput, RulesMismatch
from leaderboard.rules.feed import Change, Place, item_of
from leaderboard.rules.times import to_datetime

SHORTEST_POLL, LONGEST_POLL = 0.002, 0.05  # seconds


async def begin(session: Session, board: Definition) -> None:
    """For a new board, so that a cursor from a dropped one of its name meets a gap."""
    scope = Scope(board, as_stored=True)
    with suppress(GuardFailed, RulesMismatch):  # Another process was first.
        await session.write([(scope, RequireRecord(NO_END)), (scope, PutRecords([unique_end()]))])


async def end(address: Address) -> Place:
    place = end_of(await address.session.record(address.stored, NO_END))
    if not address.rules.feed:
        raise InvalidInput(f"board {address.board.name!r} has no feed; give it feed=")
    return place


async def changes(address: Address, after: Place | None, limit: int, until: float) -> list[Change]:
    """Waits for a first change until `time.monotonic()` reads `until`."""
    pause = SHORTEST_POLL
    while True:
        if (last := await end(address)) != after:
            if found := await _read(address, after, last, limit):
                return found
            after = last
        if (left := until - time.monotonic()) <= 0:
            return []
        await address.session.sleep(min(pause, left))
        pause = min(2 * pause, LONGEST_POLL)


async def _read(address: Address, after: Place | None, last: Place, limit: int) -> list[Change]:
    """Follows the chain from `after`, or from its oldest link, towards `last`."""
    oldest = address.backend.now() - address.rules.feed_span + 1, ""
    start = max(oldest, _just_after(after)) if after else oldest
    which = Between(_just_after(last), start, min(limit, CHUNK))
    serial = after.serial if after else None
    found: list[Change] = []
    async with aclosing(address.backend.records(address.stored, FEED, which)) as pages:  # type: ignore[type-var]
        async for page in pages:
            for record in page:
                if serial not in (None, record.value[0]):
                    return found or _raise_gap(address)
                serial = int(record.item)
                if record.key != "" or record.value[1] is RESTART:
                    found.append(change_of(record))
                    if len(found) == limit:
                        return found
    return found if found or serial in (None, last.serial) else _raise_gap(address)


def _just_after(place: Place) -> tuple[int, str]:
    return place.time, item_of(place.serial + 1)


def change_of(record: Record) -> Change:
    when = record.time or 0
    cursor, at = f"{when}-{int(record.item)}", to_datetime(when)
    if record.key == "":
        return Change(cursor, None, None, None, None, None, None, at, None)
    _, (rank, score, previous_rank, previous, _, period), token = record.value
    token = token and token_as_sent(token)
    return Change(cursor, record.key, period, score, previous, rank, previous_rank, at, token)


def _raise_gap(address: Address) -> list[Change]:
    raise FeedGap(
        f"the feed of board {address.board.name!r} does not go on from this cursor: what followed "
        "it has expired, or a restore or failover undid it. Take the feed's end, read the board "
        "afresh, and go on from there"
    )
