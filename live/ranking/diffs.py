"""What changed in a view, and what a run of changes does to a view without reading it again."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from live.ranking.rungs import LAST, Layout, Row

_END = b"\xff"


def diff(layout: Layout, old: Sequence[Row], new: Sequence[Row]) -> dict[str, Any]:
    """The `remove` and `put` of a diff. Rows that stay keep their order, so only changed ones are sent."""
    # Why a row is ahead depends on the next one, and so can change while the row itself does not.
    was, now = (dict(zip(rows, layout.reasons(rows))) for rows in (old, new))
    stayed = set(old).intersection(new)
    stayed -= {row for row in (*was, *now) if was.get(row) != now.get(row)}
    left = {layout.player(row[0]): row for row in old if row not in stayed}
    put = []
    for index, row in enumerate(new):
        if row not in stayed:
            entry = layout.entry(*row)
            before = left.pop(layout.player(row[0]), None)
            # A rung can change in a part that nobody sees.
            if (
                before is None
                or not before[0].startswith(row[0][: layout.head])
                or layout.entry(*before) != entry
                or was.get(before) != now.get(row)
            ):
                entry.index, entry.ahead_by = index, now.get(row)
                put.append(entry)
    changes = {"remove": [player.decode() for player in left], "put": put}
    return {field: value for field, value in changes.items() if value}


class Churn:
    """The rungs that left and entered one ladder, and the players whose names changed."""

    __slots__ = ("_added", "_removed", "renamed")

    def __init__(self, removed: list[bytes], added: list[bytes], renamed: set[bytes]) -> None:
        self.renamed = renamed
        self._removed = [*sorted(filter(None, removed)), _END]
        self._added = [*sorted(filter(None, added)), _END]

    def shift(self, low: bytes, high: bytes) -> int | None:
        """How many more rungs now sort before `low`, or None if any came or went from there to `high`."""
        added, removed = bisect_left(self._added, low), bisect_left(self._removed, low)
        if self._added[added] <= high or self._removed[removed] <= high:
            return None
        return added - removed

    def before(self, key: bytes) -> int:
        return bisect_left(self._added, key) - bisect_left(self._removed, key)

    def growth(self, prefix: bytes) -> int:
        """The change in size of the group with this prefix."""
        if not prefix:
            return len(self._added) - len(self._removed)
        return self.before(prefix + LAST) - self.before(prefix)
