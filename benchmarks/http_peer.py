"""The peer: a bare Starlette handler that returns a file's bytes, on the same server.

python -m benchmarks.http_peer METHOD PATTERN FILE
"""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from leaderboard.server import run


def open_app(method, pattern, body):
    response = Response(body, media_type="application/json")

    async def handler(request):
        return response

    return nullcontext(Starlette(routes=[Route(pattern, handler, methods=[method])]))


if __name__ == "__main__":
    method, pattern, file = sys.argv[1:]
    run(partial(open_app, method, pattern, Path(file).read_bytes()), port=0)
