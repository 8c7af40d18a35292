"""Plans a batch's submits in a draft, one after another."""

from collections.abc import Sequence
from math import inf

from leaderboard.backends.contract import Batch, Scope
from leaderboard.backends.memory.draft import BoardDraft, Draft, TableDraft
from leaderboard.backends.memory.submit import SubmitPlanner
from leaderboard.backends.operations import Submit
from leaderboard.backends.records import FROZEN, PERIOD, Record
from leaderboard.rules.policy import CORRECT, SET, Options, merge, remembered
from leaderboard.rules.results import Entry, QuickResult, Result, RowEntry, extended
from leaderboard.rules.rows import SCORE, Row, before_row
from leaderboard.rules.submits import CheckedSubmit
from leaderboard.rules.times import next_stamp
from leaderboard.rules.values import Key


class Together:
    """Gives submits that share a table the ranks from before the first and after the last."""

    def __init__(self, draft: Draft, submits: list[tuple[Scope, CheckedSubmit]]) -> None:
        self._draft = draft
        self._submits = submits
        self._previous = [self._rank(scope, key) for scope, (key, _, _) in submits]

    @classmethod
    def if_needed(cls, draft: Draft, batch: Batch) -> "Together | None":
        submits = [
            (scope, each) for scope, step in batch if type(step) is Submit for each in step.submits
        ]
        tables = {(scope.board.name, scope.period) for scope, _ in submits}
        return cls(draft, submits) if len(tables) < len(submits) else None

    def _rank(self, scope: Scope, key: Key) -> int | None:
        table = self._draft.board(scope).table(scope.period)
        return None if scope.expired else table.rank(table.get(key))

    def finish(self, results: list[Result]) -> list[Result]:
        for number, (scope, (key, sent, options)) in enumerate(self._submits):
            if not results[number].replayed:
                _, score, _, *rest = results[number]
                result = QuickResult((self._rank(scope, key), score, self._previous[number], *rest))
                if options and options.token:
                    expiry = self._draft.now + options.token_ttl
                    receipt = SubmitPlanner(scope).receipt(
                        key, remembered(sent, options), options.token, expiry, result
                    )
                    self._draft.board(scope).put_record(receipt)
                results[number] = result
        return results


Uncapped = dict[tuple[Scope, Key], Row | None]


def uncapped_rows(draft: Draft, batch: Batch) -> Uncapped:
    """What `expect` goes by on a capped board: others in the same batch push nobody off for it."""
    return {
        (scope, key): draft.board(scope).table(scope.period).get(key)
        for scope, each in batch
        if scope.board.rules.cap and type(each) is Submit and not scope.expired
        for key, _, options in each.submits
        if options and options.expect
    }


def submit(
    board: BoardDraft,
    scope: Scope,
    submits: Sequence[CheckedSubmit],
    ranked: bool,
    draft: Draft,
    uncapped: Uncapped,
) -> list[Result]:
    now, bans = draft.now, draft.state.bans
    rules, period, table = board.rules, scope.period, board.table(scope.period)
    frozen = board.record(FROZEN) or (not scope.expired and board.record(FROZEN, "", period))
    planner = SubmitPlanner(scope, closed=bool(scope.closed or frozen))
    results: list[Result] = []
    drafted, has_rows = table.rows, any(table.base.rows.shards)
    stamp = next_stamp(board.stamp, now)  # The later ones of a batch need only be distinct.
    for key, score, options in submits:
        token = options and options.token
        sent = remembered(score, options) if options else score
        if token and (first := planner.replay(table, key, sent, token, now)):
            results.append(first)
            continue
        old = table.get(key) if (has_rows or key in drafted) and not scope.expired else None
        if old is None and key in bans:
            board.follow_ban(key)
        if uncapped and (scope, key) in uncapped:
            held = uncapped[scope, key]
            uncapped[scope, key] = merge(
                rules.layout, rules.update, held, key, score, options, stamp, now
            )
            options = options and _expecting_of(held, options)
        new, records = planner.plan(table, old, key, score, options, stamp, now)
        if options is None or options.at is None:
            board.stamp = stamp
            stamp += 1
        for record in records:
            board.put_record(record)
        if ranked or token:
            previous_rank = table.rank(old)
            rank = previous_rank if new is old else table.rank(new, old)
            results.append(planner.result(old, new, previous_rank, rank))
            if options and token:
                expiry = now + options.token_ttl
                board.put_record(planner.receipt(key, sent, token, expiry, results[-1]))
        if new is not old:
            if (noted := table.put(key, new)) and board.feed:
                noted.token = token or None
                noted.answer = board.feed.answered + len(results) - 1 if ranked else None
            if options and options.update in (SET, CORRECT):
                table.outright.add(key)
            if rules.cap and not old:
                table.trim(rules.cap)
            if ranked and new and options and options.overtaken and not board.hides(key):
                results[-1] = extended(results[-1], _passed(table, old, new, options.overtaken))
    if table.rows and not board.record(PERIOD, "", period):
        board.put_record(Record(PERIOD, "", period, time=scope.start))
    return results if ranked else []


def _expecting_of(row: Row | None, options: Options) -> Options:
    """The options, with their `expect` already decided by another row than the table's."""
    holds = not options.expect or options.expect[0] == (row and row[SCORE])
    return options._replace(expect=None if holds else (inf,))


def _passed(table: TableDraft, old: Row | None, new: Row, count: int) -> list[Entry]:
    rows = [row for row in table.behind(new, count) if not old or before_row(row) < before_row(old)]
    return [RowEntry(table.rank(row), row, table.base.rules.layout) for row in rows]
