"""redis-py clients from URLs. None of them resends by itself: `link` decides when to."""

from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import redis
import redis.asyncio
from redis.asyncio.retry import Retry as AsyncRetry
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from leaderboard.backends.urls import redacted
from leaderboard.rules.errors import InvalidInput

CLUSTERS = (redis.RedisCluster, redis.asyncio.RedisCluster)
BLOCKING_CLIENTS = (redis.Redis, redis.RedisCluster)
ASYNC_CLIENTS = (redis.asyncio.Redis, redis.asyncio.RedisCluster)


def make_client(url: str, timeout: float, *, on_loop: bool) -> Any:
    try:
        return _make_client(url, timeout, on_loop)
    except (ValueError, TypeError):
        # Not the cause's own words: in a URL that does not parse, any part may be the password.
        raise InvalidInput(
            f"cannot read the URL {redacted(url)}; the forms are redis://user:secret@host:6379/0, "
            "redis+cluster://host:port,host:port and redis+sentinel://host:port,host:port/name/0, "
            "with special characters percent-encoded"
        ) from None


def _make_client(url: str, timeout: float, on_loop: bool) -> Any:
    library: Any = redis.asyncio if on_loop else redis
    options: dict[str, Any] = {
        "socket_timeout": timeout,
        "socket_connect_timeout": timeout,
        "retry": (AsyncRetry if on_loop else Retry)(NoBackoff(), 0),
    }
    parts = urlsplit(url)
    if "@" in parts.path + parts.fragment and parts.scheme != "unix":
        raise ValueError("the password ended early")
    scheme, _, topology = parts.scheme.partition("+")
    if not topology:
        client = library.Redis.from_url(url, **options)
        dedicated_connection(client.connection_pool)  # Fails on an unknown query option.
        return client

    credentials, _, hosts = parts.netloc.rpartition("@")
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    default_port = 26379 if topology == "sentinel" else 6379
    nodes = [(each.hostname or "localhost", each.port or default_port) for each in addresses]
    options |= parse_url(f"redis://{credentials}@?{parts.query}")  # type: ignore[no-untyped-call]
    if scheme == "rediss":
        options["ssl"] = True
    if topology == "cluster":
        startup = [library.cluster.ClusterNode(*node) for node in nodes]
        return library.RedisCluster(startup_nodes=startup, require_full_coverage=False, **options)

    service, _, database = parts.path.strip("/").partition("/")
    if not service:
        raise ValueError("no service name")
    options.pop("sentinel_password", None)
    watchers = {name: options[name] for name in options.keys() - {"username", "password", "db"}}
    watchers["password"] = parse_qs(parts.query).get("sentinel_password", [None])[0]
    sentinel = library.Sentinel(nodes, sentinel_kwargs=watchers)
    return sentinel.master_for(unquote(service), **{"db": int(database or 0), **options})


def connection_source(client: Any, key: bytes) -> Any:
    """The pool or node that knows how to connect to the server holding `key`."""
    if isinstance(client, redis.asyncio.RedisCluster):
        return client.get_node_from_key(key)  # type: ignore[arg-type]
    if isinstance(client, redis.RedisCluster):
        client = client.get_redis_connection(client.get_node_from_key(key))  # type: ignore[no-untyped-call]
    return client.connection_pool


def dedicated_connection(source: Any) -> Any:
    return source.connection_class(**source.connection_kwargs)


def sentinels_of(client: Any) -> list[Any]:
    manager = getattr(getattr(client, "connection_pool", None), "sentinel_manager", None)
    return list(manager.sentinels) if manager else []
