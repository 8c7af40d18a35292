"""The state machine's reads: each holds `self.board` to `self.model`."""

from itertools import pairwise

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from tests.support.model import inside
from tests.support.strategies import bounds, players, two_numbers, views


def plain(entries):
    return [entry and tuple(entry.as_dict().values()) for entry in entries]


class ReadChecks(RuleBasedStateMachine):
    def view(self, country):
        if country and "country" in self.rules["segments"]:
            return self.board.segment(country=country), self.model.table(country=country)
        return self.board, self.model.table()

    @rule(country=views, player=players, n=st.integers(0, 3), friends=st.lists(players))
    def read_players(self, country, player, n, friends):
        view, table = self.view(country)
        key = self.key(player)
        row = next((row for row in table if row[1] == key), None)
        assert view.rank(key) == (row and row[0])
        if row:
            no_better = [r for r in table if self.model.badness(r[2]) >= self.model.badness(row[2])]
            assert view.percentile(key) == pytest.approx(100 * len(no_better) / len(table))
            start = max(0, min(table.index(row) - n, len(table) - 2 * n - 1))
            assert plain(view.around(key, n)) == table[start : start + 2 * n + 1]
        else:
            assert (view.percentile(key), view.around(key, n)) == (None, [])
            known = self.model.ranked().get(key)
            if known and (view is self.board or known.segments.get("country") == country):
                row = (None, *self.model.row(key, known))
        assert plain([view.get(key)]) == [row]
        assert (view.score(key), key in view) == (row and row[2], bool(row))
        friends = [self.key(friend) for friend in friends]
        present = [row for row in table if row[1] in friends]
        assert plain(view.among(friends)) == present
        assert plain(view.among(friends, rerank=True)) == self.model.number(
            [r[1:] for r in present]
        )

    @rule(country=views, low=bounds, high=bounds, n=st.integers(0, 4), offset=st.integers(0, 6))
    def read_ranges(self, country, low, high, n, offset):
        view, table = self.view(country)
        assert len(view) == len(table)
        assert plain(view.top(n, offset)) == table[offset : offset + n]
        assert plain(view.bottom(n)) == table[::-1][:n]
        within = [row for row in table if inside(row[2], low, high)]
        assert view.count(low, high) == len(within)
        assert plain(view.between(low, high)) == within
        assert plain(view.between(low, high, limit=n)) == within[:n]
        found = view.scan(lambda entry: entry.rank % 2, low=low, high=high, reverse=True, limit=n)
        assert plain(found) == [row for row in within[::-1] if row[0] % 2][:n]

    @rule(country=views, size=st.integers(1, 4))
    def read_pages(self, country, size):
        view, table = self.view(country)
        pages = [view.page(size)]
        while pages[-1].next:
            pages.append(view.page(size, pages[-1].next))
        assert [row for page in pages for row in plain(page.entries)] == table
        assert pages[0].previous is None
        for earlier, later in pairwise(pages):
            assert view.page(size, later.previous) == earlier

    @rule(country=views, pair=two_numbers)
    def read_rank_for(self, country, pair):
        view, table = self.view(country)
        last_key = "\U0010ffff" if self.rules["keys"] is str else 2**63
        newcomer = (last_key, self.score(pair), self.model.next_stamp())
        rows = [row[1:4] for row in table] + [newcomer]
        rows.sort(key=lambda row: self.model.sort_key(*row))
        place = rows.index(newcomer)
        fits = place < (self.rules.get("cap") or len(rows))
        assert view.rank_for(newcomer[1]) == (self.model.number(rows)[place][0] if fits else None)

    @precondition(lambda self: "country" in self.rules["segments"])
    @rule()
    def read_segment_values(self):
        values = {row[5].get("country") for row in self.model.table()} - {None}
        assert self.board.segment_values("country") == sorted(values)

    @precondition(lambda self: self.kind == "periodic")
    @rule(hours=st.integers(-1, 3))
    def read_other_period(self, hours):
        key = self.model.period_of(self.clock.ago(hours=hours))
        assert plain(self.board.period(key)) == self.model.table(self.model.periods.get(key, {}))
        assert self.board.period(key).frozen == (
            self.model.frozen or key in self.model.frozen_periods
        )
        listed, written = self.board.keys(), self.model.written
        assert [period for period in listed if period in written] == sorted(written)
        assert set(listed) <= written | self.once_frozen
