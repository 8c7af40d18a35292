"""The target's side of a move: it takes in what comes, and can take all of that back.

Before it adds a board, or changes a profile or a ban, it notes what was there in a MOVE record of
the target. So a repeat can tell what a move that died has left from what is the target's own.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from leaderboard.api.copies.stage import Staging
from leaderboard.api.features import hiding, players
from leaderboard.api.session import Session
from leaderboard.backends.contract import CHUNK, STAGED, STORE, Scope, final_name, staged_name
from leaderboard.backends.operations import Edit, Erase, PutRecords, PutStamp
from leaderboard.backends.records import HIDDEN, MOVE, PROFILE, Record
from leaderboard.rules.errors import InvalidInput
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key


class Notes:
    """The notes of what came from one source. An item is "SOURCE/KIND" or "SOURCE//BOARD"."""

    def __init__(self, target: Session, source_id: str) -> None:
        self._target = target
        self._prefix = f"{source_id}/"
        self._own_boards: set[str] = set()

    async def add_players(self, kind: str, keys: Iterable[Key]) -> None:
        """Note the target's records of this kind, the first time that they are about to change.

        A note holds the store's value, and for a ban a pair of name and value for each of the
        target's own boards that has a HIDDEN record of the player.
        """
        new = [note for note in await self._notes_of(kind, keys) if note.value is None]
        held = await self._target.backend.fetch(Scope(STORE), [Record(kind, n.key) for n in new])
        notes = []
        for note, record in zip(new, held.records, strict=True):
            marks = await self._own_marks(note.key) if kind == HIDDEN else []
            notes.append(note._replace(value=(record.value, *marks)))
        await self._put(notes)

    async def own_bans(self) -> set[Key]:
        """The target's bans that the move has not brought."""
        notes = await self._notes_of(HIDDEN, await hiding.banned(self._target))
        return {note.key for note in notes if note.value is None or note.value[0]}

    async def unban(self, key: Key) -> None:
        """As the source did, but the target's own boards stay as they were."""
        await self.add_players(HIDDEN, [key])
        (note,) = await self._notes_of(HIDDEN, [key])
        await self._set_ban(key, None, dict(note.value[1:]) if note.value else {})

    async def add_boards(self, states: Mapping[str, tuple[int, ...]]) -> None:
        """For each board its `born`, and the stamps that it may have if nobody else submits."""
        await self._put([Record(MOVE, "", f"{self._prefix}/{n}", v) for n, v in states.items()])

    async def take_back(self) -> None:
        target, notes = self._target, await self._read()
        brought = []
        for note in notes:
            name = note.item.removeprefix(self._prefix).partition("/")[2]
            if name and (board := await target.backend.define(name)):
                born, *stamps = note.value
                stamp = (await target.backend.fetch(Scope(board, as_stored=True))).stamp
                if board.born != born or stamp not in stamps:
                    raise name_taken(target, name)
                brought.append(name)
        for name in brought:
            await target.drop(name)
        for start in range(0, len(notes), CHUNK):
            part = notes[start : start + CHUNK]
            if texts := {n.key: n.value[0] for n in part if n.item == self._prefix + PROFILE}:
                await players.put_profiles(target, texts)
            for note in part:
                if note.item == self._prefix + HIDDEN:
                    await self._set_ban(note.key, note.value[0], dict(note.value[1:]))
        await self.clear()
        self._own_boards = set(await target.backend.names())

    async def clear(self) -> None:
        await self._put([note.absent() for note in await self._read()])

    async def _own_marks(self, key: Key) -> list[tuple[str, bool]]:
        if not self._own_boards:
            return []
        backend, marks = self._target.backend, []
        for name in self._own_boards.intersection(await backend.boards_of(key, kinds=HIDDEN)):
            if board := await backend.define(name):
                mark = await self._target.record(Scope(board, as_stored=True), Record(HIDDEN, key))
                if mark.value is not None:
                    marks.append((name, mark.value))
        return marks

    async def _set_ban(self, key: Key, is_banned: bool | None, marks: dict[str, bool]) -> None:
        target, backend = self._target, self._target.backend
        if not marks:
            await (hiding.ban if is_banned else hiding.unban)(target, key)
            return
        # Hidden everywhere first: in view for a moment, they could push others off a capped board.
        ban = PutRecords([Record(HIDDEN, key, value=is_banned)])
        await target.write_everywhere(ban, PutRecords([Record(HIDDEN, key)]))
        shown_on = []
        if not is_banned:
            # A staged board may take its final name at any moment, so that name is tried as well.
            staged = await backend.names(STAGED)
            shown_on = [*staged, *map(final_name, staged), *await backend.boards_of(key)]
        for name in dict.fromkeys([*shown_on, *marks]):
            if board := await backend.define(name):
                hides = marks[name] if is_banned else marks.get(final_name(name)) or None
                mark = PutRecords([Record(HIDDEN, key, value=hides)])
                await target.write([(Scope(board, as_stored=True), mark)])

    async def _notes_of(self, kind: str, keys: Iterable[Key]) -> list[Record]:
        wanted = [Record(MOVE, key, self._prefix + kind) for key in keys]
        return (await self._target.backend.fetch(Scope(STORE), wanted)).records

    async def _read(self) -> list[Record]:
        records = await self._target.records(Scope(STORE), MOVE)
        return [record for record in records if record.item.startswith(self._prefix)]

    async def _put(self, notes: Sequence[Record]) -> None:
        for start in range(0, len(notes), CHUNK):
            await self._target.write([(Scope(STORE), PutRecords(notes[start : start + CHUNK]))])


class Arrival:
    """A sink whose boards take changes also after they are installed.

    Their feeds come with those changes, so they lack the rule `feed` until the end.
    """

    def __init__(self, target: Session, stage: Staging, notes: Notes) -> None:
        self._target = target
        self._stage = stage
        self._notes = notes
        self._stamps: dict[str, int] = {}
        self._feeds: dict[str, timedelta] = {}
        self._undo_restarts: dict[str, PutRecords] = {}

    def is_installed(self, name: str) -> bool:
        return name in self._stage.installed

    async def begin(self, name: str, rules: Rules | None) -> None:
        self._stamps.pop(name, None)
        if self._stage.installed.pop(name, None):
            await self._target.drop(name)
            await self._target.drop(staged_name(name, self._stage.builder))
        elif rules and await self._target.backend.define(name):
            raise name_taken(self._target, name)
        self._feeds.pop(name, None)
        if rules and rules.feed:
            self._feeds[name], rules = rules.feed, rules.altered({"feed": None})
        await self._stage.begin(name, rules)

    async def start_feeds(self) -> None:
        await self._switch_feeds(on=True)
        bans = await self._notes.own_bans() if self._feeds else set()
        for name in self._feeds:
            self._undo_restarts[name] = await self._stage.restart_feed_if_hiding(name, bans)

    async def stop_feeds(self) -> None:
        """As more changes may come."""
        await self._switch_feeds(on=False)
        while self._undo_restarts:
            name, undo = self._undo_restarts.popitem()
            if undo.records:
                await self.put(name, "", undo)

    async def _switch_feeds(self, on: bool) -> None:
        installed = self._stage.installed
        for name, feed in self._feeds.items():
            rules = installed[name].rules.altered({"feed": feed if on else None})
            if rules != installed[name].rules:
                board = await self._target.define(name, rules, installed[name])
                installed[name] = board or installed[name]

    async def put(self, name: str, period: str, edit: Edit) -> None:
        await self._stage.put(name, period, edit)

    async def install(self, stamps: Mapping[str, int]) -> None:
        """Give the boards their stamps, and their names to those that are still staged."""
        new = {name: stamp for name, stamp in stamps.items() if stamp != self._stamps.get(name)}
        await self._notes.add_boards(
            {
                name: (self._stage.board(name).born, self._stamps.get(name, stamp), stamp)
                for name, stamp in new.items()
            }
        )
        for name, stamp in new.items():
            await self.put(name, "", PutStamp(stamp))
        self._stamps |= new
        await self._stage.install(overwrite=False)

    async def put_of_store(self, edit: Edit) -> None:
        """A change to the source's profiles or bans."""
        target = self._target
        if type(edit) is Erase:  # Each board that held the player has an erasure of its own.
            if await hiding.is_banned(target, edit.key):
                await self._notes.unban(edit.key)
            await target.write([(Scope(STORE), edit)])
            await target.backend.forget(edit.key)
        elif type(edit) is PutRecords:
            if texts := {each.key: each.value for each in edit.records if each.kind == PROFILE}:
                await self._notes.add_players(PROFILE, texts)
                await players.put_profiles(target, texts)
            if bans := {each.key: each.value for each in edit.records if each.kind == HIDDEN}:
                await self._notes.add_players(HIDDEN, banned := list(filter(bans.get, bans)))
                await hiding.ban_all(target, banned)
                for key in bans.keys() - banned:
                    await self._notes.unban(key)


def name_taken(target: Session, name: str) -> InvalidInput:
    return InvalidInput(
        f"{target.backend} has a board {name!r} of its own, so nothing was moved; "
        "drop that board, or choose another target"
    )
