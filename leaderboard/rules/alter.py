"""What a change of rules does to the rows that a board already has."""

from collections.abc import Sequence
from math import inf

from leaderboard.rules.errors import InvalidInput
from leaderboard.rules.parts import full_row
from leaderboard.rules.policy import fold_steps
from leaderboard.rules.rows import KEY, Row, SortScore
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import FOREVER, to_datetime


def rows_fit(old: Rules, new: Rules) -> bool:
    """Whether the rows and their indexes can stay as they are."""
    return (
        (old.order, old.ties, old.ranks == "dense") == (new.order, new.ties, new.ranks == "dense")
        and new.segments[: len(old.segments)] == old.segments
        and old.parts == new.parts
        and (old.teams, old.team_best) == (new.teams, new.team_best)
        and (new.cap or inf) >= (old.cap or inf)
        and (not old.window or old.update == new.update)
    )


def require_same_past(old: Rules, new: Rules, now: int) -> None:
    """Only those moments of a cycle of seasons may change that still lie ahead."""
    first = min(set(old.season_bounds) ^ set(new.season_bounds), default=FOREVER)
    if first <= now:
        raise InvalidInput(
            f"cycle cannot gain or lose {to_datetime(first).isoformat()}, which has passed: "
            "give the past moments as they are"
        )


def revives_expired(old: Rules, new: Rules) -> bool:
    """Whether something that has expired, but is not yet deleted, would be seen again."""
    if new.history and (not old.history or new.history > old.history):
        return True
    if old.feed and new.feed_span > old.feed_span:
        return True
    if old.window and new.window:
        return new.window > old.window or not rows_fit(old, new)
    return bool(old.keep) and ((new.keep or inf) > (old.keep or 0) or new.settles > old.settles)


def as_earlier(rules: Rules, order: object) -> dict[str, object]:
    """The changes for reading rows in an earlier `order`, which some rules may not go with."""
    return {"order": order, "teams": None, "team_best": None, "parts": rules.parts and 1}


def convert_rows(old: Rules, new: Rules, rows: Sequence[Row]) -> list[Row]:
    before, after = old.layout, new.layout
    names = before.segment_names
    columns = [names.index(name) if name in names else None for name in after.segment_names]
    refolds = old.update != new.update or (new.update == "best" and old.order != new.order)

    def in_new_order(score: SortScore) -> SortScore:
        return after.score(before.score(score))

    def converted(row: Row) -> Row:
        score, at, data, segments, only_zeros, steps = before.fields(row)
        score = in_new_order(score)
        if segments:
            segments = tuple(
                segments[n] if n is not None and n < len(segments) else "" for n in columns
            )
            segments = segments if any(segments) else ()
        if steps and new.parts:
            held = sorted((in_new_order(part), *rest) for part, *rest in steps)
            return full_row(after, row[KEY], data, segments, held) or row  # type: ignore[arg-type]
        if steps:
            steps = tuple((number, in_new_order(part), *rest) for number, part, *rest in steps)  # type: ignore[misc]
        if steps and refolds:
            if "replace" in (old.update, new.update):  # One score stands for all of its steps.
                steps = ((steps[-1][0], score, at, False, ""),)
            if old.update != new.update:
                own = data if new.update == "best" else ""
                steps = tuple(
                    (number, part, when, False, own) for number, part, when, _, _ in steps
                )
            score, at, only_zeros, data = fold_steps(new.update, steps, data)
        return after.row(row[KEY], score, at, data, segments, only_zeros, steps)

    return list(map(converted, rows))
