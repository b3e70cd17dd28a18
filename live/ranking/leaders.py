"""Who is in the first places of a ranking: their ranks, who leads, who is new there and who was passed."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from live.ranking.board import Board
from live.ranking.rungs import LAST


def rank_among(first: Sequence[bytes], rank_key: bytes) -> int:
    """`first` are the first rungs of a ranking or their rank keys, in order and without a gap."""
    return bisect_left(first, rank_key) + 1


def newcomers(board: Board, before: Sequence[bytes], after: Sequence[bytes], places: int) -> list[int]:
    """The rows of `after`, among so many first ones, whose players were not among them `before`."""
    were = {*map(board.layout.player, before[:places])}
    return [row for row, rung in enumerate(after[:places]) if board.layout.player(rung) not in were]


class Change(NamedTuple):
    """One player's rung before and after. An empty one is no entry."""

    old: bytes
    new: bytes


def changes_between(board: Board, before: Sequence[bytes], after: Sequence[bytes]) -> dict[bytes, Change]:
    """By player. A place behind the rungs that are given counts as no entry."""
    player = board.layout.player
    olds = {player(rung): rung for rung in {*before}.difference(after)}
    news = {player(rung): rung for rung in {*after}.difference(before)}
    return {each: Change(olds.get(each, b""), news.get(each, b"")) for each in olds | news}


class Passed(NamedTuple):
    player: bytes
    rank: int
    """Where they stand now."""
    by: bytes
    """The rung of the nearest player who has passed them."""


def passed(
    board: Board, before: Sequence[bytes], after: Sequence[bytes], changes: Mapping[bytes, Change], top: int
) -> Iterator[Passed]:
    """Those of the first `top` ranks who have lost a rank to others, best first.

    `changes` are by player. One whose own result has got worse is left out.
    """

    def key(rung: bytes) -> bytes:
        return board.rank_key(board.layout.key(rung)) if rung else LAST

    risen = sorted((new, key(old)) for old, new in changes.values() if key(new) < key(old))
    if not risen:
        return
    furthest = max(came_from for _, came_from in risen)
    for rung in islice(before, bisect_left(before, key(risen[0][0]) + b"\xff" * board.shared), None):
        player, was = board.layout.player(rung), key(rung)
        if was > furthest or (old_rank := rank_among(before, was)) > top:
            return
        now = key(changes[player].new) if player in changes else was
        if now <= was and (rank := rank_among(after, now)) > old_rank:
            ahead = (risen[at] for at in reversed(range(bisect_left(risen, (now,)))))
            yield Passed(player, rank, next(new for new, came_from in ahead if came_from >= was))


class Leaders(Struct, array_like=True):
    rungs: list[bytes]
    """The first of the ranking, in order and without a gap."""
    whole: bool
    """Whether there are no others."""

    def reach(self, rung: bytes) -> bool:
        """Whether this rung belongs among them."""
        return bool(rung) and (self.whole or bool(self.rungs and rung <= self.rungs[-1]))

    def can_follow(self, old: bytes, top: int) -> bool:
        """Whether they hold `old` if they should, and would still fill the first places without it."""
        at = bisect_left(self.rungs, old)
        agrees = not self.reach(old) or self.rungs[at : at + 1] == [old]
        return agrees and (self.whole or len(self.rungs) > top)

    def move(self, old: bytes, new: bytes) -> None:
        leaves = self.reach(old)
        if self.reach(new):
            insort(self.rungs, new)
        if leaves:
            del self.rungs[bisect_left(self.rungs, old)]

    def rewind(self, standing: Iterable[bytes], earlier: Iterable[bytes]) -> None:
        """Take back changes: `standing` are the rungs that they left, `earlier` those they replaced."""
        restored = [*filter(self.reach, earlier)]
        self.rungs = sorted({*self.rungs}.difference(standing).union(restored))

    def trim(self, size: int) -> None:
        if len(self.rungs) > size:
            del self.rungs[size:]
            self.whole = False
