"""Finding players on a board, by their key or by a name in their profile or data.

A search asks the indexes of names, and then reads the ranking from the top for the names that they
lack. It does so a stretch at a time, in short steps between which other tasks run.
"""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import NamedTuple

from leaderboard.api.address import Address
from leaderboard.api.features import hiding, history, name_index
from leaderboard.api.features.players import profile_texts
from leaderboard.api.pages import cursors_of
from leaderboard.backends.contract import STORE, TEAMS, Scope, Span
from leaderboard.backends.records import HISTORY
from leaderboard.rules.history import has_voided
from leaderboard.rules.names import Fit, SearchText, names_in, names_in_json
from leaderboard.rules.results import Entry, PastSubmit, RowEntry
from leaderboard.rules.rows import DATA, KEY, Range, Row, after_row
from leaderboard.rules.values import Key

STEP = 250  # Players.
MOST_CANDIDATES = 1000  # From each index. Reading the ranking finds the rest.
SHORT_STRETCH = 5000  # Entries.
LONG_STRETCH = 50_000  # While there is no whole match, and there are few others.
FEW_MATCHES, MOST_MATCHES = 20, 1000
MOST_HISTORY_PAGES = 50_000  # That are looked through for voided submits.
SUBMITS_WITH_NAMES = 10  # How many of a player's latest submits may name them.

Turn = Callable[[], AbstractAsyncContextManager[None]]  # Entered for each step.


class Match(NamedTuple):
    """Matches sort by their fit, and then as on the board."""

    fit: Fit
    row: Row


class Stretch(NamedTuple):
    matches: list[Match]  # Best first.
    next: str | None  # Where the next one starts.


class Unranked(NamedTuple):
    fit: Fit
    name: str
    key: Key
    hidden: bool


class Search:
    def __init__(self, address: Address, text: SearchText, turn: Turn | None = None) -> None:
        self._address = address.fixed()
        self._session = address.session
        self._text = text
        self._turn = turn or self._then_let_others_run
        self._is_of_teams = address.segment == TEAMS
        self._candidates: list[Key] | None = None

    @asynccontextmanager
    async def _then_let_others_run(self) -> AsyncIterator[None]:
        yield
        await self._session.let_others_run()

    async def best(self, limit: int) -> list[Entry]:
        """The best matches of the whole ranking."""
        matches, start = await self.stretch("")
        while start and sum(match.fit <= Fit.EXACT for match in matches) < limit:
            more, start = await self.stretch(start)
            by_key = {match.row[KEY]: match for match in matches + more}  # A player may have moved.
            matches = sorted(by_key.values())[:limit]
        return await self.entries(matches[:limit])

    async def entries(self, matches: Sequence[Match]) -> list[Entry]:
        """With their ranks, which are worked out only for the matches that are shown."""
        entries: dict[Key, Entry] = {}
        keys = [match.row[KEY] for match in matches]
        for part in _in_steps(keys):
            async with self._turn():
                found, _ = await self._address.rows(part)
            layout = self._address.layout
            entries |= {row[KEY]: RowEntry(rank, row, layout) for row, rank in found if rank}
        return [entries[key] for key in keys if key in entries]

    async def stretch(self, start: str) -> Stretch:
        """The matches in one stretch. The first, from "", also has all that the indexes give."""
        address, candidates = self._address, await self._indexed_keys()
        cursors = cursors_of(
            address.board.name, address.board.rules, address.scope().period, address.segment
        )
        within = Range(after_row(cursors.decode(start)[0])) if start else Range()
        indexed = [] if start else await self._matches_among(candidates)
        matches: list[Match] = []
        seen = set(candidates)
        is_promising = _is_promising(indexed)
        for read in range(STEP, LONG_STRETCH + 1, STEP):
            async with self._turn():
                rows, position, _, total = await address.slice(Span(STEP, within))
                found = await self._matching([row for row in rows if row[KEY] not in seen])
            matches += found
            seen.update(match.row[KEY] for match in found)
            if not rows or position + len(rows) >= total:
                return Stretch(sorted(indexed + matches), None)
            is_promising = is_promising or _is_promising(matches)
            if len(matches) >= MOST_MATCHES or (is_promising and read >= SHORT_STRETCH):
                break
            within = Range(after_row(rows[-1]))
        return Stretch(sorted(indexed + matches), cursors.encode(rows[-1], True, False))

    async def _indexed_keys(self) -> list[Key]:
        """The text as a key, and the players whom an index names."""
        if self._candidates is None:
            address, keys = self._address, self._as_key()
            scopes = [Scope(STORE), *[address.stored] * name_index.may_have_index(address.rules)]
            for scope in () if self._is_of_teams else scopes:
                async with self._turn():
                    keys += await name_index.candidates(
                        self._session, scope, self._text, MOST_CANDIDATES
                    )
            key_type = address.rules.keys
            self._candidates = [key for key in dict.fromkeys(keys) if type(key) is key_type]
        return self._candidates

    def _as_key(self) -> list[Key]:
        with suppress(ValueError):  # InvalidInput is one.
            return [self._address.layout.check_key(self._address.rules.keys(self._text.typed))]
        return []

    async def _matches_among(self, keys: list[Key]) -> list[Match]:
        matches = []
        for part in _in_steps(keys):
            async with self._turn():
                found, _ = await self._address.rows(part, "")
                matches += await self._matching([row for row, rank in found if rank is not None])
        return matches

    async def _matching(self, rows: list[Row]) -> list[Match]:
        keys = [row[KEY] for row in rows]
        profiles = await profile_texts(self._session, keys) if not self._is_of_teams else {}
        matches = []
        for key, row in zip(keys, rows, strict=True):
            fit = self._text.fit(key, _names(profiles.get(key, ""), row))
            if fit is not Fit.NONE:
                matches.append(Match(fit, row))
        return matches

    async def unranked(self, limit: int) -> list[Unranked]:
        """The matches who are hidden, or have a history and no entry, as after a void."""
        if self._is_of_teams:
            return []
        address = self._address.narrowed(None)
        async with self._turn():
            hidden = dict.fromkeys(await hiding.hidden_on(self._session, address.board))
        likely = dict.fromkeys(await self._indexed_keys() + await self._with_voided_submits())
        matches = []
        for keys in _in_steps(list(likely | hidden)):
            async with self._turn():
                found, _ = await address.rows(keys, "")
                profiles = await profile_texts(self._session, keys)
            rows = {row[KEY]: row for row, _ in found}
            for key in set(keys) - {row[KEY] for row, rank in found if rank is not None}:
                submits = await self._latest_submits(key) if key in likely else []
                names = _names(profiles.get(key, ""), rows.get(key, ()))
                names += (name for submit in submits for name in names_in(submit.data))
                fit, is_hidden = self._text.fit(key, names), key in hidden
                if fit is not Fit.NONE and (submits or is_hidden):
                    matches.append(Unranked(fit, names[0] if names else str(key), key, is_hidden))
        return sorted(matches)[:limit]

    async def _latest_submits(self, key: Key) -> list[PastSubmit]:
        if not self._address.rules.history:
            return []
        async with self._turn():
            return await history.list_submits(self._address, key, SUBMITS_WITH_NAMES)

    async def _with_voided_submits(self) -> list[Key]:
        if not self._address.rules.history:
            return []
        pages = self._address.backend.records(self._address.stored, HISTORY)
        keys: list[Key] = []
        read = 0
        while read < MOST_HISTORY_PAGES:
            async with self._turn():
                records = await anext(pages, None)
            if records is None:
                break
            keys += (record.key for record in records if has_voided(record.value))
            read += len(records)
        return keys


def _names(profile: str, row: Row) -> list[str]:
    names = names_in_json(profile) if profile else []
    return names + names_in_json(row[DATA]) if len(row) > DATA else names


def _is_promising(matches: list[Match]) -> bool:
    return len(matches) >= FEW_MATCHES or any(match.fit.is_whole for match in matches)


def _in_steps(keys: list[Key]) -> Iterator[list[Key]]:
    return (keys[start : start + STEP] for start in range(0, len(keys), STEP))
