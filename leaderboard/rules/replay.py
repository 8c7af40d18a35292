"""Folds the pages of a player's history into a row. backends/history.py says what a page is.

Beside the lines of submits, a page may have these. A voided line starts with "!".

    "m", data            an amendment of the data
    "x", fields          the row became this by other means, as by `remove`
    "g", segments        those that the row had when a void took it off the board
    "e", step            the steps before this had expired, under a window that has since grown
    "t"                  what the clock read for the next line, whose stamp is in a later step
    "u", order, update   those that the board had, until an alter converted the row
    "k", mark            the CLEARED mark at a void, which may leave no row for `clear` to take
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from leaderboard.rules import policy
from leaderboard.rules.refitting import refit
from leaderboard.rules.rows import SCORE, STEPS, Row, segments_of
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key, to_json, tupled

_POLICIES = {name[0]: name for name in ("best", "replace", "add", policy.SET, policy.CORRECT)}


@dataclass(slots=True)
class Line:
    voided: bool
    came: int
    kind: str
    fields: list[Any]

    def __str__(self) -> str:
        return "!" * self.voided + to_json([self.came, self.kind, *self.fields])[1:-1] + "\n"

    def submit(self) -> list[Any]:
        """Its score, at, token, data and only."""
        return [*self.fields, None, None, None, None][:5]


class Page:
    def __init__(self, item: str, value: Any) -> None:
        self.item = item
        self.period = item.rpartition("#")[0]
        self.number, self.base, text = value
        self.lines = []
        for line in text.split("\n")[:-1]:
            came, kind, *fields = json.loads(f"[{line.removeprefix('!')}]")
            self.lines.append(Line(line.startswith("!"), came, kind, fields))

    def value(self) -> Any:
        return self.number, self.base, "".join(map(str, self.lines))


class Replay:
    """Folds one period's pages into a row."""

    def __init__(
        self, rules: Rules, key: Key, pages: list[Page], now: int, cleared: str | None
    ) -> None:
        self._rules = rules
        self._key = key
        self._pages = pages
        self._lines = [line for page in pages for line in page.lines]
        self._now = now
        self._cleared = cleared

    def account_for(self, present: Row | None) -> None:
        """Write down whatever else has changed the row, so that a void does not undo that too."""
        for line in self._lines:
            if line.kind == "k" and self._cleared not in (None, *line.fields):
                line.kind, line.fields = "x", [None]
        for page, rules, row, later in self._walk(rebase=False):
            time = later.lines[0].came if later else self._now
            actual = self._base(rules, later) if later else present
            wanted = _essence(rules, actual, time)
            if _essence(rules, row, time) == wanted:
                continue
            if actual and rules.window:  # Unlike "x", this leaves the submits before it voidable.
                line = Line(False, time, "e", [actual[STEPS][0][0]])
                if _essence(rules, self._after(rules, row, line, time), time) == wanted:
                    page.lines.append(line)
                    continue
            page.lines.append(Line(False, time, "x", [actual and rules.layout.fields(actual)]))

    def anew(self, present: Row | None) -> Row | None:
        """The row that the lines now give, with the segments that it has or last had."""
        layout = self._rules.layout
        *_, (last, _, row, _) = self._walk(rebase=True)
        row = _retired(self._rules, row, self._now)
        kept = [line.fields[0] for line in self._lines if line.kind == "g"]
        segments = shelved = kept[-1] if kept else {}
        if present:
            segments = dict(zip(layout.segment_names, segments_of(present), strict=False))
            if not row and segments != shelved:
                last.lines.append(Line(False, self._now, "g", [segments]))
        if last.lines[-1].kind != "k":
            last.lines.append(Line(False, self._now, "k", [self._cleared]))
        if not row:
            return None
        score, at, data, _, only_zeros, steps = layout.fields(row)
        values = tuple(segments.get(name, "") for name in layout.segment_names)
        return layout.row(
            self._key, score, at, data, values if any(values) else (), only_zeros, steps
        )

    def _base(self, rules: Rules, page: Page) -> Row | None:
        return rules.layout.row(self._key, *page.base) if page.base else None

    def _turned(self, order: Any, update: str) -> Rules:
        return self._rules.altered(
            {"order": order, "update": update, "teams": None, "team_best": None}
        )

    def _walk(self, rebase: bool) -> Iterator[tuple[Page, Rules, Row | None, Page | None]]:
        """Each page, the rules and row after it, and the next; which `rebase` starts from those."""
        turns = (self._turned(*line.fields) for line in self._lines if line.kind == "u")
        rules = next(turns, self._rules)
        for page, later in zip(self._pages, [*self._pages[1:], None], strict=True):
            row, clock = self._base(rules, page), None
            for line in page.lines:
                now, clock = clock or line.came, line.came if line.kind == "t" else None
                if line.kind == "u":
                    row, before, rules = _retired(rules, row, now), rules, next(turns, self._rules)
                    row = row and refit(before, rules, [row])[0]
                elif not line.voided:
                    row = self._after(rules, _retired(rules, row, now), line, now)
            if later and rebase:
                later.base = row and rules.layout.fields(row)
            yield page, rules, row, later

    def _after(self, rules: Rules, row: Row | None, line: Line, now: int) -> Row | None:
        layout = rules.layout
        if line.kind == "x":
            return line.fields[0] and layout.row(self._key, *tupled(line.fields[0]))
        if line.kind == "m":
            return row and policy.amend(
                layout, rules.update, row, policy.Options(data=line.fields[0])
            )
        if line.kind == "e":
            return row and policy.retire(layout, rules.update, row, line.fields[0])
        if line.kind in "gkt":
            return row
        score, at, _, data, only = line.submit()
        options = policy.Options(_POLICIES[line.kind], at, data, None, only)
        score = layout.sort_score(score)
        return policy.merge(layout, rules.update, row, self._key, score, options, line.came, now)


def _retired(rules: Rules, row: Row | None, now: int) -> Row | None:
    if row and rules.window and row[STEPS][0][0] < (oldest := rules.layout.oldest_step(now)):
        return policy.retire(rules.layout, rules.update, row, oldest)
    return row


def _essence(rules: Rules, row: Row | None, now: int) -> object:
    """What a replay decides. A window's sum may differ in its last digit, but its steps cannot."""
    if not (row := _retired(rules, row, now)):
        return None
    _, at, data, _, only_zeros, steps = rules.layout.fields(row)
    return data, steps or (row[SCORE], at, only_zeros)
