"""Counters for Prometheus.

They lie in shared memory, a row for each worker, so that whichever worker is scraped reports for
all. Labels are route patterns, and the names of calls and errors. So their number is fixed, and
no board or player is ever named.
"""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from inspect import getmembers, isclass
from itertools import accumulate
from multiprocessing import RawArray, Value
from typing import Any

import leaderboard
from leaderboard import Call
from leaderboard.aio import AsyncStore, AsyncView
from leaderboard.api.observing import call_names

STATUSES = (200, 201, 204, 304, 400, 401, 403, 404, 405, 408, 409, 410, 413, 414, 429, 500, 503)
BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0)

# One route's cells: a count for each status, one for each bucket and for +Inf, then total seconds.
_STATUS_CELLS = {status: cell for cell, status in enumerate(STATUSES)}
_FIRST_BUCKET = len(STATUSES)
_SECONDS = _FIRST_BUCKET + len(BUCKETS) + 1
_WIDTH = _SECONDS + 1

CALLS = sorted(call_names(AsyncStore) | call_names(AsyncView) | {"index_names", "is_hidden"})
ERRORS = [name for name, kind in getmembers(leaderboard, isclass) if issubclass(kind, Exception)]
ERRORS.append("other")

# One call's cells: its count, seconds and retries, and then a count for each error.
_CALL_SECONDS, _RETRIES, _FIRST_ERROR = 1, 2, 3
_ERROR_CELLS = {error: cell for cell, error in enumerate(ERRORS, _FIRST_ERROR)}
_CALL_WIDTH = _FIRST_ERROR + len(ERRORS)


def _row_width(routes: int) -> int:
    return routes * _WIDTH + len(CALLS) * _CALL_WIDTH + 1  # The last cell counts open streams.


class SharedCounters:
    """Shared memory with a row for each worker. Create it before the workers start."""

    def __init__(self, routes: int, workers: int) -> None:
        self.cells = RawArray("d", _row_width(routes) * workers)
        self._taken: Any = Value("i", 0)

    def take_row(self) -> int:
        with self._taken.get_lock():
            self._taken.value += 1
            return int(self._taken.value - 1)


class Metrics:
    def __init__(self, routes: Sequence[tuple[str, str]], counters: SharedCounters | None) -> None:
        """`routes` are methods and patterns, which `count` then takes by position."""
        self._routes = routes
        self._width = _row_width(len(routes))
        memory = counters.cells if counters else bytearray(8 * self._width)
        self._all = memoryview(memory).cast("B").cast("d")
        self._own = self._all[counters.take_row() * self._width if counters else 0 :]
        self._call_starts = {
            name: len(routes) * _WIDTH + number * _CALL_WIDTH for number, name in enumerate(CALLS)
        }
        # Mounted in another app, workers share no memory, so each reports its own series.
        self._label_with_pid = counters is None

    def count(self, route: int, status: int, seconds: float) -> None:
        cells, start = self._own, route * _WIDTH
        cells[start + _STATUS_CELLS[status]] += 1
        cells[start + _FIRST_BUCKET + bisect_left(BUCKETS, seconds)] += 1
        cells[start + _SECONDS] += seconds

    def count_call(self, call: Call) -> None:
        """The store's observer."""
        cells, start = self._own, self._call_starts[call.name]
        cells[start] += 1
        cells[start + _CALL_SECONDS] += call.seconds
        if call.retries:
            cells[start + _RETRIES] += call.retries
        if isinstance(call.error, Exception):  # A cancellation is no error of the store's.
            cells[start + _ERROR_CELLS.get(type(call.error).__name__, _ERROR_CELLS["other"])] += 1

    def set_streams(self, streams: int) -> None:
        self._own[self._width - 1] = streams

    def lines(self) -> Iterator[str]:
        totals = [sum(self._all[cell :: self._width]) for cell in range(self._width)]
        process = [f'pid="{os.getpid()}"'] if self._label_with_pid else []
        used = [
            (",".join([f'method="{method}"', f'route="{path}"', *process]), cells)
            for number, (method, path) in enumerate(self._routes)
            if any(cells := totals[number * _WIDTH : (number + 1) * _WIDTH])
        ]

        name = "leaderboard_http_requests_total"
        yield from heading(name, "counter", "Requests answered.")
        for labels, cells in used:
            for status, count in zip(STATUSES, cells, strict=False):
                if count:
                    yield f'{name}{{{labels},status="{status}"}} {count:.0f}'

        name = "leaderboard_http_request_duration_seconds"
        yield from heading(name, "histogram", "Time until the answer begins.")
        for labels, cells in used:
            counts = list(accumulate(cells[_FIRST_BUCKET:_SECONDS]))
            for bound, count in zip((*BUCKETS, "+Inf"), counts, strict=True):
                yield f'{name}_bucket{{{labels},le="{bound}"}} {count:.0f}'
            yield f"{name}_sum{{{labels}}} {cells[_SECONDS]}"
            yield f"{name}_count{{{labels}}} {counts[-1]:.0f}"

        yield from self._store_lines(totals, process)

        name = "leaderboard_event_streams"
        yield from heading(name, "gauge", "Open event streams.")
        yield f"{name}{{{process[0]}}} {totals[-1]:.0f}" if process else f"{name} {totals[-1]:.0f}"

    def _store_lines(self, totals: list[float], process: list[str]) -> Iterator[str]:
        used = [
            (",".join([f'call="{call}"', *process]), totals[start : start + _CALL_WIDTH])
            for call, start in self._call_starts.items()
            if totals[start]
        ]
        for name, cell, meaning in (
            ("leaderboard_store_calls_total", 0, "Calls of the store."),
            ("leaderboard_store_call_seconds_total", _CALL_SECONDS, "Time spent in them."),
            ("leaderboard_store_retries_total", _RETRIES, "Steps of them that were repeated."),
        ):
            yield from heading(name, "counter", meaning)
            for labels, cells in used:
                yield f"{name}{{{labels}}} {cells[cell]:.15g}"

        name = "leaderboard_store_errors_total"
        yield from heading(name, "counter", "Calls that raised an error.")
        for labels, cells in used:
            for error, count in zip(ERRORS, cells[_FIRST_ERROR:], strict=True):
                if count:
                    yield f'{name}{{{labels},error="{error}"}} {count:.0f}'


def heading(name: str, kind: str, meaning: str) -> list[str]:
    return [f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"]
