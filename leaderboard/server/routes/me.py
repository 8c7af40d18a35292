"""A player's own place and submits. The key comes from the player token, and from nowhere else."""

import leaderboard
from leaderboard.aio import AsyncBoard, AsyncLeaguePeriod, AsyncView
from leaderboard.api.features.as_if_shown import (
    around_if_shown,
    seat_if_shown,
    team_around_if_shown,
)
from leaderboard.api.tooling import cohort_named, last_rules
from leaderboard.rules.errors import shown
from leaderboard.rules.values import Key, encode_data
from leaderboard.server.access import Access
from leaderboard.server.board_lookup import in_period, narrowed
from leaderboard.server.keys import key_to_json
from leaderboard.server.player_tokens import Grant
from leaderboard.server.request import Request
from leaderboard.server.request_types import MeQuery, OwnScore
from leaderboard.server.response_types import (
    Me,
    Neighbour,
    Result,
    Seat,
    copied_as,
    response_entries,
)
from leaderboard.server.responses import HttpError
from leaderboard.server.routing import BOARD, Routes

routes = Routes("Players")


@routes.add("GET", BOARD + "/me", Access.PLAYER, players=Grant.EITHER)
async def get_me(request: Request, query: MeQuery) -> Me:
    """The player's own entry, with their neighbours.

    In a league these are from their cohort. With `teams`, the entry is their team's. A hidden
    player sees the board as it would be were they unhidden. A token that may only submit gets
    the neighbours' ranks, keys and scores, and nothing else about them.
    """
    board, key = in_period(request.board, query.period), request.board_key(request.claims.sub)
    view, me = narrowed(board, query), Me(None, [])
    if isinstance(board, AsyncLeaguePeriod):
        seat = await seat_if_shown(board, key)
        me.seat = copied_as(Seat, seat) if seat else None
        if seat and not (query.segment or query.cohort or query.teams):
            view = cohort_named(board, seat.cohort)
    own: Key = key
    if query.teams:
        own, around = await _around_team(board, key, query.n)
    else:
        around = await view.around(key, query.n) or await around_if_shown(view, key, query.n)
    me.around = entries = await response_entries(request.store, around, query.wants_profiles)
    for entry in entries:
        if entry.key == key_to_json(own):
            me.entry = entry
    if not request.claims.allow(Grant.READ, request.path["name"]):
        me.around = [e if e is me.entry else Neighbour(e.rank, e.key, e.score) for e in entries]
    if last_rules(board).attempts:  # Up to date, after the reads above.
        me.attempts = await board.attempts_left(key)
    return me


async def _around_team(board: AsyncBoard, key: Key, n: int) -> tuple[str, list[leaderboard.Entry]]:
    entry = await board.get(key)
    if not entry or not (team := entry.segments.get(board.rules.teams or "")):
        return "", []
    if entry.rank is None:
        return team, await team_around_if_shown(board, key, team, n)
    return team, await board.teams().around(team, n)


@routes.add("POST", BOARD + "/me", Access.PLAYER, players=Grant.SUBMIT, idempotent=True)
async def submit_mine(request: Request, body: OwnScore) -> Result:
    """Submit the player's own score, now and by the board's policy.

    The token's claim `parts` must list the `part`, if there is one.
    """
    board, claims, sent = request.board, request.claims, request.idempotency_key
    key = request.board_key(claims.sub)
    request.check_key_to_store(key)
    given = body.given()
    # With parts of their own making, a player could add up any score, whatever `max_score` is.
    if (part := given.get("part")) and not claims.allow_part(request.path["name"], part):
        detail = f"this player token's claim `parts` does not list {shown(part)} for this board"
        raise HttpError(403, "not_allowed", detail)
    names = board.rules.segments
    segments = {name: value for name, value in claims.segments.items() if name in names}
    data = encode_data(given.get("data"))
    stored = [claims.sub, sent or "", part or "", data, *segments.values()]
    request.service.byte_budget.spend(claims.sub, len("".join(stored).encode()))
    before = await board.get(key)
    if before and before.rank is None:
        before = await _entry_if_shown(board, key)
    outcome = await board.submit(
        key,
        segments=segments,
        token=sent and f"me:{sent}",  # The prefix keeps it apart from game servers' tokens.
        **given,
    )
    (result,) = request.results(outcome)
    if result.rank is None and result.score is not None:
        await _rank_as_if_shown(result, in_period(board, result.period), key, before)
    return result


async def _rank_as_if_shown(
    result: Result, board: AsyncBoard, key: Key, before: leaderboard.Entry | None
) -> None:
    """Make a hidden player's result the one that they would have got if shown."""
    if result.previous_score is not None:
        if before and before.score == result.previous_score:
            result.previous_rank = before.rank
        elif before or not board.rules.cap:  # A replay, or another submit came between.
            view = await _ranked_view(board, key)
            result.previous_rank = await view.rank_for(result.previous_score)
    stays = result.previous_rank is not None
    after = await _entry_if_shown(board, key, stays)
    if after and result.score is not None and after.score != result.score:  # A replay.
        result.rank = await (await _ranked_view(board, key)).rank_for(result.score) or after.rank
    else:
        result.rank, result.score = (after.rank, result.score) if after else (None, None)
    if not stays:  # New, or beyond the cap until now.
        result.previous_score, result.changed = None, bool(after)


async def _entry_if_shown(
    board: AsyncBoard, key: Key, stays: bool = False
) -> leaderboard.Entry | None:
    return next(iter(await around_if_shown(await _ranked_view(board, key), key, 0, stays)), None)


async def _ranked_view(board: AsyncBoard, key: Key) -> AsyncView:
    """The view in which a submit's ranks are counted: in a league, the player's cohort."""
    return await board.cohort(key) if isinstance(board, AsyncLeaguePeriod) else board
