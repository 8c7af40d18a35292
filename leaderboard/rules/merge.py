"""What merging one player into another does to their scores, segments and attempts."""

from collections.abc import Sequence
from itertools import zip_longest

from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.parts import parts_of
from leaderboard.rules.policy import Options
from leaderboard.rules.rows import Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.submits import CheckedSubmit
from leaderboard.rules.tournaments import Attempts
from leaderboard.rules.values import Key, check_any_key

TOKEN_PREFIX = "merge:"  # In history, it is followed by the source's key.


def check_pair(source: object, into: object) -> tuple[Key, Key]:
    source, into = check_any_key(source), check_any_key(into)
    if type(source) is not type(into):
        raise InvalidInput(
            f"cannot merge {shown(source)} into {shown(into)}: "
            "a board has either text keys or int keys, so both must be of one type"
        )
    if source == into:
        raise InvalidInput(f"cannot merge {shown(source)} into the same player")
    return source, into


def as_submits(
    rules: Rules, row: Row, source: Key, into: Key, segments: Sequence[str | None] | None, now: int
) -> list[CheckedSubmit]:
    """The source's row as dated submits by `into`: one, or one for each live step or part."""
    layout = rules.layout
    score, at, data, _, _, steps = layout.fields(row)
    options = Options(segments=segments, batch_token=f"{TOKEN_PREFIX}{source}")
    if not steps:
        return [(into, score, options._replace(at=at, data=data or None))]
    if rules.parts:
        parts = sorted((at, name, part) for part, at, _, name in parts_of(row))
        _, latest, _ = parts[-1]  # The data goes with that one.
        return [
            (
                into,
                part,
                options._replace(at=at, part=name, data=data or None if name == latest else None),
            )
            for at, name, part in parts
        ]
    live = [step for step in steps if step[0] >= layout.oldest_step(now)]
    steps_have_data = rules.update == "best" and any(step_data for *_, step_data in live)
    submits: list[CheckedSubmit] = []
    for number, part, at, _, step_data in live:
        # A score expires with its step, but a stamp or an alter can leave its time outside that.
        at = min(max(at, number * layout.step), (number + 1) * layout.step - 1)
        last_data = data if data and number == live[-1][0] else None
        sent = options._replace(at=at, data=step_data if steps_have_data else last_data)
        submits.append((into, part, sent))
    return submits


def missing_segments(own: Sequence[str], offered: Sequence[str]) -> list[str | None] | None:
    """As a submit's changes: those of the `offered` values for which the player has none."""
    changes = [None if held else value or None for held, value in zip_longest(own, offered)]
    return changes if any(changes) else None


def added_attempts(first: Attempts, second: Attempts | None) -> Attempts:
    """Grants add up too, or an attempt that one of them was granted would count against both."""
    used, granted = second or (0, 0)
    return first[0] + used, first[1] + granted
