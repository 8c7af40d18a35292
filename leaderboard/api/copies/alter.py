"""Changes the rules of a board in use: in place, or by building it anew beside itself."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from math import inf
from operator import attrgetter

from leaderboard.api.copies import read
from leaderboard.api.copies.backlog import Changes, backlog_of
from leaderboard.api.copies.lower_cap import LowerCap
from leaderboard.api.copies.pacing import LONGEST_REST, Pace
from leaderboard.api.copies.stage import Staging, staging
from leaderboard.api.expiry import Expiry
from leaderboard.api.session import MOST_TRIES, Pause, Session
from leaderboard.backends.contract import (
    CHUNK,
    Batch,
    Defined,
    Definition,
    GuardFailed,
    Scope,
    Watch,
    WatchLost,
    unknown_board,
)
from leaderboard.backends.diagnostics import BOARD_CHANGED, logger, note_retry
from leaderboard.backends.feed import unique_end
from leaderboard.backends.operations import Edit, ExpireRecords, PutRecords, PutRows, PutStamp
from leaderboard.backends.parts import row_of
from leaderboard.backends.records import FEED, HISTORY, PARTS, PERIOD, WINDOWS, Record
from leaderboard.backends.row_steps import put_rows
from leaderboard.rules import history
from leaderboard.rules.alter import convert_rows, require_same_past, revives_expired, rows_fit
from leaderboard.rules.errors import InvalidInput, RulesMismatch, StoreError
from leaderboard.rules.rows import Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import FOREVER, MICROSECOND, next_stamp
from leaderboard.rules.values import Key, family

LARGE_BACKLOG = 4 * CHUNK  # From here on, writers are paused while the new board catches up.
MOST_ROUNDS = 100_000  # Of catching up while writers go on.
MOST_PAUSES = 10_000


async def alter(session: Session, name: str, changes: Mapping[str, object]) -> None:
    backend = session.backend
    for tries in range(MOST_TRIES):
        if tries:
            note_retry(tries, name, BOARD_CHANGED)
        if (old := await backend.define(name)) is None:
            raise unknown_board(name)
        if (rules := old.rules.altered(changes)) == old.rules:
            return
        with suppress(GuardFailed, RulesMismatch, WatchLost):  # Another alter came between.
            await _check_seasons(session, old, rules)
            await _delete_expired(session, old, rules)
            if rules.feed and not old.rules.feed:
                await _end_feed(session, old)
            if rows_fit(old.rules, rules):
                if note := await _window_note(session, old, rules):
                    await session.write([(Scope(old, as_stored=True), note)])
                await session.define(name, rules, old)
            else:
                async with (
                    staging(session) as stage,
                    backend.watch(family(name), stage.builder) as watch,
                ):
                    await stage.begin(name, rules)
                    await Rebuild(session, old, stage, watch).run()
            if old.rules.history and not rules.history:
                await _forget_history(session, name)
            if old.rules.feed and not rules.feed:
                with suppress(RulesMismatch):
                    if (new := await backend.define(name)) and not new.rules.feed:
                        await _end_feed(session, new)
            logger.info("Altered board %r in %r: %s", name, str(backend), ", ".join(changes))
            return
    raise StoreError(f"board {name!r} kept being altered or replaced by others")


async def _check_seasons(session: Session, old: Definition, new: Rules) -> None:
    if old.rules.season_bounds == new.season_bounds:
        return
    periods, calendar = await session.records(Scope(old, as_stored=True), PERIOD), new.calendar()
    require_same_past(old.rules, new, session.backend.now())
    for period in periods:
        if calendar.closure(period.item):  # It was frozen, or a submit was dated a little ahead.
            raise InvalidInput(f"cycle cannot lose the season {period.item}: it is already in use")


async def _delete_expired(session: Session, old: Definition, new: Rules) -> None:
    """What has expired under the old rules stays so under the new."""
    if revives_expired(old.rules, new):
        await Expiry(session, old).delete_all(session.backend.now())
        await read.move_window(session, old)


async def _forget_history(session: Session, name: str) -> None:
    """Now, as such a board may never again run its expiry."""
    with suppress(RulesMismatch):
        if (board := await session.backend.define(name)) and not board.rules.history:
            await _delete_all(session, board, HISTORY)


async def _end_feed(session: Session, board: Definition) -> None:
    """Of a board without the rule. No cursor from before goes on into a later feed."""
    await _delete_all(session, board, FEED)
    await session.write([(Scope(board, as_stored=True), PutRecords([unique_end()]))])


async def _delete_all(session: Session, board: Definition, kind: str) -> None:
    step = Scope(board, as_stored=True), ExpireRecords(kind, FOREVER, CHUNK)
    while (await session.write([step]))[0] == CHUNK:
        pass


async def _window_note(session: Session, old: Definition, new: Rules) -> PutRecords | None:
    """What tells later voids that the old window ends now."""
    if not (new.history and (window := old.rules.window) and window != new.window):
        return None
    _, stamp, (held,) = await session.backend.fetch(Scope(old, as_stored=True), [Record(WINDOWS)])
    ending = next_stamp(stamp, session.backend.now()) - 1, window // MICROSECOND
    return PutRecords([held._replace(value=(*(held.value or ()), ending))])


def _converted_parts(old: Rules, board: Definition, records: Sequence[Record]) -> Batch:
    """The steps that put PARTS records from under `old` rules, and their rows, on the board."""
    periods: dict[str, dict[Key, Row | None]] = defaultdict(dict)
    starts: dict[str, int] = defaultdict(int)
    for record in records:
        if row := row_of(old.layout, record):
            (row,), starts[record.item] = convert_rows(old, board.rules, [row]), record.time or 0
        periods[record.item][record.key] = row
    scopes = [Scope(board, period, starts[period]) for period in periods]
    return [(scope, step) for scope in scopes for step in put_rows(scope, periods[scope.period])]


def _with_rules_noted(record: Record, old: Rules, now: int) -> Record:
    if record.kind == HISTORY and record.value and record.item.endswith(history.page_name("")):
        return record._replace(value=history.with_rules_noted(record.value, old, now))
    return record


class Rebuild:
    """Builds a board anew from the old one's pages and then its changes, and swaps it in."""

    def __init__(self, session: Session, old: Definition, stage: Staging, watch: Watch) -> None:
        self._session = session
        self._old = old
        self._new = stage.boards[old.name]
        self._stage = stage
        self._watch = watch
        self._scope = Scope(old, as_stored=True)
        self._pages = [read.pages(session, old)]
        if old.rules.parts:  # Their rows are put with the records, and need their periods by then.
            self._pages.append(read.periods(session, old))
        self._changes = Changes()
        self._lower_cap: LowerCap | None = None
        self._last_pause = 0.0  # seconds
        self._pauses = 0
        watch.follow(old)

    async def run(self) -> None:
        session, old, new = self._session, self._old, self._new
        if (new.rules.cap or inf) < (old.rules.cap or inf):
            periods = sorted(await session.records(self._scope, PERIOD), key=attrgetter("time"))
            self._lower_cap = LowerCap(session.backend, new, (each.item for each in periods[:-1]))
        pace = Pace(session, commits=session.backend.slow_commits)
        rounds = 0
        while self._pauses < MOST_PAUSES:
            backlog = await self._catch_up()
            # After the pages, replay more than arrived, so that the backlog shrinks.
            step = 1 if self._pages else backlog + max(CHUNK, backlog // 2)
            rounds += not self._pages
            if backlog <= LARGE_BACKLOG and rounds < MOST_ROUNDS and await self._build(step):
                await pace.rest(backlog > 0, self._watch)
                continue
            await _delete_expired(session, old, new.rules)
            for _ in range(0, backlog + CHUNK, LARGE_BACKLOG):
                async with self._paused() as pause:
                    # Each pause copies 1.5 × the backlog + 4,000 changes.
                    left = await self._build(1.5 * await self._catch_up() + LARGE_BACKLOG)
                    if not left and await self._swap(pause):
                        return
                # Waiting writers need time to get in. After a long pause they look less often,
                # and on a file they first have to apply what was written in it.
                await session.sleep(min(0.003 + self._last_pause / 4, LONGEST_REST))
        raise StoreError(f"board {old.name!r} was written to faster than it could be rebuilt")

    async def _swap(self, pause: Pause) -> bool:
        backend = self._session.backend
        await _check_seasons(self._session, self._old, self._new.rules)
        await read.move_window(self._session, self._old)
        note = await _window_note(self._session, self._old, self._new.rules)
        await self._catch_up()
        await self._build(inf)
        if self._lower_cap and (short := await self._lower_cap.finish()):
            self._pages = [read.rows(self._session, self._old, period) for period in short]
            return False
        if note:
            await self._put("", note)
        await self._put("", PutStamp((await backend.fetch(self._scope)).stamp))
        undoing = await self._stage.restart_feed(self._old.name)
        try:
            await self._session.swap([(self._new, self._old)], pause.record)
        except GuardFailed:  # A waiting writer ended the pause.
            if undoing.records:
                await self._stage.put(self._old.name, "", undoing)
            return False
        return True

    async def _catch_up(self) -> int:
        count = 0
        async for page in backlog_of(self._watch):
            for news in page:
                if not isinstance(news, Defined):
                    board, period, edit = news
                    if board is self._old:
                        self._changes.add(period, edit)
                        count += 1
                elif news.name == self._old.name:
                    raise WatchLost
        while self._changes.erasures:  # At once, or a file would still hold the player.
            await self._put("", self._changes.erasures.pop())
        return count

    async def _build(self, count: float) -> bool:
        """Put at least this many rows or records, and say whether there were so many.

        Changes come after all pages, as a page may have been read long before it is put.
        """
        while count > 0 and (part := await self._next_page() or self._changes.pop()):
            period, edit = part
            await self._put(period, edit, is_change=not self._pages)
            if type(edit) is PutRows:
                count -= len(edit.rows) + len(edit.removed)
            else:
                count -= len(edit.records) if type(edit) is PutRecords else 1
        return count <= 0

    async def _next_page(self) -> tuple[str, Edit] | None:
        while self._pages:
            if page := await anext(self._pages[-1], None):
                return page
            self._pages.pop()
        return None

    async def _put(self, period: str, edit: Edit, is_change: bool = True) -> None:
        old, new = self._old.rules, self._new.rules
        if old.parts and type(edit) is PutRows:
            return  # The rows follow from the records, also those of players who are not ranked.
        if old.parts and type(edit) is PutRecords:
            edit = await self._put_parts(edit)
        if type(edit) is PutRows:
            edit = edit._replace(rows=convert_rows(old, new, edit.rows))
        elif type(edit) is PutRecords and (old.order, old.update) != (new.order, new.update):
            now = self._session.backend.now()
            edit = PutRecords([_with_rules_noted(each, old, now) for each in edit.records])
        await self._stage.put(self._old.name, period, edit)
        if self._lower_cap:
            await self._lower_cap.after(period, edit, is_change)

    async def _put_parts(self, edit: PutRecords) -> PutRecords:
        """Put the PARTS records with their rows, and give the other records."""
        if of_parts := [each for each in edit.records if each.kind == PARTS]:
            await self._session.write(_converted_parts(self._old.rules, self._new, of_parts))
        return PutRecords([each for each in edit.records if each.kind != PARTS])

    @asynccontextmanager
    async def _paused(self) -> AsyncIterator[Pause]:
        # A large batch takes longer to replay than writers would otherwise wait.
        pause = await self._session.pause([self._old], 2 * self._last_pause)
        began, self._pauses = time.monotonic(), self._pauses + 1
        try:
            yield pause
        finally:
            self._last_pause = time.monotonic() - began
            with suppress(StoreError):
                await self._session.end_pause(pause)
