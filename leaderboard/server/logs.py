"""The server's log lines: requests, operators' changes and failures.

A line has the route's pattern, and never the path, query, headers or body that were sent: those
hold players' keys, search texts and tokens. The board's name alone is given, quoted.
"""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from starlette.types import Scope

from leaderboard.backends import diagnostics
from leaderboard.rules.values import MAX_TEXT_BYTES
from leaderboard.server.access import Access
from leaderboard.server.routing import BOARD, Route

logger = logging.getLogger("leaderboard.server")
access_logger = logging.getLogger("leaderboard.access")

# What a game sends all day. Every other write that needs the server's token is an operator's.
PLAY = {
    ("POST", BOARD + "/scores"),
    ("POST", BOARD + "/batch"),
    ("POST", "/v1/scores"),
    ("POST", "/v1/commit"),
    ("PUT", "/v1/players/{key}/profile"),
    ("POST", "/user/create"),
    ("POST", "/score/submit"),
}


def is_change(route: Route) -> bool:
    is_write = route.access is Access.TOKEN and not route.only_reads
    return is_write and (route.method, route.path) not in PLAY


def log_access(
    scope: Scope, route: Route | None, path: Mapping[str, str], status: int, seconds: float
) -> None:
    access_logger.info("%s status=%d ms=%.2f", _request(scope, route, path), status, 1000 * seconds)


def log_change(scope: Scope, route: Route, path: Mapping[str, str], status: int) -> None:
    """A refusal changed nothing, but a failure may have."""
    if not 400 <= status < 500:
        action, request = route.handler.__name__, _request(scope, route, path)
        logger.info("Operator's %s: %s status=%d", action, request, status)


def log_failure(
    scope: Scope, route: Route | None, path: Mapping[str, str], error: Exception
) -> None:
    logger.error("%s failed\n%s", _request(scope, route, path), diagnostics.without_messages(error))


def _request(scope: Scope, route: Route | None, path: Mapping[str, str]) -> str:
    text = f"{scope['method']} {route.path}" if route else "unmatched"
    if route and route.path.startswith(BOARD):
        text += f" board={path['name'][:MAX_TEXT_BYTES]!r}"
    return f"{text} client={client[0]!r}" if (client := scope.get("client")) else text


class OnceAMinute(logging.Filter):
    """Drops repeats of a warning. Under contention or in an outage, each request would log one."""

    def __init__(self) -> None:
        super().__init__()
        self._minute = 0.0
        self._logged: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        if (minute := record.created // 60) != self._minute:
            self._minute, self._logged = minute, set()
        line = record.getMessage()
        is_new = line not in self._logged
        self._logged.add(line)
        return is_new


def log_to_stderr(level: str) -> logging.Handler:
    """For `leaderboard serve`. The access log has a switch of its own, and ignores the level."""
    formatter = logging.Formatter(
        "%(asctime)s.%(msecs)03dZ %(levelname)s %(name)s[%(process)d] %(message)s",
        "%Y-%m-%dT%H:%M:%S",
    )
    formatter.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    handler.addFilter(OnceAMinute())
    diagnostics.logger.addHandler(handler)
    diagnostics.logger.setLevel(level.upper())
    access_logger.setLevel(logging.INFO)
    return handler


@contextmanager
def without_retries(handler: logging.Handler) -> Iterator[None]:
    def is_no_retry(record: logging.LogRecord) -> bool:
        return record.funcName != diagnostics.note_retry.__name__

    handler.addFilter(is_no_retry)
    try:
        yield
    finally:
        handler.removeFilter(is_no_retry)
