"""Frees a large table without stopping the process.

Python frees a container's contents in one go, holding the GIL: seconds for ten million rows, in
whichever call let go of them. Freed a piece at a time by another thread, they let others run.
"""

from _thread import start_new_thread
from contextlib import suppress

LARGE = 200_000  # rows


def free_gradually(pieces: list[object]) -> None:
    # Not threading.Thread: this runs in finalizers, where taking its locks could deadlock.
    with suppress(RuntimeError):  # No thread can start while the interpreter exits.
        start_new_thread(_free, (pieces,))


def _free(pieces: list[object]) -> None:
    while pieces:
        pieces.pop()
