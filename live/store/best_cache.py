"""Scores that players are known to have reached, so that worse ones need not go to Redis at all.

What is known of a shard holds until something may have lowered a result there. Each flush reports a
version that changes then, and a command that leaves scores out is carried out only under the version
that it assumes.
"""

from collections.abc import Hashable, Mapping

from cachetools import LRUCache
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
        self._cache = LRUCache[Hashable, Bests](_MOST_KNOWN, lambda own: len(own.scores) + _COST_OF_A_RANKING)

    def get(self, rankings: Hashable) -> Bests:
        return self._cache.get(rankings, _UNKNOWN)

    def learn(self, rankings: Hashable, version: bytes, scores: Mapping[str, int]) -> None:
        """`scores` were accepted by a flush that reported `version`."""
        bests = self._cache.pop(rankings, _UNKNOWN)
        # When far more players are active than fit, start over with those who are active now.
        if bests.version != version or len(bests.scores) + len(scores) + _COST_OF_A_RANKING > _MOST_KNOWN:
            bests = Bests(version, {})
        bests.scores.update(scores)
        self._cache[rankings] = bests
