"""From a request's bytes to checked queries, bodies and keys."""

import asyncio
import re
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

import msgspec
from starlette.types import Receive

from leaderboard import InvalidInput
from leaderboard.rules.errors import shown
from leaderboard.server import limits
from leaderboard.server.replies import Refusal

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def int_key(text: str) -> int | None:
    """The int key that is written this way, if there is one."""
    return int(text) if _INTEGER.fullmatch(text) and -(2**63) <= int(text) < 2**63 else None


@lru_cache(maxsize=256)
def parse_query(kind: Any, raw: bytes) -> Any:
    if len(raw) > limits.QUERY_BYTES:
        raise Refusal(414, "too_large", f"a query has at most {limits.QUERY_BYTES:,} bytes")
    try:
        given = parse_qs(raw.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInput("the query is not UTF-8") from None
    given.pop("_", None)  # The customary way around a client's cache.
    repeats = _repeats(kind)
    for name, values in given.items():
        if name not in repeats:
            known = ", ".join(sorted(repeats)) or "none"
            raise InvalidInput(f"unknown parameter {shown(name)}; this path takes {known}")
        if len(values) > 1 and not repeats[name]:
            raise InvalidInput(f"the parameter {name} is given more than once")
    fields = {name: values if repeats[name] else values[0] for name, values in given.items()}
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"in the query: {error}") from None


@lru_cache
def _repeats(kind: Any) -> dict[str, bool]:
    """Each parameter, and whether it may be given several times."""
    types = msgspec.inspect
    fields = types.type_info(kind).fields  # type: ignore[attr-defined]
    return {f.name: isinstance(getattr(f.type, "type", f.type), types.VarTupleType) for f in fields}


async def parse_body(kind: Any, headers: dict[bytes, bytes], receive: Receive) -> Any:
    body = await _read(headers, receive)
    if not body and kind is not Any:
        body = b"{}"
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InvalidInput(f"in the body: {str(error)[:300]}") from None
    except RecursionError:
        raise InvalidInput("the body is nested too deeply") from None


async def _read(headers: dict[bytes, bytes], receive: Receive) -> bytes | bytearray:
    declared = headers.get(b"content-length", b"").lstrip(b"0")[:20]
    if declared.isdigit() and int(declared) > limits.BODY_BYTES:
        raise _too_large()
    body = bytearray()
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                if len(body) > limits.BODY_BYTES:
                    raise _too_large()
                if not message.get("more_body"):
                    break
    except TimeoutError:
        detail = f"the body did not arrive within {limits.BODY_SECONDS} seconds"
        raise Refusal(408, "too_slow", detail) from None
    if message["type"] != "http.request" or (declared.isdigit() and len(body) < int(declared)):
        raise InvalidInput("the body was cut short")
    return body


def _too_large() -> Refusal:
    return Refusal(413, "too_large", f"a body has at most {limits.BODY_BYTES:,} bytes")
