"""What the command line's import and export need beyond the public interface."""

from collections.abc import Callable

from leaderboard.api.address import PeriodAddress, address_of
from leaderboard.api.blocking import Board, Store, View
from leaderboard.api.boards import AsyncBoard
from leaderboard.api.snapshots import snapshot
from leaderboard.api.staging import staging
from leaderboard.api.views import AsyncView
from leaderboard.backends.contract import Scope
from leaderboard.backends.operations import PutRecords
from leaderboard.backends.records import ATTEMPTS, DISPLAY, HIDDEN, TOKEN
from leaderboard.backends.waiting import finish
from leaderboard.rules.errors import BatchError, StoreError
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import SECOND


def build_whole(
    store: Store, name: str, rules: Rules, fill: Callable[[Board], object], replace: bool = False
) -> None:
    """Create a board, or `replace` one's entries, so that all of them appear at once or none."""
    session = store._core._session

    async def build() -> None:
        async with staging(session) as stage:
            await stage.begin(name, rules)
            if old := replace and await session.backend.define(name):
                for kind in (HIDDEN, TOKEN, DISPLAY, ATTEMPTS):
                    async for page in session.backend.records(Scope(old, as_stored=True), kind):
                        await stage.put(name, "", PutRecords(page))
            try:
                fill(Board(AsyncBoard(address_of(session, stage.boards[name]))))
            except BatchError as error:
                raise StoreError(f"{error.__cause__}; nothing was imported") from error
            await stage.install(replace)

    finish(build())


def at_one_moment(view: View) -> View:
    """A view that writers cannot change, for a walk through all of it. The store is read-only."""
    address = view._core._address.fixed()
    if address.backend.local:
        return view
    now = address.backend.now() / SECOND
    period = address.scope().period if isinstance(address, PeriodAddress) else None
    session, board = finish(snapshot(address.session, view.name, lambda: now, period))
    return View(AsyncView(address.moved(session, board)))
