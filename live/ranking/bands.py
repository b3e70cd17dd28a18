"""Score bands: exact places for the leaders of a huge ranking, and estimates for the rest.

Only rungs ahead of a cut are kept in order. Everyone is counted in a band of scores, and all shards use
the same bands, so their counts add up to the range that a rank lies in. A survey of the record sets the
bands' edges so that each is a small share of the ranks ahead of it, whatever the shape of the scores.
Scores are signed as in a rung.
"""

import struct
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from live.ranking.commands import Command
from live.ranking.rungs import LAST, OFFSET, WIDTH, Layout

_SHARE = 0.006
"""A new band's size, as a share of the ranks ahead of it. It can triple before an estimate is 1% off."""


class Survey(NamedTuple):
    cut: bytes
    """Empty if every rung leads."""
    edges: bytes


class BeginRecount(Command):
    ladder: str
    survey: bytes
    """Names the edges."""
    edges: bytes
    cut: bytes = b""
    """Where to lower the cut to."""
    keeps_all: bool = False
    """Whether to do away with the cut."""


class Recount(Command):
    ladder: str
    survey: bytes

    @property
    def cost(self) -> int:
        return 200


class EndRecount(Command):
    ladder: str
    survey: bytes


class RaiseCut(Command):
    frees_room = True
    ladder: str
    cut: bytes

    @property
    def cost(self) -> int:
        return 200


def cut_after(layout: Layout, rung: bytes) -> bytes:
    """A cut outlasts the rung that it was made from, so it holds no id. All who share its time lead too."""
    return rung and rung[: layout.head] + b"\xff"


def spare_leaders(exact_top: int) -> int:
    """How many are kept in order beyond `exact_top`, so that the top is whole while it is refilled."""
    return max(5000, exact_top // 2)


class EdgeFinder:
    """Takes every score with the number of entries that have it, best first."""

    def __init__(self) -> None:
        self.entries = 0
        self._edges: list[int] = []
        self._room = 0.0

    def add(self, counted: Iterable[tuple[int, int]]) -> None:
        edges, entries, room = self._edges, self.entries, self._room
        for score, count in counted:
            room -= count
            if room < 0:
                if not edges or edges[-1] != score:
                    edges.append(score)
                room = entries * _SHARE - count
                if room < 0:  # So many are tied that they need a band of their own.
                    edges.append(score + 1)
                    room = (entries + count) * _SHARE
            entries += count
        self.entries, self._room = entries, room

    def packed(self) -> bytes:
        return struct.pack(f">{len(self._edges)}d", *self._edges)


class Estimate(NamedTuple):
    rank: int
    low: int
    high: int


class Spread:
    """How many entries of a whole ranking lie in each band."""

    def __init__(self, edges: Sequence[float], counts_by_shard: Iterable[bytes], worst: int) -> None:
        # No band's sum needs more than its 32 bits, so adding the strings as numbers adds band by band.
        summed = sum(map(int.from_bytes, counts_by_shard)).to_bytes(4 * (len(edges) + 1))
        self._edges = edges
        self._ahead = [0, *accumulate(struct.unpack(f">{len(edges) + 1}I", summed))]
        self._worst = worst

    @staticmethod
    def unpack_edges(packed: bytes) -> Sequence[float]:
        return struct.unpack(f">{len(packed) // 8}d", packed)

    def _scores(self, band: int) -> tuple[float, float]:
        """The first score of a band, and the first that lies after it."""
        after = self._edges[band] if band < len(self._edges) else self._worst + 1
        first = self._edges[band - 1] if band else after - 2
        return first, max(after, first + 1)

    def ahead_of(self, key: bytes) -> int:
        """About how many rungs sort before a key."""
        if len(key) > WIDTH:
            return self.estimate(key, shared=False).rank - 1
        if key == LAST:
            return self._ahead[-1]
        score = int.from_bytes(key) - OFFSET
        return round(self._interpolated(bisect_right(self._edges, score), score))

    def _interpolated(self, band: int, score: float) -> float:
        first, after = self._scores(band)
        share = min(max((score - first) / (after - first), 0), 1)
        return self._ahead[band] + share * (self._ahead[band + 1] - self._ahead[band])

    def estimate(self, rung: bytes, shared: bool) -> Estimate:
        score = int.from_bytes(rung[:WIDTH]) - OFFSET
        band = bisect_right(self._edges, score)
        low = self._ahead[band] + 1
        high = max(low, self._ahead[band + 1])
        rank = 1 + int(self._interpolated(band, score + (0 if shared else 0.5)))
        # Within a band the scores may lie anywhere, so the estimate stays close enough to both its ends.
        tolerance = max(50, low // 100)
        if high - low <= 2 * tolerance:
            rank = min(max(rank, high - tolerance), low + tolerance)
        return Estimate(min(max(rank, low), high), low, high)

    def is_coarse(self, leaders: int) -> bool:
        """Whether some band behind the leaders has grown too wide for the estimate that is promised."""
        for band, (ahead, behind) in enumerate(zip(self._ahead, self._ahead[1:])):
            if behind > leaders and behind - ahead > max(90, 0.018 * ahead):
                first, after = self._scores(band)
                if after - first > 1:
                    return True
        return False
