"""Folds attempts again. That is done in Redis, so that there is only the one fold that submissions use."""

from collections.abc import Sequence
from typing import NamedTuple

from live.batching import in_parts
from live.clock import SECOND
from live.ranking.attempts import Attempt
from live.ranking.board import Board
from live.ranking.encoding import pack
from live.ranking.rungs import MISSING
from live.store.connection import Store
from live.store.keys import Partition
from live.store.scripts import Script
from live.wire import MAX_AHEAD

_REFOLD = Script("refold")
_AT_ONCE = 500


class Folded(NamedTuple):
    result: bytes = b""
    maker: Attempt | None = None
    """The last attempt that changed the result."""
    overflows: bool = False
    """Whether an attempt was left out, since the sum would have passed the largest exact one."""


async def fold(
    store: Store, on: Partition, board: Board, period: str, attempts: Sequence[Attempt], now: int
) -> Folded:
    """By the rules of this period, and into a result with its layout."""
    keep = board.during(period).rules.keep
    folded, rules = Folded(), (keep, board.layout.head, now + (MAX_AHEAD + 1) * SECOND)

    def row(attempt: Attempt) -> tuple[object, ...]:
        score, *subscores = board.signed_for(period, attempt.columns)
        if keep == "sum":  # It may have come before the board was one.
            subscores = [0 if subscore == MISSING else subscore for subscore in subscores]
        return attempt.kind == "result", attempt.at, score, subscores, attempt.meta or b""

    for some in in_parts(attempts, _AT_ONCE):
        packed = b"".join(map(pack, (*rules, folded.result, [*map(row, some)])))
        result, last, overflows = await store.run(_REFOLD, [on.head], packed)
        folded = Folded(result, some[last - 1] if last else folded.maker, folded.overflows or bool(overflows))
    return folded
