"""Puts off Python's garbage collections, as a full one walks every row in the process."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_put_off = False


@contextmanager
def collections_put_off() -> Iterator[None]:
    global _put_off
    if not gc.isenabled():
        yield
        return
    try:
        _put_off = True
        gc.disable()
        yield
    finally:
        _resume()


def _resume() -> None:
    global _put_off
    if _put_off:
        _put_off = False
        gc.enable()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_resume)  # The thread that would do it is not there.
