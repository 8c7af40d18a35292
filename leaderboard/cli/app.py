"""The list of commands."""

import typer

from leaderboard.cli.demo import demo

app = typer.Typer(no_args_is_help=True, add_completion=False)
app.command()(demo)


@app.callback()
def leaderboard() -> None:
    """Exact live ranks."""


def run() -> None:
    app()
