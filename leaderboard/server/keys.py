"""Keys in JSON and in URLs, where an integer key may be written as text."""

import re

from leaderboard.rules.values import Key

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
LARGEST_EXACT = 2**53  # JavaScript rounds a number beyond it, which would name another player.


def int_key(text: str) -> int | None:
    """The int key that is written this way, if there is one."""
    return int(text) if _INTEGER.fullmatch(text) and -(2**63) <= int(text) < 2**63 else None


def key_from_json(key: Key, key_type: type) -> Key:
    """The key for a board with this type of keys. One that fits no way is the board's to refuse."""
    if key_type is int and isinstance(key, str) and (number := int_key(key)) is not None:
        return number
    return key


def key_to_json(key: Key) -> Key:
    return str(key) if isinstance(key, int) and abs(key) > LARGEST_EXACT else key
