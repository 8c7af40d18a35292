"""Holds a board that an alter builds to its lower cap.

Until the swap, writers may take leaders off the old board, whose places then go to those behind.
So spare rows are kept, and the last step checks that none of the rows that were cut is needed.
"""

from collections.abc import Collection

from leaderboard.backends.contract import CHUNK, Backend, Definition, Scope, Span
from leaderboard.backends.operations import Edit, Erase, PutRecords, PutRows, RemoveRange
from leaderboard.backends.records import PERIOD
from leaderboard.rules.rows import KEY, Edge, before_row

SPARE = CHUNK


class TooFewSpare(Exception):
    """The board has to be built again, with more."""


class Trimming:
    def __init__(
        self, backend: Backend, board: Definition, spare: int, past: Collection[str]
    ) -> None:
        """The `past` periods get no spare rows, which writers would wait for at the end."""
        self._backend = backend
        self._board = board
        self._cap = board.rules.cap or 0
        self._spare = spare
        self._past = past
        self._best_cut: dict[str, Edge] = {}
        self._unchecked: set[str] = set()

    async def after(self, period: str, edit: Edit, is_change: bool) -> None:
        """Follow an edit of the board, which is a page of the old one or a change to that."""
        if type(edit) is PutRows:
            spare = 0 if period in self._past else self._spare
            await self._cut(period, self._cap + spare)
            if spare or is_change:
                self._unchecked.add(period)
        elif type(edit) is Erase:
            self._unchecked.update(self._best_cut)
        elif type(edit) is RemoveRange or (
            type(edit) is PutRecords
            and edit.records[0].kind == PERIOD
            and not edit.records[0].value
        ):
            self._best_cut.pop(period, None)

    async def finish(self) -> None:
        while self._unchecked:
            period = self._unchecked.pop()
            if best_cut := self._best_cut.get(period):
                last = Span(1, offset=self._cap - 1)
                rows = (await self._backend.slice(Scope(self._board, period), None, last)).rows
                if not rows or before_row(rows[0]) > best_cut:
                    raise TooFewSpare
            await self._cut(period, self._cap)

    async def _cut(self, period: str, kept: int) -> None:
        scope = Scope(self._board, period)
        while rows := (await self._backend.slice(scope, None, Span(CHUNK, offset=kept))).rows:
            best = before_row(rows[0])
            self._best_cut[period] = min(best, self._best_cut.get(period, best))
            await self._backend.write([(scope, PutRows(removed=[row[KEY] for row in rows]))])
