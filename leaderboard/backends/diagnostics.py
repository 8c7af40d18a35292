"""The library's logger, what an observer is told of a call, and the count of its retries.

No line may hold a password, a token or a player's key: a log outlives an erasure. So lines never
quote an exception's message. Names and paths are logged with %r, which escapes line breaks.
"""

import logging
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

LONG_WAIT = 1  # Seconds.
BOARD_CHANGED = "its period or its rules changed"

logger = logging.getLogger("leaderboard")


@dataclass(slots=True)
class Call:
    """A public call that has ended, as `connect(observe=fn)` gives it to `fn`.

    - `name`: the method's, such as "submit".
    - `board`: the board's name, or None for a store's call that names no single board.
    - `seconds`: how long it took.
    - `retries`: how often a step of it was repeated, after a conflict or a fault.
    - `error`: the exception that it raised, or None.
    """

    name: str
    board: str | None
    seconds: float
    retries: int
    error: BaseException | None


Observer = Callable[[Call], object]


class Tally:
    """What is known of an observed call while it runs."""

    retries = 0
    is_running = True  # A tally stays in its context, and in those of tasks that the call started.


current_tally: ContextVar[Tally | None] = ContextVar("leaderboard.tally", default=None)


def note_retry(number: int, subject: str, cause: str) -> None:
    """Count a loop's retry `number`, from 1, on a board or store. Log numbers 1, 2, 4, 8…"""
    if tally := current_tally.get():
        tally.retries += 1
    # Without a handler, logging would print ordinary contention on the program's stderr.
    if number.bit_count() == 1 and logger.hasHandlers():
        logger.warning("Retry %d on %r: %s", number, subject, cause)


def note_long_wait(subject: str, awaited: str) -> None:
    if logger.hasHandlers():
        logger.warning("Waiting for over %g s on %r for %s", LONG_WAIT, subject, awaited)


@contextmanager
def on_behalf_of(tallies: Iterable[Tally | None]) -> Iterator[None]:
    """The retries of work that one call does for several count for each of them."""
    token = current_tally.set(shared := Tally())
    try:
        yield
    finally:
        shared.is_running = False
        current_tally.reset(token)
        for tally in filter(None, tallies if shared.retries else ()):
            tally.retries += shared.retries


def without_messages(error: BaseException) -> str:
    """An exception's traceback and type, after those of its direct cause."""
    errors = filter(None, (error.__cause__ or error.__context__, error))
    return "\n".join(
        "".join(traceback.format_tb(each.__traceback__)) + type(each).__name__ for each in errors
    )
