"""What leagues and teams cost."""

import gc
import random
import time
from functools import partial
from itertools import cycle, islice

from benchmarks.workload import entries, lookups, players, race, submits
from leaderboard import Submission

WEEK = 7 * 86_400
COHORT = 30
TIERS = ("bronze", "silver", "gold")
RULES = {"cycle": "weekly", "keep": 2, "tiers": TIERS, "size": COHORT, "promote": 7, "demote": 5}


def worst_pause(league, keys):
    """The milliseconds of the slowest of these players' submits, garbage collections aside."""
    worst = 0
    gc.disable()
    try:
        for key in keys:
            start = time.perf_counter()
            league.submit(key, 1)
            worst = max(worst, time.perf_counter() - start)
    finally:
        gc.enable()
    return worst * 1000


def test_a_league(benchmark, target, game):
    """One league through three weeks, as seating it takes most of the time."""
    store, size, where = game.store, game.size, game.where
    weekly = store.periodic("g:weekly", cycle="weekly", update="add")
    small, league = store.league("g:small", **RULES), store.league("g:league", **RULES)
    game.filled(weekly, entries(size))
    game.filled(small, entries(size // 100))

    def names():
        return len(store.boards()) + (game.server.client.dbsize() if game.server else 0)

    league.submit(players(size)[0], 0)
    before = names()
    game.filled(league, entries(size))
    name = f"boards and keys of a league / with one cohort, {where}"
    target(name, names(), before, "names", at_most=1, note=f"{len(league.cohorts()):,} cohorts")

    def own_table(key):
        return league.seat(key), league.cohort(key).top(COHORT)

    writes = partial(submits, size, game.calls)
    # Pages of two lengths in turn, so that none is reused, as no two players' cohorts would be.
    lengths, reads = cycle((COHORT, COHORT + 1)), game.calls // 5
    seated = race(
        benchmark,
        league=(league.submit, writes),
        weekly=(weekly.submit, writes),
        table=(own_table, partial(lookups, size, reads)),
        top=(weekly.top, lambda: [(next(lengths),) for _ in range(reads)]),
    )
    name = f"seated submit / periodic, {where}"
    target(name, seated["league"], seated["weekly"], "µs", at_most=1.5)
    name = f"seat and the cohort's table / top(30), {where}"
    target(name, seated["table"], seated["top"], "µs", at_most=3)

    def compare_pauses(event, calls):
        """The larger has 100 times the players, so a pause in proportion would show as 100."""
        worst = [
            worst_pause(board, islice(cycle(players(size // 100)[:100]), calls))
            for board in (league, small)
        ]
        name = f"worst submit {event} / in a league a hundredth the size, {where}"
        target(name, *worst, "ms", at_most=10)

    game.now += WEEK
    compare_pauses("at the turn of a week", 200)

    def first_submits():
        returning = iter(random.sample(players(size)[100:], 9 * reads))
        return lambda: [(key, 5) for key in islice(returning, reads)]

    first = race(
        None, league=(league.submit, first_submits()), weekly=(weekly.submit, first_submits())
    )
    name = f"first submit of a week / periodic, {where}"
    target(name, first["league"], first["weekly"], "µs", at_most=4)

    game.now += WEEK
    for board in (league, small):
        board.submit("early", 1)  # What has expired is deleted from a minute after a write saw it.
    game.now += 61
    compare_pauses("while a week expires", 200 + size // 150)


def test_teams(benchmark, target, game):
    """One team has 100,000 members in the full size, and the others ten each."""
    large = game.size // (2 if game.server else 10)
    keys = players(game.size)
    members = [
        Submission(key, score, segments={"clan": "large" if n < large else f"clan{n // 10}"})
        for n, (key, score) in enumerate(entries(game.size))
    ]
    kinds = {"none": {}, "teams": {"teams": "clan"}, "best": {"teams": "clan", "team_best": 5}}
    teams = {"ten": keys[large:], "large": keys[:large]}

    def wins(team):
        return [(key, random.randrange(1000)) for key in random.choices(team, k=game.calls // 2)]

    sides = {}
    for kind, rules in kinds.items():
        board = game.store.board(f"g:{kind}", update="add", segments=("clan",), **rules)
        game.filled(board, members)
        for name, team in teams.items():
            sides[f"{kind}_{name}"] = board.submit, partial(wins, team)
    took = race(benchmark, **sides)
    for kind, rule, limit in [("teams", "teams", 2), ("best", "team_best=5", 3)]:
        for team, count in [("ten", 10), ("large", large)]:
            name = f"submit with {rule} / its segment alone, team of {count:,}, {game.where}"
            target(name, took[f"{kind}_{team}"], took[f"none_{team}"], "µs", at_most=limit)
