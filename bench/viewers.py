"""Sockets that watch a view of a board, and the check that they end on what a fresh read says."""

import asyncio
import contextlib
from typing import Any, Literal, NamedTuple

import msgspec

from bench.boards import Board, player_id
from bench.crowd import Crowd, Watcher
from bench.load import PATIENCE, Wrong, expect
from tests.support.waiting import until
from tests.support.watcher import View

FOLLOWED = 100

Kind = Literal["top", "around", "friends"]


class Sight(NamedTuple):
    """The scores in a view after one message."""

    moment: float
    own: int | None
    highest: int


class Viewer(Watcher):
    """One player's view. `read` is the HTTP call that answers the same rows."""

    def __init__(self, board: Board, kind: Kind, index: int, followed: bool) -> None:
        view: dict[str, Any]
        self.read: tuple[Any, ...]
        match kind:
            case "top":
                view, self.read = {"limit": 100}, ("GET", board.top_path(index, 100))
            case "around":
                view = {"player": player_id(index), "radius": 5}
                self.read = ("GET", board.read_path("around", index))
            case "friends":
                view = {"players": board.friends_of(index)}
                self.read = ("POST", f"{board.path}/friends", view)
        subscribe = msgspec.json.encode(
            {"op": "subscribe", "board": board.name_of(index), "view": kind, **view}
        )
        super().__init__([subscribe, None], followed)
        self.index = index
        self.sights: list[Sight] = []
        self._view = View()

    def shows(self) -> tuple[int, list[tuple[str, int]]]:
        """The first place and the rows, after all that has been heard."""
        for moment, message in self.heard[len(self.sights) :]:
            self._view.apply({"period": None} | msgspec.json.decode(message))  # The recipe has no periods.
            scores = dict(_results(self._view.rows))
            own = scores.get(player_id(self.index))
            self.sights.append(Sight(moment, own, max(scores.values(), default=0)))
        if self._view.error:
            raise Wrong(f"a view ended: {self._view.error}")
        return self._view.first, _results(self._view.rows)

    def wait_for(self, sent: float, old: int, new: int) -> float:
        """Seconds from sending a new score until the view showed it, or a better one.

        The recipe reads a rank, then the rows at that rank. On a busy board the player has left them by
        then, and might not be seen until writes stop. So rows nearer the new score than the old count too.
        """
        for moment, own, highest in self.sights:
            if moment > sent and (highest > (old + new) / 2 if own is None else own >= new):
                return moment - sent
        raise Wrong(f"{player_id(self.index)} never saw their score {new}")


def _results(rows: list[dict[str, Any]]) -> list[tuple[str, int]]:
    return [(row["player"], row["score"]) for row in rows]


def viewers(board: Board, kind: Kind, count: int) -> list[Viewer]:
    """Those followed are spread evenly, since a server reaches its sockets in some order."""
    every = max(count // FOLLOWED, 1)
    return [Viewer(board, kind, n % board.shape.players, n % every == 0) for n in range(count)]


def followed(crowd: Crowd) -> list[Viewer]:
    return [watcher for watcher in crowd.watchers if isinstance(watcher, Viewer) and watcher.followed]


async def converge(board: Board, crowd: Crowd) -> None:
    """Once writes have stopped, waits until every followed view equals a fresh read, and all is quiet."""
    sample = followed(crowd)
    reads = {repr(viewer.read): viewer.read for viewer in sample}
    pages = await asyncio.gather(*(board.http.call(*read) for read in reads.values()))
    fresh = {key: (page["entries"][0]["rank"], _results(page["entries"])) for key, page in zip(reads, pages)}
    wanted = {viewer: fresh[repr(viewer.read)] for viewer in sample}
    with contextlib.suppress(TimeoutError):
        await until(lambda: all(viewer.shows() == wanted[viewer] for viewer in sample), PATIENCE / 3)
    for viewer in sample:
        expect(f"the view of {viewer.read[1]}", viewer.shows(), wanted[viewer])
    await crowd.settle()
