"""What a view can be of: how it is read, and which changes leave its rows as they are."""

from collections.abc import Awaitable
from typing import NamedTuple

from live.ranking.pages import Slice
from live.ranking.rungs import LAST
from live.service.reads.rankings import Ranking

Bounds = tuple[bytes, bytes] | None
"""Rungs that come or go outside these only shift the rows. None if only the named players matter."""


def _last(found: Slice) -> bytes:
    return found.rows[-1][0] if found.rows and found.first + len(found.rows) <= found.total else LAST


class Top(NamedTuple):
    start: int
    limit: int

    @property
    def players(self) -> tuple[bytes, ...]:
        return ()

    @property
    def rows(self) -> int:
        return self.limit

    def read(self, ranking: Ranking) -> Awaitable[Slice]:
        return ranking.from_place(self.start - 1, self.limit)

    def bounds(self, found: Slice) -> Bounds:
        return b"", found.rows[-1][0] if len(found.rows) == self.limit else LAST


class Around(NamedTuple):
    player: bytes
    radius: int

    @property
    def players(self) -> tuple[bytes, ...]:
        return (self.player,)

    @property
    def rows(self) -> int:
        return 2 * self.radius + 1

    async def read(self, ranking: Ranking) -> Slice:
        return (await ranking.around(self.players, self.radius))[0]

    def bounds(self, found: Slice) -> Bounds:
        """At either end of the ranking the rows may have slid, so there the view has no bound."""
        return (found.rows[0][0] if found.first > 1 else b"", _last(found)) if found.rows else None


class Friends(NamedTuple):
    players: tuple[bytes, ...]

    @property
    def rows(self) -> int:
        """Each friend also has a place in the index of views by player, which takes about as much room."""
        return 2 * len(self.players)

    def read(self, ranking: Ranking) -> Awaitable[Slice]:
        return ranking.among(self.players)

    def bounds(self, found: Slice) -> Bounds:
        return None


Subject = Top | Around | Friends
