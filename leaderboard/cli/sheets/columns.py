"""Which column is the key, the score, the time or a segment."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

from leaderboard import InvalidInput, Rules
from leaderboard.cli.formulas import unescape_formula
from leaderboard.cli.output import score_name
from leaderboard.cli.sheets.header import (
    DATE_NAME,
    KEY_NAMES,
    LABEL_NAME,
    LOW_WINS,
    PLACE_NAME,
    SCORE_NAMES,
    STATUS_NAME,
    TEAM_NAME,
    Header,
    folded,
    is_blank,
)
from leaderboard.cli.sheets.numbers import is_absent, is_even_par, is_number
from leaderboard.cli.sheets.options import SheetOptions
from leaderboard.cli.sheets.places import are_surely_places, find_places, may_be_spelled_places
from leaderboard.cli.terminal import counted
from leaderboard.rules.errors import shown

# A list, an object or a flag, as JSON and Python write them, or a place such as 1 / 4.
_NO_NAME = re.compile(r"""(?is)\[\s*([\[{"'\d].*)?\]|\{\s*(["'].*)?\}|true|false|\d+ ?/ ?\d+""")


@dataclass
class Roles:
    """The index of each column that is used."""

    keys: list[int]
    scores: list[int]
    at: int | None = None
    segments: dict[str, int] = field(default_factory=dict)
    data: int | None = None
    part: int | None = None
    place: int | None = None
    status: int | None = None  # May say DNF beside a time.
    possible_places: list[int] = field(default_factory=list)  # Only a reason to ask.
    guessed_score: bool = False
    exported: bool = False  # The file is an export: nothing in it needs tidying.

    @property
    def columns(self) -> list[int]:
        every = (*self.keys, *self.scores, self.at, *self.segments.values(), self.data, self.part)
        evidence = (self.place, self.status, *self.possible_places)
        return sorted({column for column in (*every, *evidence) if column is not None})


def assign_roles(header: Header, asked: SheetOptions, board: Rules | None) -> Roles:
    """The named columns, and the obvious ones for the rest. `board` is where the rows will go."""
    layout = _export_layout(header)
    roles = Roles(
        list(dict.fromkeys(map(header.column, asked.key or ()))),
        [_score_column(header, score.column) for score in asked.scores],
        None if asked.at is None else header.column(asked.at),
        {header.title(column): column for column in map(header.column, asked.segment or ())},
    )
    roles.part = _part_column(header, asked, board)
    if asked.place is None:
        roles.place = find_places(header, [*roles.keys, *roles.segments.values(), roles.part])
    elif asked.place.lower() != "none":
        roles.place = header.column(asked.place)
    roles.keys = roles.keys or (layout.keys if layout else [_obvious_key(header, roles)])
    roles.guessed_score = not (roles.scores or layout)
    roles.scores = roles.scores or (layout.scores if layout else [_obvious_score(header, roles)])
    if both := set(roles.keys) & set(roles.scores):
        raise InvalidInput(f"column {shown(header.title(min(both)))} cannot be both key and score")
    if roles.part is not None and roles.part in (*roles.keys, *roles.scores):
        role = "key" if roles.part in roles.keys else "score"
        raise InvalidInput(
            f"column {shown(header.title(roles.part))} cannot be both {role} and part"
        )

    if layout and layout.exported and roles.keys == layout.keys:
        roles.exported, roles.data = True, layout.data
        roles.segments = roles.segments or layout.segments
    if roles.at is None:
        spare = _matching(header, "at", _unassigned(header, roles))
        roles.at = layout.at if layout else spare[0] if len(spare) == 1 else None
    if board:
        _fit_board(header, roles, board, asked)
    if (asked.place or "").lower() != "none":
        free = _unassigned(header, roles)
        roles.status = next(iter(_matching(header, STATUS_NAME, free)), None)
        is_label = 0 in header.matching(r".*id|bib|no")
        if 0 in free and not is_label and _is_numeric(header, 0):
            roles.possible_places.append(0)
        if roles.place is None:
            _note_spelled_places(header, roles, free)
    return roles


def _part_column(header: Header, asked: SheetOptions, board: Rules | None) -> int | None:
    if asked.part is not None:
        if board and not board.parts:
            raise InvalidInput("the board's scores have no parts, so --part needs a new board")
        return header.column(asked.part)
    if asked.parts is not None or (board and board.parts):
        needs = (
            "--parts needs"
            if asked.parts is not None
            else "the board's scores have parts, and need"
        )
        raise InvalidInput(f"{needs} --part COL, to say which part a row is; {header.listed()}")
    return None


def _note_spelled_places(header: Header, roles: Roles, free: list[int]) -> None:
    # Beside points, even 1 / 3, 2 / 3 and 3 / 3 under `final` may be marks.
    is_points = any(_matching(header, each, roles.scores) for each in SCORE_NAMES)
    for column in free:
        if may_be_spelled_places(header, column, roles.scores[0]):
            if not is_points and are_surely_places(header, column):
                roles.place = column
                return
            roles.possible_places.append(column)


def _obvious_key(header: Header, roles: Roles) -> int:
    free = _unassigned(header, roles)
    text = _texts(header, free)
    usual = [_matching(header, pattern, free) for pattern in KEY_NAMES]
    # A team or club is the key only if it is the first column of text. A column that repeats
    # more than another candidate is probably a group, so then all candidates stay open.
    likely = _matching(header, TEAM_NAME, text[:1]) or text
    others = [*text, *_matching(header, LABEL_NAME, free)]
    if likely and _repeats(header, likely[0]) > min(_repeats(header, each) for each in others):
        likely = others
    key = _only(header, "--key COL", [*usual, likely, free])
    cells = [str(cell).strip() for cell in header.cells(key) if cell != ""]
    if cells and all(map(_NO_NAME.fullmatch, cells)):
        raise InvalidInput(f"say which column to use with --key COL; {header.listed()}")
    return key


def _obvious_score(header: Header, roles: Roles) -> int:
    free = _unassigned(header, roles)
    numeric = [column for column in free if _is_numeric(header, column)]
    scoring = sorted(set(numeric) - set(header.matching(f"{PLACE_NAME}|{LABEL_NAME}|")))
    usual = [_matching(header, pattern, free) for pattern in SCORE_NAMES]
    if roles.place is None:
        return _only(header, "--score COL", [*usual, scoring, numeric, free])
    times = _matching(header, LOW_WINS, numeric)  # A weaker guess, which the places will check.
    return _only(header, "--score COL", [*usual, times, scoring, [roles.place]])


def _only(header: Header, option: str, choices: list[list[int]]) -> int:
    """The one column of the first choice that has any. With several, the user must say."""
    likeliest = next(filter(None, choices), [])
    if len(likeliest) != 1:
        raise InvalidInput(f"say which column to use with {option}; {header.listed()}")
    return likeliest[0]


def _unassigned(header: Header, roles: Roles) -> list[int]:
    used = (i for i, name in enumerate(header.names) if name or not is_blank(header.cells(i)))
    return sorted(set(used) - set(roles.columns))


def _matching(header: Header, pattern: str, among: Iterable[int]) -> list[int]:
    return sorted(set(header.matching(pattern)).intersection(among))


def _texts(header: Header, free: list[int]) -> list[int]:
    """Those columns that could hold names: no numbers, dates or occasional notes."""
    dates, rows = header.matching(DATE_NAME), len(header.sample)
    full = (i for i in free if i not in dates and 2 * sum(map(bool, header.cells(i))) >= rows)
    return [column for column in full if not _is_numeric(header, column)]


def _is_numeric(header: Header, column: int) -> bool:
    cells = [cell for cell in header.cells(column) if cell != header.names[column]]
    present = [cell for cell in cells if not (is_absent(cell) or is_even_par(cell))]
    return 2 * sum(map(is_number, present)) > len(present)


def _repeats(header: Header, column: int) -> int:
    return len(header.sample) - len(set(header.cells(column)))


def _score_column(header: Header, name: str) -> int:
    column, colon, suffix = name.rpartition(":")
    if colon and header.named(column) and not header.named(name):
        raise InvalidInput(f"a score's direction is :low or :high, not {shown(colon + suffix)}")
    return header.column(name)


def _export_layout(header: Header) -> Roles | None:
    """The columns of a file that `export`, `top` or `rank` wrote."""
    names = header.names
    if names[:3] != ["rank", "key", "score"]:
        return None
    scores = list(takewhile(lambda i: names[i] == score_name(i - 2), range(2, len(names))))
    roles, after = Roles([1], scores), scores[-1] + 1
    if names[after : after + 1] == ["at"]:
        roles.at = after
        if names[-1] == "data":
            roles.exported, roles.data = True, len(names) - 1
            roles.segments = {unescape_formula(names[i]): i for i in range(after + 1, roles.data)}
    return roles


def _fit_board(header: Header, roles: Roles, board: Rules, asked: SheetOptions) -> None:
    """Fill the segments of a board that exists, and date the rows if it ranks by date."""
    if len(roles.scores) != (needed := len(board.layout.signs)):
        raise InvalidInput(
            f"the board's score has {counted(needed, 'column')}, not {len(roles.scores)}; "
            "pass --score COL once for each"
        )
    by_folded = {folded(name): name for name in board.segments}
    named = {}
    for name, column in roles.segments.items():
        if name in board.segments or folded(name) in by_folded:
            named[name if name in board.segments else by_folded[folded(name)]] = column
        elif asked.segment:
            known = ", ".join(map(shown, board.segments)) or "none"
            raise InvalidInput(f"the board has no segment {shown(name)}; it has {known}")
    for name in board.segments:
        if name not in named and header.named(name):
            named[name] = header.column(name)
    roles.segments = named
    if board.kind != "plain" and roles.at is None:
        dates = _matching(header, DATE_NAME, _unassigned(header, roles))
        if len(dates) > 1:
            raise InvalidInput(f"this is a {board.kind} board; say which date counts with --at COL")
        roles.at = dates[0] if dates else None
