"""What a league decides: who moves between tiers, and in which cohort a player sits."""

from typing import NamedTuple

from leaderboard.rules.policy import NO_OPTIONS, Options
from leaderboard.rules.rows import SortScore
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Number

OpenCohort = tuple[int, int]  # The number of a tier's newest cohort, and how many sit in it.


class LastSeat(NamedTuple):
    """The value of a SEAT record: where a player last sat.

    The move out of that cohort is worked out when it is next needed, so no job has to run. When
    `keep` deletes the period, the move becomes final: `tier` is then the one that it led to.
    """

    tier: str
    period: str = ""
    cohort: str = ""
    placed: str | None = None  # The tier that `place` has set for the next seat.

    @classmethod
    def of(cls, rules: Rules, value: tuple[str, str, str, str | None] | None) -> "LastSeat":
        return tuple.__new__(cls, value) if value else cls(rules.tiers[0])

    @property
    def depends_on_standing(self) -> bool:
        return bool(self.period and not self.placed)


class Standing(NamedTuple):
    """A player's position, from 0, among the visible players of a cohort, and their sort score."""

    position: int
    players: int
    score: SortScore


def cohort_name(tier: str, number: int) -> str:
    return f"{tier}-{number}"


def tier_of(cohort: str) -> str:
    return cohort.rpartition("-")[0]


def move(rules: Rules, tier: str, position: int, players: int, score: SortScore) -> int:
    """+1, 0 or -1 for the player with this `Standing`."""
    way = zone(rules, tier, position, players)
    if way > 0 and rules.promote_from is not None:
        sign = rules.layout.sign
        return int(rules.layout.first_column(score) * sign <= rules.promote_from * sign)
    return way


def promotion_range(rules: Rules) -> tuple[Number | None, Number | None]:
    """The lowest and the highest first column with which a player can go up."""
    return (None, rules.promote_from) if rules.layout.sign > 0 else (rules.promote_from, None)


def zone(rules: Rules, tier: str, position: int, players: int) -> int:
    """The move that a position alone gives."""
    size, promote, demote = rules.quotas[tier]
    if position < -(-promote * players // size):
        return int(tier != rules.tiers[-1])
    if position >= players - demote * players // size:
        return -(tier != rules.tiers[0])
    return 0


def next_tier(rules: Rules, last: LastSeat, standing: Standing | None) -> str:
    """The tier of a player's next seat. One who was hidden or removed has no `standing`."""
    if last.placed or standing is None:
        return last.placed or last.tier
    return rules.tiers[rules.tiers.index(last.tier) + move(rules, last.tier, *standing)]


def take_seat(
    rules: Rules, tier: str, period: str, newest: OpenCohort | None
) -> tuple[LastSeat, OpenCohort]:
    """A seat in the tier's newest cohort, or in a new one if that is full."""
    size, _, _ = rules.quotas[tier]
    number, taken = newest or (1, 0)
    number, taken = (number + 1, 1) if taken >= size else (number, taken + 1)
    return LastSeat(tier, period, cohort_name(tier, number)), (number, taken)


def in_cohort(rules: Rules, options: Options | None, cohort: str) -> Options:
    """A submit's options, which also seat the player: a cohort is their row's first segment."""
    options = options or NO_OPTIONS
    others = options.segments[1:] if options.segments else [None] * len(rules.segments)
    return options._replace(segments=[cohort, *others])
