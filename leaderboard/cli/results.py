"""Says what a submit, a void or a correction did."""

from leaderboard import Board, Result
from leaderboard.cli import output
from leaderboard.cli.figures import rounded
from leaderboard.cli.options import Format
from leaderboard.cli.terminal import say
from leaderboard.rules.values import Key, Score


def report(board: Board, player: Key, result: Result, form: Format) -> None:
    if form == "table":
        say(f"{player} {outcome(result)}")
    else:
        output.show([record_of(player, result)], columns_for(board), form)


def record_of(player: Key, result: Result) -> output.Record:
    """Without `replayed`, so that a repeat prints what the first time did."""
    return {"rank": result.rank, "key": player} | result._asdict()


def columns_for(board: Board) -> list[output.Column]:
    more = map(output.field, ("previous_rank", "changed", "period"))
    return [*output.standing_columns(board.rules, board.display), *more]


def outcome(result: Result) -> str:
    period = f" in {result.period}" if result.period else ""
    if result.score is None:
        cause = "the score did not qualify" if result.previous_score is None else "no score is left"
        return f"is not on the board{period}: {cause}"
    now = _standing(result.rank, result.score) + period
    if not result.changed:
        return f"still has {now}"
    if result.previous_score is None:
        return f"has {now}"
    return f"has {now}, after {_standing(result.previous_rank, result.previous_score)}"


def _standing(rank: int | None, score: Score) -> str:
    shown = rounded(score) if isinstance(score, int | float) else tuple(map(rounded, score))
    return f"{'no rank (hidden)' if rank is None else f'rank {rank}'} with {shown}"
