"""Sockets that watch a view of a board, and the check that they end on what a fresh read says."""

import asyncio
import contextlib
import functools
from typing import Any, Literal

import msgspec

from bench.boards import Board, player_id
from bench.crowd import Crowd, Watcher
from bench.load import PATIENCE, Wrong, expect
from tests.support.waiting import until
from tests.support.watcher import View

FOLLOWED = 100

Kind = Literal["top", "around", "friends"]


class Viewer(Watcher):
    """One player's view. `read` is the HTTP call that answers the same rows."""

    def __init__(self, board: Board, kind: Kind, index: int, followed: bool) -> None:
        view: dict[str, Any]
        self.read: tuple[Any, ...]
        match kind:
            case "top":
                view, self.read = {"limit": 100}, ("GET", f"{board.path}/top?limit=100")
            case "around":
                view = {"player": player_id(index), "radius": 5}
                self.read = ("GET", board.read_path("around", index))
            case "friends":
                view = {"players": board.friends_of(index)}
                self.read = ("POST", f"{board.path}/friends", view)
        subscribe = msgspec.json.encode({"op": "subscribe", "board": board.name, "view": kind, **view})
        super().__init__([subscribe, None], followed)
        self.index = index

    def shows(self) -> tuple[int, list[tuple[str, int]]]:
        """The first place and the rows, after all that has been heard."""
        for _, message in self.heard[len(self._view.messages) :]:
            self._view.apply({"period": None} | msgspec.json.decode(message))  # The recipe has no periods.
        if self._view.error:
            raise Wrong(f"a view ended: {self._view.error}")
        return self._view.first, _results(self._view.rows)

    def first_saw(self, score: int) -> float:
        """When the player's own row first showed this score or a better one."""
        own = player_id(self.index)
        for (moment, _), message in zip(self.heard, self._view.messages):
            rows = message.get("put", message.get("rows", []))
            if any(row["player"] == own and row["score"] >= score for row in rows):
                return moment
        raise Wrong(f"{own} never saw their score {score}")

    @functools.cached_property
    def _view(self) -> View:
        return View()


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
