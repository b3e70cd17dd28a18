"""Reveals frozen boards by final place, a little at a time, while the game goes on around that."""

from tests.api.agreement import same
from tests.reference.countdown import Countdown


class Finale:
    def __init__(self, table):
        self.table, self.dice = table, table.dice
        self.actions = {self.count_down: 9}
        """Each with its weight. One that does not apply gives False."""
        self._countdowns = []

    def _running(self):
        boards = self.table.world.boards.values()
        return [c for c in self._countdowns if c.has_begun and c.board in boards and c.copy is c.board.public]

    def running_in(self, model, where):
        return next((each for each in self._running() if (each.board, each.where) == (model, where)), None)

    def erase(self, player):
        for countdown in self._running():
            if not countdown.board.ranks_groups:
                countdown.shown.discard(player)

    async def check(self):
        """Whatever has happened since a step, spectators see nothing of it but what a freeze lets through."""
        for countdown in self._running():
            viewer = await self.table.board_for(countdown.board, "viewer")
            same((await viewer.get("reveal", **countdown.where._asdict()))["countdown"], countdown.seen())

    def _any_countdown(self):
        """Mostly one that is running. Nothing is hidden in a final period, which may have left Redis."""
        frozen = [model for model in self.table.world.boards.values() if model.public]
        if self._running() and self.dice.chance(0.7):
            return self.dice.choice(self._running())
        if not frozen:
            return None
        where = self.table.any_ranking(model := self.dice.choice(frozen))
        if model.is_final(where.period) or len(model.true.rankings[where]) > 100:
            return None
        return self.running_in(model, where) or Countdown(model, where)

    async def count_down(self):
        if not (countdown := self._any_countdown()):
            return False
        if countdown not in self._countdowns:
            self._countdowns.append(countdown)
        board, query = self.table.board(countdown.board), {"order": "final", **countdown.where._asdict()}
        waiting = len(countdown.waiting())
        assert (await board.get("status", **query))["hidden"] == waiting
        asked = self.dice.pick(
            {"steps": 1}, {"steps": 1}, {"steps": 2}, {"until": 3}, {"until": 1, "steps": 3}
        )
        answer = await board.post("reveal", asked | {"remaining": waiting}, **query)
        same(
            [
                (step["player"], step["entry"] and step["entry"]["rank"], step["place"])
                for step in answer["revealed"]
            ],
            countdown.advance(**asked),
        )
        assert answer["remaining"] == len(countdown.waiting())
