"""Follows the first places of a ranking through its changes, to tell who leads and who was passed."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from live.ranking.board import Board


class Passed(NamedTuple):
    member: bytes
    rank: int
    """Where they stand now."""


class Leaders(Struct, array_like=True):
    members: list[bytes]
    """The first of the ranking, in order and without a gap."""
    whole: bool
    """Whether there are no others."""

    def reach(self, member: bytes) -> bool:
        """Whether this member belongs among them."""
        return bool(member) and (self.whole or bool(self.members and member <= self.members[-1]))

    def can_follow(self, old: bytes, top: int) -> bool:
        """Whether they hold `old` if they should, and would still fill the first places without it."""
        at = bisect_left(self.members, old)
        agrees = not self.reach(old) or self.members[at : at + 1] == [old]
        return agrees and (self.whole or len(self.members) > top)

    def move(self, old: bytes, new: bytes) -> None:
        leaves = self.reach(old)
        if self.reach(new):
            insort(self.members, new)
        if leaves:
            del self.members[bisect_left(self.members, old)]

    def passed(self, board: Board, old: bytes, new: bytes, top: int) -> Iterator[Passed]:
        """Those of the first `top` ranks whom a move costs a rank, best first. Call it before `move`."""
        if not new:
            return
        members, key = self.members, board.rank_key
        start = bisect_left(members, key(new) + b"\xff" if board.shared else new)
        for member in islice(members, start, None):
            rank = bisect_left(members, key(member)) + 1
            if rank > top or (old and key(old) < key(member)):
                return
            if member != old:
                yield Passed(member, rank + 1)

    def rewind(self, standing: Iterable[bytes], earlier: Iterable[bytes]) -> None:
        """Take back changes: `standing` are the members that they left, `earlier` those they replaced."""
        restored = [*filter(self.reach, earlier)]
        self.members = sorted({*self.members}.difference(standing).union(restored))

    def trim(self, size: int) -> None:
        if len(self.members) > size:
            del self.members[size:]
            self.whole = False
