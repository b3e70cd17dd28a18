"""Scores that players are known to have reached, so that worse ones need not go to Redis at all.

What is known of a ranking holds until something lowers a result there. Each flush reports a mark
that changes when that may have happened, and a flush that left items out counts only if it
reports the mark under which they were left out.
"""

from collections.abc import Hashable, Iterable
from math import inf

from live.ranking.items import Item

_MOST_KNOWN = 100_000


class Bests:
    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[object, dict[str, int]]] = {}
        self._size = 0

    def news(self, ranking: Hashable, items: list[Item]) -> tuple[object, list[Item]]:
        """The mark that is assumed, if any, and the items that may change something."""
        mark, scores = self._known.get(ranking) or (None, {})
        reached = scores.get
        return mark, [item for item in items if item[3] < reached(item[0], inf)]

    def learn(self, ranking: Hashable, mark: object, items: Iterable[Item]) -> None:
        """`items` were accepted by a flush that reported `mark`."""
        if self._size > _MOST_KNOWN:
            self._known, self._size = {}, 0
        if ranking not in self._known or self._known[ranking][0] != mark:
            self._known[ranking] = mark, {}
            self._size += 10
        scores = self._known[ranking][1]
        self._size -= len(scores)
        scores.update({item[0]: item[3] for item in items})
        self._size += len(scores)
