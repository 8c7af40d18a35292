"""The file's own places, however they are written: 1, 1., 1st, T2, =2, 2-3."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from leaderboard import InvalidInput
from leaderboard.cli.sheets.header import PLACE_NAME, PLACE_QUALIFIER, Header
from leaderboard.cli.sheets.numbers import UNSAVED_FORMULA, Cell, is_absent
from leaderboard.rules.errors import shown

# A number among marks. Other letters make it something else, such as the position 1B.
_PLACE = re.compile(
    r"(?i)(?:[^\w+-]{1,3}|[tp第]-?|no\.? ?)?(\d{1,3}(?:[,. ]\d{3}){1,2}|\d{1,15})"
    r"(?:st|nd|rd|th|e|er|ème|[tºª位名])?(?: place| of \d+|[^\w:][\W\d]*)?"
)
_WORD = re.compile(r"(?i)(?!t$)\W*[^\W\d]\D*")  # A lone T, like = or a ditto mark, is a tie.
_SHARED_PLACE = re.compile(r"(?i)[t=]-?\d+|\d+[t=]")
_SPELLED_PLACE = re.compile(r"(?i)(?P<place>\d{1,9})(?:st|nd|rd|th| ?(?:/|of) ?(?P<total>\d{1,9}))")
_LONGEST_MONTH = 31


def place_of(cell: Cell) -> int | None:
    text = str(cell).strip()
    if text.isdecimal() and len(text) < 16:
        return int(text)
    match = _PLACE.fullmatch(text)
    return int(re.sub(r"\D", "", match[1])) if match else None


def read_place(cell: Cell) -> int:
    if (place := place_of(cell)) is None:
        raise InvalidInput(f"{shown(cell)} is not a place such as 1 or T2")
    return place


def find_places(header: Header, taken: Collection[int | None]) -> int | None:
    """The column with a usual name for places, or a first column with 1st or T2 in it."""
    candidates = header.matching(PLACE_NAME)
    first = [str(cell).strip() for cell in header.cells(0)]
    if "1st" in first or (
        any(map(_SHARED_PLACE.fullmatch, first)) and any(map(str.isdecimal, first))
    ):
        candidates.append(0)
    for column in candidates:
        # A position may as well be "goalkeeper", and a place a town.
        present = [cell for cell in header.cells(column) if not is_absent(cell)]
        places = [place for place in map(place_of, present) if place is not None]
        if column not in taken and places and (1 in places or 2 * len(places) >= len(present)):
            return column
    return None


def may_be_spelled_places(header: Header, column: int, score: int) -> bool:
    """Whether a column of 1st or 1 / 4 could hold places. It may also hold marks or dates."""
    spelled = _spelled(header, column)
    rows_by_total = Counter(total for _, total in spelled)
    return (
        len({place for place, _ in spelled}) > 1
        and all(max(place, rows_by_total[total]) <= total for place, total in spelled if total)
        and not _is_multiple(header.cells(score), header.cells(column))
    )


def are_surely_places(header: Header, column: int) -> bool:
    """Spelled places are sure under a name such as `overall`, if they run from 1 without a gap."""
    spelled = _spelled(header, column)
    places, total = sorted(place for place, _ in spelled), max(total for _, total in spelled)
    return (
        column in header.matching(PLACE_QUALIFIER)
        and all(place == places.index(place) + 1 for place in places)
        # The sample of a long file ends before the total.
        and (total <= len(header.sample) or places[-1] > _LONGEST_MONTH)
    )


def _spelled(header: Header, column: int) -> list[tuple[int, int]]:
    """Each cell's place and total, which is 0 for 1st. Empty if any is written otherwise."""
    cells = [str(cell).strip() for cell in header.cells(column) if not is_absent(cell)]
    matches = [match for match in map(_SPELLED_PLACE.fullmatch, cells) if match]
    if len(matches) < len(cells):
        return []
    return [(int(match["place"]), int(match["total"] or 0)) for match in matches]


def _is_multiple(scores: Sequence[Cell], counts: Sequence[Cell]) -> bool:
    """Whether each score is the same multiple of its count, as with 10 for each right answer."""
    pairs = zip(scores, map(place_of, counts), strict=True)
    try:
        factors = {round(float(score) / count, 9) for score, count in pairs if count}
    except (ValueError, OverflowError):
        return False
    return len(factors) == 1 and factors != {1}  # In sailing, the place itself is the score.


def non_finishes(cells: Sequence[Cell]) -> set[Cell]:
    """The words that stand where a place should. If nobody has a 1, they may be medals."""
    places = {cell: place_of(cell) for cell in set(cells) - {UNSAVED_FORMULA} if str(cell).strip()}
    has_first = 1 in places.values()
    words = (cell for cell, place in places.items() if place is None)
    return {word for word in words if is_absent(word) or (has_first and _WORD.fullmatch(str(word)))}
