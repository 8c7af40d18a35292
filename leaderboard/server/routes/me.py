"""A player's own place and submits. The key comes from the player token, and from nowhere else."""

import leaderboard
from leaderboard.aio import AsyncView
from leaderboard.rules.values import Key
from leaderboard.server.answers import Me, Result, present
from leaderboard.server.boards import in_period, in_view
from leaderboard.server.calls import Call
from leaderboard.server.guard import Access
from leaderboard.server.inputs import Nearby, OwnScore
from leaderboard.server.players import Grant
from leaderboard.server.routing import BOARD, Routes
from leaderboard.server.rows import around_if_shown

routes = Routes("Players")


@routes.add("GET", BOARD + "/me", Access.PLAYER, players=Grant.EITHER)
async def get_me(call: Call, query: Nearby) -> Me:
    """The player's own entry, with their neighbours.

    A hidden player sees the place that they would have.
    """
    key = call.board_key(call.claims.sub)
    found = await _around(in_view(call.board, query), key, query.n)
    around = await present(call.store, found, query.profiles)
    for entry in around:
        if entry.key == key:
            return Me(entry, around)
    return Me(None, [])


@routes.add("POST", BOARD + "/me", Access.PLAYER, players=Grant.SUBMIT, idempotent=True)
async def submit_mine(call: Call, body: OwnScore) -> Result:
    """Submit the player's own score, now and by the board's policy."""
    board, claims, sent = call.board, call.claims, call.idempotency_key
    key = call.board_key(claims.sub)
    call.check_key_to_store(key)
    names = board.rules.segments
    outcome = await board.submit(
        key,
        segments={name: value for name, value in claims.segments.items() if name in names},
        token=sent and f"me:{sent}",  # Or a player could spend a game server's token first.
        **body.given(),
    )
    result = Result.of(outcome)
    if result.rank is None and result.score is not None:
        await _rank_as_if_shown(result, in_period(board, result.period), key)
    return result


async def _around(view: AsyncView, key: Key, n: int) -> list[leaderboard.Entry]:
    if entries := await view.around(key, n):
        return entries
    entry = await view.get(key)
    return await around_if_shown(view, entry, n) if entry else []


async def _rank_as_if_shown(result: Result, view: AsyncView, key: Key) -> None:
    for entry in await _around(view, key, 0):
        result.rank = entry.rank
    if result.previous_score == result.score:
        result.previous_rank = result.rank
    elif result.previous_score is not None:
        result.previous_rank = await view.rank_for(result.previous_score)
