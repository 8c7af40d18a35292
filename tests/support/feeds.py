"""A consumer that keeps a board's visible scores by its feed alone."""

from collections import defaultdict


class Fold:
    def __init__(self):
        self.cursor = None
        self.periods = defaultdict(dict)

    def restart(self, periods):
        self.periods = defaultdict(dict, periods)

    def follow(self, board, read_afresh, has_expired=lambda period: False):
        """`read_afresh()` gives the scores by period. Returns the changes since the last call."""
        found = []
        while page := board.changes(self.cursor, limit=3):
            found += page
            self.cursor = page[-1].cursor
        assert self.cursor in (None, board.feed_end())
        if any(change.key is None for change in found):
            self.restart(read_afresh())
            return found
        for change in found:
            if has_expired(change.period):  # A hide still reaches it, until it is deleted.
                continue
            scores = self.periods[change.period]
            assert scores.pop(change.key, None) == change.previous_score != change.score
            if change.score is not None:
                scores[change.key] = change.score
        return found
