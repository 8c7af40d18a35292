"""What the command line and the HTTP service need beyond the library's public interface."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from heapq import nsmallest
from typing import Any

from leaderboard.api.address import Address, PeriodAddress, address_of, following
from leaderboard.api.blocking import Board, Cohort, LeaguePeriod, Store, View
from leaderboard.api.board import AsyncBoard
from leaderboard.api.copies.replace import replace_entries
from leaderboard.api.copies.snapshot import snapshot
from leaderboard.api.copies.stage import staging
from leaderboard.api.features import across_boards, hiding, name_index
from leaderboard.api.features.leagues import AsyncCohort, AsyncLeaguePeriod
from leaderboard.api.features.search import Search, Turn
from leaderboard.api.observing import observed, reported_as
from leaderboard.api.session import Session
from leaderboard.api.store import AsyncStore
from leaderboard.api.view import EVERYTHING, AsyncView
from leaderboard.backends.contract import HIDDEN_PLAYERS, Definition, Scope, Slice, Span
from leaderboard.backends.diagnostics import Call, Observer
from leaderboard.backends.waiting import finish
from leaderboard.rules.errors import BatchError, InvalidInput, StoreError, shown
from leaderboard.rules.leagues import tier_of
from leaderboard.rules.names import SearchText
from leaderboard.rules.results import Entry, RowEntry
from leaderboard.rules.rows import COHORT_COLUMN, DATA, KEY, SCORE, Layout, Range, Row, segments_of
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import EPOCH, MICROSECOND, SECOND, to_datetime
from leaderboard.rules.values import Key, check_any_key, check_text

Fill = Callable[[Board], object]


def build_whole(store: Store, name: str, rules: Rules, fill: Fill) -> None:
    """Create a board, so that all of its entries appear at once or none."""
    session = store._core._session

    async def build() -> None:
        async with staging(session) as stage:
            await stage.begin(name, rules)
            _fill_staged(session, fill, stage.boards[name])
            await stage.install(overwrite=False)

    finish(build())


def replace_whole(
    store: Store, name: str, rules: Rules, fill: Fill, check: Callable[[], None]
) -> None:
    """Replace a board's entries all at once, unless `check` raises at that moment."""
    session = store._core._session
    finish(replace_entries(session, name, rules, partial(_fill_staged, session, fill), check))


def _fill_staged(session: Session, fill: Fill, staged: Definition) -> None:
    try:
        fill(Board(AsyncBoard(address_of(session, staged))))
    except BatchError as error:
        raise StoreError(f"{error.__cause__}; nothing was imported") from error


def has_entries(board: Board) -> bool:
    """Those of hidden players too, in O(1)."""
    address = board._core._address
    hidden = address.backend.count(address.scope(), HIDDEN_PLAYERS, Range())
    return bool(finish(hidden) or len(board))


def at_one_moment(view: View) -> View:
    """A view that writers cannot change, for a walk through all of it. The store is read-only."""
    address = view._core._address.fixed()
    if address.backend.is_snapshot:
        return view
    now = address.backend.now() / SECOND
    period = address.scope().period if isinstance(address, PeriodAddress) else None
    session, board = finish(snapshot(address.session, view.name, lambda: now, period))
    return View(AsyncView(address.moved(session, board)))


@dataclass(frozen=True, slots=True)
class RankedRows:
    """All of a board with ordinal ranks. Entries are made only for the part that is asked for."""

    rows: list[Row]
    layout: Layout

    def __len__(self) -> int:
        return len(self.rows)

    def entries(self, start: int, stop: int, segment_value: str | None = None) -> list[Entry]:
        return [
            RowEntry(rank, row, self.layout)
            for rank, row in enumerate(self.rows[start:stop], start + 1)
            if segment_value is None or segment_value in segments_of(row)
        ]


@reported_as("scan")
async def ranking_at_one_moment(board: AsyncBoard) -> RankedRows:
    """Every ranked player of a plain board, best first."""
    address = board._address
    found = await slice_of(board, Span(min(EVERYTHING, address.backend.batch_limit)))
    if found.total > len(found.rows):  # One slice of everything would hold up all of Redis.
        now = address.backend.now() / SECOND
        session, copy = await snapshot(address.session, board.name, lambda: now)
        found = await session.backend.slice(Scope(copy), None, Span(EVERYTHING))
    return RankedRows(found.rows, board.rules.layout)


def also_observed(store: AsyncStore, observer: Observer) -> AsyncStore:
    """The same boards, with calls that are told to `observer` and then to the store's own."""
    own = store._session.observe

    def both(call: Call) -> None:
        observer(call)
        if own is not None:
            own(call)

    session = replace(store._session, observe=observer if own is None else both)
    return observed(AsyncStore(session, store._directory.functions))


def known_version(view: AsyncView) -> int | None:
    """The version if this process has it at hand, without the cost of an observed call."""
    return view._known_version()


def time_in(store: AsyncStore) -> datetime:
    """The time by which the store's periods turn and its boards open and close."""
    return to_datetime(store._backend.now())


def last_rules(view: AsyncView) -> Rules:
    """As of the view's last call, which spares the lookup that `rules` makes."""
    return view._address.rules


def fields_of(entries: Iterable[Entry], keep_json: Callable[[bytes], Any]) -> list[tuple[Any, ...]]:
    """Each one's fields in order, for sending on. `data` is not parsed: `keep_json` gets the JSON.

    It reads the rows, which takes a third of the time of asking each entry for its fields.
    """
    found: list[tuple[Any, ...]] = []
    for entry in entries:
        if type(entry) is not RowEntry:
            found.append((entry.rank, entry.key, entry.score, entry.at, entry.data, entry.segments))
            continue
        row, layout = entry._row, entry._layout
        score = row[SCORE] * layout.sign if layout.scalar else layout.score(row[SCORE])
        at = EPOCH + MICROSECOND * layout.time(row)
        if len(row) > DATA:
            data = keep_json(row[DATA].encode()) if row[DATA] else None
            found.append((entry._rank, row[KEY], score, at, data, layout.segments(row)))
        else:
            found.append((entry._rank, row[KEY], score, at, None, {}))
    return found


def search_in(view: AsyncView, text: str, turn: Turn) -> Search:
    return Search(view._address, SearchText(text), turn)


@reported_as("index_names")
@following
async def index_names(board: AsyncBoard, data_by_key: Iterable[tuple[Key, Any]]) -> None:
    """Have a search find these players at once, by their keys and the names in their data."""
    await name_index.add(board._address, data_by_key)


def blocking_index_names(board: Board, data_by_key: Iterable[tuple[Key, Any]]) -> None:
    finish(name_index.add(board._core._address, data_by_key))


@reported_as("index_names")
@following
async def unindex_names(board: AsyncBoard, key: Key) -> None:
    await name_index.remove(board._address, key)


@reported_as("is_hidden")
@following
async def is_hidden(board: AsyncBoard, key: Key) -> bool:
    """In O(1), and also for a player who has no entry now."""
    address = board._address
    return await hiding.is_hidden(address.session, address.board, address.layout.check_key(key))


@reported_as("entries")
async def first_entries(
    store: AsyncStore, key: Key, is_wanted: Callable[[str], bool], limit: int
) -> dict[str, Entry]:
    """A part of `store.entries`, without reading the other boards."""
    session, directory = store._session, store._directory
    return await across_boards.entries(session, directory, check_any_key(key), is_wanted, limit)


def period_key(board: AsyncBoard) -> str | None:
    """The key of the period that a board such as `previous()` stays with."""
    address = board._address
    return address.pinned.key if isinstance(address, PeriodAddress) and address.pinned else None


def blocking_period_key(board: Board) -> str | None:
    return period_key(board._core)


def cohort_named(period: AsyncLeaguePeriod, id: str) -> AsyncCohort:
    """In O(1). It is empty if there is none such."""
    return observed(
        AsyncCohort(period._address.narrowed((COHORT_COLUMN, check_text(id, "cohort"))))
    )


def blocking_cohort_named(period: LeaguePeriod, id: str) -> Cohort:
    return Cohort(cohort_named(period._core, id))


@reported_as("cohorts")
@following
async def cohorts_after(period: AsyncLeaguePeriod, id: str, limit: int) -> list[AsyncCohort]:
    """A part of `cohorts()`, without making a view of each of the others."""
    address = period._address
    levels = {tier: level for level, tier in enumerate(address.rules.tiers)}
    if id and tier_of(id) not in levels:
        raise InvalidInput(f"{shown(id)} names no cohort of this league")

    def place(name: str) -> tuple[int, int, str]:
        return levels.get(tier_of(name), -1), len(name), name

    names = await address.read(lambda backend, scope: backend.segment_values(scope, COHORT_COLUMN))
    later = filter(place(id).__lt__, map(place, names))
    return [cohort_named(period, name) for _, _, name in nsmallest(limit, later)]


@following
async def row_of(view: AsyncView, key: Key) -> Row | None:
    found, _ = await view._address.rows([key])
    return found[0][0] if found else None


@following
async def slice_of(view: AsyncView, span: Span) -> Slice:
    return await view._address.slice(span)


@reported_as("top")
@following
async def top_and_count(view: AsyncView, limit: int) -> tuple[list[Entry], int]:
    """The best entries, and how many are ranked at that same moment."""
    return await _entries_and_count(view._address, Span(limit))


@reported_as("around")
@following
async def around_and_count(view: AsyncView, key: Key, n: int) -> tuple[list[Entry], int]:
    """The entries around a player, and how many are ranked at that same moment."""
    address = view._address
    return await _entries_and_count(address, Span(2 * n + 1, around=address.layout.check_key(key)))


async def _entries_and_count(address: Address, span: Span) -> tuple[list[Entry], int]:
    found = await address.slice(span)
    return address.entries(found), found.total
