"""Folds the pages of a player's history into a row. backends/history.py says what a page is.

Beside the lines of submits, a page may have these. A voided line starts with "!".

    "m", data        an amendment of the data
    "x", fields      the row became this by other means, as by `remove`
    "g", segments    those that the row had when a void took it off the board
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
        """The board's rules with the order that it had then."""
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
        for page, row, later in self._walk(rebase=False):
            rules, time = page.rules(self._rules), later.lines[0].came if later else self._now
            actual = self._base(later) if later else present
            actual = _converted(later.rules(self._rules) if later else self._rules, rules, actual)
            if _essence(rules, row, time) != _essence(rules, actual, time):
                page.lines.append(Line(False, time, "x", [actual and rules.layout.fields(actual)]))

    def anew(self, present: Row | None) -> Row | None:
        """The row that the lines now give, with the segments that it has or last had."""
        rules, layout = self._rules, self._rules.layout
        *_, (last, row, _) = self._walk(rebase=True)
        row = _retired(rules, _converted(last.rules(rules), rules, row), self._now)
        if present:
            segments = dict(zip(layout.segment_names, segments_of(present), strict=False))
            if not row and layout.segment_names:
                last.lines.append(Line(False, self._now, "g", [segments]))
        else:
            kept = [
                line.fields[0] for page in self._pages for line in page.lines if line.kind == "g"
            ]
            segments = kept[-1] if kept else {}
        if not row:
            return None
        score, at, data, _, only_zeros, steps = layout.fields(row)
        values = tuple(segments.get(name, "") for name in layout.segment_names)
        return layout.row(
            self._key, score, at, data, values if any(values) else (), only_zeros, steps
        )

    def _base(self, page: Page) -> Row | None:
        return page.rules(self._rules).layout.row(self._key, *page.base) if page.base else None

    def _walk(self, rebase: bool) -> Iterator[tuple[Page, Row | None, Page | None]]:
        """Each page, the row after it, and the next page; which with `rebase` starts from that."""
        for page, later in zip(self._pages, [*self._pages[1:], None], strict=True):
            rules, row = page.rules(self._rules), self._base(page)
            for line in page.lines:
                row = (
                    row
                    if line.voided
                    else self._after(rules, _retired(rules, row, line.came), line)
                )
            if later and rebase:
                base = _converted(rules, later.rules(self._rules), row)
                later.base = base and later.rules(self._rules).layout.fields(base)
            yield page, row, later

    def _after(self, rules: Rules, row: Row | None, line: Line) -> Row | None:
        layout = rules.layout
        if line.kind == "x":
            return line.fields[0] and layout.row(self._key, *tupled(line.fields[0]))
        if line.kind == "m":
            return row and policy.amend(
                layout, rules.update, row, policy.Options(data=line.fields[0])
            )
        if line.kind == "g":
            return row
        score, at, _, data, only = line.submit()
        options = policy.Options(_POLICIES[line.kind], at, data, None, only)
        score = layout.sort_score(score)
        return policy.merge(
            layout, rules.update, row, self._key, score, options, line.came, line.came
        )


def _converted(old: Rules, new: Rules, row: Row | None) -> Row | None:
    return refit(old, new, [row])[0] if row and old.order != new.order else row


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
