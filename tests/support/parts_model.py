"""The model of a board whose scores are made of parts."""

from decimal import Decimal

from tests.support.model import OMITTED, Model, columns


class PartsModel(Model):
    def standings(self, events):
        """(score, at, part) of each part, best first."""
        found = [
            (*Model.fold(self, [each for each in events if each.part == part])[:2], part)
            for part in {each.part for each in events}
        ]
        return sorted(found, key=lambda each: (self.badness(each[0]), *each[1:]))

    def fold(self, events):
        counted = self.standings(events)[
            : None if self.rules["parts"] == "all" else self.rules["parts"]
        ]
        by_column = zip(*(columns(score) for score, _, _ in counted), strict=True)
        total = tuple(float(sum(Decimal(str(x)) for x in column)) for column in by_column)
        score = total if isinstance(self.rules["order"], tuple) else total[0]
        _, _, last = super().fold([each for each in events if each.part == events[-1].part])
        return score, max(at for _, at, _ in counted), last

    def is_ranked(self, player):
        lower_wins = columns(self.rules["order"])[0] == "low"
        return not lower_wins or len(self.standings(player.events)) >= self.rules["parts"]

    def parts(self, key):
        events = self.players[key].events if key in self.players else []
        return {part: score for score, _, part in self.standings(events)}

    def remove_part(self, key, part):
        was_there = part in self.parts(key)
        self.note(self.period_of(self.clock.now), key, "remove part", part=part)
        if was_there:
            player = self.players[key]
            player.events = [each for each in player.events if each.part != part]
            if not player.events:
                self.shelved[self.period_of(self.clock.now), key] = self.players.pop(key).segments
        return was_there

    def _scores_of(self, player):
        parts = sorted(self.standings(player.events), key=lambda each: each[1:])
        data = OMITTED if player.data is None else player.data
        return [
            (score, at, data if part == parts[-1][2] else OMITTED, part)
            for score, at, part in parts
        ]
