"""The state machine's steps for one player on all boards: hide, erase, merge and export."""

import json
from datetime import datetime

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from leaderboard.rules.values import tupled
from tests.support.read_checks import plain
from tests.support.strategies import options, players, two_numbers

NAME, SIBLING = "g:b", "g:sibling"


def check_export(held, is_banned, model, key):
    """It may also have what has expired and is yet to be deleted."""
    held = held or {"hidden": is_banned, "entries": [], "history": [], "attempts": []}
    assert held["hidden"] == (key in model.hidden)
    entries = {
        each["period"]: (
            key,
            tupled(each["score"]),
            datetime.fromisoformat(each["at"]),
            each["data"],
            each["segments"],
        )
        for each in held["entries"]
        if each["period"] in model.periods or not model.too_old(each["period"])
    }
    rows = {period: model.row(key, its[key]) for period, its in model.periods.items() if key in its}
    assert entries == rows
    submits = [(tupled(each["score"]), each["token"], each["voided"]) for each in held["history"]]
    for kept in model.history(key) if model.rules["history"] else ():
        submits.remove((kept.event.score, kept.token, kept.voided))
    if model.rules["attempts"]:
        spent = {each["period"]: each["used"] - each["granted"] for each in held["attempts"]}
        period = model.period_of(model.clock.now)
        assert spent.get(period, 0) == model.spent[period, key]


def without_feeds(export):
    """Leaves out the boards that hold only past changes of the player."""
    boards = {
        name: held
        for name, held in export["boards"].items()
        if not held["changes"]
        or held["hidden"] != export["hidden"]
        or any(held[field] for field in held.keys() - {"changes", "hidden"})
    }
    return export | {"boards": boards}


class PlayerChecks(RuleBasedStateMachine):
    @rule(player=players, action=st.sampled_from(["hide", "unhide", "erase"]), wide=st.booleans())
    def mark(self, player, action, wide):
        key = self.key(player)
        wide = wide or action == "erase"
        getattr(self.store if wide else self.board, action)(key)
        for model in (self.model, self.sibling_model)[: 1 + wide]:
            model.mark(key, action)
        if wide:
            (self.banned.add if action == "hide" else self.banned.discard)(key)
        if action == "erase":
            self.forget_batches_of(key)
        self.check_hidden()

    def forget_batches_of(self, key):
        for items in self.batches.values():
            if any(item[0] == key for item in items):
                items.clear()  # Whether a batch's token is a trace of its players is left open.

    def check_hidden(self):
        assert self.board.hidden() == sorted(self.model.hidden)
        assert self.sibling.hidden() == sorted(self.sibling_model.hidden)
        assert self.store.hidden() == sorted(self.banned)

    @rule(player=players)
    def erase_but_keep_hidden(self, player):
        self.store.erase(key := self.key(player), keep_hidden=True)
        for model in (self.model, self.sibling_model):
            stays_hidden = key in model.hidden | self.banned
            model.mark(key, "erase")
            model.mark(key, "hide" if stays_hidden else "unhide")
        self.forget_batches_of(key)
        self.check_hidden()

    @rule(
        pair=st.lists(players, min_size=2, max_size=2, unique=True),
        first=st.lists(st.tuples(st.integers(0, 1), two_numbers, options), max_size=4),
    )
    def merge(self, pair, first):
        for which, numbers, given in first:
            self.submit(pair[which], numbers, given)
        source, into = map(self.key, pair)
        if source == into:
            return
        self.store.merge(source, into)
        for model in (self.model, self.sibling_model):
            if source in self.banned:
                model.mark(into, "hide")
            model.merge(source, into)
        if source in self.banned:
            self.banned = self.banned - {source} | {into}
        self.forget_batches_of(source)
        self.check_hidden()
        nothing = {"key": source, "profile": None, "hidden": False, "boards": {}}
        assert without_feeds(self.store.export_player(source)) == nothing
        self.read_across_boards(pair[1])

    @rule(player=players)
    def read_across_boards(self, player):
        key, models = self.key(player), {NAME: self.model, SIBLING: self.sibling_model}
        expected = {
            name: (model.rank(key), *model.row(key, model.players[key]))
            for name, model in models.items()
            if key in model.ranked()
        }
        found = self.store.entries(key)
        assert dict(zip(found, plain(found.values()), strict=True)) == expected
        assert list(self.store.entries(key, prefix="g:s")) == [SIBLING] * (SIBLING in expected)
        export = without_feeds(self.store.export_player(key))
        assert json.loads(json.dumps(export)) == export
        for name, model in models.items():
            check_export(export["boards"].get(name), export["hidden"], model, key)
