"""A player's parts as a record, and a submit to one of them as records and an ordinary submit.

A PARTS record holds the fields of a full row: see rules/parts.py. The ranked row follows from it,
and is only ever written together with it. So the record's guard stands for the row's too.
"""

from leaderboard.backends.contract import GuardFailed, Scope
from leaderboard.backends.records import PARTS, Record, history_records
from leaderboard.rules import history, parts
from leaderboard.rules.policy import NO_OPTIONS, keeps_off, may_have_kept_segments
from leaderboard.rules.rows import Layout, Row
from leaderboard.rules.submits import CheckedSubmit
from leaderboard.rules.values import Key


def record_time(scope: Scope) -> int | None:
    """That of a period's records, by which they are listed and expire."""
    rules = scope.board.rules
    return None if not rules.cycle else 0 if rules.has_cycle_function else scope.start


def record_of(scope: Scope, key: Key, row: Row | None = None) -> Record:
    value = row and scope.board.rules.layout.fields(row)
    return tuple.__new__(Record, (PARTS, key, scope.period, value, row and record_time(scope)))


def row_of(layout: Layout, record: Record | None) -> Row | None:
    return layout.row(record.key, *record.value) if record and record.value else None


def plan(
    scope: Scope, old: Row | None, page: Record | None, submit: CheckedSubmit, stamp: int, now: int
) -> tuple[CheckedSubmit, list[Record]]:
    """What to send in place of a submit by the player with the full row `old`, and what to put.

    `page` is their open one, absent or not, if the board has history. Its line is written here, as
    a back end sees neither the part nor the full row.
    """
    rules, layout = scope.board.rules, scope.board.rules.layout
    key, score, options = submit
    options = options or NO_OPTIONS
    new = parts.merge(layout, rules.update, old, key, score, options, stamp, now)
    records = [] if new is old else [record_of(scope, key, new)]
    if page and not keeps_off(options.only, old):
        if page.value and not old and may_have_kept_segments(layout, options):
            raise GuardFailed  # The next try looks for segments that a void has kept.
        line = history.submit_line(rules, stamp, score, options)
        records += history_records(rules, page, old, line, now)
    return parts.setting(layout, new, key, score, options), records
