"""python -m examples.ad_service --port 8080 --store ads.db"""

import argparse
import sys
from functools import partial

from examples.ad_service.app import open_app
from leaderboard import LeaderboardError
from leaderboard.server import check_workers, run


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.ad_service")
    parser.add_argument("--port", type=int, default=8080, help="0 takes a free one")
    parser.add_argument("--store", default="ads.db", help="a file, memory:// or a Redis URL")
    parser.add_argument("--workers", type=int, default=1, help="more than 1 needs Redis")
    options = parser.parse_args()
    try:
        check_workers(options.store, options.workers)
        # The protocol has no authentication, so the service stays on loopback.
        run(
            partial(open_app, options.store),
            port=options.port,
            workers=options.workers,
            ready=lambda url: print(f"Serving ads at {url}"),
        )
    except LeaderboardError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
