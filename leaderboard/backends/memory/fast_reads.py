"""The fast path's reads. Each notes the epoch, reads, and declines unless that still stands."""

import time
from typing import Any

from leaderboard.backends.contract import DECLINED, NO_FAST_PATH, FastPath, Scope, Segment
from leaderboard.backends.memory.engine import Engine
from leaderboard.backends.memory.state import Board
from leaderboard.backends.memory.table import Table
from leaderboard.rules.leagues import move, tier_of
from leaderboard.rules.results import RowEntry, Seat
from leaderboard.rules.rows import KEY, SCORE, SEGMENTS, Row, segments_of
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import SECOND

RETRIES = 3  # After a clash with the writer. The last one holds its lock.
_NOBODY = Table(Rules(), set())  # For a period without submits.


class FastReads(FastPath):
    __slots__ = (
        "_clock",
        "_definition",
        "_engine",
        "_first_second",
        "_key_type",
        "_last_second",
        "_layout",
        "_may_lag",
        "_period",
        "_segment",
        "_sign",
        "_state",
        "_timed",
        "board",
    )

    def __init__(self, engine: Engine, board: Board, scope: Scope, segment: Segment) -> None:
        self.board = board
        self.scope = scope
        self.rules = rules = scope.board.rules
        self._definition = board.current
        self._engine = engine
        self._state = engine.state
        self._clock = engine.clock
        self._period = scope.period
        self._segment = segment
        self._layout = layout = rules.layout
        self._key_type = rules.keys
        self._sign = layout.sign if layout.scalar else 0
        self._timed = bool(scope.period or layout.step)
        self._may_lag = self._timed or engine.shared
        # A little inside the true bounds, so that a read need not round the time.
        self._first_second = scope.valid_from / SECOND
        self._last_second = (scope.valid_until - 2) / SECOND

    def is_current(self) -> bool:
        engine = self._engine
        return self.board.current is self._definition and not (engine.shared and engine.is_behind())

    def narrowed(self, rules: Rules, segment: Segment) -> FastPath:
        if rules is not self.rules:
            return NO_FAST_PATH
        narrower = FastReads(self._engine, self.board, self.scope, segment)
        narrower._definition = self._definition
        return narrower

    def _lags(self) -> bool:
        """Whether another process, or the clock, may have moved on."""
        if self._engine.shared and self._engine.is_behind():
            return True
        if not self._timed:
            return False
        seconds = self._clock() if self._clock else time.time()
        if not self._layout.step:
            return not self._first_second <= seconds < self._last_second
        table, oldest = self.board.tables.get(""), self._layout.oldest_step(round(seconds * 1e6))
        return not (table and table.window and table.window.shows(oldest))

    def find(self, key: Any, want: str, retries: int = RETRIES) -> Any:
        engine, board = self._engine, self.board
        epoch = engine.epoch
        if type(key) is not self._key_type or (self._may_lag and self._lags()):
            return DECLINED
        found: Any = None
        try:
            table = board.tables.get(self._period) or _NOBODY
            shards, segment = table.rows.shards, self._segment
            row = shards[hash(key) % len(shards)].get(key)
            if row is None:
                self._layout.check_key(key)
            elif segment and segment not in enumerate(segments_of(row)):
                pass
            elif want == "rank" or want == "entry":
                if key not in board.hidden:
                    found = (table.segments[segment] if segment else table.main).rank(row)
                if want != "rank":
                    found = RowEntry(found, row, self._layout)
            elif want == "score":
                found = row[SCORE] * self._sign if self._sign else self._layout.score(row[SCORE])
            else:
                found = row[SEGMENTS][0] if want == "cohort" else self._seat(table, row)
        except Exception:  # A clash with the writer, or a case for the general path to report.
            found = DECLINED
        if board.current is self._definition and engine.epoch == epoch > 0:
            return found
        if board.current is not self._definition or not retries or engine.interrupts():
            return DECLINED
        # Declining would starve it: the general path is too slow to fit between two writes.
        if retries > 1:
            engine.let_writer_finish()
            return self.find(key, want, retries - 1)
        with engine.changing:
            return self.find(key, want, 0)

    def _seat(self, table: Table, row: Row) -> Seat:
        tier = tier_of(cohort := row[SEGMENTS][0])
        if row[KEY] in table.hidden:
            return Seat(tier, cohort, None, 0)
        ranking = table.segments[0, cohort]
        position = ranking.index.position(row, True)
        rank = position + 1 if self.rules.ranks == "ordinal" else ranking.rank(row)
        way = move(self.rules, tier, position, ranking.index._len, row[SCORE])
        return Seat(tier, cohort, rank, way)

    def count(self) -> int | None:
        engine, board = self._engine, self.board
        epoch = engine.epoch
        if self._may_lag and self._lags():
            return None
        try:
            table = board.tables[self._period]
            count: int = (table.segments[self._segment] if self._segment else table.main).index._len
        except KeyError:
            return None
        return count if board.current is self._definition and engine.epoch == epoch > 0 else None

    def version(self) -> int | None:
        engine, board = self._engine, self.board
        epoch = engine.epoch
        if self._layout.step or (self._may_lag and self._lags()):
            return None
        version = board.version + self.scope.start // SECOND
        return version if board.current is self._definition and engine.epoch == epoch > 0 else None

    def rows(self, count: int, around: Any = None) -> tuple[list[Row], int, int] | None:
        engine, board = self._engine, self.board
        epoch = engine.epoch
        if self._may_lag and self._lags():
            return None
        try:
            table = board.tables[self._period]
            ranking = table.segments[self._segment] if self._segment else table.main
            if around is None:
                found = ranking.index.rows(0, count), 0, 1
            elif type(around) is not self._key_type or around in board.hidden:
                return None
            else:
                row = table.rows.get(around)
                if not row or (self._segment and self._segment not in enumerate(segments_of(row))):
                    return None
                rows, start = ranking.index.around(row, count)
                found = (
                    rows,
                    start,
                    start + 1 if self.rules.ranks == "ordinal" else ranking.rank(rows[0]),
                )
        except Exception:
            return None
        return found if board.current is self._definition and engine.epoch == epoch > 0 else None
