"""What was sent to a `sum` board and what was acknowledged, kept apart from the server."""

import itertools
from collections import Counter

PLAYERS = [f"p{number:02}" for number in range(24)]
GROUPS = ["east", "west"]


class Ledger:
    """Totals by `(group, player)`, where the group `None` is the whole board.

    Amounts are large and random, so a lost one and a doubled one do not cancel out.
    """

    def __init__(self, rng):
        self.rng = rng
        self.sent = Counter()
        self.acknowledged = Counter()
        self._ids = itertools.count()

    def submission(self, player=None, group=None):
        submission = {
            "player": player or self.rng.choice(PLAYERS),
            "score": self.rng.randrange(1, 1_000_000),
            "groups": [group or self.rng.choice(GROUPS)],
            "id": f"s{next(self._ids)}",
        }
        _add(self.sent, submission)
        return submission

    def acknowledge(self, submissions):
        for submission in submissions:
            _add(self.acknowledged, submission)

    def standings(self, group):
        return {player: self.acknowledged[group, player] for player in PLAYERS}

    def check(self, entries, before, group=None):
        """`before` is a copy of `acknowledged` from just before the request that `entries` answers."""
        for entry in entries:
            key = group, entry["player"]
            assert entry["score"] >= before[key], f"{entry} lacks an acknowledged score: {before[key]}"
            assert entry["score"] <= self.sent[key], f"{entry} has more than was sent: {self.sent[key]}"


def _add(totals, submission):
    for group in (None, *submission["groups"]):
        totals[group, submission["player"]] += submission["score"]
