"""How often each player may call."""

from time import monotonic

from leaderboard.server import limits
from leaderboard.server.replies import RETRY_SOON, Refusal


class RateLimit:
    """A bucket for each player, kept as the time at which it will be full again."""

    def __init__(self) -> None:
        self._full_at: dict[str, float] = {}
        self._sweep_at_size = limits.REMEMBERED_PLAYERS

    def spend(self, player: str) -> None:
        now = monotonic()
        full_at = max(self._full_at.get(player, now), now) + 1 / limits.PLAYER_RATE
        if full_at - now > limits.PLAYER_BURST / limits.PLAYER_RATE:
            detail = f"a player may make {limits.PLAYER_RATE} requests a second"
            raise Refusal(429, "too_many_requests", detail, RETRY_SOON)
        self._full_at[player] = full_at
        if len(self._full_at) > self._sweep_at_size:
            self._full_at = {key: at for key, at in self._full_at.items() if at > now}
            self._sweep_at_size = max(limits.REMEMBERED_PLAYERS, 2 * len(self._full_at))
