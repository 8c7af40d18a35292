"""The fast path: one plain submit, a rank and the first rows, without a draft or a coroutine.

It takes only the rules in `ACCEPTED_RULES`, and declines whenever the board needs more thought.
"""

import json
import time
from collections.abc import Iterator
from typing import Any

from leaderboard.backends import history
from leaderboard.backends.contract import FOREVER, FastPath, Scope, Segment
from leaderboard.backends.memory.changes import Change, SetRecords, SetRows
from leaderboard.backends.memory.engine import Engine
from leaderboard.backends.memory.state import Board
from leaderboard.backends.operations import PutRows
from leaderboard.backends.records import HISTORY, TOKEN, Record
from leaderboard.rules.policy import Options, merge, moved
from leaderboard.rules.results import Result
from leaderboard.rules.rows import SCORE, Row, segments_of
from leaderboard.rules.times import SECOND, next_stamp
from leaderboard.rules.values import MAX_SCORE, Key

ACCEPTED_RULES = {
    *("order", "update", "ties", "ranks", "keys", "segments", "token_ttl", "history"),
    *("tiers", "size", "promote", "demote", "teams", "team_best"),
    *("cycle", "tz", "week_start", "start", "keep", "settles", "window", "step"),
}

_new_tuple = tuple.__new__


class MemoryFastPath(FastPath):
    __slots__ = (
        "_checks_time",
        "_clock",
        "_definition",
        "_engine",
        "_expires",
        "_first_second",
        "_from",
        "_key_type",
        "_last_second",
        "_layout",
        "_open_page",
        "_period",
        "_result_period",
        "_segment",
        "_sign",
        "_state",
        "_submitted_key_type",
        "_timed",
        "_update",
        "board",
        "scope",
        "submits_until",
    )

    def __init__(self, engine: Engine, board: Board, scope: Scope, segment: Segment) -> None:
        self.board = board
        self.scope = scope
        self.submits_until = -FOREVER
        self._definition = board.current
        self._engine = engine
        self._state = engine.state
        self._clock = engine.clock
        self._period = scope.period
        self._result_period = scope.period or None
        self._segment = segment
        self._open_page = history.open_page(scope.period)
        self.rules = rules = scope.board.rules
        self._layout = layout = rules.layout
        self._key_type = rules.keys
        accepted = json.loads(rules.text).keys() <= ACCEPTED_RULES
        self._submitted_key_type = rules.keys if accepted else None
        self._update = rules.update
        self._sign = layout.sign if layout.scalar else 0
        self._timed = scope.valid_until < FOREVER or bool(layout.step)
        self._expires = bool(rules.keep or rules.window or rules.history)
        self._checks_time = self._timed or self._expires
        self._from = scope.valid_from
        # A little inside the true bounds, so that a read need not round the time.
        self._first_second = scope.valid_from / SECOND
        self._last_second = (scope.valid_until - 2) / SECOND

    def submit(self, key: Any, score: Any, extras: Options | None = None) -> Result | None:
        if type(key) is not self._submitted_key_type:
            return None
        layout, sign = self._layout, self._sign
        if type(score) is int and sign and -MAX_SCORE <= score <= MAX_SCORE:
            score *= sign
        else:
            score = layout.sort_score(score)
        engine, board = self._engine, self.board
        writer = engine.writer
        if writer._is_owned() or (engine.shared and engine.is_busy()):
            return None
        try:
            with writer:
                epoch = engine.epoch
                table = board.tables.get(self._period)
                if (
                    epoch < 0
                    or table is None
                    or board.current is not self._definition
                    or (board.frozen and not board.frozen.isdisjoint(("", self._period)))
                    or board.paused
                    or self._state.trash
                ):
                    return None
                now = round((self._clock() if self._clock else time.time()) * 1e6)
                if (self._checks_time or extras) and not (
                    self._from
                    <= now
                    < (
                        self.submits_until
                        if self._expires or (extras and extras.token)
                        else self.scope.valid_until
                    )
                    and (not table.window or table.window.is_plain(key, layout.oldest_step(now)))
                ):
                    return None
                stamp = now if now > board.stamp else next_stamp(board.stamp, now)
                shards = table.rows.shards
                rows = shards[hash(key) % len(shards)]
                if (old := rows.get(key)) is None:
                    layout.check_key(key)
                    if self.rules.tiers:
                        return None
                records = token = None
                if (
                    extras
                    and (token := extras.token)
                    and (engine.shared or board.record(TOKEN, key, token))
                ):
                    return None
                page = None
                if self.rules.history:
                    page = board.record(HISTORY, key, self._open_page)
                    line = history.submit_line(self.rules, stamp, score, extras)
                    records = history.added(self.rules, page, key, self._period, old, line, now)
                new: Row = merge(layout, self._update, old, key, score, extras, stamp, now)  # type: ignore[assignment]
                if new is old and not (records or token):
                    with engine.changing:
                        if engine.epoch != epoch:  # A reader has caught up with another process.
                            return None
                        rank = previous_rank = table.rank(new)
                        board.stamp = stamp
                elif engine.shared:
                    ranks = engine.commit_row(board, self._period, new, records, stamp, epoch)
                    if ranks is None:
                        return None
                    previous_rank, rank = ranks
                else:
                    if records or token:
                        engine.unfinished = self._undoing(key, old, page, records, token)
                    engine.epoch = -epoch
                    board.stamp = stamp
                    if new is old:
                        rank = previous_rank = table.rank(new)
                    else:
                        board.version += 1
                        if old and len(old) == 3 == len(new) and key not in board.hidden:
                            rows[key] = new
                            previous_rank = table.main.remove(old)
                            rank = table.main.add(new)
                        else:
                            previous_rank, rank = table.put(key, new)
                        if board.watchers:
                            board.tell_watchers(self._period, PutRows([new]))
                if sign:
                    after, before = new[SCORE] * sign, old and old[SCORE] * sign
                else:
                    after, before = layout.score(new[SCORE]), old and layout.score(old[SCORE])
                changed = new is not old and (after != before or moved(layout, old, new))
                fields = (rank, after, previous_rank, before, changed, self._result_period)
                if engine.epoch == -epoch and not engine.shared:
                    if token and extras:
                        receipt = (
                            TOKEN,
                            key,
                            token,
                            (layout.score(score), fields),
                            now + extras.token_ttl,
                        )
                        records = [*(records or ()), _new_tuple(Record, receipt)]
                    if records:
                        self._state.set_records(board, records)
                        engine.unfinished = ()
                    engine.epoch = epoch + 1
        finally:
            if engine.closed:  # By a signal handler, which had to leave the rest to this call.
                engine.close()
        return _new_tuple(Result, fields)

    def _undoing(
        self,
        key: Key,
        old: Row | None,
        page: Record | None,
        records: list[Record] | None,
        token: str | None,
    ) -> Iterator[Change]:
        """What takes a submit back if it is cut short between its row and its records."""
        number = self.board.number
        yield SetRows(number, self._period, [old] if old else [], [] if old else [key])
        written = [*(records or ()), *([Record(TOKEN, key, token)] if token else ())]
        yield SetRecords(number, [*(each.absent() for each in written), *([page] if page else ())])

    def rank(self, key: Any) -> int | None:
        engine, board = self._engine, self.board
        if (
            type(key) is not self._key_type
            or (engine.shared and engine.is_behind())
            or ((epoch := engine.epoch) < 0)
            or (self._timed and self._outdated())
        ):
            return 0
        try:
            table = board.tables[self._period]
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
        except Exception:  # A clash with the writer, or a case for the general path to report.
            return 0
        return rank if board.current is self._definition and engine.epoch == epoch else 0

    def first(self, count: int) -> list[Row] | None:
        engine, board = self._engine, self.board
        if (
            (engine.shared and engine.is_behind())
            or ((epoch := engine.epoch) < 0)
            or (self._timed and self._outdated())
        ):
            return None
        try:
            table = board.tables[self._period]
            ranking = table.segments[self._segment] if self._segment else table.main
            rows = ranking.index.rows(0, count)
        except Exception:
            return None
        return rows if board.current is self._definition and engine.epoch == epoch else None

    def _outdated(self) -> bool:
        seconds = self._clock() if self._clock else time.time()
        if not self._layout.step:
            return not self._first_second <= seconds < self._last_second
        table = self.board.tables.get("")
        return not (
            table
            and table.window
            and table.window.shows(self._layout.oldest_step(round(seconds * 1e6)))
        )
