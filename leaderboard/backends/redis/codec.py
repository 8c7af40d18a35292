"""Rows, writes and scopes as the bytes that the scripts use. docs/stores.md has the format."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from math import inf
from struct import Struct

from leaderboard.backends.contract import Outcome, Receipt, Scope, Segment, Write
from leaderboard.rules.rows import Edge, Head, Layout, Range, Row, Step
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key, Number

FORMAT = 1
LAST = b"\xff"  # Sorts after any head, time or key.

_INT_KEY = 0xF8  # No UTF-8 text starts with it.
_COMPLEMENT = bytes(range(255, -1, -1))
_DOUBLE = Struct(">d")
_SCOPE = Struct(">8sBbccBddddddd")
_OPTIONS = Struct(">ccBBdd")
_OUTCOME = Struct(">ddBBBH")
_STEP_TAIL = Struct(">dB")
STATE = Struct(">ddB")  # version, stamp, frozen
PERIOD = Struct(">dBBB")  # start, frozen, settled, has extras


def key_bytes(key: Key) -> bytes:
    if isinstance(key, str):
        return key.encode()
    return ((_INT_KEY << 64) + key + 2**63).to_bytes(9)


def read_key(raw: bytes) -> Key:
    return int.from_bytes(raw[1:]) - 2**63 if raw[0] == _INT_KEY else raw.decode()


def time_bytes(time: int) -> bytes:
    return (time + 2**55).to_bytes(7)


def read_time(raw: bytes) -> int:
    return int.from_bytes(raw) - 2**55


def head_bytes(head: Head) -> bytes:
    """IEEE doubles, changed so that they sort as bytes."""
    if type(head) is tuple:
        return b"".join(map(head_bytes, head))
    return _DOUBLE.pack(-float(head)) if head >= 0 else _DOUBLE.pack(head).translate(_COMPLEMENT)


def _read_number(raw: bytes) -> Number:
    number: float = (
        -_DOUBLE.unpack(raw)[0] if raw[0] & 0x80 else _DOUBLE.unpack(raw.translate(_COMPLEMENT))[0]
    )
    return int(number) if number.is_integer() else number


def read_head(layout: Layout, raw: bytes) -> Head:
    if layout.scalar:
        return _read_number(raw)
    return tuple(_read_number(raw[i : i + 8]) for i in range(0, len(raw), 8))


def _sized(raw: bytes) -> bytes:
    return len(raw).to_bytes(2) + raw


def _read_sized(raw: bytes, start: int) -> tuple[bytes, int]:
    end = start + 2 + int.from_bytes(raw[start : start + 2])
    return raw[start + 2 : end], end


def _width(layout: Layout) -> int:
    return 8 * len(layout.signs)


def view(segment: Segment) -> bytes:
    return b"S%d%b\0" % (segment[0], segment[1].encode()) if segment else b"A"


def edges(layout: Layout, within: Range) -> tuple[bytes, bytes]:
    start, stop = within
    return _edge(layout, start) if start else b"", _edge(layout, stop) if stop else LAST


def _edge(layout: Layout, edge: Edge) -> bytes:
    head, tie = head_bytes(edge[0]), edge[1]
    if abs(tie) == inf:
        return head + LAST if tie > 0 else head
    return head + (time_bytes(tie) if layout.tie_sign else b"") + key_bytes(edge[2])


def read_members(
    layout: Layout, prefix: int, members: Sequence[bytes], records: Sequence[bytes]
) -> list[Row]:
    tie = prefix + _width(layout)
    key = tie + (7 if layout.tie_sign else 0)
    if records:
        return [
            read_record(layout, read_key(member[key:]), record)
            for member, record in zip(members, records, strict=True)
        ]
    return [
        (read_head(layout, member[prefix:tie]), read_time(member[tie:key]), read_key(member[key:]))
        for member in members
    ]


def read_record(layout: Layout, key: Key, record: bytes) -> Row:
    end = _width(layout) + 8
    head, at = read_head(layout, record[1 : end - 7]), read_time(record[end - 7 : end])
    blank = record[0] >= 2
    if len(record) == end:
        return layout.row(key, head, at, blank=blank)
    segments, end = _read_sized(record, end)
    data, end = _read_sized(record, end)
    values = tuple(segments.decode().split("\0")[:-1])
    steps = tuple(_read_steps(layout, record, end + 8))[::-1] if end < len(record) else ()
    return layout.row(key, head, at, data.decode(), values, blank, steps)


def _read_steps(layout: Layout, raw: bytes, start: int) -> Iterator[Step]:
    while start < len(raw):
        tail = start + 9 + _width(layout)
        head = read_head(layout, raw[start + 9 : tail])
        (number,), (at, blank) = _DOUBLE.unpack_from(raw, start), _STEP_TAIL.unpack_from(raw, tail)
        data, start = _read_sized(raw, tail + _STEP_TAIL.size)
        yield int(number), head, int(at), bool(blank), data.decode()


def record_bytes(layout: Layout, row: Row) -> bytes:
    head, at, data, segments, blank, steps = layout.fields(row)
    parts = [bytes([2 * blank]), head_bytes(head), time_bytes(at)]
    parts += _sized("".join(f"{value}\0" for value in segments).encode()), _sized(data.encode())
    if steps:
        parts.append(_DOUBLE.pack(steps[0][0]))
    for number, head, at, blank, data in reversed(steps):
        parts += _DOUBLE.pack(number), bytes([_width(layout)]), head_bytes(head)
        parts += _STEP_TAIL.pack(at, blank), _sized(data.encode())
    return b"".join(parts)


def rules_id(rules: Rules) -> bytes:
    return blake2b(f"{FORMAT} {rules.text}".encode(), digest_size=8).digest()


def scope_bytes(scope: Scope) -> bytes:
    rules, layout = scope.rules, scope.rules.layout
    fixed = _SCOPE.pack(
        rules_id(rules),
        _width(layout),
        layout.tie_sign,
        initial(rules.ranks),
        initial(rules.update),
        rules.settles,
        rules.cap or 0,
        layout.step,
        layout.steps,
        scope.valid_from,
        scope.valid_until,
        scope.keep_from,
        scope.start,
    )
    return fixed + scope.period.encode()


def initial(word: str | None) -> bytes:
    return word[0].encode() if word else b"-"


def segment_changes(changes: Sequence[str | None] | None) -> bytes:
    return "".join("=\0" if new is None else f"+{new}\0" for new in changes or ()).encode()


def write_bytes(scope_number: int, write: Write) -> bytes:
    key, head, options = write
    raw_key, raw_head = key_bytes(key), head_bytes(head)
    plain = (scope_number << 16 | len(raw_key)).to_bytes(4) + b"%b%c%b" % (
        raw_key,
        len(raw_head),
        raw_head,
    )
    if options is None:
        return plain
    update, at, data, segments, only, token, ttl = options
    return b"".join(
        (
            plain,
            _OPTIONS.pack(
                initial(update), initial(only), at is not None, data is not None, at or 0, ttl
            ),
            _sized(token_field(key, token) if token else b""),
            _sized(segment_changes(segments)),
            _sized((data or "").encode()),
        )
    )


def token_field(key: Key, token: str) -> bytes:
    return b"T" + _sized(key_bytes(key)) + token.encode()


def read_outcome(layout: Layout, raw: bytes, start: int) -> tuple[Outcome, int]:
    rank, previous_rank, changed, new, old, period = _OUTCOME.unpack_from(raw, start)
    start += _OUTCOME.size
    middle, end = start + new, start + new + old
    outcome = Outcome(
        int(rank) or None,
        read_head(layout, raw[start:middle]) if new else None,
        int(previous_rank) or None,
        read_head(layout, raw[middle:end]) if old else None,
        changed == 1,
        raw[end : end + period].decode(),
    )
    return outcome, end + period


def read_receipt(layout: Layout, field: bytes, raw: bytes) -> Receipt:
    key, token_start = _read_sized(field, 1)
    end = 7 + _width(layout)
    head, outcome = read_head(layout, raw[7:end]), read_outcome(layout, raw, end)[0]
    return Receipt(read_key(key), field[token_start:].decode(), read_time(raw[:7]), head, outcome)


def receipt_bytes(receipt: Receipt) -> bytes:
    rank, head, previous_rank, previous_head, changed, period = receipt.outcome
    parts = [b"" if part is None else head_bytes(part) for part in (head, previous_head)]
    parts.append(period.encode())
    fixed = _OUTCOME.pack(rank or 0, previous_rank or 0, changed, *map(len, parts))
    return b"".join((time_bytes(receipt.expires), head_bytes(receipt.head), fixed, *parts))
