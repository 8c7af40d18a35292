"""Finds the store, board, view and key that a command's arguments name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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
from leaderboard.cli import options
from leaderboard.cli.results import too_few_parts
from leaderboard.cli.seasons import find_season, why_no_season
from leaderboard.rules.errors import shown
from leaderboard.rules.values import Key, check_int_key

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,18}")


@dataclass(frozen=True)
class StoreLocation:
    """The options that say which store a command works on."""

    url: options.StoreOption = options.DEFAULT_STORE
    prefix: options.PrefixOption = options.DEFAULT_PREFIX

    def open_readonly(self) -> Store:
        return connect(self.url, prefix=self.prefix, readonly=True)

    def open_existing(self) -> Store:
        if path := self._missing_file():
            raise InvalidInput(f"there is no store at {path}")
        return connect(self.url, prefix=self.prefix)

    @contextmanager
    def open_or_create(self) -> Iterator[Store]:
        """A file that was created for a command that then fails is removed again."""
        created = self._missing_file()
        with connect(self.url, prefix=self.prefix) as store:
            try:
                yield store
            except BaseException:
                if created and not store.boards():
                    store.close()
                    # If the -wal is still there, another process has the file open too.
                    if not Path(f"{created}-wal").exists():
                        created.unlink()
                        Path(f"{created}-lock").unlink(missing_ok=True)
                raise

    def _missing_file(self) -> Path | None:
        path = file_path(self.url)
        return path if path and not path.exists() else None


def find_board(store: Store, name: str, period: str | None = None) -> Board:
    try:
        board = store[name]
    except UnknownBoard as error:
        raise UnknownBoard(f"{error}; {board_hint(store, name)}") from None
    if period is None:
        return board
    if not isinstance(board, PeriodicBoard):
        raise InvalidInput(f"board {name!r} has no periods, so --period does not apply")
    if period == "current":
        return board.current()
    if period == "previous":
        return board.previous()
    cycle = board.rules.cycle
    return find_season(board, cycle, period) if isinstance(cycle, tuple) else board.period(period)


def board_hint(store: Store, unknown_name: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(unknown_name, store.boards(), 1)
    return f"did you mean {close[0]!r}?" if close else "`leaderboard boards` lists them"


def no_score(board: Board, player: Key, where: str = "") -> InvalidInput:
    """The error for a player who has no entry, with the reason if that is not plain."""
    if reason := too_few_parts(board, player):
        return InvalidInput(f"{player!r} is not ranked on {board.name!r}: {reason}")
    cause = f": {reason}" if (reason := why_no_season(board)) else ""
    return InvalidInput(f"{player!r} has no score on {board.name!r}{where}{cause}")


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
    return board.segment(**options.segment_values([segment]))


def int_key(text: str) -> int:
    """Only the plain spelling counts, or 007 and 7 would become one player."""
    if not _WHOLE.fullmatch(text):
        raise InvalidInput(f"the board's keys are integers such as 7, not {shown(text)}")
    return check_int_key(int(text))


def key_on(rules: Rules, text: str) -> Key:
    return int_key(text) if rules.keys is int else text


def possible_keys(text: str) -> list[Key]:
    """Every key that is typed this way: "7" on boards of text keys, 7 on those of integers."""
    try:
        return [text, int_key(text)]
    except InvalidInput:
        return [text]
