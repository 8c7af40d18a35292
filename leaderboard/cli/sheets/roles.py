"""Which column is the key, the score, the time or a segment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from leaderboard import InvalidInput, Rules
from leaderboard.cli.formulas import unguarded
from leaderboard.cli.output import score_name
from leaderboard.cli.sheets.header import DATE_NAME, RANK_NAME, Header, folded
from leaderboard.cli.terminal import counted
from leaderboard.rules.errors import shown
from leaderboard.rules.ruleset import Direction

ScoreColumn = tuple[str, Direction | None]


@dataclass(frozen=True)
class Wanted:
    """The columns that the user named."""

    key: str | None = None
    scores: Sequence[ScoreColumn] = ()
    at: str | None = None
    segments: Sequence[str] = ()


@dataclass
class Roles:
    key: int
    scores: list[int]
    at: int | None = None
    segments: dict[str, int] = field(default_factory=dict)
    data: int | None = None
    rank: int | None = None  # Shows which way a score that nobody named runs.
    exported: bool = False  # The file is an export: nothing in it needs tidying.

    @property
    def columns(self) -> list[int]:
        every = (self.key, *self.scores, self.at, *self.segments.values(), self.data, self.rank)
        return sorted({column for column in every if column is not None})


def score_option(text: str) -> ScoreColumn:
    """COL, COL:low or COL:high."""
    name, colon, suffix = text.rpartition(":")
    if colon and suffix.lower() in ("low", "high"):
        return name, "low" if suffix.lower() == "low" else "high"
    return text, None


def assign(header: Header, wanted: Wanted, board: Rules | None) -> Roles:
    """The named columns, and the obvious ones for the rest. `board` is where the rows will go."""
    own = _own_layout(header)
    scores = [_score_column(header, name) for name, _ in wanted.scores]
    at = None if wanted.at is None else header.column(wanted.at)
    segments = list(map(header.column, wanted.segments))
    taken = [*scores, *segments, *([] if at is None else [at])]
    if wanted.key is not None:
        key = header.column(wanted.key)
    else:
        key = own.key if own else header.obvious_key(taken)
    scores = scores or (own.scores if own else [header.obvious_score([key, *taken])])
    if key in scores:
        raise InvalidInput(f"column {shown(header.title(key))} cannot be both key and score")

    roles = Roles(key, scores, at, {header.title(column): column for column in segments})
    if own and own.exported and key == own.key:
        roles.exported, roles.data = True, own.data
        roles.segments = roles.segments or own.segments
    if not wanted.scores:
        roles.rank = _spare(header, RANK_NAME, roles)
    if at is None:
        roles.at = own.at if own else _spare(header, "at", roles)
    if board:
        _fit_board(header, roles, board, wanted)
    return roles


def _score_column(header: Header, name: str) -> int:
    column, colon, suffix = name.rpartition(":")
    if colon and header.named(column) and not header.named(name):
        raise InvalidInput(f"a score's direction is :low or :high, not {shown(colon + suffix)}")
    return header.column(name)


def _own_layout(header: Header) -> Roles | None:
    """The columns of a file that `export`, `top` or `rank` wrote."""
    names = header.names
    if names[:3] != ["rank", "key", "score"]:
        return None
    scores = list(takewhile(lambda i: names[i] == score_name(i - 2), range(2, len(names))))
    roles, after = Roles(1, scores), scores[-1] + 1
    if names[after : after + 1] == ["at"]:
        roles.at = after
        if names[-1] == "data":
            roles.exported, roles.data = True, len(names) - 1
            roles.segments = {unguarded(names[i]): i for i in range(after + 1, roles.data)}
    return roles


def _spare(header: Header, pattern: str, roles: Roles) -> int | None:
    found = [column for column in header.matching(pattern) if column not in roles.columns]
    return found[0] if len(found) == 1 else None


def _fit_board(header: Header, roles: Roles, board: Rules, wanted: Wanted) -> None:
    """Fill the segments of a board that exists, and date the rows if it ranks by date."""
    if len(roles.scores) != (needed := len(board.layout.signs)):
        raise InvalidInput(
            f"the board's score has {counted(needed, 'column')}, not {len(roles.scores)}; "
            "pass --score COL once for each"
        )
    spelled = {folded(name): name for name in board.segments}
    named = {}
    for name, column in roles.segments.items():
        if name in board.segments or folded(name) in spelled:
            named[name if name in board.segments else spelled[folded(name)]] = column
        elif wanted.segments:
            known = ", ".join(map(shown, board.segments)) or "none"
            raise InvalidInput(f"the board has no segment {shown(name)}; it has {known}")
    for name in board.segments:
        if name not in named and header.named(name):
            named[name] = header.column(name)
    roles.segments = named
    if board.kind != "plain" and roles.at is None:
        dates = [column for column in header.matching(DATE_NAME) if column not in roles.columns]
        if len(dates) > 1:
            raise InvalidInput(f"this is a {board.kind} board; say which date counts with --at COL")
        roles.at = dates[0] if dates else None
