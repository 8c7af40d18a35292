"""Rows, records and scopes as the bytes that the scripts use. docs/formats.md has the format."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import inf
from struct import Struct
from typing import Any

from leaderboard.backends.contract import (
    CHUNK,
    HIDDEN_PLAYERS,
    STAGED,
    TEAMS,
    Scope,
    Segment,
    final_name,
)
from leaderboard.backends.records import FEED, HISTORY, TOKEN, Record
from leaderboard.rules.results import QuickResult, Result
from leaderboard.rules.rows import KEY, SCORE, TIE, Edge, Layout, Range, Row, SortScore, Step
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import FOREVER
from leaderboard.rules.values import Key, Number, family, to_json, tupled

FORMAT = 3
LAST = b"\xff"  # Sorts after any score, time or key.
UNTIMED = LAST * 7

# Twin: lua/layout.lua, which names the fields.
SCOPE_PLACE = Struct(">HHHH")
_SCOPE_VALIDITY = Struct(">dd")
_SCOPE_WRITING = Struct(">cBBBB")
_SCOPE_BASICS = Struct(">8sBB")
_SCOPE_RULES = Struct(">bcdddBdBBBB")
_PAGE = Struct(">dI")
CLOCKS = Struct(">dd")
_RESULT = Struct(">BIIBB")
_STEP_TAIL = Struct(">dB")

_INT_KEY = 0xF8  # No UTF-8 text starts with it.
_TEAM_ROW = b"\xff"
_COMPLEMENT = bytes(range(255, -1, -1))
_DOUBLE = Struct(">d")


def key_bytes(key: Key) -> bytes:
    if isinstance(key, str):
        return key.encode()
    return ((_INT_KEY << 64) + key + 2**63).to_bytes(9)


def read_key(raw: bytes) -> Key:
    return int.from_bytes(raw[1:]) - 2**63 if raw and raw[0] == _INT_KEY else raw.decode()


def time_bytes(time: int) -> bytes:
    return (time + 2**55).to_bytes(7)


def read_time(raw: bytes) -> int:
    return int.from_bytes(raw) - 2**55


def score_bytes(score: SortScore) -> bytes:
    """IEEE doubles, changed so that they sort as bytes."""
    if type(score) is tuple:
        return b"".join(map(score_bytes, score))
    return _DOUBLE.pack(-float(score)) if score >= 0 else _DOUBLE.pack(score).translate(_COMPLEMENT)


def _read_number(raw: bytes, negated: int = 0) -> Number:
    number: float
    if raw[0] < 0x80:
        raw, negated = raw.translate(_COMPLEMENT), not negated
    (number,) = _DOUBLE.unpack(raw)
    number = number if negated else -number
    return int(number) if number.is_integer() else number


def _read_columns(raw: bytes, negated: int = 0) -> tuple[Number, ...]:
    return tuple(
        _read_number(raw[8 * n : 8 * n + 8], negated >> n & 1) for n in range(len(raw) // 8)
    )


def read_score(layout: Layout, raw: bytes) -> SortScore:
    return _read_number(raw) if layout.scalar else _read_columns(raw)


def sized(raw: bytes) -> bytes:
    return len(raw).to_bytes(2) + raw


def read_sized(raw: bytes, start: int) -> tuple[bytes, int]:
    end = start + 2 + int.from_bytes(raw[start : start + 2])
    return raw[start + 2 : end], end


def width(layout: Layout) -> int:
    return 8 * len(layout.signs)


def ranking(segment: Segment) -> bytes:
    if segment in (HIDDEN_PLAYERS, TEAMS):
        return b"T" if segment == TEAMS else b"H"
    return b"S%d%b\0" % (segment[0], segment[1].encode()) if segment else b"A"


def row_fields(keys: Sequence[Key], segment: Segment) -> bytes:
    """The fields of these players' or teams' rows, in the runs that lua/lookup.lua takes."""
    if len(keys) > CHUNK:
        starts = range(0, len(keys), CHUNK)
        return b"".join(row_fields(keys[start : start + CHUNK], segment) for start in starts)
    prefix = _TEAM_ROW if segment == TEAMS else b""
    form, fields = [], [b"\0"]
    for key in keys:
        fields.append(field := prefix + key_bytes(key))
        form.append(b"c%d" % len(field))
    return b"".join(form + fields) if keys else b""


def is_hidden(row_text: bytes) -> bool:
    return bool(row_text[0] & 1)


def edges(layout: Layout, within: Range) -> tuple[bytes, bytes]:
    start, stop = within
    return _edge(layout, start) if start else b"", _edge(layout, stop) if stop else LAST


def _edge(layout: Layout, edge: Edge) -> bytes:
    score, tie = score_bytes(edge[SCORE]), edge[TIE]
    if abs(tie) == inf:
        return score + LAST if tie > 0 else score
    return score + (time_bytes(tie) if layout.tie_sign else b"") + key_bytes(edge[KEY])


def read_members(
    layout: Layout, prefix: int, members: Sequence[bytes], texts: Sequence[bytes]
) -> list[Row]:
    tie = prefix + width(layout)
    key = tie + (7 if layout.tie_sign else 0)
    if texts:
        return [
            read_row(layout, read_key(member[key:]), text)
            for member, text in zip(members, texts, strict=True)
        ]
    return [
        (read_score(layout, member[prefix:tie]), read_time(member[tie:key]), read_key(member[key:]))
        for member in members
    ]


def read_row(layout: Layout, key: Key, text: bytes) -> Row:
    end = width(layout) + 8
    score, at = read_score(layout, text[1 : end - 7]), read_time(text[end - 7 : end])
    only_zeros = text[0] >= 2
    if len(text) == end:
        return layout.row(key, score, at, only_zeros=only_zeros)
    segments, end = read_sized(text, end)
    data, end = read_sized(text, end)
    values = tuple(segments.decode().split("\0")[:-1])
    steps = tuple(_read_steps(layout, text, end + 8))[::-1] if end < len(text) else ()
    return layout.row(key, score, at, data.decode(), values, only_zeros, steps)


def _read_steps(layout: Layout, raw: bytes, start: int) -> Iterator[Step]:
    while start < len(raw):
        tail = start + 9 + width(layout)
        score = read_score(layout, raw[start + 9 : tail])
        (number,), (at, only_zeros) = (
            _DOUBLE.unpack_from(raw, start),
            _STEP_TAIL.unpack_from(raw, tail),
        )
        data, start = read_sized(raw, tail + _STEP_TAIL.size)
        yield int(number), score, int(at), bool(only_zeros), data.decode()


def row_bytes(layout: Layout, row: Row) -> bytes:
    score, at, data, segments, only_zeros, steps = layout.fields(row)
    parts = [bytes([2 * only_zeros]), score_bytes(score), time_bytes(at)]
    if segments or data or steps:
        parts += sized("".join(f"{value}\0" for value in segments).encode()), sized(data.encode())
    if steps:
        parts.append(_DOUBLE.pack(steps[0][0]))
    for number, score, at, only_zeros, data in reversed(steps):
        parts += _DOUBLE.pack(number), bytes([width(layout)]), score_bytes(score)
        parts += _STEP_TAIL.pack(at, only_zeros), sized(data.encode())
    return b"".join(parts)


def scope_bytes(scope: Scope, board_id: bytes) -> bytes:
    """A scope's description, after its SCOPE_PLACE."""
    rules, layout = scope.board.rules, scope.board.rules.layout
    validity = _SCOPE_VALIDITY.pack(scope.valid_from, scope.valid_until)
    staged = STAGED in scope.board.name
    feeds = bool(rules.feed) and not staged
    writing = _SCOPE_WRITING.pack(
        initial(rules.update), layout.negated, bool(scope.closed), staged, feeds
    )
    basics = _SCOPE_BASICS.pack(board_id, width(layout), scope.expired)
    for_parts = _SCOPE_RULES.pack(
        layout.tie_sign,
        initial(rules.ranks),
        rules.cap or 0,
        layout.step,
        layout.steps,
        scope.as_stored,
        rules.page_span * rules.store_writes_history,
        bool(rules.tiers),
        layout.segment_column(rules.teams) + 1 if rules.teams else 0,
        rules.team_best or 0,
        bool(layout.segment_names),
    )
    return (
        validity
        + time_bytes(scope.start)
        + for_parts
        + writing
        + basics
        + sized(scope.period.encode())
        + name_in_family(scope.board.name).encode()
    )


def name_in_family(name: str) -> str:
    """How the index lists a board, and any that is being built in its place."""
    return final_name(name).removeprefix(family(name))


def scope_parts(scope: Scope, writes: bool) -> frozenset[str]:
    """The parts of a script that a scope needs."""
    parts = _rule_parts(scope.board.rules, writes)
    if scope.valid_from > -FOREVER or scope.valid_until < FOREVER:
        return parts | {"clock", "periods"}
    return parts


@lru_cache(maxsize=256)
def _rule_parts(rules: Rules, writes: bool) -> frozenset[str]:
    needs = {
        "ties": rules.layout.tie_sign != 1,
        "shared_ranks": rules.ranks != "ordinal",
        "windows": rules.window,
        "clock": rules.window,
        "dense": writes and rules.ranks == "dense",
        "cap": writes and rules.cap,
        "history": writes and rules.store_writes_history,
        "feed": writes and rules.feed,
        "segments": writes and rules.layout.segment_names,
        "leagues": writes and rules.tiers,
        "teams": writes and rules.teams,
    }
    parts = frozenset(part for part, is_needed in needs.items() if is_needed)
    return parts | {"rules"} if parts else parts


def initial(word: str | None) -> bytes:
    return word[0].encode() if word else b"-"


def read_result(layout: Layout, raw: bytes, start: int) -> tuple[Result, int]:
    """A result names its negated columns, so a token's stays right if `order` is altered."""
    negated, rank, previous_rank, changed, length = _RESULT.unpack_from(raw, start)
    start += _RESULT.size
    middle = start + length + 1
    end = middle + raw[middle - 1]
    read: Any = _read_number if layout.scalar else _read_columns
    score = read(raw[start : middle - 1], negated) if length else None
    previous = read(raw[middle:end], negated) if end > middle else None
    stop = raw.index(0, end)
    period = raw[end:stop].decode() or None
    fields = rank or None, score, previous_rank or None, previous, changed == 1, period
    return QuickResult(fields), stop + 1


def field(record: Record) -> bytes:
    return b"=%b%b%b" % (record.kind.encode(), sized(key_bytes(record.key)), record.item.encode())


def record_bytes(layout: Layout, record: Record) -> bytes:
    if record.value is None:
        return b""
    time = UNTIMED if record.time is None else time_bytes(record.time)
    if record.kind == HISTORY and not layout.counted_parts:
        number, fields, lines = record.value
        base = row_bytes(layout, layout.row("", *fields)) if fields else b""
        return time + _PAGE.pack(number, len(base)) + base + str(lines).encode()
    if record.kind == FEED and record.key != "":
        before, result, token = record.value
        return time + _DOUBLE.pack(before) + _result_bytes(result) + str(token or "").encode()
    if record.kind == TOKEN:
        sent, result = record.value
        return time + score_bytes(sent) + _result_bytes(result)
    return time + to_json(record.value).encode()


def _result_bytes(result: Sequence[Any]) -> bytes:
    rank, score, previous_rank, previous, changed, period = result
    new, old = (b"" if each is None else score_bytes(each) for each in (score, previous))
    fixed = _RESULT.pack(0, rank or 0, previous_rank or 0, changed, len(new))
    tail = b"%b%c%b%b\0" % (new, len(old), old, (period or "").encode())
    return fixed + tail


def read_record(layout: Layout, name: bytes, text: bytes) -> Record:
    kind, (key, item_start) = chr(name[1]), read_sized(name, 2)
    value: Any = None
    if text and kind == TOKEN:
        end = 7 + width(layout)
        value = read_score(layout, text[7:end]), tuple(read_result(layout, text, end)[0])
    elif text and kind == FEED and key:
        result, end = read_result(layout, text, 15)
        value = int(_DOUBLE.unpack_from(text, 7)[0]), tuple(result), text[end:].decode() or None
    elif text and kind == HISTORY and not layout.counted_parts:
        number, length = _PAGE.unpack_from(text, 7)
        base, lines = text[7 + _PAGE.size :][:length], text[7 + _PAGE.size + length :]
        fields = layout.fields(read_row(layout, "", base)) if base else None
        value = int(number), fields, lines.decode()
    elif text:
        value = tupled(json.loads(text[7:]))
    time = None if text[:7] in (b"", UNTIMED) else read_time(text[:7])
    return Record(kind, read_key(key), name[item_start:].decode(), value, time)
