"""What one hidden player would read if they were shown."""

from dataclasses import replace

from leaderboard.api.board import AsyncBoard
from leaderboard.api.features.leagues import AsyncLeaguePeriod
from leaderboard.api.observing import reported_as
from leaderboard.api.tooling import cohort_named, row_of, slice_of
from leaderboard.api.view import AsyncView
from leaderboard.backends.contract import Span
from leaderboard.rules.leagues import move
from leaderboard.rules.numbering import number_rows
from leaderboard.rules.results import Entry, RowEntry, Seat
from leaderboard.rules.rows import KEY, SCORE, Range, Row, before_row
from leaderboard.rules.teams import score_of, total_of
from leaderboard.rules.values import Key


@reported_as("around")
async def around_if_shown(view: AsyncView, key: Key, n: int, stays: bool = False) -> list[Entry]:
    """As `around`. A full cap drops the worst: the last of the others, if this player `stays`."""
    if not (row := await row_of(view, key)):
        return []
    cap = view.rules.cap
    last = (await slice_of(view, Span(1, offset=cap - 1))).rows if cap else []
    if last and not stays and before_row(last[0]) < before_row(row):
        return []
    return await _around(view, row, n, last[0] if last else None)


@reported_as("around")
async def team_around_if_shown(board: AsyncBoard, key: Key, team: str, n: int) -> list[Entry]:
    """As `around` among the teams, with this member's score counted."""
    rules, teams = board.rules, board.teams()
    old, own = await row_of(teams, team), await row_of(board, key)
    if not own or not rules.teams:
        return []
    counted = [own, old] if old else [own]
    if best := rules.team_best:
        members = await slice_of(board.segment(**{rules.teams: team}), Span(best))
        counted = sorted([own, *members.rows], key=before_row)[:best]
        if len(counted) < best and rules.layout.sign > 0:
            return []
    row = teams.rules.layout.row(team, score_of(total_of(counted), rules.layout.scalar), 0)
    if old and old[SCORE] == row[SCORE]:
        return await teams.around(team, n)
    return await _around(teams, row, n, old)


@reported_as("seat")
async def seat_if_shown(period: AsyncLeaguePeriod, key: Key) -> Seat | None:
    """As `seat`."""
    seat = await period.seat(key)
    if seat is None or seat.rank is not None:
        return seat
    cohort = cohort_named(period, seat.cohort)
    row, own = await row_of(cohort, key), await around_if_shown(cohort, key, 0)
    if not row or not own:
        return None
    ahead = await slice_of(cohort, Span(1, Range(stop=before_row(row)), reverse=True))
    position = ahead.position + 1 if ahead.rows else 0
    way = move(period.rules, seat.tier, position, ahead.total + 1, row[SCORE])
    return replace(seat, rank=own[0].rank, move=way)


async def _around(view: AsyncView, row: Row, n: int, gone: Row | None) -> list[Entry]:
    """The entries around a row that is not listed, were it there and the row `gone` not."""
    rules, size = view.rules, 2 * n + 1
    ahead = await slice_of(view, Span(size, Range(stop=before_row(row)), reverse=True))
    behind = await slice_of(view, Span(size, Range(before_row(row))))
    others = [
        other for other in behind.rows if before_row(other) != before_row(row)
    ]  # Unhidden meanwhile.
    rows = [*ahead.rows, row, *others]
    position, rank = (ahead.position, ahead.rank) if ahead.rows else (0, 1)
    ranked = list(zip(number_rows(rules.ranks, rows, position, rank), rows, strict=True))
    if gone:
        ranked = await _without(view, ranked, gone)
    start = max(0, min([each for _, each in ranked].index(row) - n, len(ranked) - size))
    return [RowEntry(*pair, rules.layout) for pair in ranked[start : start + size]]


async def _without(
    view: AsyncView, ranked: list[tuple[int, Row]], gone: Row
) -> list[tuple[int, Row]]:
    ranks = view.rules.ranks
    ranked = [(rank, row) for rank, row in ranked if before_row(row) != before_row(gone)]
    if ranks == "dense":  # Its rank stays taken if another row has its score.
        beside = (await slice_of(view, Span(3, around=gone[KEY]))).rows
        near = [*beside, *(row for _, row in ranked)]
        if any(row[SCORE] == gone[SCORE] and before_row(row) != before_row(gone) for row in near):
            return ranked
    decides = KEY + 1 if ranks == "ordinal" else SCORE + 1
    return [(rank - (gone[:decides] < row[:decides]), row) for rank, row in ranked]
