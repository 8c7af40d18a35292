"""Submits to one board."""

from hashlib import blake2b
from typing import Any

import leaderboard
from leaderboard import InvalidInput
from leaderboard.server.board_lookup import in_period
from leaderboard.server.request import Request
from leaderboard.server.request_types import (
    Batch,
    Commit,
    Options,
    PeriodQuery,
    SingleSubmission,
)
from leaderboard.server.response_types import Applied, Result
from leaderboard.server.routing import BOARD, Routes

routes = Routes("Scores")


@routes.add("POST", BOARD + "/scores", idempotent=True)
async def submit(request: Request, query: PeriodQuery, body: SingleSubmission) -> Result:
    """Submit a score."""
    board = in_period(request.board, query.period)
    request.check_key_to_store(body.key)
    arguments = with_token(request, body)
    arguments["key"] = request.body_key(body.key)
    return request.results(await board.submit(**arguments))[0]


@routes.add("POST", BOARD + "/batch", idempotent=True)
async def submit_many(request: Request, query: PeriodQuery, body: Batch) -> Applied:
    """Submit many scores in order: all of them, or none.

    An Idempotency-Key covers each item that has no token of its own. The body's `token`
    covers the batch as a whole, and is refused for another batch.
    """
    for score in body.scores:
        request.check_key_to_store(score.key)
    items = [item.given() for item in body.scores]
    for item in items:
        item["key"] = request.body_key(item["key"])
    if sent := request.idempotency_key:
        stem = blake2b(sent.encode(), digest_size=16).hexdigest()
        for place, item in enumerate(items):
            item["token"] = item.get("token") or f"{stem}:{place}"
    submissions = [leaderboard.Submission(**item) for item in items]
    board = in_period(request.board, query.period)
    return Applied(
        await board.submit_many(submissions, update=body.update, token=body.token, part=body.part)
    )


def with_token(request: Request, body: Options | Commit) -> dict[str, Any]:
    """The body as keyword arguments, with any Idempotency-Key as the submit's token."""
    arguments = body.given()
    if sent := request.idempotency_key:
        if arguments.get("token") not in (None, sent):
            raise InvalidInput("Idempotency-Key and the body's token differ; send one of them")
        arguments["token"] = sent
    return arguments
