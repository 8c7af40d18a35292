"""The file's own places, however they are written: 1, 1., 1st, T2, =2, 2-3."""

import re
from collections.abc import Collection, Sequence

from leaderboard import InvalidInput
from leaderboard.cli.sheets.header import PLACE_NAME, Header
from leaderboard.cli.sheets.numbers import UNSAVED, Cell, is_absent
from leaderboard.rules.errors import shown

# A number among marks. Other letters make it something else, such as the position 1B.
_PLACE = re.compile(
    r"(?i)(?:[^\w+-]{1,3}|[tp第]-?|no\.? ?)?(\d{1,3}(?:[,. ]\d{3}){1,2}|\d{1,15})"
    r"(?:st|nd|rd|th|e|er|ème|[tºª位名])?(?: place| of \d+|[^\w:][\W\d]*)?"
)
_WORD = re.compile(r"(?i)(?!t$)\W*[^\W\d]\D*")  # A lone T, like = or a ditto mark, is a tie.
_SHARED_PLACE = re.compile(r"(?i)[t=]-?\d+|\d+[t=]")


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


def find_places(header: Header, taken: Collection[int]) -> int | None:
    """By its name, or a first column that is written as only places are."""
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


def non_finishes(cells: Sequence[Cell]) -> set[Cell]:
    """Any word in place of a place. Where nobody is first, though, it may be a medal."""
    places = {cell: place_of(cell) for cell in set(cells) - {UNSAVED} if str(cell).strip()}
    has_first = 1 in places.values()
    words = (cell for cell, place in places.items() if place is None)
    return {word for word in words if is_absent(word) or (has_first and _WORD.fullmatch(str(word)))}
