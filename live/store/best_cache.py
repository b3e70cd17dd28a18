"""Scores that players are known to have reached, so that worse ones need not go to Redis at all.

What is known of a shard holds until something may have lowered a result there. Each flush reports a
version that changes then, and a command that leaves scores out is carried out only under the version
that it assumes.
"""

from collections import OrderedDict
from collections.abc import Hashable, Mapping

from msgspec import Struct

_MOST_KNOWN = 100_000
_COST_OF_A_RANKING = 10


class Bests(Struct):
    version: bytes
    scores: dict[str, int]


_UNKNOWN = Bests(b"", {})


class BestCache:
    """By a key that stands for one shard's rankings under one revision. The least used go first."""

    def __init__(self) -> None:
        self._known: OrderedDict[Hashable, Bests] = OrderedDict()
        self._size = 0

    def get(self, rankings: Hashable) -> Bests:
        return self._known.get(rankings, _UNKNOWN)

    def learn(self, rankings: Hashable, version: bytes, scores: Mapping[str, int]) -> None:
        """`scores` were accepted by a flush that reported `version`."""
        bests = self.forget(rankings)
        if bests.version != version:
            bests = Bests(version, {})
        if len(bests.scores) < _MOST_KNOWN - 2 * len(scores):
            bests.scores.update(scores)
        else:  # Far more players are active than fit, so start over with those who are active now.
            bests.scores = dict(scores)
        self._known[rankings] = bests
        self._size += len(bests.scores) + _COST_OF_A_RANKING
        while self._size > _MOST_KNOWN:
            self.forget(next(iter(self._known)))

    def forget(self, rankings: Hashable) -> Bests:
        bests = self._known.pop(rankings, _UNKNOWN)
        if bests is not _UNKNOWN:
            self._size -= len(bests.scores) + _COST_OF_A_RANKING
        return bests
