"""Puts off Python's garbage collections, as a full one walks every row in the process."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

NEVER = 2**30

_put_off = False
_jobs: set[object] = set()
_usual_threshold = gc.get_threshold()[1]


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


@contextmanager
def only_young_collections() -> Iterator[None]:
    """For a long job, whose pages would otherwise grow old and set off a full one every second."""
    global _usual_threshold
    job = object()
    try:
        _jobs.add(job)
        young, middle, _ = gc.get_threshold()
        if middle != NEVER:
            _usual_threshold = middle
            gc.set_threshold(young, NEVER)
        yield
    finally:
        _jobs.discard(job)
        _restore_threshold()


def _restore_threshold() -> None:
    young, middle, _ = gc.get_threshold()
    if middle == NEVER and not _jobs:
        gc.set_threshold(young, _usual_threshold)


def _after_fork() -> None:
    """The threads that would resume them are not in the child."""
    _jobs.clear()
    _restore_threshold()
    _resume()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
