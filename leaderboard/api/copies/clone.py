"""Makes a frozen plain board from one moment of a board, or of one of its periods."""

from contextlib import suppress

from leaderboard.api.address import Address
from leaderboard.api.copies.read import MOST_READS, FamilyCopy, send_boards
from leaderboard.api.copies.stage import Staging, refuse_taken, staging
from leaderboard.backends.contract import Definition, WatchLost
from leaderboard.backends.operations import Edit, Erase, PutRecords, PutRows, RemoveRange
from leaderboard.backends.parts import row_of
from leaderboard.backends.records import DISPLAY, FROZEN, HIDDEN, PARTS, PERIOD, Record
from leaderboard.rules.alter import convert_rows
from leaderboard.rules.errors import InvalidInput, RulesMismatch, StoreError, UnknownBoard
from leaderboard.rules.rows import KEY
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key

# The rules that a clone keeps. The others are about time, or about the records that it leaves out.
KEPT_RULES = (
    *("order", "update", "ties", "ranks", "keys", "segments", "teams", "team_best"),
    *("cap", "parts", "min_score", "max_score", "token_ttl"),
)


async def clone(address: Address, new_name: str, overwrite: bool) -> None:
    session, board = address.session, address.board
    if new_name == board.name:
        raise InvalidInput(f"a clone of {new_name!r} needs a name of its own")
    if not overwrite and await session.backend.define(new_name):
        refuse_taken(session, [new_name])
    scope = await address.fixed().readable()
    async with staging(session) as stage:
        sink = _Clone(stage, new_name, board, None if scope.expired else scope.period)
        await send_boards(session, [board.name], sink, scope.period, _CopyInSameStore)
        await stage.put(new_name, "", PutRecords([Record(FROZEN)]))
        await stage.install(overwrite)


class _CopyInSameStore(FamilyCopy):
    """An erasure reaches the staged board, but not a row that is still on its way there.

    So after it has put the changes, it looks at those that came since. If they remove a player whom
    it has just put, as an erasure would, it goes on to that later moment.
    """

    is_in_same_store = True
    _changed: set[Key]  # Since the changes were last put.
    _just_put: set[Key]
    _is_outdated = False

    async def _read_all(self) -> None:
        self._changed, self._just_put = set(), set()
        for tries in range(MOST_READS):
            await super()._read_all()
            boards, pause = self._boards(), None
            try:
                if boards and tries > 1:  # Players keep leaving, as from a busy capped board.
                    with suppress(RulesMismatch, UnknownBoard):
                        pause = await self._source.pause(list(boards.values()), tries - 2)
                    await self._catch_up()
                await self._put_changes()
                self._changed, self._just_put, self._is_outdated = set(), self._changed, False
                await self._catch_up()
            finally:
                if pause:
                    await self._source.end_pause(pause)
            if self._boards() == boards and not self._is_outdated:
                for member in self._members.values():
                    member.changes = None
                return
        raise WatchLost

    def _add(self, board: Definition, period: str, edit: Edit) -> None:
        super()._add(board, period, edit)
        if type(edit) is PutRows:
            self._changed.update(row[KEY] for row in edit.rows)
            self._is_outdated |= not self._just_put.isdisjoint(edit.removed)
        elif type(edit) is PutRecords:
            for kind, key, _, value, _ in edit.records:
                if kind in (HIDDEN, PARTS):
                    self._changed.add(key)
                    self._is_outdated |= key in self._just_put and (kind == HIDDEN or not value)
        elif type(edit) is Erase:
            self._is_outdated |= edit.key in self._just_put
        elif type(edit) is RemoveRange:
            self._is_outdated |= bool(self._just_put)


class _Clone:
    """A sink that stages one period of a board as a plain board. With no `period`, it is empty."""

    def __init__(self, stage: Staging, name: str, source: Definition, period: str | None) -> None:
        self._stage = stage
        self._name = name
        self._period = period
        self._old = self._new = source.rules

    async def begin(self, name: str, rules: Rules | None) -> None:
        if rules:
            if not rules.means_as(self._old):
                raise StoreError(f"board {name!r} was replaced by another kind; clone it again")
            self._old = rules
            self._new = Rules.of({rule: getattr(rules, rule) for rule in KEPT_RULES})
        await self._stage.begin(self._name, rules and self._new)

    async def put(self, name: str, period: str, edit: Edit) -> None:
        if type(edit) is PutRecords:
            if not (records := list(filter(None, map(self._kept, edit.records)))):
                return
            edit = PutRecords(records)
        elif isinstance(edit, PutRows | RemoveRange) and period != self._period:
            return
        elif type(edit) is PutRows and self._old.tiers:  # Without their cohorts.
            edit = edit._replace(rows=convert_rows(self._old, self._new, edit.rows))
        elif type(edit) is PutRows and self._old.window:  # Without their steps.
            fields, row = self._old.layout.fields, self._new.layout.row
            edit = edit._replace(rows=[row(each[KEY], *fields(each)[:-1]) for each in edit.rows])
        await self._stage.put(self._name, "", edit)

    def _kept(self, record: Record) -> Record | None:
        if record.kind == PERIOD and record.item == self._period:
            return Record(PERIOD, time=0) if record.value else Record(PERIOD).absent()
        if record.kind == PARTS and record.item == self._period:
            row = row_of(self._old.layout, record)
            value = row and self._new.layout.fields(*convert_rows(self._old, self._new, [row]))
            return Record(PARTS, record.key, "", value)
        return record if record.kind in (HIDDEN, DISPLAY) else None
