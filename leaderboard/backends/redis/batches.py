"""A batch as the argument of lua/write.lua, and its reply as answers."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from struct import Struct
from typing import Any

from leaderboard.backends.contract import STAGED, STORE, Batch, Scope, token_reused, unexpected
from leaderboard.backends.operations import (
    Erase,
    ExpireRecords,
    ExpireSteps,
    Operation,
    PutRecords,
    PutRows,
    PutStamp,
    RemoveRange,
    RequireRecord,
    RequireRow,
    Submit,
)
from leaderboard.backends.records import ATTEMPTS, BATCH, HIDDEN, PROFILE
from leaderboard.backends.redis import codec
from leaderboard.backends.redis.codec import initial, key_bytes, score_bytes, sized
from leaderboard.backends.redis.net.link import Refusal
from leaderboard.rules import history
from leaderboard.rules.policy import NO_OPTIONS, Options, remembered
from leaderboard.rules.results import Entry, RowEntry, extended, replay_of
from leaderboard.rules.rows import KEY, Layout, SortScore
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key

BULK = 4  # From so many submits for each scope, joining their commands pays: see lua/bulk.lua.
MOST_IN_GROUP = 100  # A batch with more submits goes alone.
NUMBER = Struct(">d")

# Twin: lua/layout.lua, which names the fields.
_OPERATION = Struct(">cHH")  # Up to its name.
_TOKEN = Struct(">dH2sH")  # Its life, then its field up to the key.
_RARE_OPTIONS = Struct(">ccBBdBB")
_KEEP = b"\xff"
_NO_TOKEN = bytes(11)
_TIME_AND_LIMIT = Struct(">dd")
_REFUSED = b"\2"  # In a group's reply, in place of a batch's answers. No answer starts so.


@dataclass(slots=True)
class PackedBatch:
    batch: Batch
    ranked: bool
    scopes: list[Scope]
    text: bytes
    parts: frozenset[str]  # Of the script, beyond those that the scopes need.
    submits: int
    grows: bool  # Whether a server that is out of memory should refuse it.


def operation_bytes(
    letter: bytes, scope: int, name: bytes = b"", value: bytes = b"", options: bytes = b"\0"
) -> bytes:
    start = _OPERATION.pack(letter, scope, len(name))
    return b"".join((start, name, len(value).to_bytes(4), value, options))


RETIRING = operation_bytes(b"W", 1)


def pack(batch: Batch, ranked: bool) -> PackedBatch:
    numbers: dict[Scope, int] = {}
    texts: list[bytes] = []
    parts: set[str] = set()
    boards: set[str] = set()
    submits, submitters = 0, None
    for scope, operation in batch:
        number, rules = numbers.setdefault(scope, len(numbers) + 1), scope.board.rules
        if type(operation) is not Submit:
            parts.update(_parts_for(operation))
            for key in _arriving(scope, operation):
                submitters = _submitters(batch) if submitters is None else submitters
                if type(operation) is PutRows:
                    texts.append(operation_bytes(b"N", number, key_bytes(key), b"1"))
                elif (scope.board.name, key) not in submitters:
                    texts.append(operation_bytes(b"N", number, key_bytes(key)))
            texts += (
                operation_bytes(letter, number, name, value)
                for letter, name, value in _edits(rules.layout, operation)
            )
            continue
        submits += len(operation.submits)
        boards.add(scope.board.name)
        parts.update(("submits", rules.update))
        for key, score, options in operation.submits:
            raw_key, sets = key_bytes(key), b"\0"
            if options or rules.store_writes_history:
                sets = _options_bytes(rules, raw_key, score, options)
                parts.add("options")
            if options:
                if options.update:
                    parts.add(options.update)
                if options.token:
                    parts.add("tokens")
                if options.data is not None:
                    parts.add("data")
                if options.overtaken:
                    parts.add("overtaken")
            texts.append(operation_bytes(b"S", number, raw_key, score_bytes(score), sets))
    # Where a submit is not alone on its board, other changes may move its player.
    if submits > len(boards) or (submits and "records" in parts):
        parts.add("several")
        if submits >= BULK * len(boards):
            parts.add("bulk")
    grows = submits > 0 or _grows(batch)
    text = b"".join(texts)
    return PackedBatch(batch, ranked, list(numbers), text, frozenset(parts), submits, grows)


def _arriving(scope: Scope, operation: Operation) -> Collection[Key]:
    """The players for whom an operation may be the first on its board."""
    if type(operation) is Submit:
        return [key for key, _, _ in operation.submits]
    if type(operation) is PutRows:
        return [row[KEY] for row in operation.rows]
    if type(operation) is not PutRecords or scope.board is STORE:
        return ()
    # Removing a HIDDEN record depends on the ban.
    kept = (each for each in operation.records if each.value is not None or each.kind == HIDDEN)
    return dict.fromkeys(each.key for each in kept if each.key != "")


def _submitters(batch: Batch) -> set[tuple[str, Key]]:
    """Their submits look after the index, so their records need not."""
    return {
        (scope.board.name, key)
        for scope, operation in batch
        if type(operation) is Submit
        for key, _, _ in operation.submits
    }


def players(packed: PackedBatch) -> list[Key]:
    """Those whom the family may have to know."""
    return list({key: None for step in packed.batch for key in _arriving(*step)})


def admitting(packed: PackedBatch, admission: bytes) -> PackedBatch:
    return replace(packed, text=admission + packed.text, parts=packed.parts | {"admission"})


def _options_bytes(rules: Rules, key: bytes, score: SortScore, options: Options | None) -> bytes:
    """How many sets of options follow, and those."""
    given = options or NO_OPTIONS
    spent = _NO_TOKEN
    if given.token:
        name = key + given.token.encode()
        sent = score_bytes(rules.layout.score(remembered(score, given)))
        start = _TOKEN.pack(given.token_ttl, 4 + len(name), b"=T", len(key))
        spent = b"%b%b%c%b" % (start, name, len(sent), sent)
    changes = line = b""
    for new in given.segments or ():
        changes += (_KEEP if new is None else new.encode()) + b"\0"
    if rules.store_writes_history:
        line = history.submit_text(rules, score, options).encode()
    common = b"%b%b%b\0" % (spent, sized(changes), line)
    at, data, expect, kept = given.at, given.data, given.expect, given.kept_segments
    has_rare = given.update or given.only or expect or given.overtaken
    if not has_rare and (at, data, kept) == (None, None, None):
        return b"\1" + common
    flags = (at is not None, data is not None, at or 0, given.overtaken, bool(expect))
    expected = score_bytes(expect[0]) if expect and expect[0] is not None else b""
    rare = _RARE_OPTIONS.pack(initial(given.update), initial(given.only), *flags)
    looked_up = b"" if kept is None else "".join(["+", *(f"{each}\0" for each in kept)]).encode()
    texts = sized((data or "").encode()), len(expected), expected, sized(looked_up)
    return b"\2%b%b%b%c%b%b" % (common, rare, *texts)


def _edits(layout: Layout, operation: Operation) -> Iterator[tuple[bytes, bytes, bytes]]:
    """The letters, names and values that lua/edits.lua takes."""
    match operation:
        case RequireRow(key=key, row=row):
            yield b"p", key_bytes(key), codec.row_bytes(layout, row) if row else b""
        case RequireRecord(record=record):
            yield b"r", codec.field(record), codec.record_bytes(layout, record)
        case PutRows(rows=rows, removed=removed):
            for row in rows:
                yield b"P", key_bytes(row[KEY]), codec.row_bytes(layout, row)
            yield b"D", b"", b"".join(sized(key_bytes(key)) for key in removed)
        case RemoveRange(within=within):
            yield b"X", *codec.edges(layout, within)
        case PutRecords(records=records):
            for record in records:
                yield b"R", codec.field(record), codec.record_bytes(layout, record)
        case PutStamp(stamp=stamp):
            yield b"T", b"", NUMBER.pack(stamp)
        case ExpireRecords(kind=kind, before=before, limit=limit):
            yield b"E", kind.encode(), _TIME_AND_LIMIT.pack(before, limit)
        case Erase(key=key, keep_hidden=keep_hidden):
            yield b"Z", key_bytes(key), b"1" * keep_hidden
        case ExpireSteps(oldest=oldest, limit=limit):
            yield b"F", b"", _TIME_AND_LIMIT.pack(oldest, limit)


def _parts_for(operation: Operation) -> tuple[str, ...]:
    if type(operation) is ExpireSteps:
        return "records", "retiring"
    if type(operation) in (RequireRow, RequireRecord) or (
        type(operation) is PutRecords and all(each.kind != HIDDEN for each in operation.records)
    ):
        return ("records",)
    return "records", "edits"


def _grows(batch: Batch) -> bool:
    """Moderation has to work on a server that is out of memory, so its records do not count."""
    for scope, operation in batch:
        if type(operation) is PutRows and operation.rows:
            return True
        if type(operation) is PutRecords and any(
            record.value is not None
            and (record.kind in (PROFILE, BATCH) or STAGED in scope.board.name)
            for record in operation.records
        ):
            return True
    return False


def can_join_group(packed: PackedBatch) -> bool:
    """A group opens its scopes once, so none of its batches may change what that finds."""
    return 0 < packed.submits <= MOST_IN_GROUP and (
        "records" not in packed.parts
        or all(
            type(operation) in (Submit, RequireRow, RequireRecord)
            or (
                type(operation) is PutRecords
                and all(record.kind in (BATCH, ATTEMPTS) for record in operation.records)
            )
            for _, operation in packed.batch
        )
    )


def submit_error(packed: PackedBatch, refusal: Refusal) -> Exception | None:
    """The error for a refusal that names one of the submits."""
    if refusal.reason not in ("unexpected", "token"):
        return None
    submits = [each for _, step in packed.batch if type(step) is Submit for each in step.submits]
    key, _, options = submits[refusal.detail - 1]
    if refusal.reason == "unexpected":
        return unexpected(key)
    return token_reused(key, options and options.token)


def answers(sent: Sequence[PackedBatch], reply: bytes) -> list[list[Any] | Refusal]:
    """For each batch of a call. An Erase answers too: how many records it removed.

    The entries that submits overtook follow all answers, and the reply to a resend lacks them.
    """
    outcomes: list[list[Any] | Refusal] = []
    overtaking: list[tuple[list[Any], int, Layout]] = []
    start = 0
    for packed in sent:
        if reply.startswith(_REFUSED, start):
            text, start = codec.read_sized(reply, start + 1)
            _, reason, detail, *_ = text.decode().split()
            outcomes.append(Refusal(reason, int(detail)))
            continue
        found: list[Any] = []
        for scope, operation in packed.batch:
            if type(operation) is Submit:
                layout = scope.board.rules.layout
                for _, _, options in operation.submits if packed.ranked else ():
                    replayed = reply[start]
                    result, start = codec.read_result(layout, reply, start + 1)
                    if options and options.overtaken and not replayed:
                        overtaking.append((found, len(found), layout))
                    found.append(replay_of(result) if replayed else result)
            elif type(operation) in (PutRows, RemoveRange, ExpireRecords, ExpireSteps, Erase):
                found.append(int(NUMBER.unpack_from(reply, start)[0]))
                start += NUMBER.size
        outcomes.append(found)
    for found, index, layout in overtaking if start < len(reply) else ():
        passed, start = _read_passed(layout, reply, start)
        found[index] = extended(found[index], passed)
    return outcomes


def _read_passed(layout: Layout, reply: bytes, start: int) -> tuple[list[Entry], int]:
    entries: list[Entry] = []
    count, start = reply[start], start + 1
    for _ in range(count):
        (rank,) = NUMBER.unpack_from(reply, start)
        key, start = codec.read_sized(reply, start + NUMBER.size)
        end = start + 4 + int.from_bytes(reply[start : start + 4])
        row = codec.read_row(layout, codec.read_key(key), reply[start + 4 : end])
        entries.append(RowEntry(int(rank), row, layout))
        start = end
    return entries, start
