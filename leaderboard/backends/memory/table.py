"""One table of rows: the dict that is the truth, and the rankings derived from it."""

from collections import defaultdict

from leaderboard.backends.contract import FOREVER, PeriodState, Segment
from leaderboard.backends.memory import disposal
from leaderboard.backends.memory.keymap import KeyMap
from leaderboard.backends.memory.ranking import RANKINGS, Ranking
from leaderboard.rules.rows import SEGMENTS, STEPS, Row, segments_of, steps_of
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key

Ranks = tuple[int | None, int | None]  # before and after


class Table:
    __slots__ = (
        "_kind",
        "board_name",
        "concealed",
        "discarded",
        "due",
        "hidden",
        "main",
        "next_due",
        "rows",
        "rules",
        "segments",
        "state",
    )

    def __init__(
        self,
        board_name: str,
        rules: Rules,
        state: PeriodState,
        hidden: set[Key],
        rows: dict[Key, Row] | None = None,
    ) -> None:
        self.discarded = False  # Cleared, dropped or expired, in a store that lives on.
        self.board_name = board_name
        self.rules = rules
        self.state = state
        self.hidden = hidden  # The board's own set, shared by its periods.
        self.rows: KeyMap[Key, Row] = KeyMap(rows)
        self._kind = RANKINGS[rules.ranks]
        self.rebuild(list(rows.values()) if rows else [])

    def __del__(self) -> None:
        if getattr(self, "discarded", False) and len(self.rows) > disposal.LARGE:
            indexes = [ranking.index for ranking in (self.main, *self.segments.values())]
            sublists = [rows for index in indexes for rows in index.sublists]
            disposal.free_gradually([*sublists, *self.rows.shards, *self.due.values()])

    def rebuild(self, rows: list[Row]) -> None:
        """Derive everything else from the dict's `rows`."""
        self.due: dict[int, set[Key]] = {}  # A rolling board's players, by their oldest step.
        self.next_due = FOREVER
        if self.rules.window:
            for row in rows:
                self._requeue(row[2], None, row[STEPS][0][0])
        self.concealed: dict[Key, Row] = {}  # The rows of hidden players.
        if self.hidden:
            self.concealed = {row[2]: row for row in rows if row[2] in self.hidden}
            rows = [row for row in rows if row[2] not in self.hidden]
        self.main = self._kind(rows)
        members: defaultdict[Segment, list[Row]] = defaultdict(list)
        if self.rules.segments:
            for row in rows:
                for segment in _segments(row):
                    members[segment].append(row)
        self.segments = {segment: self._kind(found) for segment, found in members.items()}

    def ranking(self, segment: Segment) -> Ranking | None:
        return self.main if segment is None else self.segments.get(segment)

    def rank(self, row: Row | None) -> int | None:
        return None if row is None or row[2] in self.hidden else self.main.rank(row)

    def put_row(self, key: Key, new: Row | None) -> Ranks:
        """Replace, add or remove a player's row."""
        old = self.rows.get(key)
        self.rows.put(key, new)
        if self.rules.window:
            self._requeue(key, _oldest_step(old), _oldest_step(new))
        return self.unlist(old) if old else None, self.enlist(new) if new else None

    def enlist(self, row: Row) -> int | None:
        if row[2] in self.hidden:
            self.concealed[row[2]] = row
            return None
        if len(row) > SEGMENTS and row[SEGMENTS]:
            for segment in _segments(row):
                if segment not in self.segments:
                    self.segments[segment] = self._kind()
                self.segments[segment].add(row)
        return self.main.add(row)

    def unlist(self, row: Row) -> int | None:
        if row[2] in self.concealed:
            del self.concealed[row[2]]
            return None
        if len(row) > SEGMENTS and row[SEGMENTS]:
            for segment in _segments(row):
                ranking = self.segments[segment]
                ranking.remove(row)
                if not ranking.index:
                    del self.segments[segment]
        return self.main.remove(row)

    def _requeue(self, key: Key, old_step: int | None, new_step: int | None) -> None:
        if old_step == new_step:
            return
        if new_step is not None:
            self.due.setdefault(new_step, set()).add(key)
            self.next_due = min(self.next_due, new_step)
        if old_step is not None:
            self.due[old_step].remove(key)
            if not self.due[old_step]:
                del self.due[old_step]
                self.next_due = min(self.due, default=FOREVER)

    def check(self) -> None:
        """Assert that what is derived agrees with the dict; for tests."""
        rows = {row[2]: row for row in self.rows.values()}
        fresh = Table(self.board_name, self.rules, self.state, self.hidden, rows)
        assert (self.due, self.next_due) == (fresh.due, fresh.next_due)
        assert self.concealed == fresh.concealed
        assert self.segments.keys() == fresh.segments.keys()
        for kept, built in [
            (self.main, fresh.main),
            *((ranking, fresh.segments[segment]) for segment, ranking in self.segments.items()),
        ]:
            kept.index.check()
            assert list(kept.index) == list(built.index)
            assert all(kept.rank(row) == built.rank(row) for row in kept.index)


def _segments(row: Row) -> list[Segment]:
    return [segment for segment in enumerate(segments_of(row)) if segment[1]]


def _oldest_step(row: Row | None) -> int | None:
    return steps_of(row)[0][0] if row else None
