"""The ranking that the file itself gives in its column of places."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from leaderboard.cli.sheets.errors import convert_all
from leaderboard.cli.sheets.grid import Grid
from leaderboard.cli.sheets.places import place_of
from leaderboard.cli.sheets.sheet import Sheet
from leaderboard.rules.keywords import Direction, Ties
from leaderboard.rules.values import Number

# Each two rows with neighbouring places vote for a direction. Two that share a place though their
# scores differ vote None.
Votes = Counter[Direction | None]

CLEAR_SHARE = 0.8  # Of the votes, to decide. So a penalty or a play-off cannot reverse a column.
UNPLACED = math.inf


class FileRanking:
    """The rows by their places. Where places start again at 1, as in heats, a section begins."""

    def __init__(self, grid: Grid, scores: list[Sequence[Number]]) -> None:
        column, score = grid.roles.place, scores[0]
        self.grid, self.scores = grid, scores
        self.title = "" if column is None else grid.header.title(column)
        self.written = [] if column is None else convert_all(grid.cells[column], place_of)
        places: list[float] = []
        for row, place in enumerate(self.written):
            if place or (place == 0 and not (row and places[0])):  # Some files count from 0.
                places.append(place)
            else:  # Chess leaves a tie's place blank.
                places.append(places[-1] if row and score[row] == score[row - 1] else UNPLACED)
        self.places = places
        self.winners = [row for row, place in enumerate(places) if place == 1]
        # The winner's row may have been skipped, but the header's sample still has it.
        sampled = [] if column is None else grid.header.cells(column)
        self.has_winner = bool(self.winners) or 1 in map(place_of, sampled)
        self.other_winners = [row for row in self.winners if score[row] != score[self.winners[0]]]
        # Where nobody is first, the rows without a place may hold medals.
        rows = [row for row, place in enumerate(places) if self.winners or place != UNPLACED]
        if grid.roles.part is not None:
            sections = self._by_part(rows, grid.roles.part)
        else:
            sections = self._split(rows) if self.other_winners else [rows] * bool(rows)
        is_grouped = grid.roles.segments or grid.roles.part is not None
        # If heats are listed by lane and not by place, nothing shows where one ends.
        self.sections_unclear = bool(self.other_winners and not is_grouped) and any(
            places[each[0]] > 1 for each in sections if places[each[0]] != UNPLACED
        )
        self.sections = [sorted(each, key=places.__getitem__) for each in sections]
        self.votes = self._count_votes()

    def _by_part(self, rows: list[int], part: int) -> list[list[int]]:
        columns = [self.grid.cells[each] for each in (part, *self.grid.roles.segments.values())]
        sections = defaultdict(list)
        for row in rows:
            sections[tuple(cells[row] for cells in columns)].append(row)
        return list(sections.values())

    def _split(self, rows: list[int]) -> list[list[int]]:
        places, score = self.places, self.scores[0]
        if places[-1] == 1 != places[0]:
            rows.reverse()
        segments = [self.grid.cells[column] for column in self.grid.roles.segments.values()]
        sections, start = defaultdict(list), -1
        for above, row in pairwise([rows[0], *rows]):
            if places[row] == 1 and (places[above] != 1 or score[above] != score[row]):
                start = row
            sections[start, *(cells[row] for cells in segments)].append(row)
        return list(sections.values())

    def _neighbours(self) -> Iterator[tuple[int, int]]:
        return (pair for rows in self.sections for pair in pairwise(rows))

    def _count_votes(self) -> list[Votes]:
        """The votes on each score column. A pair votes on the first in which it differs."""
        tallies: list[Votes] = [Counter() for _ in self.scores]
        for better, worse in self._neighbours():
            for score, votes in zip(self.scores, tallies, strict=True):
                if score[better] != score[worse] and self.places[worse] != UNPLACED:
                    if self.places[better] != self.places[worse]:
                        votes["low" if score[better] < score[worse] else "high"] += 1
                    elif votes is tallies[0]:
                        votes[None] += 1
                    break
        return tallies

    def direction_of(self, index: int) -> Direction | None:
        votes = self.votes[index]
        direction: Direction = "low" if votes["low"] > votes["high"] else "high"
        is_clear = (
            votes and votes[direction] >= CLEAR_SHARE * votes.total() and not self.sections_unclear
        )
        return direction if is_clear else None

    def skip_non_competitors(self) -> bool:
        """A row with no place, but a score that would have earned one, was not in the contest."""
        places, score, direction = self.places, self.scores[0], self.direction_of(0)
        skipped = {}
        for rows in self.sections if direction and UNPLACED in places else ():
            placed = {score[row] for row in rows if places[row] != UNPLACED}
            low, high = min(placed, default=math.inf), max(placed, default=-math.inf)
            for row in rows:
                beats = score[row] < high if direction == "low" else score[row] > low
                # A place of 0 may be the first of a file that counts from it.
                if (
                    beats
                    and score[row] not in placed
                    and not (self.written[row] == 0 != score[row])
                ):
                    skipped[row] = f"has no place in {self.title}; --place none ranks it"
        return self.grid.skip(skipped)

    def sort_ties_by_place(self) -> bool:
        """The earlier row wins a tie, so after a play-off the rows need the places' order."""
        if not self.winners or self.other_winners or (self.votes[0] and not self.direction_of(0)):
            return False
        rows, score = self.sections[0], self.scores[0]
        is_unsorted = any(a > b and score[a] == score[b] for a, b in pairwise(rows))
        if is_unsorted:
            self.grid.keep(rows)
        return is_unsorted

    def disagreements(self, sheet: Sheet, ties: Ties | None) -> tuple[list[tuple[int, int]], bool]:
        """Pairs of rows that we rank the other way round, and whether that changes a winner."""
        places = self.places
        rows = list(range(len(places)))
        if ties == "key" or sheet.times:
            rows.sort(key=(sheet.keys if ties == "key" else sheet.times or ()).__getitem__)
        if ties == "latest":
            rows.reverse()
        for direction, score in zip(reversed(sheet.order), reversed(sheet.scores), strict=True):
            rows.sort(key=score.__getitem__, reverse=direction == "high")
        ranks = dict(zip(rows, range(len(rows)), strict=True))

        def reversed_in(pairs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
            return [(a, b) for a, b in pairs if places[a] < places[b] and ranks[a] > ranks[b]]

        at_top = reversed_in((each[0], min(each, key=ranks.__getitem__)) for each in self.sections)
        return at_top or reversed_in(self._neighbours()), bool(at_top)
