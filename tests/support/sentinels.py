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


def unannounce(group, replica):
    check_links_often(group)
    replica.client.config_set("replica-announced", "no")
    wait_for(lambda: len(group.sentinels[0].client.sentinel_slaves("game")) < len(group.replicas))
    wait_for(lambda: group.primary.client.info()["slave0"]["offset"])  # It is no longer new.


def fail_over(group):
    """Returns the new primary, once the sentinel has finished."""
    leader = group.sentinels[-1].client

    def port():
        return leader.sentinel_masters()["game"]["port"]

    before = port()
    leader.execute_command("SENTINEL", "FAILOVER", "game")
    wait_for(lambda: port() != before)
    return next(server for server in (group.primary, *group.replicas) if server.port == port())
