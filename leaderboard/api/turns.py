"""Has the tasks of an event loop take turns at a player's parts or attempts.

Those are read and then written under a guard. Of tasks that did so together, all but one would
conflict, try after try. The guard keeps a write right; a turn only saves the tries.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AsyncExitStack
from typing import TypeVar
from weakref import WeakValueDictionary

from leaderboard.api.address import Address
from leaderboard.api.session import Transaction
from leaderboard.rules.errors import StoreError
from leaderboard.rules.values import Key

T = TypeVar("T")

MOST_PLAYERS = 100  # A write for more would keep too many waiting, and relies on its guards alone.

_locks: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()


def takes_turns(address: Address) -> bool:
    return address.session.on_loop and bool(address.rules.parts or address.rules.attempts)


async def transact_in_turn(
    players: Mapping[Address, Iterable[Key]], fn: Callable[[Transaction], Awaitable[T]]
) -> T:
    """As `Session.transact`, for a write to these players of these boards."""
    session, boards = next(iter(players)).session, [address.board for address in players]
    wanted = {
        (each.board.name, key) for each in filter(takes_turns, players) for key in players[each]
    }
    if not 0 < len(wanted) <= MOST_PLAYERS:
        return await session.transact(boards, fn)
    store = asyncio.get_running_loop(), id(session.backend)
    held: dict[object, asyncio.Lock] = {}
    async with AsyncExitStack() as turns:
        for player in sorted(wanted):  # In one order, so that no two tasks wait for each other.
            name = store, player
            held[name] = lock = _locks.setdefault(name, asyncio.Lock())
            await turns.enter_async_context(lock)
            if _locks.get(name) is not lock:
                _disband_queues(held)
                break
        else:
            try:
                return await session.transact(boards, fn)
            except StoreError:
                _disband_queues(held)
                raise
    return await session.transact(boards, fn)


def _disband_queues(held: Mapping[object, asyncio.Lock]) -> None:
    """Those who wait for these turns go without. In an outage, their timeouts would add up."""
    for name, lock in held.items():
        if _locks.get(name) is lock:
            del _locks[name]
