"""Players' names in the forms in which they are searched, and how well a name fits a search.

Stores keep the terms, and find those to delete by working them out again. So a name may gain
terms in a later release, but never loses one.
"""

import re
import string
import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from typing import Any

from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.values import Key, decode_data

LONGEST = 60  # Characters of a term. That many always fit a record's item.
MOST_WORDS = 32  # Each is a record, and a profile could hold thousands.
WHOLE, LATER_WORD = 0, 1

_WORD_BREAKS = re.compile(r"[\s\x00-\x1f_.,;:/|()\[\]{}<>\"\-–—@#~*=+!?&'’★☆•·]+")
# Letters whose stroke or dot Unicode does not count as an accent.
_PLAIN = dict(zip("ıøłđðħŧ", "iolddht", strict=True))
_MOST_CHARACTERS_KEPT = 20_000
# How people type what their keyboard lacks, or what they leave out.
_TYPED_AS = {"æ": "ae", "œ": "oe", "þ": "th"} | dict.fromkeys("'’‘`ʼʻ", "")
_HARD_TO_TYPE = re.compile(f"[{''.join(_TYPED_AS)}]")
_DIGIT = re.compile("[0-9]")


class _PlainLetters(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chr(code)).casefold())
        plain = "".join(
            _PLAIN.get(each, each) for each in letters if not unicodedata.combining(each)
        )
        if len(self) < _MOST_CHARACTERS_KEPT:
            self[code] = plain
        return plain


_PLAIN_LETTERS = _PlainLetters()


def plain_letters(text: str) -> str:
    """Without letter case and accents."""
    return text.lower() if text.isascii() else text.translate(_PLAIN_LETTERS)


def _as_typed(plain: str) -> str:
    return _HARD_TO_TYPE.sub(lambda found: _TYPED_AS[found[0]], plain)


def spellings(text: str) -> list[str]:
    """In plain letters, with one space between words. O'Brien is "o brien", and also "obrien"."""
    plain = plain_letters(text)
    forms = (plain, _as_typed(plain)) if _HARD_TO_TYPE.search(plain) else (plain,)
    return [words for form in forms if (words := _WORD_BREAKS.sub(" ", form).strip())]


def names_in(about: Any) -> list[str]:
    """Those in a profile, or in an entry's data."""
    found = (about.get("name"), about.get("display_name")) if isinstance(about, dict) else ()
    return [name for name in found if isinstance(name, str)]


def names_in_json(text: str) -> list[str]:
    return names_in(decode_data(text)) if 'name"' in text else []


def names_to_index(key: Key, data: Any) -> list[str]:
    """A key with a digit is taken for an id, whose terms would fill the index to no purpose."""
    names = [] if data is None else names_in(data)
    # Most ids end in a digit, which is quicker to see.
    if isinstance(key, str) and key[-1] not in string.digits and not _DIGIT.search(key):
        return [key, *names]
    return names


def search_terms(names: Iterable[str]) -> dict[str, int]:
    """Each name from each of its words on, and whether that is the WHOLE of it."""
    terms: dict[str, int] = {}
    for name in names:
        for spelling in spellings(name):
            words = spelling.split(" ")
            for start in range(1, min(len(words), MOST_WORDS)):
                terms.setdefault(" ".join(words[start:])[:LONGEST], LATER_WORD)
            terms[spelling[:LONGEST]] = WHOLE
    return terms


class Fit(IntEnum):
    """How a player matches a search, best first."""

    KEY = 0
    EXACT = 1
    BUT_FOR_CASE = 2
    WHOLE_NAME = 3  # But for accents and punctuation too.
    START_OF_WORD = 4
    INSIDE_WORD = 5
    NONE = 6

    @property
    def is_whole(self) -> bool:
        return self <= Fit.WHOLE_NAME


class SearchText:
    """What someone has typed to find a player."""

    def __init__(self, text: object) -> None:
        if not isinstance(text, str):
            raise InvalidInput(f"find takes text, not {shown(text)}")
        self.typed = text[:1000].encode(errors="replace").decode()
        self.spellings = spellings(self.typed)
        self._composed = unicodedata.normalize("NFC", self.typed.strip())
        # Every match has this in it, which is quick to test and rules out nearly everyone.
        self._clue = _as_typed(max("".join(self.spellings[:1]).split(" "), key=len))

    def fit(self, key: Key, names: list[str]) -> Fit:
        """That of the best of a player's key and names."""
        names = [str(key), *names]
        if names[0] == self.typed:
            return Fit.KEY
        plain = plain_letters(" ".join(names))
        if self._clue in plain or (_HARD_TO_TYPE.search(plain) and self._clue in _as_typed(plain)):
            return min(map(self.fit_of_name, names))
        return Fit.NONE

    def fit_of_name(self, name: str) -> Fit:
        wanted, composed = self._composed, unicodedata.normalize("NFC", name.strip())
        if not wanted:
            return Fit.NONE
        if composed.casefold() == wanted.casefold():
            return Fit.EXACT if composed == wanted else Fit.BUT_FOR_CASE
        if not self.spellings:  # It is all punctuation.
            return Fit.INSIDE_WORD if wanted in composed else Fit.NONE
        fits = (_fit(part, whole) for whole in spellings(name) for part in self.spellings)
        return min(fits, default=Fit.NONE)


def _fit(part: str, whole: str) -> Fit:
    if part not in whole:
        return Fit.NONE
    if part == whole:
        return Fit.WHOLE_NAME
    return Fit.START_OF_WORD if f" {part}" in f" {whole}" else Fit.INSIDE_WORD
