"""Merges one player into another. rules/merge.py says what becomes of their scores.

It works out the new rows and history itself, as a Submit would be refused where a board is closed.
Each step can be repeated, and the source's ban goes last, so a repeat finishes what a crash left.
"""

from collections import defaultdict
from functools import partial

from leaderboard.api.address import Address
from leaderboard.api.directory import Directory
from leaderboard.api.features import across_boards, hiding, league_seats
from leaderboard.api.features.history import with_kept_segments
from leaderboard.api.session import Session, Transaction
from leaderboard.backends.contract import STORE, Scope, Steps
from leaderboard.backends.operations import PutRecords, RequireRecord
from leaderboard.backends.records import (
    ATTEMPTS,
    HIDDEN,
    HISTORY,
    PROFILE,
    SEAT,
    Record,
    cohort_counter,
    history_records,
    open_page,
    profile_records,
)
from leaderboard.backends.row_steps import put_rows, require_row
from leaderboard.rules import history
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.leagues import LastSeat, take_seat, tier_of
from leaderboard.rules.merge import added_attempts, as_submits, missing_segments
from leaderboard.rules.parts import merge_for
from leaderboard.rules.rows import COHORT_COLUMN, SCORE, Range, Row, segments_of
from leaderboard.rules.times import next_stamp
from leaderboard.rules.values import Key, family


async def merge(session: Session, directory: Directory, source: Key, into: Key) -> None:
    if is_banned := await hiding.is_banned(session, source):
        await hiding.ban(session, into)  # First, so that the source's scores are never shown.

    async def write(addresses: list[Address], transaction: Transaction) -> None:
        guards: Steps = []
        edits: Steps = []
        for address in addresses:
            await _BoardMerge(address, source, into, guards, edits).plan(is_banned)
        if edits:
            await transaction.write([*guards, *edits])

    async def merge_family(addresses: list[Address]) -> None:
        await session.transact([each.board for each in addresses], partial(write, addresses))

    families = defaultdict(list)
    for name in sorted(await session.backend.boards_of(source)):
        families[family(name)].append(name)
    for names in families.values():
        await across_boards.on_boards(directory, names, source, merge_family)
    await session.transact([STORE], partial(_move_profile, source, into))
    if not is_banned and await hiding.is_banned(session, source):  # Banned meanwhile.
        await hiding.ban(session, into)
    # Only where `into` bears the ban, so that none is lost. A crash may have left it half lifted.
    if await hiding.is_banned(session, into):
        await hiding.unban(session, source)
    # Not an erase, which would also delete a score that the source has sent meanwhile.
    await session.backend.forget(source)


async def _move_profile(source: Key, into: Key, transaction: Transaction) -> None:
    scope, wanted = Scope(STORE), [Record(PROFILE, source), Record(PROFILE, into)]
    offered, own = (await transaction.session.backend.fetch(scope, wanted)).records
    if offered.value:
        gone = [each.absent() for each in profile_records(source, offered.value)]
        taken = [] if own.value else profile_records(into, offered.value)
        await transaction.replace(scope, [offered, own], [*gone, *taken])


class _BoardMerge:
    """Adds one board's `guards` and `edits` to those of its family."""

    def __init__(
        self, address: Address, source: Key, into: Key, guards: Steps, edits: Steps
    ) -> None:
        self._address = address
        self._source = source
        self._into = into
        self._guards = guards
        self._edits = edits

    async def plan(self, is_banned: bool) -> None:
        address, source, into = self._address, self._source, self._into
        if address.rules.window:  # A plain read brings the board in step with the clock.
            await address.backend.count(address.whole, None, Range())
        # Rows before records: a submit that comes between the two then fails a guard.
        rows = await across_boards.stored_rows(address, [source, into])
        records = await across_boards.own_records(address, source)
        hides = not is_banned and await across_boards.is_hidden(address, source, rows)
        if hides:
            self._edits.append((address.stored, hiding.hide_on_board(into)))
        self._guard_source(rows.by_period, records)
        seat = await self._merge_seats(records) if address.rules.tiers else None
        for scope, held in rows.by_period.items():
            if source in held:
                await self._merge_rows(scope, held[source], held.get(into), seat)
            elif hides and into in held:  # On Redis, this hides the row in the same script.
                self._guards.append((scope, require_row(scope, into, held[into])))
                self._put(scope, into, held[into])
            if source in held or address.rules.window:  # A window may keep expired steps.
                self._put(scope, source, None)
        await self._add_attempts([each for each in records if each.kind == ATTEMPTS])
        if gone := [*records, *[Record(HIDDEN, source)] * hides]:
            self._edits.append((address.stored, PutRecords([each.absent() for each in gone])))

    def _guard_source(self, rows: dict[Scope, dict[Key, Row]], records: list[Record]) -> None:
        """Nothing of the source is to be deleted that was not read."""
        address, source = self._address, self._source
        found = {scope.period: held.get(source) for scope, held in rows.items()}
        periods = {period for period, row in found.items() if row or not address.rules.cycle}
        for record in records:
            if record.kind == HISTORY:
                periods.add(history.period_of(record.item))
            elif record.kind == ATTEMPTS:
                periods.add(record.item)
            elif record.kind == SEAT and (period := LastSeat(*record.value).period):
                periods.add(period)
            else:
                continue  # A token never changes, and would fail a guard once it has expired.
            self._guards.append((address.stored, RequireRecord(record)))
        for period in periods:
            scope = Scope(address.board, period)
            self._guards.append((scope, require_row(scope, source, found.get(period))))

    def _put(self, scope: Scope, key: Key, row: Row | None) -> None:
        self._edits += ((scope, step) for step in put_rows(scope, {key: row}))

    async def _guarded(self, wanted: list[Record]) -> list[Record]:
        stored = self._address.stored
        found = (await self._address.backend.fetch(stored, wanted)).records
        self._guards += ((stored, RequireRecord(each)) for each in found)
        return found

    async def _merge_rows(
        self, scope: Scope, offered: Row, row: Row | None, seat: Record | None
    ) -> None:
        address, into, rules = self._address, self._into, self._address.rules
        self._guards.append((scope, require_row(scope, into, row)))
        own = segments_of(row) if row else await self._kept_segments(scope, offered)
        segments = list(segments_of(offered))
        segments += [""] * (len(rules.layout.segment_names) - len(segments))
        if seat and not any(own[:1]):
            segments[COHORT_COLUMN] = await self._cohort(scope, seat, segments[COHORT_COLUMN])
        now, changes = address.backend.now(), missing_segments(own, segments)
        pages, came = await self._open_page(scope, now) if rules.history else ([], now)
        for _, score, sent in as_submits(rules, offered, self._source, into, changes, now):
            if pages:
                line = history.submit_line(rules, came, score, sent)
                pages[-1:] = history_records(rules, pages[-1], row, line, now)
            options = sent and sent._replace(kept_segments=own)
            try:
                row = merge_for(rules.layout)(
                    rules.layout, rules.update, row, into, score, options, came, now
                )
            except InvalidInput as error:
                where = f"{shown(self._source)} into {shown(into)} on {address.board.name!r}"
                raise InvalidInput(f"cannot merge {where}: {error}") from None
        if row:
            self._put(scope, into, row)
        self._edits.append((scope, PutRecords(pages)))

    async def _kept_segments(self, scope: Scope, offered: Row) -> tuple[str, ...]:
        """Those of a player whom a void took off the board."""
        if not self._address.rules.history:
            return ()
        submits = [(self._into, offered[SCORE], None)]
        ((_, _, options),) = await with_kept_segments(self._address, scope, submits, self._guards)
        return (options and options.kept_segments) or ()

    async def _open_page(self, scope: Scope, now: int) -> tuple[list[Record], int]:
        """That of `into`, which may be absent, and the time at which its new lines come."""
        address, wanted = self._address, [open_page(self._into, scope.period)]
        _, stamp, pages = await address.backend.fetch(address.stored, wanted)
        self._guards.append((scope, RequireRecord(pages[0])))
        return pages, next_stamp(stamp, now)

    async def _add_attempts(self, offered: list[Record]) -> None:
        if offered:
            held = await self._guarded([each._replace(key=self._into) for each in offered])
            sums = [
                own._replace(value=added_attempts(each.value, own.value), time=each.time)
                for each, own in zip(offered, held, strict=True)
            ]
            self._edits.append((self._address.stored, PutRecords(sums)))

    async def _merge_seats(self, records: list[Record]) -> Record:
        """The SEAT record that `into` had. If that is absent, they get the source's."""
        (own,) = await self._guarded([Record(SEAT, self._into)])
        for offered in records:
            if offered.kind == SEAT and not own.value:
                taken = PutRecords([own._replace(value=offered.value)])
                self._edits.append((self._address.stored, taken))
        return own

    async def _cohort(self, scope: Scope, seat: Record, offered: str) -> str:
        """That of `into` in a period in which they have no row. The source's is `offered`."""
        address, present = self._address, self._address.present()
        last = LastSeat.of(address.rules, seat.value)
        if last.period == scope.period:
            return last.cohort
        if not seat.value or scope.period != present.period:
            return offered
        # They have a tier of their own, and have yet to take this period's seat in it.
        tier = (await league_seats.next_tiers(address.session, present, [seat]))[self._into]
        taken, records = LastSeat(tier, present.period, offered), []
        if tier != tier_of(offered):
            (counter,) = await self._guarded([cohort_counter(present.period, tier)])
            taken, newest = take_seat(address.rules, tier, present.period, counter.value)
            records.append(counter._replace(value=newest))
        self._edits.append((present, PutRecords([*records, seat._replace(value=tuple(taken))])))
        return taken.cohort
