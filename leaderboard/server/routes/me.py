"""A player's own place and submits. The key comes from the player token, and from nowhere else."""

import leaderboard
from leaderboard.aio import AsyncBoard, AsyncLeaguePeriod, AsyncView
from leaderboard.api.tooling import around_if_shown, cohort_named, seat_if_shown
from leaderboard.rules.values import Key
from leaderboard.server.answers import Me, Result, Seat, present
from leaderboard.server.boards import in_period, in_view
from leaderboard.server.calls import Call
from leaderboard.server.guard import Access
from leaderboard.server.inputs import Nearby, OwnScore
from leaderboard.server.players import Grant
from leaderboard.server.routing import BOARD, Routes

routes = Routes("Players")


@routes.add("GET", BOARD + "/me", Access.PLAYER, players=Grant.EITHER)
async def get_me(call: Call, query: Nearby) -> Me:
    """The player's own entry, with their neighbours.

    In a league these are from their cohort. With `teams`, the entry is their team's. A hidden
    player sees the place that they would have.
    """
    board, key = in_period(call.board, query.period), call.board_key(call.claims.sub)
    view, me = in_view(call.board, query), Me(None, [])
    if isinstance(board, AsyncLeaguePeriod):
        seat = await seat_if_shown(board, key)
        me.seat = Seat.of(seat) if seat else None
        if seat and not (query.segment or query.cohort or query.teams):
            view = cohort_named(board, seat.cohort)
    if board.rules.attempts:
        me.attempts = await board.attempts_left(key)
    if (own := await _team_of(board, key) if query.teams else key) is not None:
        me.around = await present(
            call.store, await _around(view, own, query.n), query.joins_profiles
        )
        me.entry = next((entry for entry in me.around if entry.key == own), None)
    return me


async def _team_of(board: AsyncBoard, key: Key) -> str | None:
    entry = await board.get(key)
    return entry.segments.get(board.rules.teams or "") if entry else None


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
    (result,) = call.results(outcome)
    if result.rank is None and result.score is not None:
        await _rank_as_if_shown(result, in_period(board, result.period), key)
    return result


async def _around(view: AsyncView, key: Key, n: int) -> list[leaderboard.Entry]:
    return await view.around(key, n) or await around_if_shown(view, key, n)


async def _rank_as_if_shown(result: Result, board: AsyncBoard, key: Key) -> None:
    view = await board.cohort(key) if isinstance(board, AsyncLeaguePeriod) else board
    for entry in await _around(view, key, 0):
        result.rank = entry.rank
    if result.previous_score == result.score:
        result.previous_rank = result.rank
    elif result.previous_score is not None:
        result.previous_rank = await view.rank_for(result.previous_score)
