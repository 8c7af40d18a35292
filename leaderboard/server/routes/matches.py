"""Submits for several boards or players that apply together, or not at all."""

from collections.abc import Awaitable, Callable, Collection
from typing import Any, TypeVar

import leaderboard
from leaderboard import InvalidInput
from leaderboard.aio import AsyncBoard
from leaderboard.api.tooling import last_rules
from leaderboard.rules.values import Key
from leaderboard.server.keys import int_key, key_from_json
from leaderboard.server.request import Request
from leaderboard.server.request_types import (
    BoardScore,
    Commit,
    Spread,
)
from leaderboard.server.response_types import Committed, Result, Results
from leaderboard.server.routes.scores import with_token
from leaderboard.server.routing import Routes

routes = Routes("Scores")

T = TypeVar("T")


@routes.add("POST", "/v1/scores", idempotent=True)
async def submit_to_boards(request: Request, body: Spread) -> Results:
    """Submit for one player to several boards: to all of them, or to none."""
    request.check_key_to_store(body.key)
    scores = {
        name: leaderboard.Submission(**score.given()) if isinstance(score, BoardScore) else score
        for name, score in body.scores.items()
    }
    arguments: dict[str, Any] = with_token(request, body) | {"scores": scores}

    def send(int_boards: set[str]) -> Awaitable[dict[str, leaderboard.Result]]:
        if 0 < len(int_boards) < len(scores):
            raise InvalidInput(
                "some of these boards have integer keys and some text; use /v1/commit for them"
            )
        arguments["key"] = key_from_json(body.key, int if int_boards else str)
        return request.store.submit(**arguments)

    results = await _by_key_types(request, scores if _may_mean_int(body.key) else (), send)
    return Results(dict(zip(results, _results(request, results.values()), strict=True)))


@routes.add("POST", "/v1/commit", idempotent=True)
async def commit(request: Request, body: Commit) -> Committed:
    """Submit a whole match, for several players and boards: all of it, or none.

    The ranks are those before and after the whole commit.
    """
    for item in body.submissions:
        request.check_key_to_store(item.key)
    token = with_token(request, body)["token"]

    def send(int_boards: set[str]) -> Awaitable[list[leaderboard.Result]]:
        submissions = []
        for item in body.submissions:
            given = item.given()
            given["key"] = key_from_json(item.key, int if item.board in int_boards else str)
            submissions.append(leaderboard.Submission(**given))
        return request.store.commit(submissions, token=token, skip_closed=body.skip_closed)

    names = dict.fromkeys(item.board for item in body.submissions if _may_mean_int(item.key))
    return Committed(_results(request, await _by_key_types(request, names, send)))


def _results(
    request: Request, outcomes: Collection[leaderboard.Result | None]
) -> list[Result | None]:
    """None stands for what `skip_closed` left out."""
    taken = iter(request.results(*(each for each in outcomes if each is not None)))
    return [None if each is None else next(taken) for each in outcomes]


def _may_mean_int(key: Key) -> bool:
    return isinstance(key, str) and int_key(key) is not None


async def _by_key_types(
    request: Request, names: Collection[str], send: Callable[[set[str]], Awaitable[T]]
) -> T:
    """Call `send` with those of the boards whose keys are integers."""
    known = {name for name in names if await request.service.boards.use(name, _has_int_keys)}
    try:
        return await send(known)
    except InvalidInput:  # Nothing changed. A board may have been made anew, with other keys.
        fresh = {name for name in names if await _has_int_keys(await request.store[name])}
        if fresh == known:
            raise
        return await send(fresh)


async def _has_int_keys(board: AsyncBoard) -> bool:
    return last_rules(board).keys is int
