"""Pages, and their cursors: a place in a board's order, sealed to the view that gave it out."""

import json
from binascii import a2b_base64, b2a_base64
from functools import lru_cache
from hashlib import blake2b
from json.encoder import encode_basestring_ascii

from leaderboard.api.address import Address
from leaderboard.backends.contract import TEAMS, Backend, Scope, Segment, Span
from leaderboard.rules.errors import InvalidInput, shown
from leaderboard.rules.results import Page
from leaderboard.rules.rows import KEY, SCORE, TIE, Range, Row, after_row
from leaderboard.rules.ruleset import Rules
from leaderboard.rules.values import check_int_key, check_number

_SEAL = 8  # bytes
_LONGEST = 4096


class _Cursors:
    """Those of one view. A cursor is the seal, and then as JSON: after, backwards and a row."""

    def __init__(self, name: str, rules: Rules, period: str, segment: Segment) -> None:
        view = json.dumps([name, rules.order, rules.ties, period, segment])
        self._sealed_view = blake2b(view.encode(), digest_size=_SEAL)
        self._layout = (rules.of_teams if segment == TEAMS else rules).layout

    def encode(self, row: Row, after: bool, backwards: bool) -> str:
        score, key = row[SCORE], row[KEY]  # By hand, in a third of the time of json.dumps.
        score = f"[{','.join(map(repr, score))}]" if type(score) is tuple else score
        key = encode_basestring_ascii(key) if type(key) is str else key
        payload = f"[{_JSON[after]},{_JSON[backwards]},{score},{row[TIE]},{key}]".encode()
        return self._sealed(payload)

    def _sealed(self, payload: bytes) -> str:
        seal = self._sealed_view.copy()
        seal.update(payload)
        return b2a_base64(seal.digest() + payload).translate(_URL_SAFE, b"=\n").decode()

    def decode(self, cursor: object) -> tuple[Row, bool, bool]:
        """The row, `after` and `backwards`. The seal is no secret, so they are checked too."""
        try:
            if isinstance(cursor, str) and len(cursor) < _LONGEST:
                payload = a2b_base64(cursor.encode().translate(_STANDARD) + b"==")[_SEAL:]
                if cursor == self._sealed(payload):
                    (after, backwards, score, tie, key), _ = _parse(payload.decode())
                    score, tie = self._layout.check_stored(score), check_int_key(check_number(tie))
                    if type(after) is type(backwards) is bool:
                        return (score, tie, self._layout.check_key(key)), after, backwards
        except (ValueError, TypeError, RecursionError):
            pass
        raise InvalidInput(
            f"cursor {shown(cursor)} is malformed, or is from another board, segment or period"
        )


cursors_of = lru_cache(maxsize=1024)(_Cursors)
_parse = json.JSONDecoder().raw_decode
_JSON = "false", "true"
_URL_SAFE, _STANDARD = bytes.maketrans(b"+/", b"-_"), bytes.maketrans(b"-_", b"+/")


async def read_page(
    address: Address, size: int, cursor: str | None, backend: Backend, scope: Scope
) -> Page:
    cursors = cursors_of(scope.board.name, scope.board.rules, scope.period, address.segment)
    origin: Row = ()
    if cursor is None:
        span, after = Span(size), False
    else:
        origin, after, backwards = cursors.decode(cursor)
        edge = after_row(origin) if after else origin
        span = Span(size, Range(None, edge) if backwards else Range(edge), 0, backwards)
    rows, position, _, total = found = await backend.slice(scope, address.segment, span)
    onwards = back = None
    if position + len(rows) < total and (rows or origin):
        onwards = (
            cursors.encode(rows[-1], True, False) if rows else cursors.encode(origin, after, False)
        )
    if position and (rows or origin):
        back = cursors.encode(rows[0], False, True) if rows else cursors.encode(origin, after, True)
    return Page(address.entries(found), onwards, back)
