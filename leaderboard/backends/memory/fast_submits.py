"""The fast path's submits: planned on the board itself and applied at once, without a draft.

That works for any submits whose plans do not depend on each other. Where the board needs other
work first, or a submit is refused, it declines: the general path then does the work or says why.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from leaderboard.backends import parts
from leaderboard.backends.contract import STAGED, FastPath, GuardFailed, Scope, Segment, SubmitTerms
from leaderboard.backends.feed import NO_END, Link, appended
from leaderboard.backends.memory.changes import Change, SetClocks, SetRecords, SetRows
from leaderboard.backends.memory.draft import BoardDraft, TableDraft
from leaderboard.backends.memory.engine import Engine
from leaderboard.backends.memory.fast_reads import FastReads
from leaderboard.backends.memory.state import Board
from leaderboard.backends.memory.submit import SubmitPlanner
from leaderboard.backends.memory.table import Ranks, Table
from leaderboard.backends.memory.tokens import Tokens, name_of
from leaderboard.backends.operations import PutRows
from leaderboard.backends.records import (
    ATTEMPTS,
    FEED_END,
    HIDDEN,
    PARTS,
    SEAT,
    TOKEN,
    Record,
    cohort_counter,
    open_page,
)
from leaderboard.rules.errors import BoardClosed, InvalidInput
from leaderboard.rules.leagues import LastSeat, Standing, in_cohort, next_tier, take_seat
from leaderboard.rules.numbering import number_rows
from leaderboard.rules.policy import Options, keeps_off, next_score, remembered
from leaderboard.rules.results import Entry, Result, extended, row_entries
from leaderboard.rules.rows import COHORT_COLUMN, KEY, SCORE, SEGMENTS, Row, SortScore, before_row
from leaderboard.rules.submits import CheckedSubmit
from leaderboard.rules.times import next_stamp
from leaderboard.rules.tournaments import with_one_used
from leaderboard.rules.values import MAX_SCORE, Key

DECLINES = (InvalidInput, BoardClosed, GuardFailed)


class Planned:
    """One submit, ready to be applied. Most leave all but the first five fields as they are."""

    table: Table
    key: Key
    old: Row | None
    new: Row | None
    stamp: int  # The board's, after it.
    records: Sequence[Record] = ()
    replaced: Sequence[Record] = ()  # What stands in the place of those before.
    pushed_off: Row | None = None  # By the cap.
    is_noticeable = False  # Whether a reader could tell, even if the row stays.
    overtaken = 0
    fed_at: int | None = None  # The time, while the feed's records are not among `records`.
    token = ""  # Its record holds the result, so that is not among `records` at first.
    token_name: str
    token_expiry: int
    sent: SortScore


class MemoryFastPath(FastReads):
    __slots__ = (
        "_checker",
        "_feeds",
        "_from",
        "_has_conditions",
        "_is_plain",
        "_on_loop",
        "_planner",
        "_terms",
        "_until",
        "_update",
        "_whole_sign",
        "record",
    )

    def __init__(
        self, engine: Engine, board: Board, scope: Scope, segment: Segment, on_loop: bool
    ) -> None:
        super().__init__(engine, board, scope, segment)
        self.record = board.record
        self._planner = SubmitPlanner(scope)
        self._on_loop = on_loop
        self._has_conditions = bool(self.rules.tiers or self.rules.attempts or self.rules.parts)
        self._whole_sign = 0 if self.rules.checks_scores or self.rules.parts else self._sign
        self._update = self.rules.update
        self._feeds = bool(self.rules.feed) and STAGED not in scope.board.name
        self._is_plain = self._layout.tie_sign == 1 and not (
            self._has_conditions or self.rules.history or self._feeds
        )
        self._from = self._until = 0

    def set_terms(self, terms: SubmitTerms) -> None:
        self._terms, self._checker = terms, terms.checker
        self._from = max(self.scope.valid_from, terms.without_token.start)
        self._until = (
            0 if self.scope.closed else min(self.scope.valid_until, terms.without_token.end)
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
        rows, clocks = (
            SetRows(self.board.number, self._period, [new]),
            _clocks(self.board, 1, stamp),
        )
        if is_committed := self._engine.commit_alone((rows, clocks), self._on_loop):
            self.board.version = clocks.version - 1  # Applying the row adds one.
        return is_committed

    def _open_table(self, key: Key, now: int) -> Table | None:
        """The table, unless it takes no submits now, or needs other work first."""
        board = self.board
        table = board.tables.get(self._period)
        if (
            table is None
            or not self._from <= now < self._until
            or board.current is not self._definition
            or (board.frozen and not board.frozen.isdisjoint(("", self._period)))
            or board.paused
            or self._state.own.paused
            or self._state.trash
            or (table.window and not table.window.is_plain(key, self._layout.oldest_step(now)))
        ):
            return None
        return table

    def _plan(
        self,
        table: Table,
        old: Row | None,
        key: Key,
        score: SortScore,
        options: Options | None,
        last_stamp: int,
        now: int,
    ) -> Planned | Result | None:
        """A plan, or the Result of a replay, or None to decline."""
        if old is None:
            self._layout.check_key(key)
            if key in self._state.bans and not self.record(HIDDEN, key):
                return None
        planned = Planned()
        planned.table, planned.key, planned.old = table, key, old
        planned.stamp = stamp = now if now > last_stamp else next_stamp(last_stamp, now)
        if options:
            _, at, _, _, _, token, token_ttl, _, overtaken, _, _, _, _ = options
            if at is not None:
                start, end = self._terms.period
                if not start <= at < end:
                    return None
                planned.stamp = last_stamp
            if token:
                start, end = self._terms.with_token
                if not start <= now < end:
                    return None
                tokens, name = self.board.records.get(TOKEN), name_of(key, token)
                planned.sent = sent = remembered(score, options)
                if type(tokens) is not Tokens or tokens.has(key, name):
                    return self._planner.replay(self, key, sent, token, now)
                planned.token, planned.token_name = token, name
                planned.token_expiry = now + token_ttl
            if overtaken:
                planned.overtaken = overtaken
        if self._has_conditions:
            if self.rules.parts:
                score, options = self._as_total(planned, score, options, stamp, now)
            elif self.rules.attempts or not old:
                options, planned.records = self._conditions(old, key, options)
        planned.new, records = self._planner.plan(self, old, key, score, options, stamp, now)
        if planned.new and not old:
            planned.pushed_off = self._pushed_off(table, key)
        if self._feeds and planned.new is not old:
            planned.fed_at = now
        if records := [*planned.records, *records] if planned.records else records:
            planned.records = records
            planned.replaced = replaced = []
            for kind, its_key, item, _, _ in records:
                replaced.append(
                    self.record(kind, its_key, item) or Record(kind, its_key, item, None)
                )
        return planned

    def _conditions(
        self, old: Row | None, key: Key, options: Options | None
    ) -> tuple[Options | None, list[Record]]:
        """The options with a newcomer's cohort, and the records of their seat and attempt."""
        rules, period = self.rules, self._period
        records: list[Record] = []
        if options and keeps_off(options.only, old):
            return options, records
        if rules.attempts:
            held = self.record(ATTEMPTS, key, period)
            used = with_one_used(rules, held and held.value, key, self.scope.board.name, period)
            records.append(tuple.__new__(Record, (ATTEMPTS, key, period, used, self.scope.start)))
        if rules.tiers and not old:
            held = self.record(SEAT, key)
            seat = LastSeat.of(rules, held and held.value)
            if seat.period != period:
                tier = next_tier(rules, seat, self._standing(seat, key))
                kind, _, item, _, _ = cohort_counter(period, tier)
                held = self.record(kind, "", item)
                seat, newest = take_seat(rules, tier, period, held and held.value)
                records += Record(SEAT, key, "", tuple(seat)), Record(kind, "", item, newest)
            options = in_cohort(rules, options, seat.cohort)
        return options, records

    def _as_total(
        self, planned: Planned, score: SortScore, options: Options | None, stamp: int, now: int
    ) -> tuple[SortScore, Options | None]:
        """A submit to a part, as one that sets the total. Adds the records to the plan."""
        key, page = planned.key, None
        full_row = parts.row_of(self._layout, self.record(PARTS, key, self._period))
        conditions: list[Record] = []
        if self.rules.attempts or self.rules.tiers:
            options, conditions = self._conditions(full_row, key, options)
        if self.rules.history:
            page = open_page(key, self._period)
            page = self.record(*page[:3]) or page
        (_, score, options), records = parts.plan(
            self.scope, full_row, page, (key, score, options), stamp, now
        )
        planned.records, planned.is_noticeable = conditions + records, bool(records)
        return score, options

    def _standing(self, last: LastSeat, key: Key) -> Standing | None:
        table = self.board.tables.get(last.period)
        row = table.rows.get(key) if table and key not in self.board.hidden else None
        if not (table and row and row[SEGMENTS][COHORT_COLUMN] == last.cohort):
            return None
        index = table.segments[COHORT_COLUMN, last.cohort].index
        return Standing(index.position(row, True), len(index), row[SCORE])

    def _pushed_off(self, table: Table, key: Key) -> Row | None:
        """The row that has to leave for a new one of this player."""
        cap, index = self.rules.cap, table.main.index
        last: Row | None = index[-1] if cap and len(index) >= cap else None
        return None if last and key in self.board.hidden else last

    def has_room_for(self, row: Row) -> bool:
        last = self._pushed_off(self.board.tables[self._period], row[KEY])
        return last is None or row < last

    def _apply(self, planned: Planned, ranks: Ranks | None = None) -> Result:
        """With `ranks`, the rows are in place already, and these are the result's."""
        board, old, new = self.board, planned.old, planned.new
        previous_rank, rank = ranks or planned.table.change(planned.key, old, new)
        board.stamp = planned.stamp
        if new is not old:
            board.version += 1
            if board.watchers:
                board.tell_watchers(self._period, PutRows([new]))  # type: ignore[list-item]
        result = self._planner.result(old, new, previous_rank, rank)
        if pushed_off := planned.pushed_off:
            planned.table.change(pushed_off[KEY], pushed_off, None)
            board.tell_watchers(self._period, PutRows((), [pushed_off[KEY]]))
        if planned.fed_at is not None:
            self._feed(planned, result._values, planned.fed_at)
        if planned.records:
            self._state.set_records(board, planned.records)
            board.version += planned.is_noticeable and new is old
        if planned.token and board.watchers:
            self._state.set_records(board, [self._receipt(planned, result)])
        elif planned.token:  # Nobody needs it as a Record.
            sent, name, expiry = (
                self._layout.score(planned.sent),
                planned.token_name,
                planned.token_expiry,
            )
            board.records[TOKEN].add(planned.key, name, expiry, sent, result._values)  # type: ignore[union-attr]
        if planned.overtaken and new and new is not old and rank:
            return extended(result, self._passed(planned, new, rank, planned.overtaken))
        return result

    def _feed(self, planned: Planned, result: tuple[Any, ...], now: int) -> None:
        """Add the feed's records to the plan. They hold the ranks, so they come last."""
        planned.fed_at = None
        rank, score, _, previous_score, _, period = result
        if rank is None or score == previous_score:
            return
        links: list[Link] = [(planned.key, (result, planned.token or None))]
        if row := planned.pushed_off:
            left = None, None, None, self._layout.score(row[SCORE]), True, period
            links.append((row[KEY], (left, None)))
        end = self.record(FEED_END) or NO_END
        records = appended(end, links, now)
        planned.replaced = [*planned.replaced, *map(Record.absent, records[:-1]), end]
        planned.records = [*planned.records, *records]

    def _receipt(self, planned: Planned, result: Result) -> Record:
        return self._planner.receipt(
            planned.key, planned.sent, planned.token, planned.token_expiry, result
        )

    def _passed(self, planned: Planned, new: Row, rank: int, count: int) -> list[Entry]:
        """The entries that now lie between a player's new place and their old one."""
        table, ranks = planned.table, self.rules.ranks
        ranking = table.ranking(table.field_of(new)) or table.main
        start = rank if ranks == "ordinal" else ranking.index.position(new, True) + 1
        rows = ranking.index.rows(start, start + count)
        while rows and planned.old and before_row(rows[-1]) > before_row(planned.old):
            rows.pop()
        first = ranking.rank(rows[0]) if rows and ranks != "ordinal" else start + 1
        return row_entries(number_rows(ranks, rows, start, first), rows, self._layout)

    def _changes(self, planned: Planned) -> list[Change]:
        """For a file's log. A token's record holds the result, so that is worked out ahead."""
        number, old, new, records = self.board.number, planned.old, planned.new, planned.records
        changes: list[Change] = []
        if new and new is not old:
            removed = [planned.pushed_off[KEY]] if planned.pushed_off else ()
            changes.append(SetRows(number, self._period, [new], removed))
        if planned.token or planned.fed_at is not None:
            rank = previous_rank = planned.table.rank(old)
            if new is not old:
                rank = TableDraft(BoardDraft(self.board), self._period).rank(new, replacing=old)
            result = self._planner.result(old, new, previous_rank, rank)
            if planned.fed_at is not None:
                self._feed(planned, result._values, planned.fed_at)
            records = [
                *planned.records,
                *([self._receipt(planned, result)] if planned.token else ()),
            ]
        if records:
            changes.append(SetRecords(number, records))
        return changes

    def _undoing(self, planned: Planned) -> Iterator[Change]:
        """What takes back a submit that is cut short between two of its rows and records."""
        number, key, old = self.board.number, planned.key, planned.old
        rows = [row for row in (old, planned.pushed_off) if row]
        yield SetRows(number, self._period, rows, [] if old else [key])
        yield SetRecords(number, planned.replaced)
        if planned.token:
            yield SetRecords(number, [Record(TOKEN, key, planned.token, None)])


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
