"""What a leaderboard means, with no storage and no waiting."""
