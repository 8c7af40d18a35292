"""Plans one submit on the board itself, without a draft, and applies it or takes it back.

fast_submits.py holds the locks meanwhile, and commits to a file in between.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from leaderboard.backends import parts
from leaderboard.backends.contract import STAGED, Scope, Segment, SubmitTerms
from leaderboard.backends.feed import NO_END, Link, appended
from leaderboard.backends.memory.changes import Change, SetRecords, SetRows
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
from leaderboard.rules.leagues import LastSeat, Standing, in_cohort, next_tier, take_seat
from leaderboard.rules.numbering import number_rows
from leaderboard.rules.policy import Options, keeps_off, remembered
from leaderboard.rules.results import Entry, Result, extended, row_entries
from leaderboard.rules.rows import COHORT_COLUMN, KEY, SCORE, SEGMENTS, Row, SortScore, before_row
from leaderboard.rules.times import next_stamp
from leaderboard.rules.tournaments import with_one_used
from leaderboard.rules.values import Key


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


class FastPlans(FastReads):
    __slots__ = (
        "_checker",
        "_feeds",
        "_from",
        "_has_conditions",
        "_planner",
        "_terms",
        "_until",
        "record",
    )

    def __init__(self, engine: Engine, board: Board, scope: Scope, segment: Segment) -> None:
        super().__init__(engine, board, scope, segment)
        self.record = board.record
        self._planner = SubmitPlanner(scope)
        self._has_conditions = bool(self.rules.tiers or self.rules.attempts or self.rules.parts)
        self._feeds = bool(self.rules.feed) and STAGED not in scope.board.name
        self._from = self._until = 0

    def set_terms(self, terms: SubmitTerms) -> None:
        self._terms, self._checker = terms, terms.checker
        self._from = max(self.scope.valid_from, terms.without_token.start)
        self._until = (
            0 if self.scope.closed else min(self.scope.valid_until, terms.without_token.end)
        )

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
