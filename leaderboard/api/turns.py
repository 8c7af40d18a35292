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
    async with AsyncExitStack() as turns:
        for player in sorted(wanted):  # In one order, so that no two tasks wait for each other.
            await turns.enter_async_context(_locks.setdefault((store, player), asyncio.Lock()))
        return await session.transact(boards, fn)
