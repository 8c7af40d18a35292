"""Sends a match without the submits that closed boards refuse."""

from collections.abc import Awaitable, Callable, Sequence, Set

from leaderboard.api.address import Address
from leaderboard.api.session import MOST_TRIES
from leaderboard.rules.errors import BoardClosed
from leaderboard.rules.results import Result
from leaderboard.rules.submits import CheckedSubmit, time_of

Send = Callable[[Set[int]], Awaitable[list[Result | None]]]  # Given the positions to leave out.


async def send_the_rest(
    send: Send, addresses: Sequence[Address], submits: Sequence[CheckedSubmit]
) -> list[Result | None]:
    """A refused write changes nothing, so it can be sent again without what was refused."""
    skipped: set[int] = set()
    # Each refusal leaves something out, unless the period has just turned.
    for _ in range(len(submits) + MOST_TRIES):
        try:
            return await send(skipped)
        except BoardClosed as closed:
            on_board = {
                number: each
                for number, (address, each) in enumerate(zip(addresses, submits, strict=True))
                if number not in skipped and address.board.name == closed.board
            }
            if on_board:
                skipped.update(_refused(closed, addresses[min(on_board)], on_board))
    return await send(skipped)


def _refused(closed: BoardClosed, address: Address, submits: dict[int, CheckedSubmit]) -> list[int]:
    if named := set(map(id, closed.submits)):
        return [number for number, each in submits.items() if id(each) in named]
    in_period, out_of_time = [], []
    for number, at in zip(submits, map(time_of, submits.values()), strict=True):
        if (scope := address.scope(at)).period == (closed.period or ""):
            in_period.append(number)
            if address.admitting(scope, at).closed:
                out_of_time.append(number)
    return out_of_time or in_period  # Unless it is frozen, it may take the others as late results.
