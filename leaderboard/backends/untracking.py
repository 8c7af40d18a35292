"""Takes a board's rows and containers out of the garbage collector's sight.

The collector only looks for reference cycles, and rows have none. Left in its sight, they make each
full collection take time in proportion to the board. An untracked object is still freed when its
last reference goes.

Pass only what can never be part of a cycle, and only a tuple, list, dict, set, array or instance of
a class written in Python. CPython frees those whether they are tracked or not. Some other types,
such as functions and bound methods, it would crash on.

Up to Python 3.13, a dict is tracked again when it is given anything but an atom or an untracked
plain tuple. So untrack a row before storing it, and untrack the dict after storing anything else.
"""

import sys
import sysconfig
from collections.abc import Callable, Iterable
from gc import is_tracked
from typing import Any

from sortedcontainers import SortedList


def _find_untrack() -> Callable[[int], None] | None:
    """CPython's function, on the builds that are known to bear it."""
    if (
        sys.implementation.name != "cpython"
        or sys.version_info >= (3, 15)
        or sysconfig.get_config_var("Py_GIL_DISABLED")
        or hasattr(sys, "gettotalrefcount")  # A debug build, which asserts what is tracked.
    ):
        return None
    try:
        import ctypes

        # An address is a third quicker to pass than a `py_object`.
        return ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyObject_GC_UnTrack", ctypes.pythonapi))
    except (ImportError, AttributeError):  # Built without ctypes, or embedded without its symbols.
        return None


_untrack_at = _find_untrack()
SUPPORTED = _untrack_at is not None


def untrack(container: object) -> None:
    """Untrack one object, but not what it holds."""
    if _untrack_at and is_tracked(container):
        _untrack_at(id(container))


def untrack_all(containers: Iterable[object]) -> None:
    if _untrack_at:
        for container in filter(is_tracked, containers):
            _untrack_at(id(container))


def untrack_nested(values: Iterable[Any]) -> None:
    """Untrack the tuples among `values`, and those within them at any depth."""
    if _untrack_at:
        for value in filter(is_tracked, values):
            if isinstance(value, tuple):
                _untrack_at(id(value))
                untrack_nested(value)


class UntrackedSortedList(SortedList):  # type: ignore[misc]
    """A SortedList that untracks its sublists as it splits them. The caller untracks the values."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__(values)
        untrack_all((self, self._lists, self._maxes, self._index, *self._lists))

    def _expand(self, pos: int) -> None:
        """SortedList calls this after each `add`, to split the sublist if it is too long."""
        sublist = self._lists[pos]
        if len(sublist) > 2 * self._load or is_tracked(sublist) or self._index:
            super()._expand(pos)
            untrack_all(self._lists[pos : pos + 2])
