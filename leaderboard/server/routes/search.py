"""Finding players on a board by key or name."""

from typing import NamedTuple

import msgspec

from leaderboard import Entry
from leaderboard.aio import AsyncView
from leaderboard.api.tooling import json_about
from leaderboard.rules.names import folded, names_in, plain_letters
from leaderboard.rules.values import Key
from leaderboard.server import limits
from leaderboard.server.access import Access
from leaderboard.server.board_lookup import in_view
from leaderboard.server.keys import int_key
from leaderboard.server.player_tokens import Grant
from leaderboard.server.request import Request
from leaderboard.server.request_types import SearchQuery
from leaderboard.server.response_types import Found, response_entries
from leaderboard.server.routing import BOARD, Routes

routes = Routes("Reads")

_ENTRIES_PER_TURN = 250


class _Match(NamedTuple):
    entry: Entry
    is_exact: bool  # The text is its key or a whole name.


class _Text:
    """What is searched for."""

    def __init__(self, text: str) -> None:
        self._typed, self._folded = text, folded(text)
        self._longest_word = max(self._folded.split(" "), key=len)

    def is_in(self, names: list[str]) -> bool:
        if not self._folded:  # Folding drops punctuation.
            return any(self._typed.casefold() in name.casefold() for name in names)
        # The first test is much quicker, and rules out nearly everyone.
        return self._longest_word in plain_letters(" ".join(names)) and any(
            self._folded in folded(name) for name in names
        )

    def match(self, entry: Entry, names: list[str]) -> _Match:
        is_key = str(entry.key) == self._typed
        return _Match(entry, is_key or (self._folded or self._typed) in map(folded, names))


@routes.add("GET", BOARD + "/search", Access.READ, players=Grant.READ)
async def search(request: Request, query: SearchQuery) -> Found:
    """Find players, with their profiles.

    At any rank, it finds the key `q`, and profiles whose `name` or `display_name` has a word that
    starts with `q`. Among the best 5,000 it also finds `q` anywhere in a key, or in a name in the
    profile or the data. The key comes first, then whole names. Letter case and accents do not
    matter.
    """
    view = in_view(request.board, query)
    indexed, cut = await _at_any_rank(request, view, query)
    named = not cut and any(match.is_exact for match in indexed)
    found = {match.entry.key: match for match in indexed}
    if not named or len(found) <= query.limit:
        for match in await _among_the_best(request, view, query):
            found.setdefault(match.entry.key, match)
    ranked = sorted(
        found.values(), key=lambda match: (str(match.entry.key) != query.q, not match.is_exact)
    )
    partial = len(ranked) > query.limit or (not named and await view.count() > limits.SEARCH_DEPTH)
    entries = [match.entry for match in ranked[: query.limit]]
    return Found(await response_entries(request.store, entries, not query.teams), partial)


async def _at_any_rank(
    request: Request, view: AsyncView, query: SearchQuery
) -> tuple[list[_Match], bool]:
    """Matches by key or profile name, and whether more profiles may match than were read."""
    key_type = view.rules.keys
    async with request.service.long_reads.turn():
        by_name = [] if query.teams else await request.store.find(query.q, limits.SEARCH_PROFILES)
        keys: list[Key | None] = [query.q if key_type is str else int_key(query.q), *by_name]
        wanted = dict.fromkeys(key for key in keys if key is not None and type(key) is key_type)
        entries = {entry.key: entry for entry in await view.among(wanted)}
        in_order = [entries[key] for key in wanted if key in entries]
        cut = len(by_name) == limits.SEARCH_PROFILES
        text = _Text(query.q)
        return [text.match(*each) for each in await _with_names(request, in_order, query)], cut


async def _among_the_best(request: Request, view: AsyncView, query: SearchQuery) -> list[_Match]:
    text = _Text(query.q)
    found: list[_Match] = []
    for offset in range(0, limits.SEARCH_DEPTH, _ENTRIES_PER_TURN):
        async with request.service.long_reads.turn():
            entries = await view.top(_ENTRIES_PER_TURN, offset)
            named = await _with_names(request, entries, query)
            found += [text.match(entry, names) for entry, names in named if text.is_in(names)]
        # Only exact matches end the search early: one further down would outrank partial ones.
        if (
            sum(match.is_exact for match in found) > query.limit
            or len(entries) < _ENTRIES_PER_TURN
            or len(found) > limits.SEARCH_PROFILES
        ):
            break
    return found


async def _with_names(
    request: Request, entries: list[Entry], query: SearchQuery
) -> list[tuple[Entry, list[str]]]:
    """Each entry with its key, and the names in its profile and data."""
    named = []
    for entry, texts in zip(
        entries, await json_about(request.store, entries, not query.teams), strict=True
    ):
        names = [str(entry.key)]
        for text in texts:
            if 'name"' in text:  # Spares parsing the others.
                names += names_in(msgspec.json.decode(text))
        named.append((entry, names))
    return named
