"""From a request's bytes to checked queries, bodies and keys."""

import asyncio
from collections.abc import Awaitable
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

import msgspec
from starlette.types import Receive

from leaderboard import InvalidInput
from leaderboard.rules.errors import shown
from leaderboard.server import limits
from leaderboard.server.responses import HttpError


@lru_cache(maxsize=256)
def parse_query(kind: Any, raw: bytes) -> Any:
    if len(raw) > limits.QUERY_BYTES:
        raise HttpError(414, "too_large", f"a query has at most {limits.QUERY_BYTES:,} bytes")
    try:
        given = parse_qs(raw.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInput("the query is not UTF-8") from None
    given.pop("_", None)  # Clients add `_` to get past their own cache.
    repeats = _repeats(kind)
    for name, values in given.items():
        if name not in repeats:
            known = ", ".join(sorted(repeats)) or "none"
            raise InvalidInput(f"unknown parameter {shown(name)}; this path takes {known}")
        if len(values) > (limits.BATCH if repeats[name] else 1):
            most = f"{limits.BATCH} times" if repeats[name] else "once"
            raise InvalidInput(f"the parameter {name} is given more than {most}")
    fields = {name: values if repeats[name] else values[0] for name, values in given.items()}
    try:
        query = msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"in the query: {error}") from None
    for name in fields:
        if getattr(query, name) is None:  # Or `low=null` would remove more than was meant.
            raise InvalidInput(f"the parameter {name} cannot be null; leave it out instead")
    return query


@lru_cache
def _repeats(kind: Any) -> dict[str, bool]:
    """Each parameter, and whether it may be given several times."""
    types = msgspec.inspect
    fields = types.type_info(kind).fields  # type: ignore[attr-defined]
    return {f.name: isinstance(getattr(f.type, "type", f.type), types.VarTupleType) for f in fields}


async def parse_body(kind: Any, headers: dict[bytes, bytes], receive: Receive, timed: bool) -> Any:
    reading = _read(headers, receive)
    body = await (_in_time(reading) if timed else reading)
    try:
        return _decoder(kind).decode(body or (b"" if kind is Any else b"{}"))
    except UnicodeDecodeError:
        raise InvalidInput("the body is not UTF-8") from None
    except msgspec.DecodeError as error:
        raise InvalidInput(f"in the body: {str(error)[:300]}") from None
    except RecursionError:
        raise InvalidInput("the body is nested too deeply") from None


_decoder = lru_cache(msgspec.json.Decoder)


async def _in_time(reading: Awaitable[bytearray]) -> bytearray:
    try:
        return await asyncio.wait_for(reading, limits.BODY_SECONDS)
    except TimeoutError:
        detail = f"the body did not arrive within {limits.BODY_SECONDS} seconds"
        raise HttpError(408, "too_slow", detail) from None


async def _read(headers: dict[bytes, bytes], receive: Receive) -> bytearray:
    length = headers.get(b"content-length", b"")[:30]
    declared = int(length) if length.isdigit() and b"transfer-encoding" not in headers else None
    if declared and declared > limits.BODY_BYTES:
        raise _too_large()
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > limits.BODY_BYTES:
            raise _too_large()
        if len(body) == declared:  # Spares the wait for an empty last message.
            return body
        if not message.get("more_body"):
            if len(body) >= (declared or 0):
                return body
            break
    raise InvalidInput("the body was cut short")


def _too_large() -> HttpError:
    return HttpError(413, "too_large", f"a body has at most {limits.BODY_BYTES:,} bytes")
