"""The column that says which part of a score a row is, such as a round or a problem."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from leaderboard import Board, InvalidInput
from leaderboard.cli.results import too_few_parts
from leaderboard.cli.sheets.errors import MAX_LISTED, BadRows, convert_all
from leaderboard.cli.sheets.header import folded
from leaderboard.cli.sheets.numbers import Cell
from leaderboard.cli.sheets.sheet import Sheet
from leaderboard.cli.sheets.texts import Tidy
from leaderboard.cli.terminal import counted
from leaderboard.rules.errors import shown
from leaderboard.rules.parts import MAX_PARTS
from leaderboard.rules.values import Key, check_text

# What programs add to a whole number or a date. Level 1.10 is not level 1.1, so that stays.
_PADDED = re.compile(r"(\d+)[.,]00?|(\d{4}-\d\d-\d\d)[T ]00:00(?::00)?")


def read_parts(cells: Sequence[Cell], tidy: Tidy) -> list[str]:
    def read(cell: Cell) -> str:
        if not (text := tidy(cell)):
            raise InvalidInput("the row has a score but no part")
        padded = _PADDED.fullmatch(text)
        return check_text(padded[1] or padded[2] if padded else text, "part")

    return convert_all(cells, read)


def folded_part(part: str) -> str:
    """The form in which parts are compared: round 01 is round 1."""
    return part.lstrip("0") if part.isdecimal() else folded(part)


def check_most_parts(sheet: Sheet) -> None:
    """Redis applies a long file in chunks, so a part too many must be found before the first."""
    if len(set(sheet.parts)) > MAX_PARTS:
        held: dict[Key, set[str]] = defaultdict(set)
        for line, key, part in zip(sheet.lines, sheet.keys, sheet.parts, strict=True):
            held[key].add(part)
            if len(held[key]) > MAX_PARTS:
                cause = f"{shown(key)} has over {MAX_PARTS:,} parts, which is the most"
                raise BadRows([f"{sheet.counted_in} {line}, {sheet.part_title}: {cause}"])


def settle_counted_parts(sheet: Sheet, asked: int | Literal["all"] | None) -> None:
    """Set how many parts count, with a remark that says so. The order must be settled."""
    sheet.counted_parts = asked or "all"
    found = f"{sheet.part_title} has {counted(len(set(sheet.parts)), 'part')}"
    if sheet.counted_parts != "all":
        sheet.remarks.append(f"{found}; a score is the sum of a player's best {asked}")
    elif sheet.order[0] == "high":
        sheet.remarks.append(f"{found}; a score is the sum of all that a player has")
    else:
        raise InvalidInput(
            f"say how many parts count with --parts N: the lowest {sheet.score_titles[0]} wins, "
            f"so a missing part would be an advantage; {found}"
        )


def unranked_remarks(sheet: Sheet, board: Board, group: str = "") -> Iterator[str]:
    """Names the sheet's players who have too few parts on a board where the lowest wins."""
    needed = board.rules.parts
    if not isinstance(needed, int) or sheet.order[0] == "high":
        return
    periods = sheet.periods or [""] * len(sheet.keys)
    distinct = dict.fromkeys(zip(periods, sheet.keys, sheet.parts, strict=True))
    short = []
    for (period, key), count in Counter(each[:2] for each in distinct).items():
        # The board may have more of their parts than the sheet.
        if count < needed and (reason := too_few_parts(board, key, period)):
            short.append((key, reason, f" in {where}" if (where := period or group) else ""))
    for key, reason, where in short[: 2 * MAX_LISTED]:
        yield f"{shown(key)} is not ranked{where}: {reason}"
    if rest := [shown(key) for key, _, _ in short[2 * MAX_LISTED :]]:
        yield f"nor are {counted(len(rest), 'more player')} with too few parts: {', '.join(rest)}"


def group_change_remarks(sheet: Sheet, outcome: str) -> Iterator[str]:
    """Names the players whose parts lie in several groups, as a driver's who changes team."""
    for name, values in sheet.segments.items() if sheet.parts else ():
        pairs = {(key, value): None for key, value in zip(sheet.keys, values, strict=True) if value}
        groups = Counter(key for key, _ in pairs)
        if moved := [shown(key) for key, count in groups.items() if count > 1]:
            more = f" and {len(moved) - MAX_LISTED:,} more" * (len(moved) > MAX_LISTED)
            yield f"{name} changes for {', '.join(moved[:MAX_LISTED])}{more}; {outcome}"
