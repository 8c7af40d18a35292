"""A league that declares no segments still has its cohorts when its rankings are built anew."""

from leaderboard import Seat, connect

RULES = {"cycle": "weekly", "tiers": ("low", "high"), "size": 30, "promote": 7}


def clock():
    return 1_800_000_000


def test_cohorts_survive_reopening(tmp_path):
    with connect(tmp_path / "scores.db", clock=clock) as store:
        store.league("xp", **RULES).submit_many({"ana": 2, "bo": 1})
    with connect(tmp_path / "scores.db", clock=clock) as store:
        assert store["xp"].seat("ana") == Seat("low", "low-1", 1, 1)
        assert store["xp"].submit("bo", 5).rank == 1


def test_cohorts_survive_a_large_batch(tmp_path):
    with connect(tmp_path / "scores.db", clock=clock) as store:
        league = store.league("xp", **RULES)
        league.submit_many((f"p{number}", number) for number in range(9000))
        assert len(league.cohorts()) == 300
