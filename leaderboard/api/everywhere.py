"""Writes about players that go to the store's own records and to every board."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from leaderboard.api.session import Session
from leaderboard.backends.contract import STAGED, STORE, Definition, Scope
from leaderboard.backends.operations import Erase, Operation, PutRecords
from leaderboard.backends.records import Record
from leaderboard.rules.errors import RulesMismatch, UnknownBoard
from leaderboard.rules.values import Key

ForBoard = Callable[[Definition], Operation | None]


async def put_hidden(
    session: Session, records: Sequence[Record], skip: Collection[str] = ()
) -> None:
    def for_board(board: Definition) -> Operation | None:
        fitting = [each for each in records if board is STORE or type(each.key) is board.rules.keys]
        return PutRecords(fitting) if fitting else None

    await _write(session, for_board, set(skip), staged=False)


async def erase(session: Session, key: Key) -> None:
    def for_board(board: Definition) -> Operation | None:
        return Erase(key) if board is STORE or type(key) is board.rules.keys else None

    await _write(session, for_board, set(), staged=True)


async def _write(session: Session, for_board: ForBoard, done: set[str], staged: bool) -> None:
    """In one batch where the store can. It then looks again for boards that have appeared."""
    backend = session.backend
    while True:
        # Staged boards come first, as one may take a board's place at any moment.
        being_built = await backend.names(STAGED) if staged else ()
        names = [STORE.name, *being_built, *await backend.names()]
        if not (names := [name for name in names if name not in done]):
            return
        for group in [names] if backend.local else [[name] for name in names]:
            boards = [STORE if name == STORE.name else await backend.define(name) for name in group]
            batch = [
                (Scope(board, as_stored=True), operation)
                for board in boards
                if board and (operation := for_board(board))
            ]
            with suppress(RulesMismatch, UnknownBoard):
                if batch:
                    await session.write(batch)
                done.update(group)
