"""Who may do what."""

import re
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from hmac import compare_digest

from starlette.types import Scope

from leaderboard import InvalidInput
from leaderboard.rules.errors import shown
from leaderboard.server.replies import Refusal

_LOOPBACK = re.compile(r"(::ffff:)?127(\.\d{1,3}){3}|::1", re.ASCII)
_ORIGIN = re.compile(r"[a-z][a-z\d+.-]*://[\w.:\[\]-]+|\*", re.ASCII)
_PROXIED = frozenset([b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip"])
_CHALLENGE = (b"www-authenticate", b"Bearer")


class Access(Enum):
    OPEN = "holds nothing from the store"
    READ = "shows what all players may see"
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
        self._token = token and token.encode()
        self._loopback = loopback
        self._public = public

    def admit(self, scope: Scope, headers: dict[bytes, bytes], access: Access) -> bool:
        """Raise a Refusal, or say whether the caller is trusted with everything."""
        if access is Access.OPEN:
            return False
        if b"origin" in headers or b"sec-fetch-site" in headers:
            self._check_page(headers)
        if self._token and b"authorization" in headers:
            scheme, _, token = headers[b"authorization"].partition(b" ")
            if scheme.lower() == b"bearer":
                if compare_digest(token.strip(), self._token):
                    return True
                raise Refusal(401, "wrong_token", "the bearer token is wrong", _CHALLENGE)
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
        raise Refusal(401, "token_needed", "send 'Authorization: Bearer TOKEN'", _CHALLENGE)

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
    client = scope.get("client")
    return _PROXIED.isdisjoint(headers) and _names_loopback(
        client[0] if client else "", headers.get(b"host", b"localhost")[:256]
    )


@lru_cache(maxsize=64)
def _names_loopback(client: str, host: bytes) -> bool:
    """A foreign page can point its own name at 127.0.0.1, but `Host` then shows that name."""
    name = re.sub(r":\d+$", "", host.decode("latin-1").lower()).strip("[]")
    return is_loopback(client) and (name == "localhost" or is_loopback(name))
