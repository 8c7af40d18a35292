"""`leaderboard serve`: the HTTP service."""

import sys
from typing import Annotated, Literal

import typer

from leaderboard.backends.opening import missing_extra
from leaderboard.cli.options import DEFAULT_PREFIX, DEFAULT_STORE, PrefixOption, StoreOption


def serve(
    store: StoreOption = DEFAULT_STORE,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[
        int, typer.Option(min=1, max=256, help="Processes, which share the store.")
    ] = 1,
    public: Annotated[
        bool, typer.Option("--public", help="Let anyone read, without a token.")
    ] = False,
    no_auth: Annotated[
        bool,
        typer.Option("--no-auth", help="Take reads and writes without a token. Loopback only."),
    ] = False,
    cors: Annotated[
        list[str] | None,
        typer.Option(metavar="ORIGIN", help="Let this site's pages call the API. Repeatable."),
    ] = None,
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        typer.Option(case_sensitive=False, help="The least that is logged, on stderr."),
    ] = "info",
    access_log: Annotated[
        bool, typer.Option("--access-log", help="Log each request, without players' keys.")
    ] = False,
    prefix: PrefixOption = DEFAULT_PREFIX,
) -> None:
    """Serve a REST API and a live page.

    Reads and writes need the token in LEADERBOARD_TOKEN, or else the one that is made at first
    start. The link that is printed opens the page for reading.

    Example: leaderboard serve --store redis://localhost --workers 4
    """
    try:
        from leaderboard.server.launch import launch
    except ModuleNotFoundError:
        sys.exit(missing_extra("The HTTP service", "server"))
    launch(
        store,
        prefix=prefix,
        host=host,
        port=port,
        workers=workers,
        auth=not no_auth,
        public=public,
        cors=cors or (),
        log_level=log_level,
        access_log=access_log,
    )
