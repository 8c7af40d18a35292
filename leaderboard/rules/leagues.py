"""The arithmetic of a league: who moves, and which cohort fills next."""

from leaderboard.rules.policy import Options
from leaderboard.rules.ruleset import Rules

Filled = tuple[int, int]  # The number of a tier's open cohort, and how many sit in it.


def cohort_name(tier: str, number: int) -> str:
    return f"{tier}-{number}"


def tier_of(cohort: str) -> str:
    return cohort.rpartition("-")[0]


def move(rules: Rules, tier: str, position: int, players: int) -> int:
    """+1, 0 or -1 for the player at a position, from 0, among a cohort's visible players."""
    size, promote, demote = rules.quotas[tier]
    if position < -(-promote * players // size):
        return int(tier != rules.tiers[-1])
    if position >= players - demote * players // size:
        return -(tier != rules.tiers[0])
    return 0


def tier_after(rules: Rules, tier: str, position: int, players: int) -> str:
    return rules.tiers[rules.tiers.index(tier) + move(rules, tier, position, players)]


def with_one_more(rules: Rules, tier: str, filled: Filled | None) -> Filled:
    number, taken = filled or (1, 0)
    return (number + 1, 1) if taken >= rules.quotas[tier][0] else (number, taken + 1)


def in_cohort(rules: Rules, options: Options | None, cohort: str) -> Options:
    """A submit's options, which also seat the player: a cohort is their row's first segment."""
    if options is None:
        return Options(None, None, None, [cohort, *[None] * len(rules.segments)])
    others = options.segments[1:] if options.segments else [None] * len(rules.segments)
    return options._replace(segments=[cohort, *others])
