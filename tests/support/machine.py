"""The state machine: each operation is done to a board and to the model, and compared."""

from contextlib import nullcontext
from dataclasses import astuple
from datetime import timedelta

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import (
    initialize,
    invariant,
    precondition,
    rule,
)

from leaderboard import BoardClosed, InvalidInput, Submission
from tests.support.feeds import Fold
from tests.support.helpers import Clock
from tests.support.inside import check_inside
from tests.support.model import HOUR, Model, hour_of, inside, listed, outcome
from tests.support.model_commits import all_or_none, commit
from tests.support.player_checks import NAME, SIBLING, PlayerChecks
from tests.support.read_checks import ReadChecks, plain
from tests.support.strategies import (
    KEYS,
    alterations,
    bounds,
    details,
    options,
    plain_items,
    players,
    rule_sets,
    two_numbers,
    views,
)


def assert_same(got, expected):
    """Of a batch. If several of its items are refused, any of them may say why."""
    assert got == expected or (isinstance(got, type) and isinstance(expected, type))


class BankClosed(Exception):
    pass


class Machine(ReadChecks, PlayerChecks):
    model_class = Model

    def __init__(self, place, kind):
        super().__init__()
        self.place, self.kind = place, kind
        self.clock = Clock()
        self.address = place.address()
        self.store = place.open(self.address, clock=self.clock)
        self.seen = (0, None)
        self.batches = {}
        self.banned = set()
        self.mirror = None
        self.fold = Fold()
        self.once_frozen = set()  # Freezing creates a period, and unfreezing does not remove it.

    def teardown(self):
        self.store.close()

    @initialize(
        data=st.data(), first=st.lists(st.tuples(players, two_numbers, options), max_size=12)
    )
    def create(self, data, first):
        self.rules = self.draw_rules(data)
        self.board = getattr(self.store, self.kind)(NAME, **self.rules)
        self.model = self.model_class(self.rules, self.clock)
        self.horizon = self.model.oldest_hour()
        rules = {"order": "high", "update": "add", "ties": "earliest", "ranks": "ordinal"}
        rules |= {
            "keys": self.rules["keys"],
            "token_ttl": HOUR,
            "history": self.rules.get("history"),
        }
        self.sibling = self.store.board(SIBLING, **rules)
        self.sibling_model = Model(rules, self.clock)
        for item in first:
            self.submit(*item)

    def draw_rules(self, data):
        return data.draw(rule_sets(self.kind))

    def key(self, player):
        return KEYS[self.rules["keys"]][player]

    def score(self, pair):
        order = self.rules["order"]
        return pair[: len(order)] if isinstance(order, tuple) else pair[0]

    def fitting(self, given, player=None):
        given = dict(given)
        expect = given.pop("expect", ())
        if player is not None and expect == "held":
            given["expect"] = self.model.standing(self.model.players, self.key(player))[1]
        elif player is not None and expect != ():
            given["expect"] = expect and self.score(expect)
        if "at" in given:
            given["at"] = self.clock.ago(minutes=given["at"])
            if self.was_given_up(given["at"]):
                del given["at"]
        if segments := given.pop("segments", None):
            given["segments"] = {k: v for k, v in segments.items() if k in self.rules["segments"]}
        if not self.rules["segments"]:
            given.pop("segments", None)
        if self.kind == "rolling" or (self.rules.get("cap") and given.get("update") == "add"):
            given.pop("update", None)
        return given

    def was_given_up(self, when):
        """Whether its period was once older than `keep`, which has grown. It is only read."""
        return self.model.oldest_hour() <= hour_of(when) < self.horizon

    @rule(player=players, pair=two_numbers, given=options, overtaken=st.sampled_from([0, 2, 100]))
    def submit(self, player, pair, given, overtaken=0):
        args, given = (self.key(player), self.score(pair)), self.fitting(given, player)
        given |= {"overtaken": overtaken} if overtaken else {}
        got = outcome(self.board.submit, *args, **given)
        assert got == outcome(self.model.submit, *args, **given)
        if not isinstance(got, type):
            assert got.replayed == self.model.replayed
            assert plain(got.overtaken) == self.model.overtaken
            if got.rank and got.score != got.previous_score and not got.replayed:
                self.check_last_change(args[0], got, given.get("token"))

    def check_last_change(self, key, result, token):
        if self.rules["feed"]:
            *_, last = (each for each in self.follow_feed() if each.key == key)
            assert (last.rank, last.previous_rank) == (result.rank, result.previous_rank)
            assert (last.period, last.token, last.at) == (result.period, token, self.clock.now)

    def visible_scores(self):
        return {
            period: {row[1]: row[2] for row in self.model.table(players)}
            for period, players in self.model.periods.items()
        }

    def follow_feed(self):
        if not self.rules["feed"]:
            return []
        model = self.model
        return self.fold.follow(
            self.board,
            self.visible_scores,
            lambda key: model.too_old(key) and key not in model.periods,
        )

    @rule(
        items=st.lists(
            st.tuples(st.integers(0, 3), two_numbers, options, st.booleans()), max_size=6
        ),
        token=st.sampled_from([None, "t1", "match"]),
        twice=st.booleans(),
    )
    def commit(self, items, token, twice):
        batch = [
            (self.sibling_model, self.key(who), pair[0], {})
            if to_sibling
            else (self.model, self.key(who), self.score(pair), self.fitting(given, who))
            for who, pair, given, to_sibling in items
        ]
        submissions = [
            Submission(key, score, board=NAME if model is self.model else SIBLING, **given)
            for model, key, score, given in batch
        ]
        for _ in range(1 + twice):
            got = outcome(self.store.commit, submissions, token=token)
            assert_same(got, outcome(commit, batch, token))

    @precondition(lambda self: not self.rules.get("parts"))
    @rule(items=plain_items, token=st.sampled_from([None, "t1", "rated"]))
    def revise(self, items, token):
        keys = [self.key(who) for who, _ in items]
        scores, seen = {self.key(who): self.score(pair) for who, pair in items[1:]}, []
        got = outcome(self.board.revise, keys, lambda now: seen.append(now) or scores, token=token)
        call, first = (frozenset(keys), token), self.model.receipts(keys, token)
        if first or self.model.commits.get(call, self.clock.now) > self.clock.now:
            # Players without a result were either left unchanged by it, or no part of it.
            assert got == first or (got is InvalidInput and set(keys) != set(first))
            assert not seen
            return
        rows = {key: (None, *self.model.row(key, its)) for key, its in self.model.players.items()}
        rows |= {row[1]: row for row in self.model.table()}
        assert plain(map(seen[-1].get, keys)) == list(map(rows.get, keys))
        assert_same(got, outcome(self.model.revise, scores, token))
        if token and scores and not isinstance(got, type):
            self.model.commits[call] = self.clock.now + self.rules["token_ttl"]

    @rule(player=players, pair=two_numbers, given=options)
    def set_score(self, player, pair, given):
        given = {k: v for k, v in self.fitting(given).items() if k in ("at", "data", "part")}
        args = self.key(player), self.score(pair)
        got = outcome(self.board.set_score, *args, **given)
        assert got == outcome(self.model.set_score, *args, **given)

    @precondition(lambda self: self.model.log)
    @rule(data=st.data(), how=st.sampled_from(["id", "token", "family"]), again=st.booleans())
    def void(self, data, how, again):
        key = data.draw(
            st.sampled_from(
                [kept.key for kept in self.model.log if kept.kind != "turn"] or [self.key(0)]
            )
        )
        found, expected = self.board.history(key), self.model.history(key)
        assert [astuple(past)[1:] for past in found] == list(map(listed, expected))
        if not found:
            return
        number = data.draw(st.integers(0, len(found) - 1))
        past = found[number]
        for voided in [not past.voided, past.voided][: 1 + again]:
            name = "void" if voided else "unvoid"
            if how == "id" or not past.token:
                got = getattr(self.board, name)(key, past.id)
                assert got == self.model.void([expected[number]], voided)
                continue
            results = {}
            for board, model in [(NAME, self.model), (SIBLING, self.sibling_model)][
                : 1 + (how == "family")
            ]:
                if chosen := [kept for kept in model.history(key) if kept.token == past.token]:
                    results[board] = model.void(chosen, voided)
            if how == "family":
                assert getattr(self.store, name)("g", key, token=past.token) == results
            else:
                assert getattr(self.board, name)(key, token=past.token) == results[NAME]

    @precondition(lambda self: self.rules.get("attempts"))
    @rule(player=players, more=st.integers(0, 3))
    def grant_attempts(self, player, more):
        key, period = self.key(player), self.model.period_of(self.clock.now)
        assert self.board.attempts_left(key) == self.model.attempts_left(key, period)
        self.model.grant_attempts(key, period, more)
        assert self.board.grant_attempts(key, more) == self.model.attempts_left(key, period)

    @rule(items=plain_items)
    def submit_plainly(self, items):
        for player, pair in items:
            self.submit(player, pair, {})

    @rule(items=st.lists(st.tuples(players, two_numbers, options), max_size=8))
    def submit_many(self, items):
        items = [
            (self.key(who), self.score(pair), self.fitting(given, who))
            for who, pair, given in items
        ]
        batch = [Submission(k, s, **given) if given else (k, s) for k, s, given in items]
        assert_same(outcome(self.board.submit_many, batch), outcome(self.model.submit_many, items))

    @rule(items=plain_items, data=st.booleans(), at_once=st.booleans())
    def submit_many_with_a_token(self, items, data, at_once):
        given = {"data": "batch"} if data else {}
        token = f"batch{self.clock.now}{len(self.batches)}"
        self.batches[token] = [
            (self.key(who), self.score(pair), self.fitting(given)) for who, pair in items
        ]
        for _ in range(1 + at_once):
            self.send_batch(token)

    @precondition(lambda self: any(self.batches.values()))
    @rule(data=st.data())
    def repeat_a_batch(self, data):
        self.send_batch(data.draw(st.sampled_from([k for k, v in self.batches.items() if v])))

    def send_batch(self, token):
        items = self.batches[token]
        batch = [Submission(k, s, **given) if given else (k, s) for k, s, given in items]
        got = outcome(self.board.submit_many, batch, token=token)
        assert_same(got, outcome(self.model.submit_many, items, token))

    @rule(player=players, pair=two_numbers, given=options, sibling_first=st.booleans())
    def submit_to_both(self, player, pair, given, sibling_first):
        key, given = self.key(player), self.fitting(given)
        scores = {NAME: self.score(pair), SIBLING: pair[1]}
        if sibling_first:
            scores = dict(reversed(scores.items()))
        got = outcome(self.store.submit, key, scores, **given)
        with pytest.raises(got) if isinstance(got, type) else nullcontext():
            assert got == self.expect_of_both(key, scores, given, got)

    def expect_of_both(self, key, scores, given, got):
        with all_or_none(self.model, self.sibling_model):
            results = {
                NAME: outcome(self.model.submit, key, scores[NAME], **given),
                SIBLING: outcome(
                    self.sibling_model.submit,
                    key,
                    scores[SIBLING],
                    **given | {"segments": None, "part": None},
                ),
            }
            if errors := [result for result in results.values() if isinstance(result, type)]:
                raise got if got in errors else errors[0]  # If both refuse, either may say why.
        return results

    @rule(player=players, given=st.fixed_dictionaries({}, optional=details))
    def amend(self, player, given):
        key, given = self.key(player), Machine.fitting(self, given)
        assert self.board.amend(key, **given) == self.model.amend(key, **given)

    @rule(player=players)
    def remove(self, player):
        key = self.key(player)
        assert self.board.remove(key) == self.model.remove(key)

    @rule(low=bounds, high=bounds)
    def remove_between(self, low, high):
        rows = [self.model.row(*item) for item in self.model.ranked().items()]
        doomed = [row[0] for row in rows if inside(row[1], low, high)]
        if low is high is None:
            self.board.clear()
            doomed = KEYS[self.rules["keys"]]
        else:
            assert self.board.remove_between(low, high) == len(doomed)
        for key in doomed:
            self.model.remove(key)

    @rule(items=plain_items, hours=st.sampled_from([None, None, 0, 0, 1, 2]), lasts=st.booleans())
    def freeze(self, items, hours, lasts):
        """The submits before it prepare whatever a fast path remembers; those after it use that."""
        self.submit_plainly(items[1:])
        period = None if hours is None else self.model.period_of(self.clock.ago(hours=hours))
        if period and self.was_given_up(self.clock.ago(hours=hours)):
            period = None
        if self.rules.get("settles") and period not in self.model.written:
            period = None  # Whether freezing alone makes a period due is left open.
        self.set_frozen(True, period)
        self.submit_plainly(items)
        self.submit_many([(player, pair, {}) for player, pair in items])
        if not lasts:
            self.set_frozen(False, period)
            self.submit_plainly(items[:1])

    @precondition(lambda self: self.model.frozen or self.model.frozen_periods - self.model.settled)
    @rule()
    def unfreeze(self):
        period = None if self.model.frozen else max(self.model.frozen_periods - self.model.settled)
        self.set_frozen(False, period)

    def set_frozen(self, frozen, period):
        self.once_frozen.add(period)
        board = self.board.period(period) if period else self.board
        with (
            pytest.raises(BoardClosed)
            if outcome(self.model.set_frozen, frozen, period)
            else nullcontext()
        ):
            (board.freeze if frozen else board.unfreeze)()

    @rule(player=players, pair=two_numbers, given=options, sibling_first=st.booleans())
    def submit_to_both_while_one_is_frozen(self, player, pair, given, sibling_first):
        self.submit_to_both(player, pair, {}, sibling_first)
        self.sibling.freeze()
        self.sibling_model.set_frozen(True)
        self.submit_to_both(player, pair, given, sibling_first)
        self.sibling.unfreeze()
        self.sibling_model.set_frozen(False)

    @precondition(lambda self: self.rules.get("settles"))
    @rule(payable=st.sampled_from([0, 1, 99, 99]), minutes=st.sampled_from([0, 0, 61]))
    def settle(self, payable, minutes):
        self.time_passes(minutes)
        due, offered = self.model.due(), []

        def pay(period, board):
            offered.append((period, board.frozen, plain(board)))
            if len(offered) > payable:
                raise BankClosed

        with pytest.raises(BankClosed) if len(due) > payable else nullcontext():
            assert self.board.settle(pay) == due
        assert offered == [
            (period, True, self.model.table(self.model.periods[period]))
            for period in due[: payable + 1]
        ]
        for period in due[:payable]:
            self.model.settle(period)
        for period in due[payable : payable + 1]:
            self.model.set_frozen(True, period)

    @rule(changes=alterations, elsewhere=st.booleans())
    def alter(self, changes, elsewhere):
        """Every later step goes through the handle that was opened before it."""
        changes, order = dict(changes), self.rules["order"]
        if "order" in changes:
            ways = changes["order"]
            changes["order"] = ways[: len(order)] if isinstance(order, tuple) else ways[0]
        if self.kind != "periodic":
            changes.pop("keep", None)
        if self.kind == "rolling":
            changes.pop("update", None)
        changes = changes or {"ties": "key"}
        refusal = outcome(self.model.alter, **changes)
        elsewhere = elsewhere and self.place.kind != "memory"
        other = self.place.open(self.address, clock=self.clock) if elsewhere else self.store
        with pytest.raises(refusal) if refusal else nullcontext():
            altered = other.alter(NAME, **changes)
            self.rules = self.rules | changes
            assert {name: getattr(altered.rules, name) for name in self.rules} == self.rules
            assert plain(altered) == self.model.table()
        if elsewhere:
            other.close()
        self.horizon = max(self.horizon, self.model.oldest_hour())

    @rule(minutes=st.sampled_from([1, 28, 57, 60, 61, 130]))
    def time_passes(self, minutes):
        self.clock.now += timedelta(minutes=minutes)
        self.model.expire()
        if self.kind == "rolling":  # A step's expiry is not in the feed.
            self.fold.restart(self.visible_scores())
        if self.rules.get("keep"):
            self.horizon = max(self.horizon, self.model.oldest_hour())

    @precondition(lambda self: self.place.kind != "memory")
    @rule()
    def reopen(self):
        self.store.close()
        self.mirror = None
        self.time_passes(1)
        self.store = self.place.open(self.address, clock=self.clock)
        self.board, self.sibling = self.store[NAME], self.store[SIBLING]

    @rule()
    def move_to_another_store(self):
        self.address, source = self.place.address(), self.store
        self.store = self.place.open(self.address, clock=self.clock)
        source.copy_to(self.store)
        source.close()
        self.mirror = None
        self.board, self.sibling, self.seen = self.store[NAME], self.store[SIBLING], (0, None)

    @invariant()
    def feed_agrees(self):
        self.follow_feed()
        for period, scores in self.visible_scores().items() if self.rules["feed"] else ():
            assert self.fold.periods[period] == scores

    @invariant()
    def mirror_agrees(self):
        if self.place.servers:
            if self.mirror is None:
                self.mirror = self.board.mirror(max_age=0)
            assert plain(self.mirror.top(20)) == self.model.table()

    @precondition(lambda self: self.mirror is not None)
    @rule(country=views, player=players, pair=two_numbers, low=bounds, n=st.integers(1, 3))
    def read_the_mirror(self, country, player, pair, low, n):
        board, self.board = self.board, self.mirror
        try:
            self.read_players(country, player, n, [0, 1, 2])
            self.read_ranges(country, low, None, n, 1)
            self.read_pages(country, n)
            self.read_rank_for(country, pair)
        finally:
            self.board = board
        assert (self.mirror.hidden(), self.mirror.frozen) == (board.hidden(), board.frozen)

    @invariant()
    def agrees(self):
        table = self.model.table()
        assert plain(self.board.top(20)) == table
        version, (last_version, last_table) = self.board.version, self.seen
        assert version > last_version or (version == last_version and table == last_table)
        self.seen = (version, table)
        assert plain(self.sibling.top(20)) == self.sibling_model.table()
        if self.kind != "periodic":
            assert self.board.frozen == self.model.frozen
        if self.place.kind in ("memory", "file"):
            check_inside(self.store)
