"""Random operations on leagues and on boards with teams, against a model, on every back end."""

from dataclasses import astuple
from itertools import pairwise

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    rule,
    run_state_machine_as_test,
)

from leaderboard import BoardClosed
from tests.support.fixtures import quick_on
from tests.support.group_machine import (
    CLANS,
    KEYS,
    GroupMachine,
    ago,
    bounds,
    pairs,
    plain,
    players,
    rank_in,
)
from tests.support.group_model import LeagueModel, TeamModel, badness, columns, numbered
from tests.support.groups import cohorts_of
from tests.support.inside import treat_small_batches_as_large


class TeamMachine(GroupMachine):
    model_type = TeamModel

    def own_rules(self, pick, first_way):
        return {
            "segments": pick(("clan",), ("country", "clan")),
            "teams": "clan",
            "team_best": pick(1, 2, 3) if first_way == "low" else pick(None, None, 2),
        }

    def own_changes(self):
        changes = [{"team_best": 1}, {"team_best": 3}]
        changes += [{"segments": ("clan", "country")}, {"segments": ("country", "clan")}]
        return changes + [{"team_best": None}] * (columns(self.rules["order"])[0] == "high")

    def standing(self, key, period=None):
        rank, score = super().standing(key, period)
        return (AnyRank() if rank and self.kind == "rolling" else rank), score

    def teams(self, hours):
        period = self.kept_period(hours)
        return self.handle(period).teams(), self.model.teams(period)

    @rule(hours=ago, clan=st.sampled_from(CLANS), n=st.integers(0, 2), pair=pairs)
    def read_one_team(self, hours, clan, n, pair):
        (view, table), order = self.teams(hours), self.rules["order"]
        row = next((row for row in table if row[1] == clan), None)
        assert plain([view.get(clan)]) == [row]
        assert (view.rank(clan), view.score(clan)) == (row and row[0], row and row[2])
        assert (clan in view, view.hidden()) == (bool(row), [])
        if row:
            no_better = [r for r in table if badness(r[2], order) >= badness(row[2], order)]
            assert view.percentile(clan) == pytest.approx(100 * len(no_better) / len(table))
            start = max(0, min(table.index(row) - n, len(table) - 2 * n - 1))
            assert plain(view.around(clan, n)) == table[start : start + 2 * n + 1]
        else:
            assert (view.percentile(clan), view.around(clan, n)) == (None, [])
        others = [row for row in table if row[1] != clan]
        assert plain(view.among(set(CLANS) - {clan})) == others
        reranked = numbered([row[1:] for row in others], self.rules["ranks"])
        assert plain(view.among(set(CLANS) - {clan}, rerank=True)) == reranked
        joined = [*(row[1:] for row in table), ("new", self.score(pair))]
        joined.sort(key=lambda each: badness(each[1], order))
        expected = rank_in(numbered(joined, self.rules["ranks"]), "new")
        assert view.rank_for(self.score(pair)) == expected

    @rule(hours=ago, low=bounds, high=bounds, n=st.integers(1, 3))
    def read_ranges_of_teams(self, hours, low, high, n):
        view, table = self.teams(hours)
        assert (len(view), plain(view)) == (len(table), table)
        assert plain(view.top(n, 1)) == table[1 : n + 1]
        assert plain(view.bottom(n)) == table[::-1][:n]
        within = [row for row in table if low is None or columns(row[2])[0] >= low]
        within = [row for row in within if high is None or columns(row[2])[0] <= high]
        assert (view.count(low, high), plain(view.between(low, high))) == (len(within), within)
        assert plain(view.scan(low=low, high=high, reverse=True, limit=n)) == within[::-1][:n]
        pages = [view.page(n)]
        while pages[-1].next:
            pages.append(view.page(n, pages[-1].next))
        assert [row for page in pages for row in plain(page.entries)] == table
        for earlier, later in pairwise(pages):
            assert view.page(n, later.previous) == earlier


class AnyRank:
    __hash__ = None

    def __eq__(self, other):
        return isinstance(other, int)


class LeagueMachine(GroupMachine):
    model_type = LeagueModel

    def own_rules(self, pick, _first_way):
        size, promote, demote = pick((3, 1, 1), (2, 1, 1), (4, 2, 1), ((4, 3, 2), (3, 1, 0), 1))
        teams = pick(None, None, "clan")
        return {
            "tiers": ("tin", "semi-pro", "gold"),
            "size": size,
            "promote": promote,
            "demote": demote,
            "segments": ("clan",) if teams else (),
            "teams": teams,
            "team_best": teams and 2,
        }

    def own_changes(self):
        even = {"size": 3, "promote": 1, "demote": 1}
        tiers = self.rules["tiers"]
        return [
            {"size": 2, "promote": 2, "demote": 0},
            even | {"tiers": tiers[::-1]},
            even | {"tiers": tuple(dict.fromkeys(("wood", *tiers)))},
            {"segments": ("country", "clan")},
        ]

    def admit(self, keys):
        tiers = {key: self.board.tier(key) for key in keys}
        assert all(tier in self.model.tiers(key) for key, tier in tiers.items())
        for key, tier in tiers.items():
            self.model.admit(key, tier)

    def field(self, key, period):
        return self.model.cohort_table(period, self.model.periods[period][key].cohort)

    @rule(player=players, tier=st.integers(0, 2))
    def place_a_player(self, player, tier):
        key, tier = self.key(player), self.rules["tiers"][tier]
        self.board.place(key, tier)
        self.model.placed[key] = tier

    @rule(player=players, pair=pairs)
    def submits_that_take_no_seat(self, player, pair):
        key, score = self.key(player), self.score(pair)
        with pytest.raises(BoardClosed):
            self.board.previous().submit(key, score)
        with pytest.raises(BoardClosed):
            self.board.submit(key, score, at=self.clock.ago(hours=1))
        if self.model.score(key) is None:
            assert self.board.submit(key, score, only="existing").score is None

    @rule(player=players, pair=pairs)
    def overtake(self, player, pair):
        key, score, period = self.key(player), self.score(pair), self.model.period
        self.admit([key])
        before, present = self.field(key, period), self.model.score(key) is not None
        result = self.board.submit(key, score, overtaken=9)
        self.model.write(key, score)
        after = self.field(key, period)
        ahead = [row[1] for row in before]
        ahead = ahead[: ahead.index(key)] if present and key in ahead else ahead
        order = [row[1] for row in after]
        behind = after[order.index(key) + 1 :] if key in order else []
        assert plain(result.overtaken) == [row for row in behind if row[1] in ahead]

    @rule(player=players, hours=ago)
    def read_a_cohort(self, player, hours):
        key, period = self.key(player), self.kept_period(hours)
        cohort = self.handle(period).cohort(key)
        if self.model.score(key, period) is None:
            assert (cohort.id, cohort.tier, plain(cohort)) == ("", "", [])
        else:
            assert (cohort.tier, cohort.id, cohort.rank(key)) == self.model.seat(period, key)[:3]
            assert plain(cohort) == self.field(key, period)

    def check_period(self, board, period):
        model, tables = self.model, {}
        for key in KEYS[self.rules["keys"]]:
            seat = board.seat(key)
            expected = None if model.score(key, period) is None else model.seat(period, key)
            assert (seat and astuple(seat)) == expected
            if seat and seat.rank:
                tables[seat.cohort] = self.field(key, period)
            if board is self.board:
                assert board.tier(key) in model.tiers(key)
        assert {cohort.id: plain(cohort) for cohort in cohorts_of(board)} == tables


@pytest.mark.parametrize("kind", ["league", "board", "periodic", "rolling"])
@pytest.mark.usefixtures("tiny_sublists")
@quick_on("memory", "redis")
def test_matches_the_model(place, kind, monkeypatch):
    treat_small_batches_as_large(monkeypatch)
    machine = LeagueMachine if kind == "league" else TeamMachine
    examples = settings().max_examples // (3 if place.kind == "memory" else 10)
    run_state_machine_as_test(
        lambda: machine(place, kind),
        settings=settings(max_examples=examples, stateful_step_count=30),
    )
