"""The lines on a page of a player's history. backends/history.py says what a page is.

Beside the lines of submits, a page may have these. A voided line starts with "!".

    "m", data            an amendment of the data
    "x", fields          the row became this by other means, as by `remove`
    "g", segments        those that the row had when a void took it off the board
    "e", step            the steps before this had gone, though by this clock they were live
    "t"                  what the clock read for the next line, whose stamp is in a later step
    "u", order, update   those that the board had, until an alter converted the row
    "k", mark            the CLEARED mark at a void, which may leave no row for `clear` to take
"""

import json
from dataclasses import dataclass
from typing import Any

from leaderboard.rules.values import to_json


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
