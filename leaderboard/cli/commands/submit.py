"""`submit`: one score from the command line."""

from functools import partial
from typing import Annotated, Any, Literal

import typer

from leaderboard import Board, InvalidInput, Leaderboard, UnknownBoard
from leaderboard.cli import options, stores
from leaderboard.cli.arguments import read_data, read_date, read_score, score_on
from leaderboard.cli.results import report
from leaderboard.cli.rule_options import rules_text
from leaderboard.cli.stores import StoreLocation
from leaderboard.cli.terminal import note
from leaderboard.rules.errors import shown


def submit(
    location: StoreLocation,
    name: options.BoardName,
    key: options.PlayerKey,
    score: options.ScoreArgument,
    part: options.PartOption = None,
    update: options.UpdateOption = None,
    at: options.AtOption = None,
    tz: options.ZoneOption = None,
    segment: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Repeatable. NAME= removes one.")
    ] = None,
    data: options.DataOption = None,
    token: Annotated[str | None, typer.Option(help="Makes a repeat apply only once.")] = None,
    only: Annotated[
        Literal["new", "existing"] | None, typer.Option(help="Apply to such players alone.")
    ] = None,
    format: options.FormatOption = "table",
) -> None:
    """Submit one score. In a store without boards, this creates the first.

    Examples:
      leaderboard submit arena ana 120 --segment country=tr
      leaderboard submit laps bo 1:32.090 --at '2026-01-31 18:30'
      leaderboard submit series ana 9 --part race-4
    """
    values, attached = read_score(score), read_data(data)
    segments = {
        each: value or None for each, value in options.segment_values(segment or ()).items()
    }
    with location.open_or_create() as store:
        is_new = name not in store
        if is_new and store.boards():
            hint = stores.board_hint(store, name)
            raise UnknownBoard(
                f"there is no board {shown(name)} ({hint}); `leaderboard create` makes one"
            )
        if is_new and len(values) > 1:
            raise InvalidInput(f"for several columns, first create {name!r} with --order high,low")
        new_rules: dict[str, Any] = {"update": update or "best", "segments": tuple(segments)}
        if part is not None:
            new_rules["parts"] = "all"
        board = Leaderboard(**new_rules) if is_new else store[name]
        rules = board.rules
        player = stores.key_on(rules, key)
        send = partial(
            Board.submit,
            key=player,
            score=score_on(name, rules, values),
            update=update,
            at=None if at is None else read_date(at, tz or rules.tz, "--at"),
            segments=segments or None,
            data=attached,
            token=token,
            only=only,
            part=part,
        )
        result = send(board)
        if is_new:  # That went to a board in memory, so that a mistake creates nothing.
            board = store.board(name, **new_rules)
            result = send(board)
            note(f"Created {name!r}: {rules_text(rules)}")
        report(board, player, result, format)
