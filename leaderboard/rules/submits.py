"""From what a caller submits to checked submits."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from operator import attrgetter, is_
from typing import Any

from leaderboard.rules.errors import InvalidInput, reason_of, refused, shown
from leaderboard.rules.keywords import UPDATES
from leaderboard.rules.parts import fingerprint
from leaderboard.rules.policy import NO_OPTIONS, Options
from leaderboard.rules.results import KEEP, Submission, SubmitOptions
from leaderboard.rules.rows import Layout, SortScore
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.times import check_submit_time, to_datetime
from leaderboard.rules.values import (
    MAX_SCORE,
    Key,
    Score,
    check_choice,
    check_count,
    check_str_key,
    encode_data,
)

Items = Mapping[Any, Score] | Iterable[tuple[Key, Score] | Submission]
CheckedSubmit = tuple[Key, SortScore, Options | None]  # Plain, as a batch may have millions.

MOST_OVERTAKEN = 100
_UNSET = dict.fromkeys(("update", "at", "segments", "token", "only", "part")) | {
    "data": KEEP,
    "expect": KEEP,
}
_options_of = attrgetter(*_UNSET)


class SubmitChecker:
    """Checks the submits to one board."""

    def __init__(self, name: str, rules: Rules, now: Callable[[], int], token_ttl: int) -> None:
        self._name = name
        self._rules = rules
        self._layout = rules.layout
        self._checks_scores = rules.checks_scores
        self._now = now
        self._token_ttl = token_ttl

    def options(
        self,
        update: object = None,
        at: object = None,
        data: object = KEEP,
        segments: object = None,
        token: object = None,
        only: object = None,
        expect: object = KEEP,
        overtaken: object = 0,
        part: object = None,
        **unknown: object,
    ) -> Options | None:
        if unknown:
            names = ", ".join(SubmitOptions.__annotations__)
            raise TypeError(f"submit has no option {min(unknown)!r}; it has {names}")
        options = tuple.__new__(  # Half the time of Options(...).
            Options,
            (
                None if update is None else self._update(update),
                None if at is None else check_submit_time(at, self._now()),
                None if data is KEEP else encode_data(data),
                None if segments is None else self._segments(segments),
                None if only is None else check_choice(only, "only", ("new", "existing")),
                None if token is None else check_str_key(token, "token"),
                0 if token is None else self._token_ttl,
                None
                if expect is KEEP
                else (None if expect is None else self._layout.sort_score(expect),),
                _check_overtaken(overtaken) if overtaken != 0 else 0,
                None,
                None,
                None if part is None else check_part(self._name, self._rules, part),
                None,
            ),
        )
        return options if token or options != NO_OPTIONS else None

    def checks_like(self, other: "SubmitChecker", given: Mapping[str, Any]) -> bool:
        """Whether a key and these options come out the same on both boards."""
        return (
            self._token_ttl == other._token_ttl
            and self._layout.segment_names == other._layout.segment_names
            and self._rules.keys is other._rules.keys
            and "update" not in given
            and "expect" not in given
            and not (self._rules.parts or other._rules.parts)
        )

    def _segments(self, segments: object) -> tuple[str | None, ...]:
        """Most submits repeat a few values, such as countries, so those are checked once."""
        if type(segments) is not dict:
            return self._layout.segment_changes(segments)
        try:
            return _segment_changes(self._layout, *segments.items())
        except TypeError:  # A value cannot be hashed.
            return self._layout.segment_changes(segments)

    def _update(self, update: object) -> str | None:
        rules = self._rules
        policy = check_choice(update, "update", UPDATES)
        if policy == rules.update:
            return None
        if rules.window:
            raise InvalidInput(f"a rolling board folds its steps by update={rules.update!r} alone")
        if rules.cap and policy == "add":
            raise InvalidInput(
                "a board with a cap cannot add: it forgets the players that it drops"
            )
        return policy

    def submit(
        self, key: object, score: object, given: Mapping[str, Any], outright: str = ""
    ) -> CheckedSubmit:
        """`outright` is a policy that sets the score, to which the bounds then do not apply."""
        options = self.options(**given) if given else None
        if self._rules.parts:
            return self._to_part(key, score, options or NO_OPTIONS, outright)
        if not outright:
            return self._layout.check_key(key), self.score(score), options
        options = (options or NO_OPTIONS)._replace(update=outright)
        if self._rules.window and options.at is not None:
            self._require_in_window(options.at)
        return self._layout.check_key(key), self._layout.sort_score(score), options

    def _to_part(
        self, key: object, score: object, options: Options, outright: str
    ) -> CheckedSubmit:
        layout = self._layout
        if options.part is None:
            raise InvalidInput(f"the scores of board {self._name!r} are made of parts: give part=")
        if outright:
            return (
                layout.check_key(key),
                layout.sort_score(score),
                options._replace(update=outright),
            )
        score = self.score(score)
        if options.token:
            options = options._replace(fingerprint=fingerprint(layout, options.part, score))
        return layout.check_key(key), score, options

    def score(self, score: object) -> SortScore:
        sort_score = self._layout.sort_score(score)
        if self._checks_scores:
            self._rules.check_score(sort_score)
        return sort_score

    def _require_in_window(self, at: int) -> None:
        start = self._layout.oldest_step(self._now()) * self._layout.step
        if at < start:
            raise InvalidInput(
                f"at ({to_datetime(at)}) is before the window, which starts at {to_datetime(start)}"
            )

    def submission(
        self, item: Submission, shared: Mapping[str, Any], outright: str = ""
    ) -> CheckedSubmit:
        """A Submission's own options come before the `shared` ones."""
        if item.board not in (None, self._name):
            raise InvalidInput(f"the Submission is for another board, {shown(item.board)}")
        given, own = shared, _options_of(item)
        if not all(map(is_, own, _UNSET.values())):
            pairs = zip(_UNSET.items(), own, strict=True)
            given = {**shared, **{name: its for (name, unset), its in pairs if its is not unset}}
        return self.submit(item.key, item.score, given, outright)

    def batch(self, items: Items, shared: Mapping[str, Any]) -> list[CheckedSubmit]:
        check_key, to_sort_score = self._layout.check_key, self._layout.sort_score
        options = self.options(**shared)
        checks_scores, has_parts = self._checks_scores, self._rules.parts
        sign = self._layout.scalar and self._layout.sign
        submits: list[CheckedSubmit] = []
        item: Any
        for item in items.items() if isinstance(items, Mapping) else items:
            try:
                if isinstance(item, (tuple, list)) and len(item) == 2:
                    key, score = item
                    if has_parts:
                        submits.append(self.submit(key, score, shared))
                        continue
                    whole = type(score) is int and sign and -MAX_SCORE <= score <= MAX_SCORE
                    score = score * sign if whole else to_sort_score(score)
                    if checks_scores:
                        self._rules.check_score(score)
                    submits.append((check_key(key), score, options))
                elif isinstance(item, Submission):
                    submits.append(self.submission(item, shared))
                else:
                    raise InvalidInput(f"{shown(item)} is not a (key, score) pair or a Submission")
            except InvalidInput as error:
                raise refused(reason_of(error), f"item {len(submits)}: {error}") from None
        return submits


def require_parts(board: str, rules: Rules) -> None:
    if not rules.parts:
        raise InvalidInput(
            f"the scores of board {board!r} have no parts: it was made without parts="
        )


def check_part(board: str, rules: Rules, part: object) -> str:
    require_parts(board, rules)
    return check_str_key(part, "part")


@lru_cache(maxsize=4096)
def _segment_changes(layout: Layout, *items: tuple[object, object]) -> tuple[str | None, ...]:
    return layout.segment_changes(dict(items))


def _check_overtaken(count: object) -> int:
    if type(count) is int and 0 <= count <= MOST_OVERTAKEN:
        return count
    if (checked := check_count(count, "overtaken")) > MOST_OVERTAKEN:
        raise InvalidInput(f"overtaken must be at most {MOST_OVERTAKEN}, not {shown(count)}")
    return checked


def rereadable(items: Items) -> Items:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InvalidInput(f"items must be a mapping, pairs or Submissions, not {shown(items)}")
    return items if isinstance(items, Mapping | list | tuple) else list(items)


def time_of(submit: CheckedSubmit) -> int | None:
    _, _, options = submit
    return options.at if options else None


def with_options(submit: CheckedSubmit, **changes: Any) -> CheckedSubmit:
    key, score, options = submit
    return key, score, (options or NO_OPTIONS)._replace(**changes)
