"""From JSON's lists back to the tuples that rows and receipts are made of."""

from collections.abc import Sequence
from typing import Any

from leaderboard.backends.contract import Outcome, Receipt


def tupled(value: Any) -> Any:
    return tuple(map(tupled, value)) if isinstance(value, list) else value


def receipt_from(values: Sequence[Any]) -> Receipt:
    key, token, expires, head, outcome = map(tupled, values)
    return Receipt(key, token, expires, head, Outcome(*outcome))
