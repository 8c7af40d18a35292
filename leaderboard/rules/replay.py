"""Folds the pages of a player's history into a row. backends/history.py says what a page is.

Beside the lines of submits, a page may have these. A voided line starts with "!".

    "m", data        an amendment of the data
    "x", fields      the row became this by other means, as by `remove`
    "g", segments    those that the row had when a void took it off the board
    "e", step        the steps before this had expired, under a window that has since grown
    "t"              what the clock read for the next line, whose stamp is in a later step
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
        self.number, self.negated, self.base, text = value
        self.lines = []
        for line in text.split("\n")[:-1]:
            came, kind, *fields = json.loads(f"[{line.removeprefix('!')}]")
            self.lines.append(Line(line.startswith("!"), came, kind, fields))

    def rules(self, present: Rules) -> Rules:
        """The board's rules with the order and the policy that it had at the first line."""
        if first := next((line for line in self.lines if line.kind in "bra"), None):
            present = _under(present, first)
        if self.negated == present.layout.negated:
            return present
        order = [
            "high" if self.negated >> n & 1 else "low" for n in range(len(present.layout.signs))
        ]
        changes = {"order": order[0] if present.layout.scalar else order}
        return present.altered(changes | {"teams": None, "team_best": None})

    def value(self) -> Any:
        return self.number, self.negated, self.base, "".join(map(str, self.lines))


class Replay:
    """Folds one period's pages into a row."""

    def __init__(self, rules: Rules, key: Key, pages: list[Page], now: int) -> None:
        self._rules = rules
        self._key = key
        self._pages = pages
        self._now = now

    def account_for(self, present: Row | None) -> None:
        """Write down whatever else has changed the row, so that a void does not undo that too."""
        for page, rules, row, later in self._walk(rebase=False):
            time = later.lines[0].came if later else self._now
            next_rules = later.rules(self._rules) if later else self._rules
            actual = self._base(later) if later else present
            wanted = _essence(next_rules, actual, time)
            if _essence(next_rules, _converted(rules, next_rules, row, time), time) == wanted:
                continue
            if actual and rules.window:  # Unlike "x", this leaves the submits before it voidable.
                line = Line(False, time, "e", [actual[STEPS][0][0]])
                row = _converted(rules, next_rules, self._after(rules, row, line, time), time)
                if _essence(next_rules, row, time) == wanted:
                    page.lines.append(line)
                    continue
            actual = _converted(next_rules, rules, actual, time)
            page.lines.append(Line(False, time, "x", [actual and rules.layout.fields(actual)]))

    def anew(self, present: Row | None) -> Row | None:
        """The row that the lines now give, with the segments that it has or last had."""
        rules, layout = self._rules, self._rules.layout
        *_, (last, last_rules, row, _) = self._walk(rebase=True)
        row = _retired(rules, _converted(last_rules, rules, row, self._now), self._now)
        kept = [line.fields[0] for page in self._pages for line in page.lines if line.kind == "g"]
        segments = shelved = kept[-1] if kept else {}
        if present:
            segments = dict(zip(layout.segment_names, segments_of(present), strict=False))
            if not row and segments != shelved:
                last.lines.append(Line(False, self._now, "g", [segments]))
        if not row:
            return None
        score, at, data, _, only_zeros, steps = layout.fields(row)
        values = tuple(segments.get(name, "") for name in layout.segment_names)
        return layout.row(
            self._key, score, at, data, values if any(values) else (), only_zeros, steps
        )

    def _base(self, page: Page) -> Row | None:
        return page.rules(self._rules).layout.row(self._key, *page.base) if page.base else None

    def _walk(self, rebase: bool) -> Iterator[tuple[Page, Rules, Row | None, Page | None]]:
        """Each page, the rules and row after it, and the next; which `rebase` starts from those."""
        for page, later in zip(self._pages, [*self._pages[1:], None], strict=True):
            rules, row, clock = page.rules(self._rules), self._base(page), None
            for line in page.lines:
                now, clock = clock or line.came, line.came if line.kind == "t" else None
                before, rules = rules, _under(rules, line)
                row = _converted(before, rules, row, now)
                if not line.voided:
                    row = self._after(rules, _retired(rules, row, now), line, now)
            if later and rebase:
                next_rules = later.rules(self._rules)
                base = _converted(rules, next_rules, row, later.lines[0].came)
                later.base = base and next_rules.layout.fields(base)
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
        if line.kind in "gt":
            return row
        score, at, _, data, only = line.submit()
        options = policy.Options(_POLICIES[line.kind], at, data, None, only)
        score = layout.sort_score(score)
        return policy.merge(layout, rules.update, row, self._key, score, options, line.came, now)


def _under(rules: Rules, line: Line) -> Rules:
    """A rolling board takes no policy but its own, so a submit shows which that was."""
    if rules.window and line.kind in "bra" and line.kind != rules.update[0]:
        return rules.altered({"update": _POLICIES[line.kind]})
    return rules


def _converted(old: Rules, new: Rules, row: Row | None, now: int) -> Row | None:
    if (old.order, old.update) == (new.order, new.update):
        return row
    row = _retired(old, row, now)
    return row and refit(old, new, [row])[0]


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
