"""Dumps: a store as JSON Lines. docs/stores.md has the format."""

import asyncio
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import TextIOBase
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from leaderboard.api.address import Session
from leaderboard.api.transfer import Arrival, Progress, Sink, catalogue, chosen, send
from leaderboard.backends.contract import CHUNK, Cargo, PeriodState, Receipt
from leaderboard.backends.serial import receipt_from, tupled
from leaderboard.rules.errors import InvalidInput, StoreError, UnknownBoard
from leaderboard.rules.rows import Head, Layout, Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import (
    check_any_key,
    check_board_name,
    check_int_key,
    check_number,
    check_text,
    decode_data,
    encode_data,
    to_json,
)

T = TypeVar("T")
File = str | os.PathLike[str] | IO[bytes]

NAME = "leaderboard-dump"
FORMAT = 1


async def _io(session: Session, call: Callable[..., T], *args: Any) -> T:
    try:
        return await asyncio.to_thread(call, *args) if session.on_loop else call(*args)
    except OSError as error:
        raise StoreError(str(error)) from error


def _refuse_text(file: object) -> None:
    if isinstance(file, TextIOBase):
        raise InvalidInput("a dump is bytes: pass a path, or a file opened with 'wb' or 'rb'")


async def dump(
    source: Session, file: File, boards: Iterable[str] | None, progress: Progress | None
) -> list[str]:
    _refuse_text(file)
    found = await catalogue(source, boards)
    with ExitStack() as stack:
        stream = await _io(source, stack.enter_context, _new_file(file))

        async def write(line: dict[str, Any]) -> None:
            await _io(source, stream.write, f"{to_json(line)}\n".encode())

        async def sink(name: str | None, cargo: Cargo) -> None:
            if name:
                fields = found[name].layout.fields
                cargo = cargo._replace(rows=[(row[2], *fields(row)) for row in cargo.rows])
            if parts := {
                field: part for field, part in cargo._asdict().items() if part or part == 0
            }:
                await write({"board": name, **parts})
            if progress and cargo.rows:
                progress(len(cargo.rows))

        rules = {name: rules.as_dict() for name, rules in found.items()}
        await write({NAME: FORMAT, "boards": rules})
        await send(source, found, sink)
        await write({"end": True})
        await _io(source, stack.close)
    return list(found)


@contextmanager
def _new_file(file: File) -> Iterator[IO[bytes]]:
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    if os.path.lexists(file):
        raise InvalidInput(f"{os.fspath(file)} exists; a dump never overwrites a file")
    with open(file, "xb") as stream:
        try:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        except BaseException:
            with suppress(OSError):
                os.unlink(file)
            raise


async def load(
    target: Session,
    file: File,
    *,
    boards: Iterable[str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> list[str]:
    _refuse_text(file)
    with await _io(target, _rereadable, file) as stream:
        # The whole dump is checked first, so that a cut or damaged one overwrites nothing.
        available = await _io(target, _check, stream)
        names = chosen(available, boards)
        if missing := set(names) - available.keys():
            raise UnknownBoard(f"the dump has no board named {min(missing)!r}")
        found = {name: available[name] for name in names}

        async def deliver(sink: Sink) -> None:
            parts = _read(stream, {})
            while part := await _io(target, next, parts, None):
                if part[0] is None or part[0] in found:
                    await sink(*part)

        return await Arrival(target, found, progress).run(deliver, overwrite)


def _rereadable(file: File) -> IO[bytes]:
    if isinstance(file, str | os.PathLike) and os.path.isfile(file):
        return open(file, "rb")
    with ExitStack() as stack:
        source = (
            stack.enter_context(open(file, "rb")) if isinstance(file, str | os.PathLike) else file
        )
        spool = TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(source, spool)
    return spool


def _check(stream: IO[bytes]) -> dict[str, Rules]:
    boards: dict[str, Rules] = {}
    for _ in _read(stream, boards):
        pass
    return boards


def _read(stream: IO[bytes], boards: dict[str, Rules]) -> Iterator[tuple[str | None, Cargo]]:
    """Each line's cargo. The header's boards go into `boards`."""
    stream.seek(0)
    lines = ((number, line) for number, line in enumerate(stream, 1) if line.strip())
    boards.update(_header(next(lines, (1, b""))[1]))
    expected = [None, *reversed(boards)]
    for number, line in lines:
        try:
            parts = json.loads(line)
            if parts == {"end": True} and expected == [None]:
                if extra := next(lines, None):
                    raise ValueError(f"more follows the end, on line {extra[0]}")
                return
            name = parts.pop("board")
            if name != expected[-1]:
                raise ValueError(f"expected a part of board {expected[-1]!r}")
            cargo = _cargo(boards[name] if name else None, Cargo(**parts))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise InvalidInput(f"line {number} of the dump is damaged: {error}") from None
        if name and cargo.stamp is not None:
            expected.pop()
        yield name, cargo
    raise InvalidInput("the dump is cut short: its last line is missing")


def _header(line: bytes) -> dict[str, Rules]:
    try:
        header = json.loads(line)
        newer, boards = header[NAME] > FORMAT, dict(header["boards"])
    except (ValueError, TypeError, LookupError, RecursionError):
        raise InvalidInput("this is not a leaderboard dump") from None
    if newer:
        raise InvalidInput(
            f"the dump has format {header[NAME]}, newer than this release's {FORMAT}; "
            "upgrade leaderboard-engine"
        )
    return {check_board_name(name): Rules.of(rules) for name, rules in boards.items()}


def _cargo(rules: Rules | None, raw: Any) -> Cargo:
    if max(map(len, (raw.hidden, raw.receipts, raw.rows, raw.profiles))) > 2 * CHUNK:
        raise ValueError("too many items")
    if rules is None:
        profiles = [(check_any_key(key), _data(text)) for key, text in raw.profiles if text]
        return Cargo(hidden=list(map(check_any_key, raw.hidden)), profiles=profiles)
    layout = rules.layout
    period = None
    if raw.period or raw.rows:
        key, start, frozen, settled = raw.period
        key = check_text(key, "period") if rules.cycle else ""
        period = PeriodState(key, _time(start), bool(frozen), bool(settled))
    return Cargo(
        None if raw.stamp is None else _time(raw.stamp),
        bool(raw.frozen),
        list(map(layout.check_key, raw.hidden)),
        [_receipt(layout, receipt_from(values)) for values in raw.receipts],
        period,
        [_row(layout, *values) for values in raw.rows],
    )


def _row(layout: Layout, key: Any, head: Any, at: Any, *extras: Any) -> Row:
    data, segments, blank, steps = tupled(list(extras))
    if len(segments) not in (0, len(layout.segment_names)) or bool(steps) != bool(layout.step):
        raise ValueError("an entry does not fit the board's rules")
    return layout.row(
        layout.check_key(key),
        _head(layout, head),
        _time(at),
        _data(data),
        tuple("" if value == "" else check_text(value, "segment") for value in segments),
        bool(blank),
        tuple(
            sorted(
                (_time(number), _head(layout, part), _time(when), bool(zero), _data(text))
                for number, part, when, zero, text in steps
            )
        ),
    )


def _receipt(layout: Layout, receipt: Receipt) -> Receipt:
    rank, head, previous_rank, previous_head, _, period = receipt.outcome
    for number in (rank or 0, previous_rank or 0, receipt.expires):
        _time(number)
    for each in (receipt.head, head, previous_head):
        _head(layout, receipt.head if each is None else each)
    layout.check_key(receipt.key)
    check_text(receipt.token, "token")
    check_text(period or "-", "period")
    return receipt


def _head(layout: Layout, head: Any) -> Head:
    return layout.score(layout.head(head))  # Checked, with its signs changed twice.


def _time(value: Any) -> int:
    return check_int_key(check_number(value, "time"))


def _data(text: str) -> str:
    return encode_data(decode_data(text))
