"""Plays a player's history again, to find their row with some submits voided or restored."""

from collections.abc import Callable, Sequence
from copy import copy
from itertools import takewhile
from typing import Any, NamedTuple, Self

from leaderboard.rules import parts, policy
from leaderboard.rules.alter import as_earlier, convert_rows
from leaderboard.rules.history import (
    AMENDED,
    CLEAR_MARK_WAS,
    CLOCK_READ,
    PART_REMOVED,
    POLICIES,
    ROW_BECAME,
    RULES_WERE,
    SEGMENTS_WERE,
    STEPS_EXPIRED,
    HistoryPage,
    Line,
)
from leaderboard.rules.rows import DATA, KEY, SCORE, STEPS, Row, Step, segments_of
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import MICROSECOND
from leaderboard.rules.values import Key, tupled

LEAVES_THE_ROW = {SEGMENTS_WERE, CLEAR_MARK_WAS, CLOCK_READ}
DROPS_EXPIRED_STEPS = {ROW_BECAME, RULES_WERE, STEPS_EXPIRED, policy.SET[0], policy.CORRECT[0]}

Choice = Callable[[HistoryPage, int, Line], bool]  # Whether the line at an index is meant.


class Past(NamedTuple):
    """What a replay has to know beside the lines."""

    rules: Sequence[Sequence[Any]]  # The fields of each RULES_WERE line, oldest first.
    windows: Sequence[tuple[int, int]]  # Until when the board had which window, oldest first.
    clear_mark: str | None


class Fold:
    """One row as its lines go by, under the rules of their time.

    As a store does, it sets expired steps aside, in case a later line's clock is further back.
    """

    def __init__(self, present: Rules, key: Key, past: Past) -> None:
        self.row: Row | None = None
        self._present = present
        self._key = key
        self._earlier_rules = past.rules
        self._earlier_windows = past.windows
        self._expired: list[Step] = []
        self._last_data = ""
        self._clock: int | None = None
        self.rules = self._rules_now()

    def copy(self) -> Self:
        twin = copy(self)
        twin._expired = self._expired.copy()
        return twin

    def _rules_now(self) -> Rules:
        changes: dict[str, Any] = {}
        if self._earlier_rules:
            order, update = self._earlier_rules[0]
            changes = as_earlier(self._present, order) | {"update": update}
        if self._earlier_windows:
            _, window = self._earlier_windows[0]
            changes["window"] = window * MICROSECOND
        return self._present.altered(changes) if changes else self._present

    def row_of(self, fields: Any) -> Row | None:
        return self.rules.layout.row(self._key, *tupled(fields)) if fields else None

    def play(self, page: HistoryPage, until: int, is_last: bool) -> None:
        self._advance(page.lines[0].came)
        self.row = self.row_of(page.base)
        for line in page.lines:
            self.take(line)
        self._advance(until, to_present=is_last)

    def _advance(self, now: int, to_present: bool = False) -> None:
        while self._earlier_windows:
            until, _ = self._earlier_windows[0]
            if until >= now and not to_present:
                break
            self._slide(self.rules.layout.oldest_step(until))
            self._earlier_windows = self._earlier_windows[1:]
            self.rules, self._expired = self._rules_now(), []
        if self.rules.window:
            self._slide(self.rules.layout.oldest_step(now))

    def _slide(self, oldest: int) -> None:
        if self._expired and self._expired[-1][0] >= oldest:
            self.row, self._expired = self.stored_row(), []
        if (row := self.row) and row[STEPS][0][0] < oldest:
            self._expired += takewhile(lambda step: step[0] < oldest, row[STEPS])
            self._last_data = row[DATA]
            self.row = policy.retire(self.rules.layout, self.rules.update, row, oldest)

    def stored_row(self) -> Row | None:
        """The row with the steps that were set aside."""
        layout, update, steps = self.rules.layout, self.rules.update, tuple(self._expired)
        if self.row or not steps:
            return self.row and policy.unretire(layout, update, self.row, steps)
        score, at, only_zeros, data = policy.fold_steps(update, steps, self._last_data)
        return layout.row(self._key, score, at, data, (), only_zeros, steps)

    def take(self, line: Line) -> None:
        now = self._clock or line.came
        self._clock = line.came if line.kind == CLOCK_READ else None
        if line.voided or line.kind in LEAVES_THE_ROW:
            return
        self._advance(now)
        rules, layout, row = self.rules, self.rules.layout, self.row
        if line.kind in POLICIES:
            sent = line.submit()
            options = policy.Options(
                POLICIES[line.kind], sent.at, sent.data, only=sent.only, part=sent.part
            )
            score = layout.sort_score(sent.score)
            self.row = parts.merge_for(layout)(
                layout, rules.update, row, self._key, score, options, line.came, now
            )
        elif line.kind == ROW_BECAME:
            self.row = self.row_of(line.fields[0])
        elif line.kind == PART_REMOVED:
            self.row = parts.without(layout, row, line.fields[0])
        elif line.kind == RULES_WERE:
            self._earlier_rules = self._earlier_rules[1:]
            self.rules = self._rules_now()
            self.row = row and convert_rows(rules, self.rules, [row])[0]
        elif line.kind == STEPS_EXPIRED:
            self.row = row and policy.retire(layout, rules.update, row, line.fields[0])
        elif line.kind == AMENDED:
            options = policy.Options(data=line.fields[0])
            self.row = row and policy.amend(layout, rules.update, row, options)
        replaced = POLICIES.get(line.kind) == "replace" and self.row is not row
        if replaced or line.kind in DROPS_EXPIRED_STEPS:
            self._expired = []

    def explain(self, actual: Row | None, now: int) -> list[Line]:
        """The line, if one is needed, after which the fold has the `actual` row."""
        layout, candidates = self.rules.layout, []
        if actual and layout.step:
            actual = policy.retire(layout, self.rules.update, actual, layout.oldest_step(now))
        if self._agrees_with(actual):
            return []
        if actual and layout.step:  # Tried first, as it leaves the earlier submits voidable.
            candidates.append(Line(now, STEPS_EXPIRED, [actual[STEPS][0][0]]))
        candidates.append(Line(now, ROW_BECAME, [actual and layout.fields(actual)]))
        for line in candidates:
            self.take(line)
            if self._agrees_with(actual):
                return [line]
        return []

    def _agrees_with(self, other: Row | None) -> bool:
        """Segments aside. A window is compared by its steps, as their sum may be a digit off."""

        def essence(row: Row) -> object:
            _, at, data, _, only_zeros, steps = self.rules.layout.fields(row)
            return data, steps or (row[SCORE], at, only_zeros)

        return (self.row and essence(self.row)) == (other and essence(other))


class Replay:
    """Takes one period's pages in order, and edits them so that the chosen submits are `voided`.

    A full page never gains a line. So a void that clashes with a new submit keeps a replay of the
    full pages, and plays only the open one again, on a copy.
    """

    def __init__(self, rules: Rules, key: Key, past: Past, chosen: Choice, voided: bool) -> None:
        self.newest_chosen: int | None = None  # When that line came.
        self.is_exact = True  # No row that the lines do not explain may hold a chosen submit.
        self._rules = rules
        self._clear_mark = past.clear_mark
        self._chosen = chosen
        self._voided = voided
        self._actual = Fold(rules, key, past)
        self._revised: Fold | None = None  # From the first page with a chosen line on.
        self._segments: dict[str, str] = {}
        self._voided_lines: list[Line] = []  # Since the row was last removed.

    def copy(self) -> Self:
        twin = copy(self)
        twin._actual = self._actual.copy()
        twin._voided_lines = self._voided_lines.copy()
        twin._revised = self._revised and self._revised.copy()
        return twin

    def take_full(self, page: HistoryPage, following: HistoryPage) -> bool:
        """Says whether the page was edited."""
        return self._take(page, following.lines[0].came, following, None)

    def take_last(self, page: HistoryPage, present: Row | None, now: int) -> None:
        self._take(page, now, None, present)
        names = self._rules.layout.segment_names
        if present:
            self._segments = dict(zip(names, segments_of(present), strict=False))
        if self._revised:
            while page.lines[-1].kind in (SEGMENTS_WERE, CLEAR_MARK_WAS) and len(page.lines) > 1:
                page.lines.pop()
            if names:
                page.lines.append(Line(now, SEGMENTS_WERE, [self._segments]))
            page.lines.append(Line(now, CLEAR_MARK_WAS, [self._clear_mark]))

    def _take(
        self, page: HistoryPage, until: int, following: HistoryPage | None, present: Row | None
    ) -> bool:
        edited = False
        for line in page.lines:
            if line.kind == CLEAR_MARK_WAS and self._clear_mark not in (None, *line.fields):
                line.kind, line.fields, edited = ROW_BECAME, [None], True
        chosen = {n for n, line in enumerate(page.lines) if self._chosen(page, n, line)}
        base = page.base
        if revised := self._revised:
            base = revised.row and revised.rules.layout.fields(revised.row)
        elif chosen:
            revised = self._revised = self._actual.copy()

        # Whatever else changed the row is written down first, so that the void does not undo it.
        self._actual.play(page, until, not following)
        actual = self._actual.row_of(following.base) if following else present
        page.lines += (explanation := self._actual.explain(actual, until))

        for index, line in enumerate(page.lines):
            self._follow_segments(line)
            if index in chosen:
                line.voided = self._voided
                self.newest_chosen = max(line.came, self.newest_chosen or line.came)
            elif line.kind == ROW_BECAME and self.newest_chosen is not None:
                self.is_exact = not line.fields[0]
        if revised:
            page.base = base
            revised.play(page, until, not following)
        return bool(edited or explanation or revised)

    def _follow_segments(self, line: Line) -> None:
        changes = None
        if line.kind == SEGMENTS_WERE:
            self._segments = line.fields[0]
        elif line.kind == PART_REMOVED and len(line.fields) > 1:
            self._segments = line.fields[1]
        elif line.kind == ROW_BECAME and not line.fields[0]:
            self._segments, self._voided_lines = {}, []
        elif line.kind == AMENDED and len(line.fields) > 1:
            changes = line.fields[1]
        elif self._rules.window and line.kind in POLICIES and self._is_live(line, line.came):
            changes = line.submit().segments
        if changes:
            self._segments = self._segments | changes
        if line.voided:
            self._voided_lines.append(line)

    def _is_live(self, line: Line, now: int) -> bool:
        """Whether a submit lies in the window, if there is one."""
        layout, at = self._rules.layout, line.submit().at
        when = line.came if at is None else at
        return not layout.step or when // layout.step >= layout.oldest_step(now)

    def segments(self) -> tuple[str, ...]:
        return tuple(self._segments.get(name, "") for name in self._rules.layout.segment_names)

    def keeps_segments(self, now: int) -> bool:
        """Whether a player without a row still has segments: a void of theirs can be undone."""
        oldest = now - self._rules.history_span
        return any(line.came > oldest and self._is_live(line, now) for line in self._voided_lines)

    def rows(self) -> tuple[Row | None, Row | None]:
        """The row after the last page: as readers see it, and with its expired steps."""
        fold, layout = self._revised or self._actual, self._rules.layout
        segments = self.segments() if any(self.segments()) else ()

        def with_segments(row: Row | None) -> Row | None:
            """Those in a page's base may be the segments of earlier rules."""
            if row is None:
                return None
            score, at, data, _, only_zeros, steps = layout.fields(row)
            if layout.counted_parts:  # So may its total.
                return parts.full_row(layout, row[KEY], data, segments, parts.parts_of(row))
            return layout.row(row[KEY], score, at, data, segments, only_zeros, steps)

        return with_segments(fold.row), with_segments(fold.stored_row())
