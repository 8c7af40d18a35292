"""Lists a player's submits, and voids them. rules/history.py says how they are stored."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any, NamedTuple

from leaderboard.api.address import Address
from leaderboard.api.session import Transaction
from leaderboard.api.turns import transact_in_turn
from leaderboard.backends.contract import Batch, Scope, Steps, before_time
from leaderboard.backends.operations import (
    PutRecords,
    PutRows,
    RequireRecord,
)
from leaderboard.backends.records import (
    CLEARED,
    HISTORY,
    PERIOD,
    WINDOWS,
    Record,
    history_records,
    open_page,
)
from leaderboard.backends.row_steps import put_rows, require_row
from leaderboard.rules import history, policy
from leaderboard.rules.errors import InvalidInput, RulesMismatch, refused, shown
from leaderboard.rules.history import LISTED, RULES_WERE, HistoryPage, Line
from leaderboard.rules.history_replay import Choice, Past, Replay
from leaderboard.rules.merge import TOKEN_PREFIX
from leaderboard.rules.parts import ranked_row
from leaderboard.rules.results import PastSubmit, Result
from leaderboard.rules.rows import COHORT_COLUMN, KEY, SCORE, Row, segments_of
from leaderboard.rules.submits import CheckedSubmit, with_options
from leaderboard.rules.times import FOREVER, MAX_AHEAD, to_datetime
from leaderboard.rules.values import Key, check_text, decode_data, tupled

REPEAT = "\x1f"  # Follows a commit's token, with a number, for a player's further submissions.
_REPEATED = re.compile(rf"{REPEAT}[0-9]+\Z")
PAGES_AT_ONCE = 16  # That are replayed before other tasks get their turn.


def submit_id(page: HistoryPage, index: int, line: Line) -> str:
    place = ascii((page.period, page.number, index, line.came))
    return blake2b(place.encode(), digest_size=8).hexdigest()


def token_as_sent(token: str) -> str:
    return _REPEATED.sub("", token) if REPEAT in token else token


def _token(line: Line) -> str | None:
    token = line.submit().token
    return token and token_as_sent(token)


def _parsed(record: Record) -> HistoryPage:
    return HistoryPage(record.item, record.value)


def _number(record: Record) -> int:
    number, _, _ = record.value
    return int(number)


def _text(record: Record) -> str:
    _, _, text = record.value
    return str(text)


def _kept_from(address: Address) -> int:
    """Pages and submits have expired if their time is this or less."""
    if not address.rules.history:
        raise InvalidInput(f"board {address.board.name!r} keeps no history; give it history=")
    return address.backend.now() - address.rules.history_span


async def _pages_by_period(address: Address, key: Key) -> dict[str, list[Record]]:
    """All of a player's pages, oldest first."""
    records = await address.session.records(address.stored, HISTORY, key)
    oldest, found = _kept_from(address), defaultdict(list)
    # Expired pages are deleted in no useful order, and their numbers are then used again.
    for record in sorted((each for each in records if each.is_live(oldest)), key=_number):
        found[history.period_of(record.item)].append(record)
    return found


async def list_submits(address: Address, key: Key, limit: int) -> list[PastSubmit]:
    """The newest submits. It reads back from the open pages only as far as it has to."""
    found: list[tuple[HistoryPage, int, Line]] = []
    open_pages = await _open_pages(address, key)
    open_pages.sort(key=lambda record: history.last_arrival(_text(record)), reverse=True)
    for record in open_pages if limit else ():
        # A submit's stamp can be a little ahead of the lines that follow it.
        latest = history.last_arrival(_text(record)) + MAX_AHEAD
        if len(found) == limit and latest < found[-1][2].came:
            break
        if not (await address.if_kept(history.period_of(record.item))).expired:
            found += await _newest_of_period(address, record, limit)
            # Only dated submits can share an arrival, and within a period the pages' order holds.
            found.sort(key=lambda each: (each[2].came, each[0].period), reverse=True)
            del found[limit:]
    return [_listed(*each) for each in found]


async def _open_pages(address: Address, key: Key) -> list[Record]:
    backend, periods, all_periods = address.backend, [""], before_time(FOREVER)
    if address.rules.cycle:
        first: list[Record] = await anext(backend.records(address.stored, PERIOD, all_periods), [])
        if len(first) == all_periods.page:  # The player's pages are then likely to be the fewer.
            return [pages[-1] for pages in (await _pages_by_period(address, key)).values()]
        periods = [record.item for record in first]
    fetched = await backend.fetch(address.stored, [open_page(key, each) for each in periods])
    oldest = _kept_from(address)
    return [record for record in fetched.records if record.is_live(oldest)]


async def _newest_of_period(
    address: Address, newest: Record, limit: int
) -> list[tuple[HistoryPage, int, Line]]:
    oldest, period = _kept_from(address), history.period_of(newest.item)
    found: list[tuple[HistoryPage, int, Line]] = []
    records, number = [newest], _number(newest)
    while records:
        for record in records:
            if len(found) >= limit or not record.is_live(oldest):
                return found
            page = _parsed(record)
            lines = reversed(list(enumerate(page.lines)))
            found += ((page, n, each) for n, each in lines if _is_listed(each, oldest))
        if len(found) >= limit or not number:
            break
        earlier = range(number)[::-1][: 4 * len(records)]
        wanted = [Record(HISTORY, newest.key, history.page_name(period, each)) for each in earlier]
        records, number = (await address.backend.fetch(address.stored, wanted)).records, earlier[-1]
        await address.session.let_others_run()
    return found


def _is_listed(line: Line, oldest: int) -> bool:
    return line.kind in LISTED and line.came > oldest


def _listed(page: HistoryPage, index: int, line: Line) -> PastSubmit:
    sent = line.submit()
    return PastSubmit(
        submit_id(page, index, line),
        tupled(sent.score),
        to_datetime(line.came if sent.at is None else sent.at),
        _token(line),
        decode_data(sent.data or ""),
        page.period or None,
        line.voided,
        sent.part,
    )


def choice(id: object, token: object) -> tuple[Choice, InvalidInput]:
    """Which submits a void means, and the error for when there are none."""
    if (id is None) == (token is None):
        raise InvalidInput("name the submit by its id, or by token=")
    field, wanted = ("id", id) if token is None else ("token", token)
    # With a long key, a merge's token is longer than one that a submit may have.
    check_text((isinstance(token, str) and token.removeprefix(TOKEN_PREFIX)) or wanted, field)
    missing = refused(
        "unknown_submit",
        f"the player's history has no submit with {field} {shown(wanted)}; it may have expired",
    )
    if token is None:
        return lambda page, index, line: submit_id(page, index, line) == id, missing
    return lambda page, index, line: _token(line) == token, missing


class _Replayed(NamedTuple):
    replay: Replay
    guards: Steps
    edited: list[Record]


class _PeriodReplay:
    """Replays one period's pages. At a second try it goes on from the last full page."""

    def __init__(self, address: Address, key: Key, chosen: Choice, voided: bool) -> None:
        self._address = address
        self._key = key
        self._chosen = chosen
        self._voided = voided
        self._past: Past | None = None
        self._taken: list[Record] = []
        self._edited: list[Record] = []

    async def run(self, scope: Scope, records: list[Record], old: Row | None) -> _Replayed:
        """`old` is the player's row as it is stored, read after the `records`."""
        address, key = self._address, self._key
        marks = [Record(CLEARED, "", scope.period), Record(WINDOWS)]
        cleared, windows = (await address.backend.fetch(scope, marks)).records
        past = Past(_earlier_rules(records), windows.value or (), cleared.value)
        if past != self._past or records[:-1][: len(self._taken)] != self._taken:
            self._past, self._taken, self._edited = past, [], []
            self._replay = Replay(address.rules, key, past, self._chosen, self._voided)
        page = _parsed(records[len(self._taken)])
        for number in range(len(self._taken), len(records) - 1):
            record, following = records[number], _parsed(records[number + 1])
            if self._replay.take_full(page, following) and page.value() != record.value:
                self._edited.append(record._replace(value=page.value()))
            self._taken.append(record)
            page = following
            if number % PAGES_AT_ONCE == 0:
                await address.session.let_others_run()
        replay = self._replay.copy()
        replay.take_last(page, old, address.backend.now())
        guards = [require_row(scope, key, old), *map(RequireRecord, (*records, cleared))]
        edited = [*self._edited, records[-1]._replace(value=page.value())]
        return _Replayed(replay, [(scope, guard) for guard in guards], edited)


def _earlier_rules(records: list[Record]) -> list[list[Any]]:
    pages = (_parsed(each) for each in records if f',"{RULES_WERE}",' in _text(each))
    return [line.fields for page in pages for line in page.lines if line.kind == RULES_WERE]


class _Outcome(NamedTuple):
    scope: Scope
    previous_rank: int | None
    old: Row | None
    new: Row | None


class _BoardVoid:
    def __init__(self, address: Address, key: Key, chosen: Choice, voided: bool) -> None:
        self._address = address
        self._key = key
        self._oldest = address.backend.now() - address.rules.history_span

        def is_chosen(page: HistoryPage, index: int, line: Line) -> bool:
            return _is_listed(line, self._oldest) and chosen(page, index, line)

        self._periods: defaultdict[str, _PeriodReplay] = defaultdict(
            lambda: _PeriodReplay(address, key, is_chosen, voided)
        )

    async def plan(self, transaction: Transaction, guards: Steps, edits: Steps) -> _Outcome | None:
        """Add its steps. The outcome is that in the period of the newest submit, if it has any."""
        address, key, outcomes = self._address, self._key, {}
        for period, records in (await _pages_by_period(address, key)).items():
            if (scope := await address.if_kept(period)).expired:
                continue
            old, previous_rank = await _row_and_rank(address, scope, key)
            if address.rules.window or address.rules.parts:  # More is stored than is ranked.
                old = await address.stored_row(scope, key)
            replay, its_guards, edited = await self._periods[period].run(scope, records, old)
            if replay.newest_chosen is None:
                continue
            guards += its_guards
            if not replay.is_exact:
                await transaction.write(guards)  # Fails if a write between the reads is the cause.
                raise InvalidInput(
                    f"the history of {shown(key)} does not add up to their entry, as after "
                    "a wrong clock, so this cannot be undone exactly; use set_score"
                )
            new, stored = replay.rows()
            edits += (
                (scope, PutRecords(edited)),
                (scope, PutRows((), [key])),  # With the expired steps that it holds.
                *((scope, step) for step in put_rows(scope, {key: stored})),
            )
            if address.rules.parts:
                old, new = (ranked_row(address.layout, row) for row in (old, new))
            outcomes[replay.newest_chosen, period] = _Outcome(scope, previous_rank, old, new)
        return outcomes[max(outcomes)] if outcomes else None


async def void(
    addresses: Sequence[Address], key: Key, chosen: Choice, voided: bool
) -> dict[str, Result]:
    """On those of the boards that have such a submit, in one write."""
    voids = {address: _BoardVoid(address, key, chosen, voided) for address in addresses}

    async def write(transaction: Transaction) -> dict[Address, _Outcome]:
        guards: Steps = []
        edits: Steps = []
        planned = {each: await its.plan(transaction, guards, edits) for each, its in voids.items()}
        feeds = any(scope.board.rules.feed for scope, _ in edits)
        await transaction.write([*guards, *edits], ranked=feeds)  # A feed gives the ranks too.
        return {address: outcome for address, outcome in planned.items() if outcome}

    outcomes = await transact_in_turn({address: [key] for address in addresses}, write)
    return {each.board.name: await _result(each, key, its) for each, its in outcomes.items()}


async def _result(address: Address, key: Key, outcome: _Outcome) -> Result:
    layout, (scope, previous_rank, old, new) = address.layout, outcome
    rank = None
    with suppress(RulesMismatch):  # The void is done, so it must not be tried again.
        _, rank = await _row_and_rank(address, Scope(address.board, scope.period), key)
    score, previous = (row and layout.score(row[SCORE]) for row in (new, old))
    changed = policy.moved(layout, old, new)
    return Result(rank, score, previous_rank, previous, changed, scope.period or None)


async def _row_and_rank(address: Address, scope: Scope, key: Key) -> tuple[Row | None, int | None]:
    """The rank is as a Result gives it: in a league, within the cohort."""
    found, _ = await address.backend.lookup(scope, None, [key], address.rules.ranks)
    row = found[0][0] if found else None
    if row and address.rules.tiers:
        cohort = COHORT_COLUMN, segments_of(row)[COHORT_COLUMN]
        found, _ = await address.backend.lookup(scope, cohort, [key], address.rules.ranks)
    return row, found[0][1] if found else None


async def with_kept_segments(
    address: Address, scope: Scope, submits: Sequence[CheckedSubmit], steps: Steps
) -> Sequence[CheckedSubmit]:
    """The submits, told the segments of players whom a void took off the board. Adds guards."""
    backend, layout = address.backend, address.layout
    keys = {key for key, _, options in submits if policy.may_have_kept_segments(layout, options)}
    if keys:
        found, _ = await backend.lookup(scope, None, list(keys), address.rules.ranks)
        keys -= {row[KEY] for row, _ in found}
    if not keys or scope.expired:
        return submits
    kept: dict[Key, tuple[str, ...]] = dict.fromkeys(keys, ())
    for page in (
        await backend.fetch(scope, [open_page(key, scope.period) for key in keys])
    ).records:
        steps.append((scope, RequireRecord(page)))
        records = (await _pages_by_period(address, page.key))[scope.period] if page.value else []
        if any(history.has_voided(each.value) for each in records):
            nothing_chosen = _PeriodReplay(address, page.key, lambda *_: False, False)
            old = await address.stored_row(scope, page.key)
            replay, guards, _ = await nothing_chosen.run(scope, records, old)
            steps += guards
            if replay.keeps_segments(backend.now()) and any(replay.segments()):
                kept[page.key] = replay.segments()
    return [
        with_options((key, score, options), kept_segments=kept[key])
        if key in kept
        else (key, score, options)
        for key, score, options in submits
    ]


async def players_with_voids(address: Address, period: str) -> list[Key]:
    """It reads all of the board's history."""
    keys: list[Key] = []
    async for records in address.backend.records(address.stored, HISTORY):
        pages = (each for each in records if history.period_of(each.item) == period)
        keys += (page.key for page in pages if history.has_voided(page.value))
        await address.session.let_others_run()
    return keys


async def note_edit(
    address: Address, scope: Scope, key: Key, old: Row | None, kind: str, fields: list[Any]
) -> Batch:
    """The steps that add a line for an edit, so that it stays in force through later voids."""
    page = await address.session.record(scope, open_page(key, scope.period))
    return note_on_page(address, scope, page, old, kind, fields)


def note_on_page(
    address: Address, scope: Scope, page: Record, old: Row | None, kind: str, fields: list[Any]
) -> Batch:
    """As `note_edit`, given the player's open page."""
    now = address.backend.now()
    line = str(Line(now, kind, fields))
    steps: Steps = [(scope, RequireRecord(page))]
    if page.value and not _text(page).endswith(line.removeprefix(str(now))):
        steps.append((scope, PutRecords(history_records(address.rules, page, old, line, now))))
    return steps


def note_clear(address: Address, scope: Scope) -> Batch:
    mark = Record(CLEARED, "", scope.period, os.urandom(8).hex(), address.backend.now())
    return [(scope, PutRecords([mark]))] if address.rules.history else []
