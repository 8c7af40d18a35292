"""Changes the rules of a board in use: in place, or by building it anew beside itself."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from math import inf

from leaderboard.api import copying
from leaderboard.api.pacing import Pace
from leaderboard.api.session import Session
from leaderboard.api.staging import Staging, staging
from leaderboard.api.upkeep import Upkeep
from leaderboard.backends import history
from leaderboard.backends.collecting import collections_put_off
from leaderboard.backends.contract import (
    CHUNK,
    FOREVER,
    Definition,
    GuardFailed,
    Scope,
    Span,
    Watch,
    WatchLost,
    unknown_board,
)
from leaderboard.backends.operations import Edit, ExpireRecords, PutRecords, PutRows, PutStamp
from leaderboard.backends.records import HISTORY, WINDOWS, Record
from leaderboard.rules.errors import RulesMismatch, StoreError
from leaderboard.rules.refitting import refit, revives_expired, rows_fit
from leaderboard.rules.rows import KEY
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import MICROSECOND, next_stamp
from leaderboard.rules.values import family

OUTRUN = 4 * CHUNK  # A backlog at which writers have to wait for the new board.


async def alter(session: Session, name: str, changes: Mapping[str, object]) -> None:
    backend = session.backend
    for _ in range(copying.ATTEMPTS):
        if (old := await backend.define(name)) is None:
            raise unknown_board(name)
        if (rules := old.rules.altered(changes)) == old.rules:
            return
        with suppress(GuardFailed, RulesMismatch, WatchLost):  # Another alter came between.
            if revives_expired(old.rules, rules):
                await Upkeep(session, old).delete_all(backend.now())
            if rows_fit(old.rules, rules):
                if note := await _window_note(session, old, rules):
                    await session.write([(Scope(old, as_stored=True), note)])
                await backend.define(name, rules, old)
            else:
                async with (
                    staging(session) as stage,
                    backend.watch(family(name), stage.builder) as watch,
                ):
                    await stage.begin(name, rules)
                    await Rebuild(session, old, stage, watch).run()
            if old.rules.history and not rules.history:
                await _forget_history(session, name)
            return
    raise StoreError(f"board {name!r} kept being altered or replaced by others")


async def _forget_history(session: Session, name: str) -> None:
    """Now, as such a board may never again need upkeep."""
    with suppress(RulesMismatch):
        if (board := await session.backend.define(name)) and not board.rules.history:
            step = Scope(board, as_stored=True), ExpireRecords(HISTORY, FOREVER, CHUNK)
            while (await session.write([step]))[0] == CHUNK:
                pass


async def _window_note(session: Session, old: Definition, new: Rules) -> PutRecords | None:
    """What tells later voids that the old window ends now."""
    if not (new.history and (window := old.rules.window) and window != new.window):
        return None
    _, stamp, (held,) = await session.backend.fetch(Scope(old, as_stored=True), [Record(WINDOWS)])
    ending = next_stamp(stamp, session.backend.now()) - 1, window // MICROSECOND
    return PutRecords([held._replace(value=(*(held.value or ()), ending))])


class Rebuild:
    def __init__(self, session: Session, old: Definition, stage: Staging, watch: Watch) -> None:
        self._session = session
        self._old = old
        self._new = stage.boards[old.name]
        self._stage = stage
        self._watch = watch
        self._scope = Scope(old, as_stored=True)
        self._changes = copying.Changes()
        self._untrimmed: set[str] = set()

    async def run(self) -> None:
        backend = self._session.backend
        pace = Pace(self._session, commits=bool(backend.file))
        # Changes come after all pages, as a page may have been read long before it is put.
        async for period, edit in copying.pages(self._session, self._old):
            await self._put(period, edit)
            backlog = await self._catch_up()
            while self._changes.erasures:  # Or a file would keep the player meanwhile.
                await self._put("", self._changes.erasures.pop())
            await pace.rest(backlog > 0, self._watch)
        while True:
            # It replays more than comes, however busy the writers are.
            backlog = await self._catch_up()
            for done in range(0, backlog, OUTRUN):
                async with self._paused() if backlog > OUTRUN else nullcontext():
                    await self._replay(min(OUTRUN, backlog - done))
                if backlog > OUTRUN:  # So that no writer waits through more than one pause.
                    await self._session.sleep(0.003)
            if await self._replay(max(CHUNK, backlog // 2)):
                await pace.rest(backlog > 0, self._watch)
                continue
            await self._trim()
            await copying.move_window(self._session, self._old)
            if await self._watch.backlog() > OUTRUN:
                continue
            async with self._paused() as pause:
                # What expires under the old rules stays expired under the new.
                await copying.move_window(self._session, self._old)
                note = await _window_note(self._session, self._old, self._new.rules)
                await self._catch_up()
                await self._replay(inf)
                await self._trim()
                if note:
                    await self._put("", note)
                await self._put("", PutStamp((await backend.fetch(self._scope)).stamp))
                with suppress(GuardFailed):  # Writers grew tired of waiting.
                    await backend.swap([(self._new, self._old)], pause)
                    return

    async def _catch_up(self) -> int:
        backlog = await self._watch.backlog()
        await self._changes.take(self._watch, backlog, [self._old])
        return backlog

    async def _replay(self, count: float) -> bool:
        """Put at least this many of the changes, and say whether there were so many."""
        while count > 0 and (change := self._changes.pop()):
            _, period, edit = change
            await self._put(period, edit)
            if type(edit) is PutRows:
                count -= len(edit.rows) + len(edit.removed)
            else:
                count -= len(edit.records) if type(edit) is PutRecords else 1
        return count <= 0

    async def _put(self, period: str, edit: Edit) -> None:
        old, new = self._old.rules, self._new.rules
        if type(edit) is PutRows:
            edit = edit._replace(rows=refit(old, new, edit.rows))
            self._untrimmed.add(period)
        elif type(edit) is PutRecords and (old.order, old.update) != (new.order, new.update):
            now = self._session.backend.now()
            edit = PutRecords([history.turned(each, old, now) for each in edit.records])
        await self._stage.put(self._old.name, period, edit)

    async def _trim(self) -> None:
        backend, cap = self._session.backend, self._new.rules.cap
        while cap and self._untrimmed:
            scope = Scope(self._new, self._untrimmed.pop())
            while rows := (await backend.slice(scope, None, Span(CHUNK, offset=cap))).rows:
                await backend.write([(scope, PutRows(removed=[row[KEY] for row in rows]))])

    @asynccontextmanager
    async def _paused(self) -> AsyncIterator[Record]:
        pause = await self._session.pause(self._scope)
        try:
            with collections_put_off():
                yield pause
        finally:
            with suppress(StoreError):
                await self._session.end_pause(self._scope, pause)
