"""Random operations on leagues and on boards with teams, against a model, on every back end."""

from dataclasses import astuple
from datetime import timedelta
from io import BytesIO
from itertools import count, pairwise

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from leaderboard import BoardClosed, InvalidInput, Submission
from tests.support.group_model import LeagueModel, TeamModel, badness, columns, numbered
from tests.support.groups import cohorts_of
from tests.support.helpers import Clock
from tests.support.inside import check_inside, treat_small_batches_as_large

NAME, SIBLING = "g:b", "g:sibling"
HOUR = timedelta(hours=1)
KEYS = {
    str: ["a", "ab", "b", "B", "é", "😀", "0", "red"],
    int: [0, 1, -1, 2, 255, 256, 2**63 - 1, -(2**63)],
}
CLANS = ["red", "re", "Öz", "7"]
RANKS = ["ordinal", "competition", "dense"]
TIES = ["earliest", "latest", "key"]

numbers = st.sampled_from([0, 1, 1, 2, 3, -1, 0.5, 0.1, 0.2, 0.3, -0.1, 100.1, -100])
bounds = st.none() | numbers
players = st.integers(0, 7)
pairs = st.tuples(numbers, numbers)
clans = st.sampled_from([{}, {"clan": None}, *({"clan": clan} for clan in CLANS * 2)])
items = st.lists(st.tuples(players, pairs, clans), min_size=1, max_size=8)
ago = st.sampled_from([0, 0, 1, 2])


def plain(entries):
    return [entry and (entry.rank, entry.key, entry.score) for entry in entries]


def rank_in(table, key):
    return next((rank for rank, its_key, _ in table if its_key == key), None)


class GroupMachine(RuleBasedStateMachine):
    """The writes that leagues and teams share."""

    def __init__(self, place, kind):
        super().__init__()
        self.place, self.kind, self.clock = place, kind, Clock()
        self.address = place.address()
        self.store = place.open(self.address, clock=self.clock)
        self.tokens = (f"t{n}" for n in count())
        self.sent = []

    def teardown(self):
        self.store.close()

    @initialize(data=st.data(), first=items)
    def create(self, data, first):
        def pick(*values):
            return data.draw(st.sampled_from(values))

        rules = {
            "order": pick("high", "high", "low", ("high", "low"), ("low", "high")),
            "update": pick("add", "add", "best", "best" if self.kind == "rolling" else "replace"),
            "ties": pick(*TIES),
            "ranks": pick(*RANKS),
            "keys": pick(str, int),
            "history": 1000 * HOUR,
            "token_ttl": 1000 * HOUR,
        }
        if self.kind in ("periodic", "league"):
            rules |= {"cycle": "hourly", "keep": pick(None, 1, 2)}
        if self.kind == "rolling":
            rules |= {"window": 3 * HOUR, "step": HOUR}
        self.rules = rules | self.own_rules(pick, columns(rules["order"])[0])
        self.model = self.model_type(self.rules)
        self.board = getattr(self.store, self.kind)(NAME, **self.rules)
        self.store.board(SIBLING, keys=rules["keys"])
        self.submit_each(first, False)

    def key(self, player):
        return KEYS[self.rules["keys"]][player]

    def score(self, pair):
        return pair if isinstance(self.rules["order"], tuple) else pair[0]

    def fitted(self, given):
        return [
            (self.key(who), self.score(pair), clan if self.rules["segments"] else None)
            for who, pair, clan in given
        ]

    def handle(self, period):
        if "cycle" not in self.rules:
            return self.board
        return self.board.at(self.clock.ago(hours=self.model.hour - period))

    def kept_period(self, hours):
        return max(self.model.period - hours, self.model.kept_from)

    def admit(self, _keys):
        pass

    def field(self, _key, period):
        """The table in which a Result's ranks count."""
        return self.model.table(period)

    def standing(self, key, period=None):
        period = self.model.period if period is None else period
        return rank_in(self.field(key, period), key), self.model.score(key, period)

    @rule(given=items, with_sibling=st.booleans())
    def submit_each(self, given, with_sibling):
        for key, score, segments in self.fitted(given):
            self.admit([key])
            before, token = self.standing(key), next(self.tokens)
            options = {"token": token, "segments": segments}
            if with_sibling:
                result = self.store.submit(key, {SIBLING: 1, NAME: score}, **options)[NAME]
            else:
                result = self.board.submit(key, score, **options)
            self.model.write(key, score, **options)
            assert result[:4] == (*self.standing(key), *before)
            self.sent.append((key, score, token, result))

    @rule(player=players, pair=pairs)
    def submit_plainly(self, player, pair):
        key, score = self.key(player), self.score(pair)
        self.admit([key])
        before = self.standing(key)
        result = self.board.submit(key, score)
        self.model.write(key, score)
        assert result[:4] == (*self.standing(key), *before)

    @precondition(lambda self: self.sent)
    @rule(data=st.data())
    def repeat_a_token(self, data):
        key, score, token, first = self.sent[data.draw(st.integers(0, len(self.sent) - 1))]
        again = self.board.submit(key, score, token=token)
        assert (again, again.replayed) == (first, True)

    @rule(given=items, with_token=st.booleans())
    def submit_many(self, given, with_token):
        given, token = self.fitted(given), next(self.tokens) if with_token else None
        self.admit([key for key, _, _ in given])
        batch = [Submission(key, score, segments=segments) for key, score, segments in given]
        for _ in range(1 + with_token):
            assert self.board.submit_many(batch, token=token) == len(given)
        for key, score, segments in given:
            self.model.write(key, score, segments=segments)

    @rule(given=items, refused=st.sampled_from([False, False, True]))
    def commit(self, given, refused):
        given = self.fitted(given)
        batch = [Submission(k, score, segments=clan, board=NAME) for k, score, clan in given]
        batch.append(Submission(given[0][0], 1, board=SIBLING))
        if refused:
            self.store[SIBLING].freeze()
            with pytest.raises(BoardClosed):
                self.store.commit(batch)
            self.store[SIBLING].unfreeze()
            return
        self.admit([key for key, _, _ in given])
        before = [self.standing(key)[0] for key, _, _ in given]
        results = self.store.commit(batch)[:-1]
        for key, score, segments in given:
            self.model.write(key, score, segments=segments)
        assert [result.previous_rank for result in results] == before
        assert [result.rank for result in results] == [self.standing(k)[0] for k, _, _ in given]

    @rule(player=players, pair=pairs, hours=ago)
    def set_score(self, player, pair, hours):
        key, score, period = self.key(player), self.score(pair), self.kept_period(hours)
        if period == self.model.period:
            self.admit([key])
        elif self.kind == "league" and self.model.score(key, period) is None:
            with pytest.raises(InvalidInput, match="no seat"):
                self.handle(period).set_score(key, score)
            return
        result = self.handle(period).set_score(key, score)
        self.model.write(key, score, "set", period=period)
        assert result[:2] == self.standing(key, period)

    @rule(player=players, hours=ago)
    def remove(self, player, hours):
        key, period = self.key(player), self.kept_period(hours)
        present = self.model.score(key, period) is not None
        assert self.handle(period).remove(key) == present
        if present:
            self.model.write(key, None, "remove", period=period)

    @precondition(lambda self: self.rules["segments"])
    @rule(player=players, segments=clans)
    def change_clan(self, player, segments):
        key = self.key(player)
        present = self.model.score(key) is not None
        assert self.board.amend(key, segments=segments) == present
        if present:
            known = self.model.periods[self.model.period][key]
            known.clan = segments.get("clan", known.clan)

    @rule(player=players, hours=ago, which=st.lists(st.integers(0, 9), min_size=1, max_size=3))
    def void_or_unvoid(self, player, hours, which):
        key, period = self.key(player), self.kept_period(hours)
        events = [event for event in self.model.periods[period][key].events if event.token]
        for event in (events[number % len(events)] for number in which if events):
            if self.kind == "rolling" and self.model.score(key) is None:
                return  # Whether a player who left the window keeps their clan is left open.
            call = self.board.unvoid if event.voided else self.board.void
            result = call(key, token=event.token)
            self.model.void(period, key, event, not event.voided)
            assert result[:2] == self.standing(key, period)

    @rule(player=players, wide=st.booleans())
    def hide_or_unhide(self, player, wide):
        key, target = self.key(player), self.store if wide else self.board
        (target.unhide if key in self.model.hidden else target.hide)(key)
        self.model.hidden ^= {key}

    @rule(player=players)
    def erase(self, player):
        self.store.erase(key := self.key(player))
        self.model.erase(key)
        self.sent = [each for each in self.sent if each[0] != key]

    @rule(data=st.data())
    def alter(self, data):
        order = self.rules["order"]
        choices = [{"ranks": each} for each in RANKS] + [{"ties": each} for each in TIES]
        choices += self.own_changes()
        if "cycle" in self.rules:
            choices += [{"keep": None}, {"keep": 1}, {"keep": 3}]
        if self.kind != "rolling" or self.rules["update"] == "add":
            turned = order[::-1] if isinstance(order, tuple) else {"high": "low"}.get(order, "high")
            choices += [{"order": turned} | ({"team_best": 2} if self.rules["teams"] else {})] * 2
        changes = data.draw(st.sampled_from(choices))
        self.store.alter(NAME, **changes)
        self.rules.update(changes)

    @rule(hours=st.sampled_from([0, 1, 1, 1, 2]), given=items)
    def time_passes(self, hours, given):
        self.clock.advance(hours=hours, seconds=61)
        self.model.hour += hours
        self.agrees()
        self.submit_each(given[1:], False)

    @precondition(lambda self: self.place.kind != "memory")
    @rule()
    def reopen(self):
        self.store.close()
        self.store = self.place.open(self.address, clock=self.clock)
        self.board = self.store[NAME]

    @rule(dumped=st.booleans())
    def move_to_another_store(self, dumped):
        self.address, source = self.place.address(), self.store
        self.store = self.place.open(self.address, clock=self.clock)
        if dumped:
            source.dump(stream := BytesIO())
            self.store.load(BytesIO(stream.getvalue()))
        else:
            source.copy_to(self.store)
        source.close()
        self.board = self.store[NAME]

    @invariant()
    def agrees(self):
        self.model.expire()
        for period in {self.model.period, self.kept_period(1)}:
            board = self.board if period == self.model.period else self.handle(period)
            members, table = plain(board.top(20)), self.model.table(period)
            if self.kind == "rolling":  # The order of ties in a window is the other model's job.
                members, table = ({row[1:] for row in rows} for rows in (members, table))
            assert members == table
            if self.rules["teams"]:
                assert plain(board.teams().top(20)) == self.model.teams(period)
            self.check_period(board, period)
        if self.place.kind in ("memory", "file"):
            check_inside(self.store)

    def check_period(self, board, period):
        pass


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
def test_matches_the_model(place, kind, monkeypatch):
    treat_small_batches_as_large(monkeypatch)
    machine = LeagueMachine if kind == "league" else TeamMachine
    examples = settings().max_examples // (3 if place.kind == "memory" else 10)
    run_state_machine_as_test(
        lambda: machine(place, kind),
        settings=settings(max_examples=examples, stateful_step_count=30),
    )
