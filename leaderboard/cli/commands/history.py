"""Commands that show a player's submits, void them, or set a score outright."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

import typer

from leaderboard import Store
from leaderboard.cli import options, output, results, stores
from leaderboard.cli.arguments import read_data, read_date, read_score, score_on
from leaderboard.cli.stores import StoreLocation
from leaderboard.cli.terminal import say


def history(
    location: StoreLocation,
    name: options.BoardName,
    key: options.PlayerKey,
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=0, metavar="N", help="How many.")
    ] = 100,
    format: options.FormatOption = "table",
) -> None:
    """Print a player's submits, newest first. The board must have --history.

    Example: leaderboard history arena ana -n 5
    """
    with location.open_readonly() as store:
        board = stores.find_board(store, name)
        rules, display = board.rules, board.display
        submits = board.history(stores.key_on(rules, key), limit)
    fields = [
        output.field("id", "ID"),
        *([output.field("part", "Part")] if rules.parts else []),
        *output.score_fields(output.display_columns(rules, display)),
        output.TIME_FIELD,
        output.field("period", "Period" if rules.cycle else None),
        output.field("token", "Token"),
        output.flag_field("voided", "Voided"),
        output.DATA_FIELD._replace(title="Data"),
    ]
    output.show(map(asdict, submits), fields, format)


@dataclass(frozen=True)
class ChosenSubmit:
    """The arguments of `void` and `unvoid` that say which submit."""

    name: options.BoardName
    key: options.PlayerKey
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="As `history` shows it.")] = None
    token: Annotated[str | None, typer.Option(help="In place of ID: the submit's token.")] = None
    family: Annotated[
        bool, typer.Option("--family", help="With --token: on every board of BOARD's family.")
    ] = False


def void(
    chosen: ChosenSubmit, location: StoreLocation, format: options.FormatOption = "table"
) -> None:
    """Make a player's entry what it would be had one submit never come.

    Examples:
      leaderboard void arena ana 3f9c0a1d5e7b2468
      leaderboard void arena:all ana --token match-81 --family
    """
    with location.open_existing() as store:
        _set_voided("void", store, chosen, format)


def unvoid(
    chosen: ChosenSubmit, location: StoreLocation, format: options.FormatOption = "table"
) -> None:
    """Let a voided submit count again.

    Example: leaderboard unvoid arena ana --token match-81
    """
    with location.open_existing() as store:
        _set_voided("unvoid", store, chosen, format)


def _set_voided(
    verb: Literal["void", "unvoid"], store: Store, chosen: ChosenSubmit, form: options.Format
) -> None:
    if (chosen.id is None) == (chosen.token is None) or (chosen.family and chosen.id):
        raise typer.BadParameter("give an ID or --token; --family goes with --token")
    board = stores.find_board(store, chosen.name)
    player = stores.key_on(board.rules, chosen.key)
    if not chosen.family:
        result = getattr(board, verb)(player, chosen.id, token=chosen.token)
        results.report(board, player, result, form)
        return
    by_board = getattr(store, verb)(chosen.name, player, token=chosen.token)
    if form == "table":
        for name, result in by_board.items():
            say(f"{name}: {player} {results.outcome(store[name], player, result)}")
        return
    records = [results.record_of(player, r) | {"board": name} for name, r in by_board.items()]
    # The boards' scores may differ in their number of columns, so each stays one value.
    names = ("board", "rank", "key", "score", "previous_rank", "changed", "period")
    output.show(records, list(map(output.field, names)), form)


def set_(
    location: StoreLocation,
    name: options.BoardName,
    key: options.PlayerKey,
    score: options.ScoreArgument,
    part: options.PartOption = None,
    at: options.AtOption = None,
    tz: options.ZoneOption = None,
    data: options.DataOption = None,
    period: options.PeriodOption = None,
    format: options.FormatOption = "table",
) -> None:
    """Set a score outright, whatever the policy, also on a board that takes no submits.

    Example: leaderboard set arena ana 95
    """
    values, attached = read_score(score), read_data(data)
    with location.open_existing() as store:
        board = stores.find_board(store, name, period)
        rules = board.rules
        player = stores.key_on(rules, key)
        when = None if at is None else read_date(at, tz or rules.tz, "--at")
        result = board.set_score(
            player, score_on(name, rules, values), at=when, data=attached, part=part
        )
        results.report(board, player, result, format)
