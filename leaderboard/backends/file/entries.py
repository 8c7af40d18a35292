"""Changes as the bytes of a log entry. docs/formats.md describes them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from hashlib import shake_256
from itertools import chain
from typing import Any

from leaderboard.backends.contract import CHUNK
from leaderboard.backends.memory.changes import (
    Change,
    ClearRows,
    DropBoard,
    ErasePlayer,
    SetBoard,
    SetClocks,
    SetRecords,
    SetRows,
)
from leaderboard.backends.records import Record
from leaderboard.rules.rows import DATA, KEY, SCORE, SEGMENTS, STEPS, TIE, Row
from leaderboard.rules.values import Key, tupled

_TAGS: dict[Any, str] = {
    SetBoard: "board",
    DropBoard: "drop",
    SetClocks: "clocks",
    SetRecords: "records",
    ClearRows: "clear",
    ErasePlayer: "erase",
}
_TYPES = {tag: kind for kind, tag in _TAGS.items()}

_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def encode(changes: Iterable[Change]) -> bytes:
    return _to_json(list(map(_as_list, changes))).encode()


def encode_submit(changes: Sequence[Change]) -> bytes:
    """As `encode`. One plain row and its board's clocks are quicker to format by hand."""
    rows, clocks = changes[0], changes[-1]
    if len(changes) == 2 and type(rows) is SetRows and not rows.removed:
        (row,) = rows.rows
        if len(row) == 3 and type(row[SCORE]) is int and type(clocks) is SetClocks:
            period, key = _to_json(rows.period), _to_json(row[KEY])
            return (
                f'[["rows",{rows.board},{period},[[{row[SCORE]},{row[TIE]},{key}]]],'
                f'["clocks",{clocks.board},{clocks.version},{clocks.stamp}]]'
            ).encode()
    return encode(changes)


def _as_list(change: Change) -> tuple[Any, ...]:
    # Removed keys are not nested, so that every key follows a comma: see `search_patterns`.
    if type(change) is not SetRows:
        return _TAGS[type(change)], *change
    board, period, rows, removed = change
    if (
        not removed
        and len(rows) > 1
        and max(map(len, rows)) == 3
        and type(rows[0][SCORE]) is not tuple
    ):
        return "short", board, period, *chain.from_iterable(rows)  # Loads three times as fast.
    return "rows", board, period, rows, *removed


def decode(bodies: Iterable[bytes]) -> Iterator[Change]:
    """Small entries are parsed together, and their rows and clocks are joined."""
    group: list[bytes] = []
    size = 0
    for body in bodies:
        if len(body) > 2:
            group.append(body[1:-1])
            size += len(body)
        if size > 2**15:
            yield from _decode(group)
            group, size = [], 0
    yield from _decode(group)


def _decode(group: list[bytes]) -> list[Change]:
    changes: list[Change] = []
    clocks: dict[int, list[Any]] = {}
    for flat in json.loads((b"[%b]" % b",".join(group)).decode()):
        tag, board = flat[0], flat[1]
        if tag == "rows":
            period, rows, removed = flat[2], map(_row, flat[3]), flat[4:]
            last = changes[-1] if changes else None
            if (
                type(last) is SetRows
                and last.board == board
                and last.period == period
                and not (removed or last.removed)
            ):
                last.rows.extend(rows)  # type: ignore[attr-defined]
            else:
                changes.append(SetRows(board, period, list(rows), removed))
        elif tag == "clocks":
            clocks[board] = flat
        elif tag == "short":
            period, values = flat[2], iter(flat[3:])
            changes.append(SetRows(board, period, list(zip(values, values, values, strict=True))))
        elif tag == "records":
            _, _, records = flat
            changes.append(SetRecords(board, list(map(_record, records))))
        else:
            if tag == "drop":
                clocks.pop(board, None)
            changes.append(_TYPES[tag](*flat[1:]))
    return changes + [SetClocks(*flat[1:]) for flat in clocks.values()]


def _record(values: list[Any]) -> Record:
    kind, key, item, value, time = values
    return tuple.__new__(Record, (kind, key, item, tupled(value), time))  # Quicker than Record().


def _row(values: list[Any]) -> Row:
    if type(values[SCORE]) is list:
        values[SCORE] = tuple(values[SCORE])
    if len(values) > DATA:
        values[SEGMENTS], values[STEPS] = tuple(values[SEGMENTS]), tupled(values[STEPS])
    return tuple(values)


def in_parts(changes: Sequence[Change]) -> Iterator[list[Change]]:
    """The changes of one commit, cut so that no entry grows with the size of a batch."""
    part: list[Change] = []
    for change in changes:
        if type(change) is SetRows and len(change.rows) > CHUNK:
            for start in range(0, len(change.rows), CHUNK):
                yield [*part, change._replace(rows=change.rows[start : start + CHUNK], removed=())]
                part = []
            change = change._replace(rows=())
        elif type(change) is SetRecords and len(change.records) > CHUNK:
            for start in range(0, len(change.records), CHUNK):
                yield [*part, change._replace(records=change.records[start : start + CHUNK])]
                part = []
            continue
        part.append(change)
    yield part


def search_patterns(key: Key) -> tuple[bytes, ...]:
    """Every entry that names the key contains one of these byte strings."""
    text = _to_json(key).encode()
    if type(key) is str:  # Its closing quote ends it, which halves the search.
        return (b",%b" % text,)
    return b",%b," % text, b",%b]" % text


def without(key: Key, change: Change) -> Change:
    """The change, with nothing left in it of this player."""
    if type(change) is SetRows:
        rows = [row for row in change.rows if row[KEY] != key]
        removed = (
            [each for each in change.removed if each != key] if change.removed else change.removed
        )
        return change._replace(rows=rows, removed=removed)
    if type(change) is SetRecords:
        return change._replace(records=[each for each in change.records if each.key != key])
    return change


def seal(body: bytes, secret: bytes) -> bytes:
    """Seal or unseal an entry.

    An erasure has to tell the other processes a key that the file must no longer hold. They know
    the old secret, which the same commit overwrites; the entry tells them the new one.
    """
    pad = shake_256(secret).digest(len(body))
    return (int.from_bytes(body) ^ int.from_bytes(pad)).to_bytes(len(body))
