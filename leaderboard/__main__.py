"""The `leaderboard` command."""

import sys

from leaderboard.backends.opening import missing_extra


def main() -> None:
    try:
        from leaderboard.cli.app import run
    except ModuleNotFoundError:
        if {"serve", "--web"}.intersection(sys.argv):
            sys.exit(missing_extra("The HTTP service", "server"))
        sys.exit(missing_extra("The command line", "cli"))
    run()


if __name__ == "__main__":
    main()
