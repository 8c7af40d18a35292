"""Responses as they are sent: whole, streamed, or an error."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from http import HTTPStatus

import msgspec
from starlette.types import Message, Receive, Scope, Send

from leaderboard import (
    BatchError,
    BoardClosed,
    Conflict,
    FeedGap,
    InvalidInput,
    LeaderboardError,
    OutOfAttempts,
    RulesMismatch,
    UnknownBoard,
)
from leaderboard.rules.errors import reason_of
from leaderboard.server import limits
from leaderboard.server.response_types import Problem

Headers = tuple[tuple[bytes, bytes], ...]

encode = msgspec.json.Encoder().encode

# No browser takes a response for markup, and no shared cache passes it to another caller.
_SAFETY_HEADERS = (
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"private, no-cache"),
)


def headers_for(media_type: str) -> Headers:
    return ((b"content-type", media_type.encode()), *_SAFETY_HEADERS)


JSON = headers_for("application/json")
TEXT = headers_for("text/plain; charset=utf-8")
PROBLEM = headers_for("application/problem+json")


class Response:
    """A response that can be sent any number of times, and so be cached."""

    __slots__ = ("body", "etag", "headers", "status")

    def __init__(
        self, body: bytes, headers: Headers = JSON, status: int = 200, etag: bytes = b""
    ) -> None:
        self.body = body
        self.headers = (*headers, (b"etag", etag)) if etag else headers
        self.status = status
        self.etag = etag

    def or_not_modified(self, if_none_match: bytes) -> "Response":
        """304, if the client says that it has this response."""
        tags = {tag.strip().removeprefix(b"W/") for tag in if_none_match.split(b",")}
        if self.etag and not tags.isdisjoint((self.etag, b"*")):
            return Response(b"", _SAFETY_HEADERS, 304, self.etag)
        return self

    def start_message(self) -> Message:
        headers = list(self.headers)  # The middleware of an outer app may add to it.
        if self.body:
            headers.append((b"content-length", b"%d" % len(self.body)))
        return {"type": "http.response.start", "status": self.status, "headers": headers}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send(self.start_message())
        await send({"type": "http.response.body", "body": self.body})


NO_CONTENT = Response(b"", _SAFETY_HEADERS, 204)


class StreamedResponse(Response):
    """A response whose next part is made only when the client has taken the last."""

    __slots__ = ("_rest",)
    _rest: AsyncGenerator[bytes, None]

    @classmethod
    async def start(
        cls, parts: AsyncGenerator[bytes, None], headers: Headers
    ) -> "StreamedResponse":
        """Make the first part now, while an error can still have its own status."""
        response = cls(await anext(parts), headers)
        response._rest = parts
        return response

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._rest):
            await send({"type": "http.response.start", "status": 200, "headers": [*self.headers]})
            if scope["method"] == "HEAD" or await self._send_parts(receive, send):
                await send({"type": "http.response.body"})

    async def _send_parts(self, receive: Receive, send: Send) -> bool:
        """Return whether the client received every part."""
        async with asyncio.TaskGroup() as group:
            sending, gone = (
                group.create_task(self._send_all(send)),
                group.create_task(_wait_for_disconnect(receive)),
            )
            await asyncio.wait([sending, gone], return_when=asyncio.FIRST_COMPLETED)
            sending.cancel()
            gone.cancel()
        return not sending.cancelled() and sending.result()

    async def _send_all(self, send: Send) -> bool:
        part = self.body
        try:
            while part:
                for chunk in chunks(part):
                    async with asyncio.timeout(limits.STALL_SECONDS):
                        await send(chunk)
                part = await anext(self._rest, b"")
        except OSError:  # The client left, or stalled.
            return False
        return True


def chunks(body: bytes) -> Iterator[Message]:
    """The ASGI server buffers a message until the client reads it, so keep each one small."""
    for start in range(0, len(body), limits.LARGE_BYTES):
        chunk = body[start : start + limits.LARGE_BYTES]
        yield {"type": "http.response.body", "body": chunk, "more_body": True}


async def _wait_for_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class HttpError(Exception):
    """Raise this to answer the request with a Problem."""

    def __init__(self, status: int, code: str, detail: str, *headers: tuple[bytes, bytes]) -> None:
        super().__init__(detail)
        self.problem = Problem(HTTPStatus(status).phrase, status, detail, code)
        self._headers = headers

    def response(self) -> Response:
        return Response(encode(self.problem), PROBLEM + self._headers, self.problem.status)


CHALLENGE = (b"www-authenticate", b"Bearer")
RETRY_SOON = (b"retry-after", b"1")
REPLAYED = (b"idempotent-replayed", b"true")

_STATUSES = [
    (UnknownBoard, 404, "unknown_board"),
    (RulesMismatch, 409, "rules_mismatch"),
    (Conflict, 409, "conflict"),
    (FeedGap, 410, "feed_gap"),
    (OutOfAttempts, 409, "out_of_attempts"),
    (BoardClosed, 409, "board_closed"),
]


def http_error_for(error: LeaderboardError, trusted: bool) -> HttpError:
    if isinstance(error, InvalidInput):
        reason = reason_of(error)
        return HttpError(404 if reason == "unknown_submit" else 400, reason, str(error))
    for kind, status, code in _STATUSES:
        if isinstance(error, kind):
            refusal = HttpError(status, code, str(error))
            if isinstance(error, BoardClosed):
                refusal.problem.board = error.board
            return refusal
    # The store's own message names its address, which visitors must not learn.
    detail = f"the store is unavailable: {error}" if trusted else "the store is unavailable"
    if isinstance(error, BatchError) and (error.applied or error.uncertain):
        cut_short = HttpError(503, "batch_cut_short", detail, RETRY_SOON)
        cut_short.problem.applied, cut_short.problem.uncertain = error.applied, error.uncertain
        return cut_short
    return HttpError(503, "store_unavailable", detail, RETRY_SOON)
