"""The reveal by final place, in one ranking of a frozen board."""

from typing import NamedTuple

from tests.reference.standings import Standings, ranks


class Step(NamedTuple):
    player: str
    rank: int | None
    place: int | None


class Countdown:
    def __init__(self, board, where):
        self.board, self.where, self.copy = board, where, board.public
        self.shown, self.covered = set(), None

    @property
    def has_begun(self):
        return self.covered is not None

    def seen(self):
        """By spectators."""
        public = self.copy.rankings[self.where]
        rows = {player: public[player] for player in self.shown if player in public}
        entries = Standings(rows, self.copy.names, self.board.shared).entries[:100]
        return {"covered": self.covered, "entries": [e | {"rank": e["rank"] + self.covered} for e in entries]}

    def waiting(self):
        """Those who have lost their result, and then the others from the last place up."""
        true, public = self.board.true.rankings[self.where], self.copy.rankings[self.where]
        placed = enumerate(ranks(true, self.board.shared).items(), 1)
        leavers = [Step(player, None, None) for player in ranks(public, False) if player not in true]
        others = [Step(player, rank, place) for place, (player, rank) in placed if not self._stands(player)]
        if self.covered and not others:  # The places that are covered on the screens have nobody left.
            others = [Step(player, 1, 1) for player in ranks(true, False)][:1]
        return leavers[::-1] + others[::-1]

    def _stands(self, player):
        true, public = self.board.true.rankings[self.where], self.copy.rankings[self.where]
        return player in self.shown and public.get(player) == true[player]

    def advance(self, steps=None, until=0):
        """Gives the steps that were taken."""
        ranked, waiting = ranks(self.board.true.rankings[self.where], self.board.shared), self.waiting()
        still_down = {player for player in self.shown & {*ranked} if ranked[player] > self.covered}
        passed = min(
            (rank for player, rank in ranked.items() if self._stands(player) or player in still_down),
            default=len(ranked) + 1,
        )
        to_come = {step.rank for step in waiting if step.rank and step.rank < passed}
        reached = sorted((rank for rank in to_come if rank > until), reverse=True)[:steps]
        covered = [step for step in waiting if step.rank in to_come - {*reached}]
        taken = [step for step in waiting if step not in covered]
        taken_back = [Step(step.player, None, None) for step in covered[::-1] if step.player in self.shown]
        for step in taken:
            self.board.reveal(step.player)
        for step in taken + taken_back:
            (self.shown.add if step.rank else self.shown.discard)(step.player)
            self.covered = len(covered)
        return sorted(taken + taken_back, key=lambda step: (bool(step.rank), step in taken_back))
