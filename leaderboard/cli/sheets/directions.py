"""Which way each score runs, and whether the order that follows agrees with the file's places."""

import re
import shlex
from collections.abc import Sequence

from leaderboard import InvalidInput, Rules
from leaderboard.cli.sheets.file_ranking import CLEAR_SHARE, FileRanking
from leaderboard.cli.sheets.grid import Grid
from leaderboard.cli.sheets.header import GOLF_NAME, LOW_WINS, PLACE_NAME, folded
from leaderboard.cli.sheets.numbers import Cell, counts_from_par, is_even_par, is_number, is_signed
from leaderboard.cli.sheets.options import SheetOptions
from leaderboard.cli.sheets.places import place_of
from leaderboard.cli.sheets.sheet import Sheet
from leaderboard.rules.errors import shown
from leaderboard.rules.keywords import Direction, Ties
from leaderboard.rules.values import Number

Verdict = tuple[Direction | None, str]  # A direction, or None if it is in doubt, and the reason.

SAMPLE_ROWS = 1000  # Enough to see how scores are written and listed.


def settle_order(
    sheet: Sheet, ranking: FileRanking, asked: SheetOptions, board: Rules | None
) -> None:
    """Set the sheet's order with a remark that says why, or stop where that would be a guess."""
    grid, clauses, how_to_reverse = ranking.grid, [], ""
    for index, title in enumerate(sheet.score_titles):
        name = grid.header.argument(grid.roles.scores[index])
        low, high = (f"--score {shlex.quote(f'{name}:{each}')}" for each in ("low", "high"))
        direction: Direction | None
        if asked.scores and (direction := asked.scores[index].direction):
            reason = "you asked"
        elif board:
            direction = board.order[index] if isinstance(board.order, tuple) else board.order
            reason = "that is the board's rule"
        else:
            direction, reason = _infer_direction(sheet, ranking, index)
            if len(sheet.scores) == 1:
                how_to_reverse = f"; {low if direction == 'high' else high} turns that round"
        if direction is None:
            other = f"; {grid.header.listed()}" * grid.roles.guessed_score
            raise InvalidInput(f"say which way {title} runs with {low} or {high}: {reason}{other}")
        sheet.order.append(direction)
        clauses.append(f"the {direction}est {title}{'' if index else ' wins'}, as {reason}")
    sheet.remarks.append("; then ".join(clauses) + how_to_reverse)
    is_race = sheet.holds_times[0] and sheet.order[0] == "low"
    if is_race and not ranking.winners and 0 in sheet.scores[0]:
        where = f"{sheet.counted_in} {sheet.lines[sheet.scores[0].index(0)]}"
        sheet.remarks.append(f"{where}: a time of 0 counts; for a non-finish write DNF")
    if ranking.sections and not asked.adds_rows:
        _compare_with_places(sheet, ranking, asked.ties)


def _infer_direction(sheet: Sheet, ranking: FileRanking, index: int) -> Verdict:
    """By the file's places, or else by the column's values and name, unless those conflict."""
    grid, votes = ranking.grid, ranking.votes[index]
    column = grid.roles.scores[index]
    name, cells = folded(grid.header.names[column]), grid.cells[column][:SAMPLE_ROWS]
    if column == grid.roles.place or re.fullmatch(PLACE_NAME, name):
        return "low", "it holds places"
    may_be_low = re.search(rf"\b({LOW_WINS}|{PLACE_NAME})\b", name)
    expected: Direction | None = None
    reason = "its name suggests"
    if sheet.holds_times[index]:
        expected, reason = "low", "it holds times"
    elif any(map(is_even_par, cells)):
        expected, reason = "low", "it counts from par"
    elif re.fullmatch(LOW_WINS, name):
        expected = "low"
    elif re.search(r"score|points|\bpts", name) and not may_be_low:
        expected = "high"

    leaning: Direction = "low" if votes["low"] > votes["high"] else "high"
    # Only unanimous places overrule values and name, as a "rank" can also be a player's level.
    is_unanimous = votes[leaning] == votes.total()
    is_sure = is_unanimous and ranking.has_winner and not ranking.sections_unclear
    if votes["low"] != votes["high"] and expected not in (None, leaning) and not is_sure:
        return None, f"the places in {ranking.title} favour the {leaning}est"
    if direction := ranking.direction_of(index):
        return direction, f"the places in {ranking.title} show"
    may_doubt = index == 0 and expected != "low"
    if may_doubt and (doubt := _sign_that_low_wins(sheet, grid, name, expected == "high")):
        return None, doubt
    if expected:
        return expected, reason
    if votes:
        return None, f"the places in {ranking.title} do not follow it"
    if may_be_low:
        return None, "its name leaves that open"
    return "high", "nothing in the file says otherwise"


def _sign_that_low_wins(sheet: Sheet, grid: Grid, name: str, is_points: bool) -> str | None:
    """A sign that is strong enough to ask the user, and too weak to decide."""
    scores = sheet.scores[0][:SAMPLE_ROWS]
    if not is_points and len(scores) > 2 and sorted(scores) == list(range(1, len(scores) + 1)):
        return "it may hold places"
    if re.search(r"\b(score|tot(al)?|net|gross)\b", name) and _looks_like_golf(grid, scores):
        return "it may count strokes"
    if 2 * len(set(sheet.keys[:SAMPLE_ROWS])) <= len(scores):
        return None  # Keys repeat, as in a log of attempts, so the rows' order says nothing.
    for column in grid.roles.possible_places:
        if _numbers_lowest_first(grid.cells[column], scores, is_points):
            return f"{grid.header.title(column)} numbers the lowest first"
    if _lists_lowest_first(sheet, scores, is_points):
        return "the file lists the lowest first"
    return None


def _looks_like_golf(grid: Grid, scores: Sequence[Number]) -> bool:
    header, cells = grid.header, grid.cells[grid.roles.scores[0]]
    signed = [is_signed(cell) for cell, score in zip(cells, scores, strict=False) if score > 0]
    from_par = any(counts_from_par(header.cells(i)) for i in range(len(header.names)))
    return bool(from_par or header.matching(GOLF_NAME) or (signed and all(signed)))


def _numbers_lowest_first(cells: Sequence[Cell], scores: Sequence[Number], is_points: bool) -> bool:
    pairs = zip(map(place_of, cells), scores, strict=False)
    by_place = sorted((place, score) for place, score in pairs if place is not None)
    values = [score for _, score in by_place]
    if len(set(values)) < 2 or values != sorted(values):
        return False
    (best_place, _), (worst_place, _) = by_place[0], by_place[-1]
    if best_place == worst_place:
        return False
    # 17 / 400 may be a place though nobody in the file is first.
    return best_place == 1 or not (is_points or any(map(is_number, cells[:SAMPLE_ROWS])))


def _lists_lowest_first(sheet: Sheet, scores: Sequence[Number], is_points: bool) -> bool:
    def follows(row: int) -> bool:
        same_group = all(values[row] == values[row - 1] for values in sheet.segments.values())
        return same_group and sheet.lines[row] == sheet.lines[row - 1] + 1

    steps = [scores[row] - scores[row - 1] for row in range(1, len(scores)) if follows(row)]
    rises, falls = [step for step in steps if step > 0], sum(step < 0 for step in steps)
    if len(rises) <= max(1, CLEAR_SHARE * (len(rises) + falls)):
        return False
    # Points may rise by chance, or as 10, 20, 30. Real results are close, or rise unevenly.
    is_close = scores[0] < 0 or scores[2] <= 1.25 * scores[0]
    return not is_points or is_close or len(set(rises)) > 3


def _compare_with_places(sheet: Sheet, ranking: FileRanking, ties: Ties | None) -> None:
    def row(index: int) -> str:
        return f"{shown(sheet.keys[index])} ({sheet.counted_in} {sheet.lines[index]})"

    disagreements, changes_winner = ranking.disagreements(sheet, ties)
    if disagreements and not ranking.sections_unclear:
        better, worse = disagreements[0]
        more = f", and differs in {len(disagreements) - 1:,} more" * (len(disagreements) > 1)
        conflict = f"the file's {ranking.title} puts {row(better)} ahead of {row(worse)}{more}"
        if changes_winner and ranking.grid.roles.guessed_score:
            raise InvalidInput(
                f"{conflict}, which {sheet.score_titles[0]} does not; "
                f"say which column to use with --score COL; {ranking.grid.header.listed()}"
            )
        sheet.remarks.append(f"unlike this ranking, {conflict}")
    if ranking.other_winners and not sheet.segments:
        sheet.remarks.append(
            f"the file's {ranking.title} also has {row(ranking.other_winners[0])} first, "
            "but all rows are ranked together; --segment COL ranks groups apart"
        )
