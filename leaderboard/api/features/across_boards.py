"""Finds what the boards hold of one player. `entries`, `export_player` and `merge` build on it."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar

from leaderboard.api.address import Address, PeriodAddress
from leaderboard.api.directory import Directory
from leaderboard.api.features import hiding, name_index
from leaderboard.api.session import MOST_TRIES, Session
from leaderboard.backends import parts
from leaderboard.backends.contract import ClockMoved, Scope, before_time
from leaderboard.backends.diagnostics import BOARD_CHANGED, note_retry
from leaderboard.backends.records import (
    ATTEMPTS,
    BATCH,
    HISTORY,
    NAME,
    PARTS,
    PERIOD,
    SEAT,
    TOKEN,
    Record,
)
from leaderboard.rules.errors import RulesMismatch, StoreError, UnknownBoard
from leaderboard.rules.results import Entry, RowEntry
from leaderboard.rules.rows import KEY, Row
from leaderboard.rules.times import FOREVER
from leaderboard.rules.values import Key

T = TypeVar("T")


class StoredRows(NamedTuple):
    by_period: dict[
        Scope, dict[Key, Row]
    ]  # Each period that is stored, expired or not, oldest first.
    hidden: dict[Key, bool]  # Of those who have a row.


async def on_boards(
    directory: Directory,
    names: Sequence[str],
    key: Key,
    act: Callable[[list[Address]], Awaitable[T]],
) -> T | None:
    """Act on those of the boards that exist and take such a key, and again if one changes."""
    for tries in range(MOST_TRIES):
        if tries:
            note_retry(tries, names[0], BOARD_CHANGED)
        found = []
        for name in names:
            # An outdated address fails when it is used, so only one that is used may be trusted.
            known = None if tries else directory.known.get(name)
            with suppress(UnknownBoard):
                is_used = known and known.rules.keys is type(key) and _knows_present(known)
                found.append(known if known and is_used else await directory.find(name))
        fitting = [address for address in found if address.rules.keys is type(key)]
        with suppress(ClockMoved, RulesMismatch, UnknownBoard):
            return await act(fitting) if fitting else None
    raise StoreError(f"board {names[0]!r} or its family kept changing; call this again")


async def read_each(
    directory: Directory,
    names: Sequence[str],
    key: Key,
    read: Callable[[Key, Address], Awaitable[T | None]],
    limit: int | None = None,
) -> dict[str, T]:
    """What `read` finds on each board, in the order of their names."""

    async def read_one(addresses: list[Address]) -> T | None:
        await addresses[0].session.let_others_run()
        return await read(key, addresses[0])

    found: dict[str, T] = {}
    for name in sorted(names):
        if len(found) == limit:
            break
        if answer := await on_boards(directory, [name], key, read_one):
            found[name] = answer
    return found


async def entries(
    session: Session,
    directory: Directory,
    key: Key,
    is_wanted: Callable[[str], bool],
    limit: int | None = None,
) -> dict[str, Entry]:
    names = list(filter(is_wanted, await session.backend.boards_of(key, kinds="")))
    return await read_each(directory, names, key, _entry_now, limit)


def _knows_present(address: Address) -> bool:
    """It does not if the board has a cycle function that this store was not given."""
    return not isinstance(address, PeriodAddress) or address.timeline.knows_present


async def _entry_now(key: Key, address: Address) -> Entry | None:
    if not _knows_present(address):
        return None
    found, _ = await address.rows([key])
    return next((RowEntry(rank, row, address.layout) for row, rank in found), None)


async def stored_rows(address: Address, keys: Sequence[Key]) -> StoredRows:
    if address.rules.parts:
        return await _full_rows(address, keys)
    scopes = [address.whole]
    if address.rules.cycle:
        periods = await address.session.records(address.stored, PERIOD, before_time(FOREVER))
        scopes = [Scope(address.board, each.item, each.time or 0) for each in periods]
    rows = StoredRows({}, {})
    for scope in scopes:
        stored = replace(scope, as_stored=True, memo=None)
        found, _ = await address.backend.lookup(stored, None, keys, "")
        rows.by_period[scope] = {row[KEY]: row for row, _ in found}
        rows.hidden.update((row[KEY], rank is None) for row, rank in found)
    return rows


async def _full_rows(address: Address, keys: Sequence[Key]) -> StoredRows:
    """By the players' own records, which may outlast their period for a while."""
    records: list[Record] = []
    for key in keys:
        records += await address.session.records(address.stored, PARTS, key)
    scopes = {} if address.rules.cycle else {"": address.whole}
    for record in sorted(records, key=lambda each: (each.time or 0, each.item)):
        scopes.setdefault(record.item, Scope(address.board, record.item, record.time or 0))
    rows = StoredRows({scope: {} for scope in scopes.values()}, {})
    for record in records:
        if row := parts.row_of(address.layout, record):
            rows.by_period[scopes[record.item]][record.key] = row
    return rows


async def is_hidden(address: Address, key: Key, rows: StoredRows) -> bool:
    """Spares a round trip where a row has told."""
    if key in rows.hidden:
        return rows.hidden[key]
    return await hiding.is_hidden(address.session, address.board, key)


async def own_records(address: Address, key: Key) -> list[Record]:
    """All of a player's records on a board, expired or not, but for hidden marks and its feed."""
    rules = address.rules
    # An alter that ends `history` deletes it, but one that ends `attempts` keeps the counts.
    kinds = [TOKEN, BATCH, ATTEMPTS, *[HISTORY] * bool(rules.history), *[SEAT] * bool(rules.tiers)]
    kinds += [NAME] * name_index.may_have_index(rules)
    return [
        record
        for kind in kinds
        for record in await address.session.records(address.stored, kind, key)
    ]
