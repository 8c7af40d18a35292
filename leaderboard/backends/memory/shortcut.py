"""The tuned part: the usual submit, a rank and the first rows, each in one function.

They do what `submits` and `reads` do, and decline whatever is unusual.
"""

from typing import Any

from leaderboard.backends.contract import FOREVER, Scope, Segment, Shortcut
from leaderboard.backends.memory.engine import Engine
from leaderboard.backends.memory.state import BoardState
from leaderboard.rules.policy import NO_OPTIONS, Options, contest, merge, moved
from leaderboard.rules.records import Result
from leaderboard.rules.rows import Row, segments_of
from leaderboard.rules.times import SECOND
from leaderboard.rules.values import MAX_SCORE

_new_tuple = tuple.__new__


class MemoryShortcut(Shortcut):
    __slots__ = (
        "_capped",
        "_clock",
        "_engine",
        "_from",
        "_key_type",
        "_layout",
        "_period",
        "_result_period",
        "_segment",
        "_short_rows",
        "_sign",
        "_tables",
        "_timed",
        "_until",
        "_update",
        "board",
        "scope",
    )

    def __init__(self, engine: Engine, board: BoardState, scope: Scope, segment: Segment) -> None:
        self.board = board
        self.scope = scope
        self._engine = engine
        self._clock = engine.clock
        self._tables = board.tables
        self._period = scope.period
        self._result_period = scope.period or None
        self._segment = segment
        rules = board.rules
        self._layout = layout = rules.layout
        self._key_type = rules.keys
        self._update = rules.update
        self._capped = bool(rules.cap)
        self._sign = layout.sign if layout.scalar else 0
        self._short_rows = layout.tie_sign == 1 and not layout.step and not engine.journalled
        self._timed = scope.valid_until < FOREVER or bool(layout.step)
        # A little inside the true bounds, so that seconds need no rounding to be compared.
        self._from = scope.valid_from / SECOND
        self._until = (scope.valid_until - 2) / SECOND

    def submit(self, key: Any, score: Any, extras: Options | None = None) -> Result | None:
        if type(key) is not self._key_type or self._capped:
            return None
        sign = self._sign
        if type(score) is int and sign and -MAX_SCORE <= score <= MAX_SCORE:
            head = score * sign
        else:
            head = self._layout.head(score)
        engine = self._engine
        board = self.board
        if engine.journalled and engine.writer.locked():
            return None  # Join the queue instead, and share a commit.
        with engine.writer:
            epoch = engine.epoch
            table = self._tables.get(self._period)
            if epoch < 0 or table is None or board.dropped or board.frozen or table.state[2]:
                return None
            seconds = self._clock()
            if self._timed and not self._from <= seconds < self._until:
                return None
            now = round(seconds * 1e6)
            stamp = now if now > board.stamp else board.stamp + 1
            shards = table.rows.shards
            rows = shards[hash(key) % len(shards)]
            old = rows.get(key)

            if (
                old
                and self._short_rows
                and len(old) == 3
                and not extras
                and key not in board.hidden
            ):
                held = old[0]
                at = stamp
                if self._update == "add":
                    head, at, _ = contest("add", (held, old[1], False), head, stamp, False)  # type: ignore[misc]
                elif head > held and self._update == "best":
                    head = held
                board.stamp = stamp
                ranking = table.main
                if changed := head != held:
                    new = (head, at, old[2])
                    engine.epoch = -epoch
                    rows[key] = new
                    previous_rank = ranking.remove(old)
                    rank = ranking.add(new)
                    engine.epoch = board.version = epoch + 1
                else:
                    rank = previous_rank = ranking.rank(old)
                if sign:
                    score, previous = head * sign, held * sign
                else:
                    score, previous = self._layout.score(head), self._layout.score(held)
                fields = (rank, score, previous_rank, previous, changed, self._result_period)
                return _new_tuple(Result, fields)

            layout = self._layout
            if layout.step and table.next_due < layout.oldest_step(now):
                return None
            if old is None:
                layout.check_key(key)
            options = extras or NO_OPTIONS
            row: Row = merge(layout, self._update, old, key, head, options, stamp, now)  # type: ignore[assignment]
            if row is old:
                ranks = (table.rank(row),) * 2
            elif engine.journalled:
                ranks = engine.commit_row(board, table, row, stamp)
            else:
                engine.epoch = -epoch
                ranks = table.put_row(key, row)
                engine.epoch = board.version = epoch + 1
            board.stamp = stamp
        return _new_tuple(
            Result,
            (
                ranks[1],
                layout.score(row[0]),
                ranks[0],
                old and layout.score(old[0]),
                moved(layout, old, row),
                self._result_period,
            ),
        )

    def rank(self, key: Any) -> int | None:
        engine = self._engine
        epoch = engine.epoch
        board = self.board
        if type(key) is not self._key_type or (self._timed and self._outdated()):
            return 0
        try:
            table = self._tables[self._period]
            shards = table.rows.shards
            row = shards[hash(key) % len(shards)].get(key)
            if row is None or key in board.hidden:
                self._layout.check_key(key)
                rank = None
            elif self._segment is None:
                rank = table.main.rank(row)
            elif self._segment in enumerate(segments_of(row)):
                rank = table.segments[self._segment].rank(row)
            else:
                rank = None
        except Exception:  # A clash with the writer, or a case for the long way to report.
            return 0
        return rank if not board.dropped and engine.epoch == epoch > 0 else 0

    def first(self, count: int) -> list[Row] | None:
        engine = self._engine
        epoch = engine.epoch
        if self._timed and self._outdated():
            return None
        try:
            table = self._tables[self._period]
            ranking = table.segments[self._segment] if self._segment else table.main
            rows = ranking.index.rows(0, count)
        except Exception:
            return None
        return rows if not self.board.dropped and engine.epoch == epoch > 0 else None

    def _outdated(self) -> bool:
        seconds = self._clock()
        if not self._layout.step:
            return not self._from <= seconds < self._until
        table = self._tables.get("")
        return table is None or table.next_due < self._layout.oldest_step(round(seconds * 1e6))
