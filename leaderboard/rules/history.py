"""How a player's history is stored: pages of lines, one line for each submit.

A page belongs to one player and period. It has a number, the fields of the row before its first
line (its base), and the lines. So an old page can expire without being folded into anything, and a
void starts from the earliest page that is left. A page takes lines for half of `history` at most,
and its time is the end of that half. Twin: lua/history.lua.

A line is a JSON list without its brackets: when it came, its kind, and the kind's fields. The line
of a voided submit starts with "!". Where scores have parts, the rows here are full rows.
"""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from leaderboard.rules.policy import CORRECT, NO_OPTIONS, SET, Options
from leaderboard.rules.rows import Layout, Row, SortScore, steps_of
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import to_json

# A submit's kind is the first letter of its policy, and its fields are those of SubmitLine.
POLICIES = {name[0]: name for name in ("best", "replace", "add", SET, CORRECT)}
LISTED = POLICIES.keys() - {CORRECT[0]}  # The kinds that `history()` shows.

# The other kinds, with their fields.
AMENDED = "m"  # data, segment changes
ROW_BECAME = "x"  # the row's fields or None: it was changed by other means, such as `remove`
PART_REMOVED = "p"  # its name; if it was the last, also the row's segments, by name
SEGMENTS_WERE = "g"  # the row's segments at a void, by name
STEPS_EXPIRED = "e"  # a step: those before it were gone, though by the clock they were live
CLOCK_READ = "t"  # none: the next line's stamp is ahead of this time, in a later step
RULES_WERE = "u"  # order, update: the board's, until an alter converted the row
CLEAR_MARK_WAS = "k"  # the CLEARED record at a void, which may leave no row for `clear` to remove

FULL = 1000  # Characters. A page whose base has many steps takes more, to be worth them.

PageValue = tuple[int, Any, str]  # number, base, lines


class SubmitLine(NamedTuple):
    score: Any
    at: int | None = None
    token: str | None = None
    data: str | None = None
    only: str | None = None
    segments: dict[str, str] | None = None
    part: str | None = None


@dataclass(slots=True)
class Line:
    came: int
    kind: str
    fields: list[Any]
    voided: bool = False

    def __str__(self) -> str:
        return "!" * self.voided + to_json([self.came, self.kind, *self.fields])[1:-1] + "\n"

    def submit(self) -> SubmitLine:
        return SubmitLine(*self.fields)


def has_voided(value: PageValue) -> bool:
    _, _, text = value
    return text.startswith("!") or "\n!" in text


class HistoryPage:
    def __init__(self, item: str, value: PageValue) -> None:
        self.period = period_of(item)
        self.number, self.base, text = value
        texts = text.split("\n")[:-1]
        parsed = json.loads("[[" + "],[".join([each.removeprefix("!") for each in texts]) + "]]")
        self.lines = [
            Line(came, kind, fields, each.startswith("!"))
            for each, (came, kind, *fields) in zip(texts, parsed, strict=True)
        ]

    def value(self) -> PageValue:
        return self.number, self.base, "".join(map(str, self.lines))


def page_name(period: str, number: int | None = None) -> str:
    """The item of a full page, or without a number that of the open one, which takes new lines."""
    return f"{period}#" if number is None else f"{period}#{number}"


def period_of(item: str) -> str:
    return item.rpartition("#")[0]


def last_arrival(text: str) -> int:
    """When the last of some lines came, without parsing the others."""
    return int(text.rsplit("\n", 2)[-2].removeprefix("!").partition(",")[0])


def noted_segments(layout: Layout, options: Options) -> dict[str, str] | None:
    """The segment changes that a line holds.

    A void notes the segments of a row that it removes. Only a rolling board's row can also leave
    later, when its other steps expire, so only there do the lines have to follow each change.
    """
    if not (layout.step and options.segments):
        return None
    changes = zip(layout.segment_names, options.segments, strict=True)
    return {name: value for name, value in changes if value is not None}


def submit_text(rules: Rules, score: SortScore, options: Options | None) -> str:
    """A submit's line, after the time at which it came."""
    layout = rules.layout
    if options is None and layout.scalar:
        return f'"{rules.update[0]}",{score * layout.sign}'
    options = options or NO_OPTIONS
    fields = [
        (options.update or rules.update)[0],
        layout.score(score),
        options.at,
        options.token or options.batch_token,
        options.data,
        options.only,
        noted_segments(layout, options),
        options.part,
    ]
    while fields[-1] is None:
        fields.pop()
    return to_json(fields)[1:-1]


def submit_line(rules: Rules, came: int, score: SortScore, options: Options | None) -> str:
    return f"{came},{submit_text(rules, score, options)}\n"


def with_line(
    rules: Rules, page: PageValue | None, page_time: int, row: Row | None, line: str, now: int
) -> tuple[PageValue, int]:
    """The open page and its time after one more line. `row` is the player's before that line.

    If the result has another number than `page`, then that was full, and is kept under its number.
    """
    layout, span = rules.layout, rules.page_span
    end, number = now - now % span + span, 0
    if layout.step and int(line[: line.index(",")]) // layout.step != now // layout.step:
        line = f"{Line(now, CLOCK_READ, [])}{line}"
    if page:
        number, base, text = page
        has_room = row and (len(text) < FULL or len(text) < FULL + 30 * len(steps_of(row)))
        if has_room and page_time >= end:
            return (number, base, text + line), page_time
        number += 1
        end = max(end, page_time)  # Pages expire in their order, even if the clock went back.
    return (number, row and layout.fields(row), line), end


def with_rules_noted(page: PageValue, old: Rules, now: int) -> PageValue:
    """An open page that says which order and policy its board is leaving."""
    number, base, text = page
    return number, base, f"{text}{Line(now, RULES_WERE, [old.order, old.update])}"
