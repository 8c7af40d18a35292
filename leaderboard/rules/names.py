"""Players' names in the form in which they are searched."""

import re
import unicodedata
from typing import Any

LONGEST = 60  # Characters of a term. That many always fit a record's item.
MOST_WORDS = 32  # Each is a record, and a profile could hold thousands.
WHOLE, LATER_WORD = 0, 1

# Letters whose stroke or dot Unicode does not count as an accent.
_PLAIN = str.maketrans("ıøłđðħŧ", "iolddht")
_WORD_BREAKS = re.compile(r"[\s\x00-\x1f_.,;:/|()\[\]{}<>\"\-–—@#~*=+!?&'’★☆•·]+")


def folded(text: str) -> str:
    """Without letter case and accents, and with one space between words."""
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return _WORD_BREAKS.sub(" ", bare.translate(_PLAIN)).strip()


def names_in(profile: Any) -> list[str]:
    found = map(profile.get, ("name", "display_name")) if isinstance(profile, dict) else ()
    return [folded(name) for name in found if isinstance(name, str)]


def search_terms(profile: Any) -> dict[str, int]:
    """Each name from each of its words on, and whether that is the WHOLE of it."""
    terms: dict[str, int] = {}
    for name in filter(None, names_in(profile)):
        words = name.split(" ")
        for start in range(1, min(len(words), MOST_WORDS)):
            terms.setdefault(" ".join(words[start:])[:LONGEST], LATER_WORD)
        terms[name[:LONGEST]] = WHOLE
    return terms
