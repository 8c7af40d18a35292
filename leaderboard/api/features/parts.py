"""Reads and writes the parts of scores. rules/parts.py says what they add up to."""

from collections.abc import AsyncIterator, Collection, Sequence
from functools import partial
from itertools import islice, zip_longest

from leaderboard.api.address import Address
from leaderboard.api.copies.pacing import Pace
from leaderboard.api.features import history
from leaderboard.api.session import Transaction
from leaderboard.api.turns import transact_in_turn
from leaderboard.backends import parts as stored
from leaderboard.backends.contract import CHUNK, HIDDEN_PLAYERS, Between, Runs, Scope, Span, Steps
from leaderboard.backends.operations import PutRecords, PutStamp, RequireRecord
from leaderboard.backends.records import PARTS, PERIOD, Record, open_page
from leaderboard.backends.row_steps import put_rows
from leaderboard.rules import parts
from leaderboard.rules.history import PART_REMOVED, ROW_BECAME
from leaderboard.rules.policy import NO_OPTIONS
from leaderboard.rules.rows import KEY, Range, Row, after_row, segments_of
from leaderboard.rules.submits import CheckedSubmit, require_parts, time_of
from leaderboard.rules.times import next_stamp
from leaderboard.rules.values import Key, Score

AT_ONCE = 100  # Players in one write of a long removal. Each may have a thousand parts.


async def scores_of(address: Address, key: Key) -> dict[str, Score]:
    row = await address.stored_row(await address.readable(), key)
    require_parts(address.board.name, address.rules)
    return parts.scores_of(address.layout, row)


async def as_totals(address: Address, runs: Runs, counting: Collection[int], steps: Steps) -> Runs:
    """Each submit as one that sets its player's total. Adds the steps that store the parts.

    `counting` has the positions of those that are not repeats, and will not be refused or ignored.
    """
    submits = [(scope, each) for scope, run in runs for each in run]
    draft = _Draft(address)
    await draft.read([submits[number] for number in counting], steps)
    totals = iter(
        draft.apply(scope, each) if number in counting else draft.unchanged(each)
        for number, (scope, each) in enumerate(submits)
    )
    runs = [(scope, list(islice(totals, len(run)))) for scope, run in runs]
    steps += draft.edits()
    return runs


class _Draft:
    """The records that some submits need, as those change them one after another."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._scopes: dict[str, Scope] = {}
        self._held: dict[tuple[str, Key, str], Record] = {}
        self._changed: dict[tuple[str, Key, str], Record] = {}
        self._stamp = self._now = 0

    async def read(self, submits: Sequence[tuple[Scope, CheckedSubmit]], guards: Steps) -> None:
        wanted: dict[Record, None] = {}
        for scope, (key, _, _) in submits:
            self._scopes[scope.period] = scope
            wanted[Record(PERIOD, "", scope.period)] = wanted[stored.record_of(scope, key)] = None
            if self._address.rules.history:
                wanted[open_page(key, scope.period)] = None
        if wanted:
            backend, (scope, _) = self._address.backend, submits[0]
            _, self._stamp, found = await backend.fetch(scope, list(wanted))
            self._held, self._now = {each[:3]: each for each in found}, backend.now()
            guards += ((scope, RequireRecord(each)) for each in found if each.kind != PERIOD)

    def apply(self, scope: Scope, submit: CheckedSubmit) -> CheckedSubmit:
        (key, _, _), stamp = submit, next_stamp(self._stamp, self._now)
        old = stored.row_of(self._address.layout, self._held[PARTS, key, scope.period])
        page = self._held.get(open_page(key, scope.period)[:3])
        total, records = stored.plan(scope, old, page, submit, stamp, self._now)
        for record in records:
            self._held[record[:3]] = self._changed[record[:3]] = record
        if time_of(submit) is None:
            self._stamp = stamp
        return total

    def unchanged(self, submit: CheckedSubmit) -> CheckedSubmit:
        key, score, options = submit
        return parts.setting(self._address.layout, None, key, score, options or NO_OPTIONS)

    def edits(self) -> Steps:
        if not self._scopes:
            return []
        # A period has to exist also while none of its players is ranked.
        periods = {item: self._scopes[item] for kind, _, item in self._changed if kind == PARTS}
        steps: Steps = [
            (scope, PutRecords([Record(PERIOD, "", period, time=scope.start)]))
            for period, scope in periods.items()
            if not self._held[PERIOD, "", period].value
        ]
        scope = next(iter(self._scopes.values()))
        records = list(self._changed.values())
        return [*steps, (scope, PutRecords(records)), (scope, PutStamp(self._stamp))]


async def remove(address: Address, key: Key, part: str | None) -> bool:
    """A player's part, or with None all of them. Says whether that was there."""
    return bool(await _remove(address, await address.readable(), [key], part))


async def remove_part(address: Address, part: str) -> int:
    """From all players. Counts those who had it."""
    scope, keys = await address.readable(), {}
    async for record in _records(address, scope):
        if part in parts.scores_of(address.layout, stored.row_of(address.layout, record)):
            keys[record.key] = True
    if address.rules.history:  # Also from those for whom an unvoid would bring it back.
        keys |= dict.fromkeys(await history.players_with_voids(address, scope.period), True)
    return await _remove(address, scope, list(keys), part)


async def remove_range(address: Address, within: Range) -> int:
    """As on other boards, but a few players at a time, each with their parts."""
    scope = await address.readable()
    if within != Range():
        return await _remove(address, scope, await _ranked(address, scope, within), None, within)
    keys = [record.key async for record in _records(address, scope)]
    count = await _remove(address, scope, keys, None)
    if note := history.note_clear(address, scope):
        await address.session.write(note)
    return count


async def _records(address: Address, scope: Scope) -> AsyncIterator[Record]:
    time, period = stored.record_time(scope), scope.period
    which = None if time is None else Between((time, period + "\1"), (time, period), AT_ONCE)
    async for page in address.backend.records(address.stored, PARTS, which):
        for record in page:
            yield record
        await address.session.let_others_run()


async def _ranked(address: Address, scope: Scope, within: Range) -> list[Key]:
    keys: list[Key] = []
    for segment in (None, HIDDEN_PLAYERS):
        left = within
        while rows := (await address.backend.slice(scope, segment, Span(CHUNK, left))).rows:
            keys += (row[KEY] for row in rows)
            left = Range(after_row(rows[-1]), within.stop)
    return keys


async def _remove(
    address: Address, scope: Scope, keys: list[Key], part: str | None, within: Range | None = None
) -> int:
    """It finishes in the same period, and leaves other writers at least half of the time."""
    count, pace = 0, Pace(address.session, commits=address.backend.slow_commits)
    for start in () if scope.expired else range(0, len(keys), AT_ONCE):
        if start:
            scope = Scope(scope.board, scope.period, scope.start)
            await pace.rest(writers=True)
        some = keys[start : start + AT_ONCE]
        write = partial(_remove_some, address, scope, some, part, within)
        count += await transact_in_turn({address: some}, write)
    return count


async def _remove_some(
    address: Address,
    scope: Scope,
    keys: list[Key],
    part: str | None,
    within: Range | None,
    transaction: Transaction,
) -> int:
    layout, wanted = address.layout, [stored.record_of(scope, key) for key in keys]
    if address.rules.history:
        wanted += (open_page(key, scope.period) for key in keys)
    _, stamp, found = await address.backend.fetch(scope, wanted)
    steps: Steps = []
    rows: dict[Key, Row | None] = {}
    for record, page in zip_longest(found[: len(keys)], found[len(keys) :]):
        old = stored.row_of(layout, record)
        if within and not _lies_within(parts.ranked_row(layout, old), within):
            continue  # They have scored meanwhile.
        steps.append((scope, RequireRecord(record)))
        if (new := None if part is None else parts.without(layout, old, part)) is not old:
            rows[record.key] = new
        if page:
            kind = ROW_BECAME if part is None else PART_REMOVED
            fields: list[object] = [part]
            if part and old and not new:  # An unvoid of another part would need them.
                fields.append(dict(zip(layout.segment_names, segments_of(old), strict=False)))
            steps += history.note_on_page(address, scope, page, old, kind, fields)
    if rows:  # The stamp makes the version grow, also if no total changes.
        steps += ((scope, step) for step in (*put_rows(scope, rows), PutStamp(stamp)))
    if steps:
        await transaction.write(steps)
    return len(rows)


def _lies_within(row: Row | None, within: Range) -> bool:
    start, stop = within
    return bool(row and (not start or start <= row) and (not stop or row < stop))
