"""Player tokens: signed claims that let a game client act as one player, on some boards."""

import re
import time
from collections.abc import Iterable, Mapping
from enum import Enum
from fnmatch import translate
from functools import lru_cache
from typing import Annotated, Any

import jwt
import msgspec

from leaderboard import InvalidInput
from leaderboard.rules.errors import shown
from leaderboard.rules.times import SECOND, Duration, check_duration
from leaderboard.rules.values import Key, check_any_key, check_text
from leaderboard.server import limits
from leaderboard.server.keys import LARGEST_EXACT
from leaderboard.server.responses import CHALLENGE, HttpError
from leaderboard.server.server_token import SHORTEST_SECRET

_ALGORITHM = "HS256"
_SIGNATURE_LENGTH = 44  # In base64, with padding.
_AUDIENCE = "leaderboard"
_CLOCK_SKEW = 60  # Seconds by which a login server's clock may be ahead.
_MILLISECONDS_FROM = 1e12  # As seconds it is far past the year 9999; as milliseconds, in 2001.
# PyJWT checks the signature alone. What it says of claims differs by version, and is stricter.
_SIGNATURE_ONLY: Any = {
    f"verify_{claim}": False for claim in ("aud", "exp", "iat", "iss", "jti", "nbf", "sub")
}

_UnixTime = Annotated[float, msgspec.Meta(gt=-1e18, lt=1e18)]  # Not NaN, which would never pass.


class Grant(Enum):
    """The claim that must list a route's board."""

    READ = "read"
    SUBMIT = "submit"
    EITHER = "read or submit"
    NONE = "none"  # The route names no board, and leaves out those that the token may not read.


class Claims(msgspec.Struct, frozen=True, gc=False):
    sub: Annotated[str, msgspec.Meta(min_length=1)]
    exp: _UnixTime
    read: tuple[str, ...] = ()
    submit: tuple[str, ...] = ()
    segments: dict[str, str] = {}
    parts: dict[str, frozenset[str]] = {}
    nbf: _UnixTime = 0
    aud: str | tuple[str, ...] = ()

    def allow(self, grant: Grant, board: str) -> bool:
        if grant is not Grant.SUBMIT and _matcher(self.read).match(board):
            return True
        return grant is not Grant.READ and bool(_matcher(self.submit).match(board))

    def allow_part(self, board: str, part: str) -> bool:
        """A part is named exactly: any pattern would match parts without end."""
        return any(
            part in names and _matcher((boards,)).match(board)
            for boards, names in self.parts.items()
        )


@lru_cache(maxsize=1024)
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Only `*` is special, since a board's name may hold `?` or `[`."""
    choices = [translate(re.sub(r"[?[]", r"[\g<0>]", pattern)) for pattern in patterns]
    return re.compile("|".join(choices) or "(?!)")


def player_token(
    server_token: str,
    key: Key,
    *,
    read: Iterable[str] = (),
    submit: Iterable[str] = (),
    segments: Mapping[str, str] | None = None,
    parts: Mapping[str, Iterable[str]] | None = None,
    ttl: Duration = 900,
) -> str:
    """A JWT for one player's game client to send as its bearer token.

    server_token: signs it, and must have 32 characters or more.
    read, submit: the boards that it may read, and submit to. `*` stands for any text.
    segments: set by each of its submits, on the boards that have them.
    parts: by board, the exact names of the parts that it may submit to. By default none.
    ttl: how long it is good for, in seconds or as a timedelta.
    """
    if not isinstance(server_token, str) or len(server_token.strip()) < SHORTEST_SECRET:
        raise InvalidInput(f"server_token must be text of {SHORTEST_SECRET} characters or more")
    if not isinstance(segments, Mapping | None):
        raise InvalidInput(f"segments must map names to values, not {shown(segments)}")
    if not isinstance(parts, Mapping | None):
        raise InvalidInput(f"parts must map boards to lists of parts, not {shown(parts)}")
    claims = {
        "sub": str(check_any_key(key)),
        "exp": int(time.time() + check_duration(ttl, "ttl", SECOND) / SECOND),
        "read": _names(read, "board", "read"),
        "submit": _names(submit, "board", "submit"),
        "segments": {
            check_text(name, "a segment's name"): check_text(value, f"segment {name!r}")
            for name, value in (segments or {}).items()
        },
    }
    if parts:
        claims["parts"] = {
            check_text(board, "a board in parts"): _names(names, "part", f"parts[{board!r}]")
            for board, names in parts.items()
        }
    # The server strips its token too, as one that is read from its file ends with a newline.
    return jwt.encode(claims, server_token.strip(), _ALGORITHM)


def _names(names: object, noun: str, claim: str) -> list[str]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InvalidInput(f"{claim} must be a list of {noun}s, not {shown(names)}")
    return [check_text(name, f"a {noun} in {claim}") for name in names]


class PlayerTokens:
    """Verifies tokens. Valid ones are cached, as verifying costs as much as a whole request."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._valid: dict[bytes, Claims] = {}

    def claims(self, token: bytes) -> Claims:
        if (claims := self._valid.get(token)) is None:
            claims = self._verified(token)
            if len(self._valid) >= limits.REMEMBERED_PLAYERS:
                self._valid.clear()
            self._valid[token] = claims
        if claims.exp <= time.time():
            raise _expired()
        return claims

    def _verified(self, token: bytes) -> Claims:
        if len(self._secret) < SHORTEST_SECRET:
            raise _wrong("the bearer token is wrong")
        try:
            sent = jwt.decode(token, self._secret, [_ALGORITHM], options=_SIGNATURE_ONLY)
        except jwt.InvalidAlgorithmError:
            raise _wrong(f"a player token's alg must be {_ALGORITHM}") from None
        except jwt.InvalidTokenError:
            raise _wrong("the bearer token is wrong") from None
        # Some versions of PyJWT skip junk in a signature. A player could then fill `_valid` with
        # long variants of one token.
        if len(token.rpartition(b".")[2]) > _SIGNATURE_LENGTH:
            raise _wrong("the bearer token is wrong")
        return _checked_claims(sent)


def _checked_claims(sent: dict[str, Any]) -> Claims:
    # Go and C# write null for a list that was never set.
    sent = {claim: value for claim, value in sent.items() if value is not None}
    if type(sub := sent.get("sub")) is int:
        if abs(sub) >= LARGEST_EXACT:
            raise _wrong("the player token's sub is so large that it may be rounded; make it text")
        sent["sub"] = str(sub)
    try:
        claims = msgspec.convert(sent, Claims)
    except msgspec.ValidationError as error:
        raise _wrong(f"in the player token's claims: {error}") from None
    # A token for another service that shares the secret must not work here.
    audiences = (claims.aud,) if isinstance(claims.aud, str) else claims.aud
    if claims.aud and _AUDIENCE not in audiences:
        raise _wrong(f"the player token's aud must include {_AUDIENCE!r}, or be left out")
    if claims.exp >= _MILLISECONDS_FROM:  # It would never expire.
        raise _wrong("the player token's exp is too large: give Unix seconds, not milliseconds")
    if claims.nbf > time.time() + _CLOCK_SKEW:
        raise _wrong(f"the player token's nbf is more than {_CLOCK_SKEW} seconds ahead")
    return claims


def _wrong(detail: str) -> HttpError:
    return HttpError(401, "wrong_token", detail, CHALLENGE)


def _expired() -> HttpError:
    return HttpError(401, "expired_token", "the player token has expired", CHALLENGE)
