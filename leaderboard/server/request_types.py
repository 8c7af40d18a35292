"""The queries and bodies of requests. These types check shapes, and the library checks the rest.

The names and docstrings of bodies appear in the OpenAPI document. That shows no field as
nullable, so a field whose null means something must also be named in its body's `clear`.
"""

from datetime import datetime
from types import GenericAlias
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, defstruct
from msgspec.structs import asdict

from leaderboard import InvalidInput
from leaderboard.rules.declarations import Rule, Shape
from leaderboard.rules.errors import shown
from leaderboard.rules.keywords import Update
from leaderboard.rules.results import Only
from leaderboard.rules.ruleset import RULES
from leaderboard.rules.submits import MOST_OVERTAKEN
from leaderboard.rules.values import MAX_TEXT_BYTES, Key, Number
from leaderboard.server import limits
from leaderboard.server.response_types import ColumnFormat, Score

Text = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT_BYTES)]
Limit = Annotated[int, Meta(ge=1, le=limits.PAGE)]
When = Annotated[datetime, Meta(tz=True)] | float
Seconds = Annotated[float, Meta(gt=0, description="Seconds.")]
Overtaken = Annotated[
    int, Meta(ge=0, le=MOST_OVERTAKEN, description="How many of the entries just passed to give.")
]
Expected = Annotated[
    Score | Literal["none"] | None,
    Meta(description="The score that the player must have now, or `none` for a newcomer."),
]
PartName = Annotated[
    Text, Meta(description="The part that the score is for, on a board with the rule `parts`.")
]
SkipClosed = Annotated[
    bool, Meta(description="Leave out what a closed board refuses, with null as its result.")
]
_CLEAR = Meta(description="The fields whose values are taken away, as by null.")

_RULE_TYPES: dict[Shape, Any] = {
    "count": Annotated[int, Meta(extra_json_schema={"minimum": 1})],
    "duration": Seconds,
    "flag": bool,
    "names": tuple[Text, ...],
    "number": Number,
    "text": Text,
    "time": When,
}


class Query(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Unknown parameters are refused: ignoring a mistyped filter would give a wrong answer."""


class PeriodQuery(Query, frozen=True, kw_only=True):
    period: Annotated[
        str | None, Meta(description="A period's key, `current` (the default) or `previous`.")
    ] = None


class ViewQuery(PeriodQuery, frozen=True, kw_only=True):
    segment: Annotated[
        str | None, Meta(description="Rank within one segment, such as `country:tr`.")
    ] = None
    cohort: Annotated[
        str | None, Meta(description="Rank within one cohort of a league, such as `gold-3`.")
    ] = None
    teams: Annotated[bool, Meta(description="Rank the teams, whose names are the keys.")] = False


class EntryQuery(ViewQuery, frozen=True, kw_only=True):
    profiles: Annotated[bool, Meta(description="Add each player's profile.")] = False

    @property
    def wants_profiles(self) -> bool:
        """A team has no profile, and must not get that of a player with its name."""
        return self.profiles and not self.teams


class LimitQuery(EntryQuery, frozen=True, kw_only=True):
    limit: Limit = 10


class PageQuery(EntryQuery, frozen=True, kw_only=True):
    limit: Limit = 25
    cursor: str | None = None


class TopQuery(LimitQuery, frozen=True, kw_only=True):
    offset: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0


class AroundQuery(EntryQuery, frozen=True, kw_only=True):
    n: Annotated[int, Meta(ge=0, lt=limits.PAGE // 2, description="Neighbours on each side.")] = 5


class MeQuery(EntryQuery, frozen=True, kw_only=True):
    n: Annotated[int, Meta(ge=0, le=50, description="Neighbours on each side.")] = 2


class AmongQuery(EntryQuery, frozen=True, kw_only=True):
    key: Annotated[tuple[Text, ...], Meta(description="Once for each player.")] = ()
    rerank: Annotated[bool, Meta(description="Number them from 1.")] = False


class BetweenQuery(EntryQuery, frozen=True, kw_only=True):
    low: Number | None = None
    high: Number | None = None
    limit: Limit = 100


class CountQuery(ViewQuery, frozen=True, kw_only=True):
    low: Number | None = None
    high: Number | None = None


class RemovalQuery(PeriodQuery, frozen=True, kw_only=True):
    low: Number | None = None
    high: Number | None = None


class PartQuery(PeriodQuery, frozen=True, kw_only=True):
    part: Text


class RankQuery(ViewQuery, frozen=True, kw_only=True):
    score: Annotated[tuple[Number, ...], Meta(min_length=1, description="Once for each column.")]


class HistogramQuery(ViewQuery, frozen=True, kw_only=True):
    bins: Annotated[int, Meta(ge=2, le=limits.BINS, description="At most this many.")] = 20
    focus: Annotated[
        bool, Meta(description="Put scores that lie far out into a `far` bin at each end.")
    ] = False


class SearchQuery(ViewQuery, frozen=True, kw_only=True):
    q: Text
    limit: Limit = 10
    cursor: str = ""
    unranked: Annotated[
        bool, Meta(description="Add hidden and voided players. It needs the server's token.")
    ] = False


class EventsQuery(EntryQuery, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=limits.STREAM_ENTRIES)] = 10


class PeriodsQuery(Query, frozen=True, kw_only=True):
    limit: Limit = 100
    before: Annotated[str | None, Meta(description="Only periods before this one.")] = None


class CohortsQuery(PeriodQuery, frozen=True, kw_only=True):
    limit: Limit = 100
    cursor: str = ""


class HistoryQuery(Query, frozen=True, kw_only=True):
    limit: Limit = 100


class ChangesQuery(Query, frozen=True, kw_only=True):
    after: Annotated[
        Text | None, Meta(description="A cursor, or `end`. By default the oldest change is first.")
    ] = None
    limit: Limit = limits.PAGE
    wait: Annotated[
        float, Meta(ge=0, le=limits.LONG_POLL, description="Seconds to wait for a first change.")
    ] = 0


class VoidQuery(Query, frozen=True, kw_only=True):
    id: Annotated[str | None, Meta(description="The submit's id in the history.")] = None
    token: Annotated[str | None, Meta(description="Or the token that it was sent with.")] = None


class BoardsQuery(Query, frozen=True, kw_only=True):
    limit: Limit = limits.PAGE
    cursor: str = ""
    prefix: str = ""


KeyType = Annotated[
    Literal["str", "int"] | None,
    Meta(description='Whether 42 in the path is "42" or the number. By default it is both.'),
]


class PlayerQuery(Query, frozen=True, kw_only=True):
    keys: KeyType = None


class EraseQuery(PlayerQuery, frozen=True, kw_only=True):
    keep_hidden: Annotated[bool, Meta(description="Erase all but that they are hidden.")] = False


class OwnEntriesQuery(BoardsQuery, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=limits.LONG_READ)] = limits.LONG_READ


class PlayerEntriesQuery(OwnEntriesQuery, frozen=True, kw_only=True):
    limit: Limit = limits.PAGE
    keys: KeyType = None


class FamilyVoidQuery(PlayerQuery, frozen=True, kw_only=True):
    family: Annotated[Text, Meta(description="The boards' name up to the first colon.")]
    token: Annotated[Text, Meta(description="The token that the submits were sent with.")]


class Body(Struct, kw_only=True, forbid_unknown_fields=True):
    def given(self) -> dict[str, Any]:
        """The fields that the client sent. Those that it named in `clear` are None."""
        given = {name: value for name, value in asdict(self).items() if value is not UNSET}
        for name in given.pop("clear", ()):
            if given.setdefault(name, None) is not None:
                raise InvalidInput(f"{name} is given a value, and is also in clear")
        return given


def _rule_type(rule: Rule) -> Any:
    choice: Any = Literal[tuple(rule.form.choices)]
    with_choices = {
        "choice": choice,
        "columns": choice | GenericAlias(tuple, (choice, ...)),
        "count_or_choice": _RULE_TYPES["count"] | choice,
        "counts": int | tuple[int, ...],
        "cycle": choice | Seconds | tuple[When, ...],
    }
    sent = (_RULE_TYPES | with_choices)[rule.form.shape] | UnsetType
    return sent | None if rule.optional else sent


def _with_every_rule(body: type[Body]) -> type[Struct]:
    fields = [(name, _rule_type(rule), UNSET) for name, rule in RULES.items()]
    optional: Any = Literal[tuple(name for name, rule in RULES.items() if rule.optional)]
    fields.append(("clear", Annotated[GenericAlias(tuple, (optional, ...)), _CLEAR], UNSET))
    namespace = {"__doc__": body.__doc__, "__module__": body.__module__}
    return defstruct(body.__name__, fields, bases=(body,), namespace=namespace, kw_only=True)


@_with_every_rule
class Rules(Body):
    """A `cycle` makes a periodic board, with `tiers` a league. A `window` makes a rolling one."""


class WithData(Body, kw_only=True):
    data: Any | UnsetType = UNSET
    clear: Annotated[tuple[Literal["data"], ...], _CLEAR] | UnsetType = UNSET


class OwnScore(WithData, kw_only=True):
    """All that a player may say about a submit."""

    score: Score
    part: PartName | UnsetType | None = UNSET


class Amendment(WithData, kw_only=True):
    """`data` is replaced, and `segments` merge."""

    segments: dict[str, str | None] | UnsetType | None = UNSET
    clear_segments: (
        Annotated[tuple[str, ...], Meta(description="The segments that the player leaves.")]
        | UnsetType
    ) = UNSET

    def given(self) -> dict[str, Any]:
        given = super().given()
        if cleared := given.pop("clear_segments", ()):
            segments = given["segments"] = dict(given.get("segments") or {})
            for name in cleared:
                if segments.setdefault(name, None) is not None:
                    raise InvalidInput(
                        f"segment {shown(name)} is given a value, and is also in clear_segments"
                    )
        return given


class Options(Amendment, kw_only=True):
    update: Update | UnsetType | None = UNSET
    at: When | UnsetType | None = UNSET
    only: Only | UnsetType | None = UNSET
    token: Text | UnsetType | None = UNSET
    expect: Expected | UnsetType = UNSET
    part: PartName | UnsetType | None = UNSET

    def given(self) -> dict[str, Any]:
        given = super().given()
        if self.expect == "none":
            given["expect"] = None
        return given


class BoardScore(Options, kw_only=True):
    """A score with options for one board alone."""

    score: Score


class Submission(BoardScore, kw_only=True):
    """One player's score. `at` is RFC 3339 or Unix seconds."""

    key: Key


class SingleSubmission(Submission, kw_only=True):
    """One player's score. `at` is RFC 3339 or Unix seconds."""

    overtaken: Overtaken = 0


class BoardSubmission(Submission, kw_only=True):
    board: Text


class Commit(Body, kw_only=True):
    """Submissions to boards whose names agree up to the first colon."""

    submissions: Annotated[list[BoardSubmission], Meta(max_length=limits.BATCH)]
    token: Text | None = None
    skip_closed: SkipClosed = False


class Batch(Body, kw_only=True):
    scores: Annotated[list[Submission], Meta(max_length=limits.BATCH)]
    update: Update | None = None
    token: Text | None = None
    part: Annotated[Text | None, Meta(description="That of the scores which name none.")] = None


class Spread(Options, kw_only=True):
    """One player's scores for boards whose names agree up to the first colon."""

    key: Key
    scores: Annotated[dict[str, Score | BoardScore], Meta(max_length=limits.BATCH)]
    overtaken: Overtaken = 0
    skip_closed: SkipClosed = False


class Friends(Body, kw_only=True):
    keys: Annotated[list[Key], Meta(max_length=limits.BATCH)]
    rerank: bool = False


class Correction(WithData, kw_only=True):
    score: Score
    at: When | UnsetType | None = UNSET
    part: PartName | UnsetType | None = UNSET


class MoreAttempts(Body, kw_only=True):
    count: Annotated[int, Meta(ge=0, le=limits.GRANTED_ATTEMPTS)] = 1


class Placement(Body, kw_only=True):
    tier: Text


class NewColumn(Body, kw_only=True):
    """One column of a score. A `time` is seconds, shown as 1:02:03.5."""

    name: str
    format: ColumnFormat = "number"
    decimals: int | None = None
    unit: str | None = None


class Description(Body, kw_only=True):
    """What is left out stays."""

    title: Text | UnsetType | None = UNSET
    columns: list[NewColumn] | UnsetType | None = UNSET
    clear: Annotated[tuple[Literal["title", "columns"], ...], _CLEAR] | UnsetType = UNSET


class Clone(Body, kw_only=True):
    new_name: Text
    period: Annotated[
        str | None, Meta(description="A period's key, `current` (the default) or `previous`.")
    ] = None
    overwrite: bool = False


class Merge(Body, kw_only=True):
    """`into` is read as the key in the path is: by default, 42 is the text and the number."""

    into: Key
