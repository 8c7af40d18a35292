"""Says what a submit, a void or a correction did."""

from collections.abc import Sequence

from leaderboard import Board, PeriodicBoard, Result
from leaderboard.cli import output
from leaderboard.cli.options import Format
from leaderboard.cli.score_text import format_scores, without_noise
from leaderboard.cli.terminal import say
from leaderboard.rules.values import Key, Score


def report(board: Board, player: Key, result: Result, form: Format) -> None:
    if form == "table":
        say(f"{player} {outcome(board, player, result)}")
    else:
        fields = output.standing_fields(output.display_columns(board.rules, board.display))
        fields += map(output.field, ("previous_rank", "changed", "period"))
        output.show([record_of(player, result)], fields, form)


def record_of(player: Key, result: Result) -> output.JsonObject:
    """Without `replayed`, so that a repeat prints what the first time did."""
    return {"rank": result.rank, "key": player} | result._asdict()


def outcome(board: Board, player: Key, result: Result) -> str:
    period = f" in {result.period}" if result.period else ""
    if result.score is None:
        if reason := too_few_parts(board, player, result.period):
            return f"is not ranked{period}: {reason}"
        cause = "the score did not qualify" if result.previous_score is None else "no score is left"
        return f"is not on the board{period}: {cause}"
    scores = [result.score] + ([] if result.previous_score is None else [result.previous_score])
    score, *previous = score_texts(board, scores)
    now = _standing(result.rank, score) + period
    if not result.changed:
        return f"still has {now}"
    if not previous:
        return f"has {now}"
    return f"has {now}, after {_standing(result.previous_rank, previous[0])}"


def too_few_parts(board: Board, player: Key, period: str | None = None) -> str | None:
    """Why a player who has some parts is not ranked, as happens where the lowest wins."""
    needed = board.rules.parts
    if not isinstance(needed, int) or board.rules.layout.sign < 0:
        return None
    if period and isinstance(board, PeriodicBoard):
        board = board.period(period)
    held = len(board.parts(player))
    return f"they have {held} of the {needed} parts needed" if 0 < held < needed else None


def score_texts(board: Board, scores: Sequence[Score]) -> list[str]:
    """As the board's display shows them, or else in full."""
    columns = zip(*(s if isinstance(s, tuple) else (s,) for s in scores), strict=True)
    if displayed := board.display.columns:
        texts = list(map(format_scores, displayed, columns))
    else:
        texts = [[str(without_noise(value)) for value in column] for column in columns]
    return [row[0] if len(row) == 1 else f"({', '.join(row)})" for row in zip(*texts, strict=True)]


def _standing(rank: int | None, score: str) -> str:
    return f"{'no rank (hidden)' if rank is None else f'rank {rank}'} with {score}"
