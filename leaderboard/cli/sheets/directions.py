"""Which way each score runs, and whether the order that follows agrees with the file's places."""

import math
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from leaderboard import InvalidInput, Rules
from leaderboard.cli.sheets.grid import Grid
from leaderboard.cli.sheets.header import LOW_WINS, PLACE_NAME, folded
from leaderboard.cli.sheets.numbers import is_even_par
from leaderboard.cli.sheets.places import place_of
from leaderboard.cli.sheets.roles import Wanted
from leaderboard.cli.sheets.sheet import Sheet
from leaderboard.rules.errors import shown
from leaderboard.rules.ruleset import Direction, Ties

Votes = Counter[Direction | None]  # None counts a shared place with different scores.
Verdict = tuple[Direction | None, str]  # A direction, or None if it is in doubt, and the reason.

CLEAR_SHARE = 0.8  # Of the votes. A penalty or a play-off does not turn a whole column round.
LOOKED_AT = 1000  # Rows, for how scores are written and listed.
UNPLACED = math.inf


class _Places:
    """The rows in the order of the file's places, in sections where those start again."""

    def __init__(self, sheet: Sheet, grid: Grid) -> None:
        column, score = grid.roles.place, sheet.scores[0]
        self.sheet = sheet
        self.title = "" if column is None else grid.header.title(column)
        self.places: list[float] = []
        for row, cell in enumerate([] if column is None else grid.cells[column]):
            place: float | None = place_of(cell)
            # A 0 is no place, unless the file counts from it. Chess leaves a tie's place blank.
            if place is None or (place == 0 and row and self.places[0]):
                place = self.places[-1] if row and score[row] == score[row - 1] else UNPLACED
            self.places.append(place)
        self.firsts = [row for row, place in enumerate(self.places) if place == 1]
        # The sample still has a winner whose row was skipped.
        sampled = [] if column is None else grid.header.cells(column)
        self.has_first = bool(self.firsts) or 1 in map(place_of, sampled)
        ties = {b for a, b in pairwise(self.firsts) if b == a + 1 and score[a] == score[b]}
        restarts = set(self.firsts) - ties
        sections, start = defaultdict(list), 0
        for row, place in enumerate(self.places):
            if len(restarts) > 1:
                start = row if row in restarts else start
                sections[start, *(values[row] for values in sheet.segments.values())].append(row)
            elif self.firsts or place != UNPLACED:  # Where nobody is first, they may be medals.
                sections[(0,)].append(row)
        self.sections = [sorted(rows, key=self.places.__getitem__) for rows in sections.values()]

    def neighbours(self) -> Iterator[tuple[int, int]]:
        return (pair for rows in self.sections for pair in pairwise(rows))

    def votes(self) -> list[Votes]:
        """Each pair of neighbours has a say on the first score in which the two differ."""
        tallies: list[Votes] = [Counter() for _ in self.sheet.scores]
        for better, worse in self.neighbours():
            for score, votes in zip(self.sheet.scores, tallies, strict=True):
                if score[better] != score[worse] and self.places[worse] != UNPLACED:
                    if self.places[better] != self.places[worse]:
                        votes["low" if score[better] < score[worse] else "high"] += 1
                    elif votes is tallies[0]:
                        votes[None] += 1
                    break
        return tallies

    def upsets(self, ties: Ties | None) -> tuple[list[tuple[int, int]], bool]:
        """Pairs of rows that we rank the other way round, and whether that changes a winner."""
        sheet, places = self.sheet, self.places
        rows = list(range(len(places)))
        if ties == "key" or sheet.times:
            rows.sort(key=(sheet.keys if ties == "key" else sheet.times or ()).__getitem__)
        if ties == "latest":
            rows.reverse()
        for way, score in zip(reversed(sheet.order), reversed(sheet.scores), strict=True):
            rows.sort(key=score.__getitem__, reverse=way == "high")
        ranks = dict(zip(rows, range(len(rows)), strict=True))

        def reversed_in(pairs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
            return [(a, b) for a, b in pairs if places[a] < places[b] and ranks[a] > ranks[b]]

        winners = reversed_in((each[0], min(each, key=ranks.__getitem__)) for each in self.sections)
        return winners or reversed_in(self.neighbours()), bool(winners)


def settle_order(sheet: Sheet, grid: Grid, wanted: Wanted, board: Rules | None) -> None:
    """Set the sheet's order with a remark that says why, or stop where that would be a guess."""
    places = _Places(sheet, grid)
    clauses, turn = [], ""
    for index, votes in enumerate(places.votes()):
        title, name = sheet.score_titles[index], grid.header.argument(grid.roles.scores[index])
        low, high = (f"--score {shlex.quote(f'{name}:{way}')}" for way in ("low", "high"))
        way: Direction | None
        if wanted.scores and (way := wanted.scores[index][1]):
            reason = "you asked"
        elif board:
            way = board.order[index] if isinstance(board.order, tuple) else board.order
            reason = "that is the board's rule"
        else:
            way, reason = _weigh(sheet, grid, index, places, votes)
            if len(sheet.scores) == 1:
                turn = f"; {low if way == 'high' else high} turns that round"
        if way is None:
            other = f"; {grid.header.listed()}" * grid.roles.guessed_score
            raise InvalidInput(f"say which way {title} runs with {low} or {high}: {reason}{other}")
        sheet.order.append(way)
        clauses.append(f"the {way}est {title}{'' if index else ' wins'}, as {reason}")
    sheet.remarks.append("; then ".join(clauses) + turn)
    if sheet.clocked[0] and sheet.order[0] == "low" and not places.firsts and 0 in sheet.scores[0]:
        line = sheet.lines[sheet.scores[0].index(0)]
        sheet.remarks.append(f"{sheet.unit} {line}: a time of 0 counts; for a non-finish write DNF")
    if places.sections and wanted.update != "add":  # A total is not what the rows were placed by.
        _compare(sheet, grid, places, wanted.ties)


def _weigh(sheet: Sheet, grid: Grid, index: int, places: _Places, votes: Votes) -> Verdict:
    """The places come first, then what the column holds and is called, then the rows' order."""
    column = grid.roles.scores[index]
    name, cells = folded(grid.header.names[column]), grid.cells[column][:LOOKED_AT]
    if column == grid.roles.place or re.fullmatch(PLACE_NAME, name):
        return "low", "it holds places"
    may_be_low = re.search(rf"\b({LOW_WINS})\b", name)
    may_be_high = re.search(r"score|points|\bpts", name)
    usual: Direction | None = None
    if sheet.clocked[index]:
        usual, reason = "low", "it holds times"
    elif any(map(is_even_par, cells)):
        usual, reason = "low", "it counts from par"
    elif re.fullmatch(LOW_WINS, name) or (may_be_high and not may_be_low):
        usual, reason = "low" if may_be_low else "high", "its name suggests"

    leaning: Direction = "low" if votes["low"] > votes["high"] else "high"
    if votes["low"] != votes["high"]:
        # To overrule the rest, places must be beyond doubt: "rank" can also be a player's level.
        if usual not in (None, leaning) and (
            votes[leaning] < votes.total() or not places.has_first
        ):
            return None, f"the places in {places.title} favour the {leaning}est"
        if votes[leaning] >= CLEAR_SHARE * votes.total():
            return leaning, f"the places in {places.title} show"

    steps = [a < b for a, b in pairwise(sheet.scores[index][:LOOKED_AT]) if a != b]
    if not index and usual != "low" and sum(steps) > CLEAR_SHARE * len(steps):
        # Any short list of scores may rise. One that is numbered, or counts from par, is a result.
        is_label = 0 in grid.roles.columns or 0 in grid.header.matching(".*id")
        numbered = not is_label and 1 in map(place_of, grid.header.cells(0)[:3])
        signed = any(str(cell).startswith("+") for cell in cells)
        if numbered or (len(steps) > 1 and (signed or not usual)):
            return None, "the file lists the lowest first"
        if len(steps) > 1:
            reason += ", though the file lists the lowest first"
    if usual:
        return usual, reason
    if votes:
        return None, f"the places in {places.title} do not follow it"
    if may_be_low:
        return None, "its name leaves that open"
    return "high", "nothing in the file says otherwise"


def _compare(sheet: Sheet, grid: Grid, places: _Places, ties: Ties | None) -> None:
    def row(index: int) -> str:
        return f"{shown(sheet.keys[index])} ({sheet.unit} {sheet.lines[index]})"

    upsets, changes_winner = places.upsets(ties)
    if upsets:
        better, worse = upsets[0]
        more = f", and differs in {len(upsets) - 1:,} more" * (len(upsets) > 1)
        conflict = f"the file's {places.title} puts {row(better)} ahead of {row(worse)}{more}"
        if changes_winner and grid.roles.guessed_score:
            raise InvalidInput(
                f"{conflict}, which {sheet.score_titles[0]} does not; "
                f"say which column to use with --score COL; {grid.header.listed()}"
            )
        sheet.remarks.append(f"unlike this ranking, {conflict}")
    score = sheet.scores[0]
    again = [each for each in places.firsts if score[each] != score[places.firsts[0]]]
    if again and not sheet.segments:
        sheet.remarks.append(
            f"the file's {places.title} also has {row(again[0])} first, but all rows are ranked "
            "together; --segment COL ranks groups apart"
        )
