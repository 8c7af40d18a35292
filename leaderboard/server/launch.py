"""Starts the server for `leaderboard serve` and `leaderboard demo --web`."""

import secrets
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from starlette.types import ASGIApp

from leaderboard import InvalidInput, aio, simulation
from leaderboard.aio import AsyncStore
from leaderboard.backends.opening import file_path
from leaderboard.backends.urls import redacted
from leaderboard.server.access import Guard, is_loopback
from leaderboard.server.app import METRIC_ROUTES, build_app
from leaderboard.server.logs import log_to_stderr, without_retries
from leaderboard.server.metrics import SharedCounters
from leaderboard.server.server_token import DEFAULT_FILE, find_token
from leaderboard.server.signals import ignore_hangups
from leaderboard.server.workers import check_workers, resolve, run


def launch(
    store: str,
    *,
    prefix: str,
    host: str,
    port: int,
    workers: int,
    auth: bool,
    public: bool,
    cors: Iterable[str],
    log_level: str,
    access_log: bool,
) -> None:
    check_workers(store, workers)
    address = resolve(host)
    file = file_path(store)
    token, rule = None, "Anyone who can reach this port can read and write (--no-auth)"
    if auth:
        token, place = find_token(
            None, file.parent / f"{file.stem}.token" if file else DEFAULT_FILE
        )
        guarded = "Writes" if public else "Reads and writes"
        rule = f"{guarded} need 'Authorization: Bearer TOKEN'; the token is in {place}"
    elif not is_loopback(address):
        raise InvalidInput("--no-auth works on loopback only, such as --host 127.0.0.1")
    guard = Guard(token, public=public, cors=cors)

    def greet(url: str) -> None:
        print(f"Serving {file or redacted(store)} at {url}\n{rule}")
        if auth and not public:
            # Browsers do not send what follows the '#', so it stays out of a proxy's log.
            page = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
            print(f"Open the live page, for reading only: {page}/#read={guard.read_token}")

    ignore_hangups()
    counters = SharedCounters(len(METRIC_ROUTES), workers)
    run(
        partial(
            _open_app, partial(_open_store, store, prefix, log_level), guard, counters, access_log
        ),
        host=address,
        port=port,
        workers=workers,
        ready=greet,
    )


def launch_demo(players: int, port: int, seconds: float | None) -> None:
    # The players are made up, so anyone may read. Nobody is told the token, so nobody can write.
    guard = Guard(secrets.token_hex(), public=True, cors=())
    run(
        partial(_open_app, partial(simulation.tournament, players), guard, None, False),
        port=port,
        ready=lambda url: print(f"The game is on at {url}\nCtrl-C stops it"),
        seconds=seconds,
    )


@asynccontextmanager
async def _open_store(url: str, prefix: str, log_level: str) -> AsyncIterator[AsyncStore]:
    handler = log_to_stderr(log_level)  # Here, as a worker that is not forked inherits none.
    with without_retries(handler):  # A start that fails gives its cause in one line.
        store = await aio.connect(url, prefix=prefix)
    async with store:
        yield store


@asynccontextmanager
async def _open_app(
    open_store: Callable[[], AbstractAsyncContextManager[AsyncStore]],
    guard: Guard,
    counters: SharedCounters | None,
    access_log: bool,
) -> AsyncIterator[ASGIApp]:
    async with open_store() as store:
        yield build_app(store, guard, counters, access_log)
