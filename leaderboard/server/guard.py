"""Who may do what."""

import re
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from hmac import compare_digest

from starlette.types import Scope

from leaderboard import InvalidInput
from leaderboard.rules.errors import shown
from leaderboard.server.paths import PROXY_HEADERS, may_be_rewritten
from leaderboard.server.players import Claims, Grant, PlayerTokens
from leaderboard.server.rates import RateLimit
from leaderboard.server.replies import CHALLENGE, Refusal

_LOOPBACK = re.compile(r"(::ffff:)?127(\.\d{1,3}){3}|::1", re.ASCII)
_ORIGIN = re.compile(r"[a-z][a-z\d+.-]*://[\w.:\[\]-]+|\*", re.ASCII)


class Access(Enum):
    OPEN = "holds nothing from the store"
    READ = "shows what all players may see"
    PLAYER = "acts as the player whom a player token names"
    TOKEN = "writes, or could tell of a hidden player"


def is_loopback(address: str) -> bool:
    return bool(_LOOPBACK.fullmatch(address))


class Guard:
    """With no token, whoever is on this machine is trusted."""

    def __init__(
        self, token: str | None, *, loopback: bool, public: bool, cors: Iterable[str]
    ) -> None:
        origins = [cors] if isinstance(cors, str) else cors
        self.origins = [origin.lower().removesuffix("/") for origin in origins]
        for origin in self.origins:
            if not _ORIGIN.fullmatch(origin):
                raise InvalidInput(f"{shown(origin)} is not an origin such as https://game.example")
        if token is None and not loopback:
            raise InvalidInput("--no-auth works on loopback only, such as --host 127.0.0.1")
        if token is None and "*" in self.origins:
            raise InvalidInput("--no-auth with --cors '*' would let every web page write")
        self._token = token.encode() if token else None
        self._player_tokens = PlayerTokens(self._token or b"")
        self._rates = RateLimit()
        self._loopback = loopback
        self._public = public

    def admit(
        self,
        scope: Scope,
        headers: dict[bytes, bytes],
        access: Access,
        grant: Grant | None,
        board: str,
    ) -> bool | Claims:
        """Raise a Refusal, or give a player's claims, or say whether the caller is trusted."""
        if access is Access.OPEN:
            return False
        if b"origin" in headers or b"sec-fetch-site" in headers:
            self._check_page(headers)
        if self._token and b"authorization" in headers:
            scheme, _, token = headers[b"authorization"].partition(b" ")
            if scheme.lower() == b"bearer":
                if not compare_digest(token := token.strip(), self._token):
                    return self._admit_player(token, grant, board)
                if access is Access.PLAYER:
                    raise Refusal(403, "not_allowed", "this route takes only a player token")
                return True
        if access is Access.PLAYER:
            raise Refusal(401, "token_needed", "send a player token as the bearer", CHALLENGE)
        local = self._loopback and _is_local(scope, headers)
        if local and not self._token:
            return True
        if access is Access.READ and (local or self._public):
            return False
        if self._loopback and not local and (access is Access.READ or not self._token):
            raise Refusal(
                403,
                "not_local",
                "without a token, this server answers only to localhost and never through a proxy",
            )
        raise Refusal(401, "token_needed", "send 'Authorization: Bearer TOKEN'", CHALLENGE)

    def _admit_player(self, token: bytes, grant: Grant | None, board: str) -> Claims:
        claims = self._player_tokens.claims(token)
        self._rates.spend(claims.sub)
        if grant is None:
            raise Refusal(403, "not_allowed", "this route is closed to player tokens")
        if not claims.allow(grant, board):
            detail = f"this player token may not {grant.value} on board {shown(board)}"
            raise Refusal(403, "not_allowed", detail)
        return claims

    def _check_page(self, headers: dict[bytes, bytes]) -> None:
        """Browsers say which page made a request, and pages cannot change what they say."""
        site = headers.get(b"sec-fetch-site")
        if site == b"same-origin":
            return
        if b"origin" in headers:
            origin = headers[b"origin"].decode("latin-1")
            own = not site and headers[b"origin"].partition(b"://")[2] == headers.get(b"host")
            if own or origin in self.origins or "*" in self.origins:
                return
        elif site == b"none" or headers.get(b"sec-fetch-dest") == b"document":
            return  # An address that was typed, or a link that was followed.
        raise Refusal(403, "foreign_page", "pages of other sites are refused; --cors allows one")


def _is_local(scope: Scope, headers: dict[bytes, bytes]) -> bool:
    # An nginx left at its defaults adds no header and names this server as the Host. Its one sign
    # is to say `close` in HTTP/1.0, where other clients have no need to.
    if headers.get(b"connection") == b"close" and may_be_rewritten(scope):
        return False
    client = scope.get("client")
    return PROXY_HEADERS.isdisjoint(headers) and _names_loopback(
        client[0] if client else "", headers.get(b"host", b"")[:256]
    )


@lru_cache(maxsize=64)
def _names_loopback(client: str, host: bytes) -> bool:
    """A foreign page can point its own name at 127.0.0.1, but `Host` then shows that name."""
    name = re.sub(r":\d+$", "", host.decode("latin-1").lower()).strip("[]")
    return is_loopback(client) and (name == "localhost" or is_loopback(name))
