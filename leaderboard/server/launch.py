"""What the commands do to serve: settle who may connect, say so, and run."""

import secrets
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from starlette.types import ASGIApp

from leaderboard import aio, simulation
from leaderboard.aio import AsyncStore
from leaderboard.backends.opening import file_path
from leaderboard.backends.urls import redacted
from leaderboard.server.app import SERIES, build_app
from leaderboard.server.guard import Guard, is_loopback
from leaderboard.server.metrics import Sheet
from leaderboard.server.stopping import ignore_hangups
from leaderboard.server.tokens import DEFAULT_FILE, find_token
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
) -> None:
    check_workers(store, workers)
    address = resolve(host)
    loopback = is_loopback(address)
    file = file_path(store)
    token, rule = None, "Anyone on this machine can read and write (--no-auth)"
    if auth:
        token, place = find_token(
            None, file.parent / f"{file.stem}.token" if file else DEFAULT_FILE
        )
        guarded = "Writes" if loopback or public else "Reads and writes"
        rule = f"{guarded} need 'Authorization: Bearer TOKEN'; the token is in {place}"
    guard = Guard(token, loopback=loopback, public=public, cors=cors)
    ignore_hangups()
    sheet = Sheet(len(SERIES), workers)
    run(
        partial(_open_app, partial(_open_store, store, prefix), guard, sheet),
        host=address,
        port=port,
        workers=workers,
        ready=lambda url: print(f"Serving {file or redacted(store)} at {url}\n{rule}"),
    )


def launch_demo(players: int, port: int, seconds: float | None) -> None:
    # Nobody is told this token, so the simulated game is the only writer.
    guard = Guard(secrets.token_hex(), loopback=True, public=False, cors=())
    run(
        partial(_open_app, partial(simulation.tournament, players), guard, None),
        port=port,
        ready=lambda url: print(f"The game is on at {url}\nCtrl-C stops it"),
        seconds=seconds,
    )


@asynccontextmanager
async def _open_store(url: str, prefix: str) -> AsyncIterator[AsyncStore]:
    async with await aio.connect(url, prefix=prefix) as store:
        yield store


@asynccontextmanager
async def _open_app(
    open_store: Callable[[], AbstractAsyncContextManager[AsyncStore]],
    guard: Guard,
    sheet: Sheet | None,
) -> AsyncIterator[ASGIApp]:
    async with open_store() as store:
        yield build_app(store, guard, sheet)
