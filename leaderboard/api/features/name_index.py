"""The indexes of names: the store's, of profiles, and a board's, of the names that came in bulk.

A submit indexes nothing, so that it stays quick. A board's index may therefore lack a name, or have
an outdated one: it only gives candidates, which search.py checks.
"""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from leaderboard.api.address import Address
from leaderboard.api.features.players import profile_texts
from leaderboard.api.session import Session
from leaderboard.backends.contract import CHUNK, STORE, Between, Scope, before_time
from leaderboard.backends.operations import ExpireRecords, PutRecords
from leaderboard.backends.records import NAME, name_records
from leaderboard.rules.names import (
    LATER_WORD,
    LONGEST,
    WHOLE,
    Fit,
    SearchText,
    names_in_json,
    names_to_index,
)
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import FOREVER
from leaderboard.rules.values import Key

# Ranges of terms: their kind, and what follows the text at the range's start and at its stop.
_SAME_NAME = [(WHOLE, "", " ")]
_SAME_WORD = [(WHOLE, " ", "!"), (LATER_WORD, "", "!")]
_SAME_START = [(WHOLE, "!", "\U0010ffff"), (LATER_WORD, "!", "\U0010ffff")]


async def find_profiles(session: Session, text: SearchText, limit: int) -> list[Key]:
    """The index cannot tell `Miro_` from `Miro`, so the namesakes' profiles decide their order."""
    namesakes = await _keys(session, Scope(STORE), text, _SAME_NAME, max(limit, CHUNK))
    if len(namesakes) > 1:
        profiles = await profile_texts(session, namesakes)

        def fit(key: Key) -> Fit:
            names = names_in_json(profiles.get(key, ""))
            return min(map(text.fit_of_name, names), default=Fit.NONE)

        namesakes.sort(key=fit)
    if len(namesakes) >= limit:
        return namesakes[:limit]
    others = await _keys(session, Scope(STORE), text, _SAME_WORD + _SAME_START, limit)
    return list(dict.fromkeys(namesakes + others))[:limit]


async def candidates(session: Session, scope: Scope, text: SearchText, limit: int) -> list[Key]:
    """The players with a word that starts with the text, whole names first."""
    return await _keys(session, scope, text, _SAME_NAME + _SAME_WORD + _SAME_START, limit)


async def _keys(
    session: Session, scope: Scope, text: SearchText, ranges: list[tuple[int, str, str]], limit: int
) -> list[Key]:
    found: dict[Key, None] = {}
    for kind, start, stop in ranges:
        for term in (spelling[:LONGEST] for spelling in text.spellings):
            which = Between((kind, term + stop), (kind, term + start), page=min(limit, CHUNK))
            async for page in session.backend.records(scope, NAME, which):
                found.update((record.key, None) for record in page)
                if len(found) >= limit:
                    return list(found)[:limit]
    return list(found)


def may_have_index(rules: Rules) -> bool:
    """Not where entries expire, as the names would outlast them."""
    return not (rules.cycle or rules.window)


async def add(address: Address, data_by_key: Iterable[tuple[Key, Any]]) -> None:
    if not may_have_index(address.rules) or address.rules.cap:
        return
    records = (
        record
        for key, data in data_by_key
        if (names := names_to_index(key, data))
        for record in name_records(key, names)
    )
    # In their order, the terms go into neighbouring places of the index, which is quicker.
    terms = sorted(dict.fromkeys(records), key=attrgetter("item"))
    for start in range(0, len(terms), CHUNK):
        await address.session.write([(address.stored, PutRecords(terms[start : start + CHUNK]))])


async def remove(address: Address, key: Key) -> None:
    if records := await address.session.records(address.stored, NAME, key):
        gone = PutRecords([record.absent() for record in records])
        await address.session.write([(address.stored, gone)])


async def clear(address: Address) -> None:
    """It looks first, so that a board without an index is spared a write."""
    if not may_have_index(address.rules):
        return
    pages = address.backend.records(address.stored, NAME, before_time(FOREVER)._replace(page=1))
    first = await anext(pages, None)
    step = address.stored, ExpireRecords(NAME, FOREVER, CHUNK)
    while first and await address.session.write([step]) == [CHUNK]:
        await address.session.let_others_run()
