"""Rows read at an address, and the entries made of them."""

from collections.abc import Awaitable

from leaderboard.api.address import Address
from leaderboard.backends.contract import Slice, Span
from leaderboard.rules.numbering import number_rows
from leaderboard.rules.results import Entry, row_entries
from leaderboard.rules.rows import Row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import Key


def read_rows(
    address: Address, keys: list[Key], ranks: str = ""
) -> Awaitable[tuple[list[tuple[Row, int | None]], int]]:
    ranks = ranks or address.rules.ranks
    return address.read(lambda backend, scope: backend.lookup(scope, address.segment, keys, ranks))


def read_slice(address: Address, span: Span) -> Awaitable[Slice]:
    return address.read(lambda backend, scope: backend.slice(scope, address.segment, span))


def entries_of(rules: Rules, found: Slice) -> list[Entry]:
    ranks = number_rows(rules.ranks, found.rows, found.position, found.rank)
    return row_entries(ranks, found.rows, rules.layout)
