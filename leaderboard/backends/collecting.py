"""Puts off Python's garbage collections, as a full one walks every row in the process."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

SPACED = 1001  # Middle collections between two full ones. Python's own number is ten.

_put_off = False
_jobs: set[object] = set()
_usual_spacing = gc.get_threshold()[2]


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
    finally:  # No call of a Python function comes first, where Ctrl-C could strike.
        _put_off = False
        gc.enable()


@contextmanager
def collections_spaced() -> Iterator[None]:
    """For a long job, whose pages grow old enough to set off a full collection every second."""
    global _usual_spacing
    job = object()
    try:
        _jobs.add(job)
        young, middle, spacing = gc.get_threshold()
        if 0 < spacing < SPACED:
            _usual_spacing = spacing
            gc.set_threshold(young, middle, SPACED)
        yield
    finally:
        _jobs.discard(job)
        _restore_spacing()


def _restore_spacing() -> None:
    young, middle, spacing = gc.get_threshold()
    if spacing == SPACED and not _jobs:
        gc.set_threshold(young, middle, _usual_spacing)


def _after_fork() -> None:
    """The threads that would resume them are not in the child."""
    global _put_off
    _jobs.clear()
    _restore_spacing()
    if _put_off:
        _put_off = False
        gc.enable()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
