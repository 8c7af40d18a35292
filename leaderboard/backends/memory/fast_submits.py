"""The fast path's submits: planned on the board itself and applied at once, without a draft.

That works for any submits whose plans do not depend on each other. Where the board needs other
work first, or a submit is refused, it declines: the general path then does the work or says why.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from leaderboard.backends.contract import FastPath, GuardFailed, Scope, Segment
from leaderboard.backends.memory.changes import Change, SetClocks, SetRecords, SetRows
from leaderboard.backends.memory.engine import Engine
from leaderboard.backends.memory.fast_plans import FastPlans, Planned
from leaderboard.backends.memory.state import Board
from leaderboard.backends.operations import PutRows
from leaderboard.backends.records import (
    Record,
)
from leaderboard.rules.errors import BoardClosed, InvalidInput
from leaderboard.rules.policy import next_score
from leaderboard.rules.results import Result
from leaderboard.rules.rows import Row
from leaderboard.rules.submits import CheckedSubmit
from leaderboard.rules.times import next_stamp
from leaderboard.rules.values import MAX_SCORE

DECLINES = (InvalidInput, BoardClosed, GuardFailed)


class MemoryFastPath(FastPlans):
    __slots__ = ("_is_plain", "_on_loop", "_update", "_whole_sign")

    def __init__(
        self, engine: Engine, board: Board, scope: Scope, segment: Segment, on_loop: bool
    ) -> None:
        super().__init__(engine, board, scope, segment)
        self._on_loop = on_loop
        self._whole_sign = 0 if self.rules.checks_scores or self.rules.parts else self._sign
        self._update = self.rules.update
        self._is_plain = self._layout.tie_sign == 1 and not (
            self._has_conditions or self.rules.history or self._feeds
        )

    def submit(self, key: Any, score: Any, given: Mapping[str, Any]) -> Result | None:
        engine = self._engine
        lock = engine.changing  # In memory that is the writer's lock too.
        if not self._until or lock._is_owned():
            return None
        try:
            sign = self._whole_sign
            if (
                type(score) is int
                and sign
                and type(key) is self._key_type
                and -MAX_SCORE <= score <= MAX_SCORE
            ):
                score *= sign  # The key is checked only if it is a new one.
                options = self._checker.options(**given) if given else None
            else:
                key, score, options = self._checker.submit(key, score, given)
            with lock:
                epoch, board = engine.epoch, self.board
                now = round((self._clock() if self._clock else time.time()) * 1e6)
                if epoch < 0 or (table := self._open_table(key, now)) is None:
                    return None
                shards = table.rows.shards  # `rows.get`, without a call.
                old = shards[hash(key) % len(shards)].get(key)
                if self._is_plain and options is None and old and len(old) == 3:
                    # The commonest submit has nothing to plan but its score, and is a fifth
                    # quicker for being spelled out.
                    stamp = now if now > board.stamp else next_stamp(board.stamp, now)
                    held_score, held_at, key = old
                    held = held_score, held_at, False
                    won = next_score(self._update, held, score, stamp, False)
                    new = old if won is None or won is held else (won[0], won[1], key)
                    if engine.shared and not self._commit_row(old, new, stamp):
                        return None
                    engine.epoch = -epoch
                    previous_rank, rank = table.change(key, old, new)
                    board.stamp = stamp
                    if new is not old:
                        board.version += 1
                        if board.watchers:
                            board.tell_watchers(self._period, PutRows([new]))
                    engine.unfinished = ()
                    engine.epoch = epoch + 1
                    return self._planner.result(old, new, previous_rank, rank)
                planned = self._plan(table, old, key, score, options, board.stamp, now)
                if type(planned) is not Planned:
                    return planned  # type: ignore[return-value]
                if engine.shared:
                    results = _commit(engine, [(self, planned)], ())
                    return results[0] if results else None
                if planned.token or planned.records or planned.pushed_off or self._feeds:
                    engine.unfinished = self._undoing(planned)
                engine.epoch = -epoch
                result = self._apply(planned)
                engine.unfinished = ()
                engine.epoch = epoch + 1
                return result
        except DECLINES:
            return None
        finally:
            if engine.closed:  # By a signal handler, which had to leave the rest to this call.
                engine.close()

    def submit_together(
        self,
        submits: Sequence[tuple[FastPath, CheckedSubmit]],
        receipts: Sequence[tuple[FastPath, Record]] = (),
    ) -> list[Result] | None:
        engine = self._engine
        if engine.writer._is_owned() or (engine.shared and engine.is_busy(self._on_loop)):
            return None
        try:
            with engine.writer, engine.changing:
                epoch = engine.epoch
                plans = None if epoch < 0 else _plan_together(submits, engine.now())
                if not plans:
                    return None
                new_records = [(path.board, each) for path, each in receipts]  # type: ignore[attr-defined]
                if any(board.record(*each[:3]) for board, each in new_records):
                    return None
                if engine.shared:
                    return _commit(engine, plans, new_records)
                engine.unfinished = _undoing_all(plans, new_records)
                engine.epoch = -epoch
                results = _apply_all(plans, new_records)
                engine.unfinished = ()
                engine.epoch = epoch + 1
                return results
        except DECLINES:
            return None
        finally:
            if engine.closed:
                engine.close()

    def _commit_row(self, old: Row, new: Row, stamp: int) -> bool:
        """`_commit` for the commonest submit."""
        if new is old:
            return self._engine.commit_alone((), self._on_loop)
        rows = SetRows(self.board.number, self._period, [new])
        clocks = _clocks(self.board, 1, stamp)
        if is_committed := self._engine.commit_alone((rows, clocks), self._on_loop):
            self.board.version = clocks.version - 1  # Applying the row adds one.
        return is_committed


class SharedFastPath(MemoryFastPath):
    """For a file, whose writers have a lock of their own, and a queue."""

    __slots__ = ()

    def submit(self, key: Any, score: Any, given: Mapping[str, Any]) -> Result | None:
        engine = self._engine
        if engine.writer._is_owned() or engine.is_busy(self._on_loop):
            return None
        try:
            with engine.writer:
                return MemoryFastPath.submit(self, key, score, given)
        finally:
            if engine.closed:
                engine.close()


Plans = Sequence[tuple[MemoryFastPath, Planned]]
NewRecords = Sequence[tuple[Board, Record]]


def _plan_together(submits: Sequence[tuple[FastPath, CheckedSubmit]], now: int) -> Plans | None:
    plans: list[tuple[MemoryFastPath, Planned]] = []
    last_stamps: dict[FastPath, int] = {}
    has_newcomer = False
    for path, (key, score, options) in submits:
        if not isinstance(path, MemoryFastPath) or (table := path._open_table(key, now)) is None:
            return None
        last_stamp = last_stamps.get(path, path.board.stamp)
        planned = path._plan(table, table.rows.get(key), key, score, options, last_stamp, now)
        if type(planned) is not Planned:
            return None
        has_newcomer = has_newcomer or not planned.old
        # Under a cap or in a league, a new player's plan and those of the others affect each other.
        if has_newcomer and path in last_stamps and (path.rules.cap or path.rules.tiers):
            return None
        if path._feeds and any(other.board is path.board for other, _ in plans):
            return None  # Each adds to the end of the same feed.
        last_stamps[path] = planned.stamp
        plans.append((path, planned))
    if len(last_stamps) < len(plans) != len({(path, each.key) for path, each in plans}):
        return None  # A player comes twice.
    return plans


def _share_a_table(plans: Plans) -> bool:
    return len(plans) > 1 and len({path for path, _ in plans}) < len(plans)


def _apply_all(plans: Plans, new_records: NewRecords) -> list[Result]:
    if _share_a_table(plans):  # Their ranks are those before the first and after the last.
        before = [each.table.rank(each.old) for _, each in plans]
        for _, each in plans:
            if each.new is not each.old:
                each.table.change(each.key, each.old, each.new)
        results = [
            path._apply(each, (previous_rank, each.table.rank(each.new)))
            for (path, each), previous_rank in zip(plans, before, strict=True)
        ]
    else:
        results = [path._apply(each) for path, each in plans]
    for board, record in new_records:
        plans[0][0]._state.set_records(board, [record])
    return results


def _undoing_all(plans: Plans, new_records: NewRecords) -> Iterator[Change]:
    for path, planned in plans:
        yield from path._undoing(planned)
    for board, record in new_records:
        yield SetRecords(board.number, [record.absent()])


def _clocks(board: Board, changes: int, stamp: int) -> SetClocks:
    """After up to so many changes. The version follows the time of day, as a draft's does."""
    version = max(board.version + changes, time.time_ns() // 1000) if changes else board.version
    return SetClocks(board.number, version, stamp)


def _commit(engine: Engine, plans: Plans, new_records: NewRecords) -> list[Result] | None:
    """For a file: write the changes to its log, and then apply them."""
    if new_records and _share_a_table(plans):  # Their tokens need ranks that only a draft knows.
        return None
    epoch = engine.epoch
    changes: list[Change] = []
    clocks: dict[Board, SetClocks] = {}
    for path, planned in plans:
        changes += path._changes(planned)
        clocks[path.board] = _clocks(path.board, len(plans) if changes else 0, planned.stamp)
    for board, record in new_records:
        changes.append(SetRecords(board.number, [record]))
    # A stamp alone is not worth a commit: it only orders scores.
    if not engine.commit_alone(changes and [*changes, *clocks.values()], plans[0][0]._on_loop):
        return None
    results = _apply_all(plans, new_records)
    for board, its in clocks.items():
        board.version = its.version
    engine.unfinished = ()
    engine.epoch = epoch + 1
    return results
