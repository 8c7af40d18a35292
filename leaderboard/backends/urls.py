"""Store URLs as they may be shown."""

import re

REDIS_SCHEMES = (
    "redis",
    "rediss",
    "unix",
    "redis+cluster",
    "rediss+cluster",
    "redis+sentinel",
    "rediss+sentinel",
)


def redacted(url: str) -> str:
    """Without credentials or query, even if the URL is malformed."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        return re.sub(r"(?s):.*@", ":***@", url)
    rest = re.sub(r"(?s)[?&][^?&]*password=.*", "", rest)
    return f"{scheme}://{re.sub(r'(?s).*@', '***@', rest).partition('?')[0]}"
