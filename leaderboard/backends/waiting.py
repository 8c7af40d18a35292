"""Runs the package's coroutines without an event loop.

A back end opened for blocking use does its waiting in place, so one `send` runs a call to its end.
"""

from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


def finish(call: Coroutine[Any, Any, T]) -> T:
    try:
        call.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    call.close()
    raise RuntimeError("a blocking store cannot await; use leaderboard.aio")
