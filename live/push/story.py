"""The story of a board for bots and broadcast graphics: a view of its public top 10, told as events."""

from collections.abc import Iterator
from typing import Any

from live import codec
from live.push.peers import Message
from live.push.subjects import Top
from live.push.views import View
from live.ranking.board import Board
from live.ranking.diffs import Churn
from live.ranking.effects import Announced
from live.ranking.leaders import newcomers
from live.ranking.pages import Slice
from live.ranking.times import bound, moment
from live.service.reads.rankings import Ranking
from live.wire import Entry

TOP_TEN = Top(1, 10)
_MOST_FINALS = 10


class Story(View):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._reveals: list[dict[str, Any]] = []

    def hear_reveal(self, reveal: Announced) -> None:
        if self.ranking and self.ranking.address[:2] == (reveal.period, reveal.group):
            self._reveals.append(codec.from_json(reveal.step))
            self.touch()

    def advance(self, churn: Churn) -> int:
        assert self.ranking and self._bounds
        if churn.shift(*self._bounds) is None:
            self.touch()
        return 0

    def tell_stale(self) -> None:
        """A story has no rows that could be old."""

    def _event(self, name: str, /, **fields: Any) -> dict[str, Any]:
        return {"type": "event", "view": self.number, "event": name, **fields}

    def _entries(self, board: Board, found: Slice | None = None) -> list[Entry]:
        return board.layout.ranked(found.rows if found else self.rows, 1, 1 if board.shared else None)

    def snapshot(self) -> dict[str, Any]:
        assert self.ranking
        board, period = self.ranking.board, self.ranking.period
        now = moment(self.channel.backend.clock.now())
        state = {"board": board.info(), "period": period.name, "ends_at": bound(period.end), "now": now}
        return self._event("state", **state, total=self.total, entries=self._entries(board))

    def _messages(self, before: Ranking, old: Slice) -> list[tuple[Message, Message]]:
        return [(message, message) for message in map(Message, self._story(before, old))]

    def _story(self, before: Ranking, old: Slice) -> Iterator[dict[str, Any]]:
        assert self.ranking
        board = self.ranking.board
        reveals, self._reveals = self._reveals, []
        yield from (self._event("reveal", **step) for step in reveals)
        if bool(board.frozen_since) != bool(before.board.frozen_since):
            yield self._event("freeze" if board.frozen_since else "thaw")
        revised = before.board is not board and _settings(before.board) != _settings(board)
        if revised or before.period != self.ranking.period:
            yield self.snapshot()
        if before.period.name == self.ranking.period.name:
            were, are = self._entries(before.board, old), self._entries(board)
            rungs = [rung for rung, _ in old.rows], [rung for rung, _ in self.rows]
            if newcomers(board, *rungs, places=1):
                yield self._event("leader", entry=are[0], previous=were[0] if were else None)
            yield from (
                self._event("top10", entry=are[row]) for row in newcomers(board, *rungs, TOP_TEN.limit)
            )
        for window, sealed in board.sealed.items():
            finals: list[str] = []
            while sealed > before.board.sealed.get(window, sealed) and len(finals) < _MOST_FINALS:
                period = board.calendar.at(window, sealed - 1)
                if not board.is_final(period):
                    break
                finals.insert(0, period.name)
                sealed = period.start
            yield from (self._event("final", window=window, period=name) for name in finals)


def _settings(board: Board) -> object:
    return board.rules, board.sources, board.adjusted
