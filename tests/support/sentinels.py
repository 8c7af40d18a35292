"""What an operator tells the sentinels of a test's own group."""

from tests.support.servers import wait_for


def url_of(*sentinels):
    return "redis+sentinel://" + ",".join(f"127.0.0.1:{each.port}" for each in sentinels) + "/game"


def check_links_often(group):
    for sentinel in group.sentinels:
        sentinel.run("SENTINEL", "DEBUG", "info-period", 500)


def check_links_seldom(group):
    for sentinel in group.sentinels:
        sentinel.run("SENTINEL", "DEBUG", "info-period", 60_000)


def fail_over(group):
    """Returns the new primary, once the sentinel has finished."""
    leader = group.sentinels[-1].client
    leader.execute_command("SENTINEL", "FAILOVER", "game")
    wait_for(lambda: leader.sentinel_masters()["game"]["port"] != group.primary.port)
    return next(r for r in group.replicas if r.port == leader.sentinel_masters()["game"]["port"])
