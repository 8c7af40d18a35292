"""Keys, segment values and data."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from leaderboard import InvalidInput
from leaderboard.cli.formulas import unescape_formula
from leaderboard.cli.sheets.errors import convert_all
from leaderboard.cli.sheets.header import folded
from leaderboard.cli.sheets.numbers import Cell
from leaderboard.cli.stores import int_key
from leaderboard.rules.errors import shown
from leaderboard.rules.values import MAX_DATA_BYTES, MAX_TEXT_BYTES, Key, check_text, encode_data

Tidy = Callable[[Cell], str]


def tidier(*, exported: bool, is_json: bool) -> Tidy:
    """A function that strips and normalizes a cell. An export's text is left as it is."""

    def tidy(cell: Cell) -> str:
        text = str(cell)
        if not exported and len(text) <= MAX_DATA_BYTES:  # Normalizing more can take minutes.
            text = unicodedata.normalize("NFC", text.strip("\0\ufeff\u200b").strip())
            text = text.replace("\u00a0", " ")
        return text if is_json else unescape_formula(text)

    return tidy


def read_keys(cells: Sequence[Cell], tidy: Tidy, kind: type) -> Sequence[Key]:
    if kind is int:
        return convert_all(cells, lambda cell: int_key(tidy(cell)))
    texts = list(map(str, cells))
    return texts if _are_clean(texts) else convert_all(cells, lambda cell: _key(tidy(cell)))


def _are_clean(texts: list[str]) -> bool:
    """The fast path: whether all are valid keys that need no tidying."""
    joined = "".join(texts)
    return (
        joined.isprintable()
        and all(texts)
        and max(map(len, texts), default=0) <= MAX_TEXT_BYTES // (1 if joined.isascii() else 4)
        and unicodedata.is_normalized("NFC", joined)
        and (" " not in joined or texts == list(map(str.strip, texts)))
        and ("'" not in joined or not any(text.startswith("'") for text in texts))
    )


def _key(text: str) -> str:
    if not text:
        raise InvalidInput("the row has a score but no key")
    return check_text(text, "key")


def read_segments(cells: Sequence[Cell], tidy: Tidy) -> list[str]:
    """The values, with "" for none."""
    return convert_all(cells, lambda cell: (text := tidy(cell)) and check_text(text, "segment"))


def read_json_cells(cells: Sequence[Cell], tidy: Tidy) -> list[Any]:
    def read(cell: Cell) -> Any:
        try:
            data = json.loads(tidy(cell) or "null")
        except (ValueError, RecursionError):
            raise InvalidInput(f"{shown(cell)} is not JSON") from None
        encode_data(data)
        return data

    return convert_all(cells, read)


def variant_spellings(values: Iterable[str], fold: Callable[[str], str] = folded) -> dict[str, str]:
    """Each value that looks like a commoner one, with that one: {"north": "North"}."""
    counts = Counter(filter(None, values))
    usual: dict[str, str] = {}
    found = {}
    for value in sorted(counts, key=lambda value: (-counts[value], len(value.encode()))):
        if (commoner := usual.setdefault(fold(value), value)) != value:
            found[value] = commoner
    return found
