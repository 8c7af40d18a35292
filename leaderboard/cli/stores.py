"""From what was typed to a store, a board, a view and a key."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leaderboard import (
    Board,
    InvalidInput,
    LeaguePeriod,
    PeriodicBoard,
    Rules,
    Store,
    UnknownBoard,
    View,
    connect,
)
from leaderboard.api.tooling import blocking_cohort_named
from leaderboard.backends.opening import file_path
from leaderboard.cli.options import pairs
from leaderboard.rules.errors import shown
from leaderboard.rules.values import Key, check_int_key

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,18}")


def new_file(url: str) -> Path | None:
    """The file that opening this store for writing would create."""
    path = file_path(url)
    return path if path and not path.exists() else None


def reading(url: str, prefix: str) -> Store:
    """The store, which may be a running game's file."""
    return connect(url, prefix=prefix, readonly=True)


def editing(url: str, prefix: str) -> Store:
    """The store, which must exist."""
    if path := new_file(url):
        raise InvalidInput(f"there is no store at {path}")
    return connect(url, prefix=prefix)


@contextmanager
def creating(url: str, prefix: str) -> Iterator[Store]:
    """The store. A file that was made for a command that then fails is removed again."""
    made = new_file(url)
    with connect(url, prefix=prefix) as store:
        try:
            yield store
        except BaseException:
            if made and not store.boards():
                store.close()
                if not Path(f"{made}-wal").exists():  # Or another process has it open too.
                    made.unlink()
                    Path(f"{made}-lock").unlink(missing_ok=True)
            raise


def find_board(store: Store, name: str, period: str | None = None) -> Board:
    try:
        board = store[name]
    except UnknownBoard as error:
        raise UnknownBoard(f"{error}; {hint_for(store, name)}") from None
    if period is None:
        return board
    if not isinstance(board, PeriodicBoard):
        raise InvalidInput(f"board {name!r} has no periods, so --period does not apply")
    if period == "current":
        return board.current()
    return board.previous() if period == "previous" else board.period(period)


def hint_for(store: Store, unknown_name: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(unknown_name, store.boards(), 1)
    return f"did you mean {close[0]!r}?" if close else "`leaderboard boards` lists them"


def find_view(
    board: Board, segment: str | None, cohort: str | None = None, teams: bool = False
) -> View:
    if (segment is not None) + (cohort is not None) + teams > 1:
        raise InvalidInput("give at most one of --segment, --cohort and --teams")
    if teams:
        if not board.rules.teams:
            raise InvalidInput(f"board {board.name!r} has no teams; alter it with --teams SEGMENT")
        return board.teams()
    if cohort is not None:
        if not isinstance(board, LeaguePeriod):
            raise InvalidInput(f"board {board.name!r} is not a league, so --cohort does not apply")
        found, tiers = blocking_cohort_named(board, cohort), board.rules.tiers
        if found.tier not in tiers:
            raise InvalidInput(f"--cohort takes an id such as {tiers[0]}-1, not {shown(cohort)}")
        return found
    if segment is None:
        return board
    names = board.rules.segments
    if len(names) == 1 and "=" not in segment:
        return board.segment(**{names[0]: segment})
    return board.segment(**pairs([segment]))


def int_key(text: str) -> int:
    """Only the plain spelling counts, or 007 and 7 would become one player."""
    if not _WHOLE.fullmatch(text):
        raise InvalidInput(f"the board's keys are integers such as 7, not {shown(text)}")
    return check_int_key(int(text))


def key_on(rules: Rules, text: str) -> Key:
    return int_key(text) if rules.keys is int else text


def keys_spelled(text: str) -> list[Key]:
    """Every key that is typed this way: "7" on boards of text keys, 7 on those of integers."""
    try:
        return [text, int_key(text)]
    except InvalidInput:
        return [text]
