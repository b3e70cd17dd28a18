"""Questions put to one shard of a ranking, and how the shards' answers make one exact page."""

from collections.abc import Sequence
from heapq import merge
from itertools import islice
from typing import Literal, NamedTuple

from live.ranking.bands import Estimate
from live.ranking.rungs import Row


class Near(NamedTuple):
    """The rows from `before` above an anchor to `after` below it, the anchor's own row included."""

    by: Literal["place", "key", "player"]
    anchor: int | bytes
    before: int
    after: int
    slide: bool = False
    """Keep the number of rows at either end of the ranking."""


class ShardPage(NamedTuple):
    """A shard's answer to `Near`. Places count from 0."""

    total: int
    anchor: int
    """How many rungs sort before the anchor; -1 for an unranked player."""
    start: int
    rungs: Sequence[bytes]
    names: Sequence[bytes]
    """Empty if the shard has no names."""
    above: bytes
    """With shared ties, the result just above the rows, and"""
    above_tie: int
    """the place at which that result's tie begins."""


class Find(NamedTuple):
    """Each player's rung and name, and with `ranks` how many are ahead of them on this shard."""

    players: tuple[bytes, ...]
    ranks: bool


class Count(NamedTuple):
    """How many rungs sort before each key."""

    keys: tuple[bytes, ...]


class Groups(NamedTuple):
    """The names and sizes of the groups after `after`."""

    after: bytes
    limit: int


class Names(NamedTuple):
    players: tuple[bytes, ...]


class Roster(NamedTuple):
    """The shard's last entry in the log, and the name, ban and lasting groups of those who have any."""

    players: tuple[bytes, ...]


class Logged(NamedTuple):
    """The epoch of the shard's log, and an entry in it that no acknowledged write to the shard lies after."""


class Bands(NamedTuple):
    """Of a banded ladder: how many entries and leaders it has, and how many are in each band."""


class Edges(NamedTuple):
    survey: bytes


Question = Near | Find | Count | Groups | Names | Roster | Logged | Bands | Edges


class Slice(NamedTuple):
    """Rows at consecutive places of a whole ranking."""

    total: int
    first: int
    first_rank: int | None
    """Only where ties are shared."""
    rows: list[Row]
    positions: tuple[int, ...]
    """How far each shard's news had got when it answered."""
    estimate: Estimate | None = None
    """Set if the one row lies in the tail of a banded ranking."""
    ranks: Sequence[int] | None = None
    """Set if the rows' ranks do not follow from their places, as in a cohort that has closed."""


def _rows(page: ShardPage) -> list[Row]:
    return list(zip(page.rungs, page.names or [b""] * len(page.rungs)))


def combine(pages: Sequence[ShardPage], positions: tuple[int, ...], start: int, size: int, tie: int) -> Slice:
    """`size` rows from the place `start`, out of parts that share one anchor and reach far enough.

    `tie` is the length of a result where ties are shared, and otherwise 0.
    """
    total = skip = 0
    for page in pages:
        total += page.total
        skip -= page.start
    skip += start
    if len(pages) == 1:
        rows = _rows(pages[0])[skip : skip + size]
    else:
        rows = list(islice(merge(*map(_rows, pages)), skip, skip + size))
    first_rank = None
    if tie:
        first_rank = 1 + (sum(_better(page, rows[0][0][:tie]) for page in pages) if rows else start)
    return Slice(total, start + 1, first_rank, rows, positions)


def _better(page: ShardPage, result: bytes) -> int:
    if page.above == result:
        return page.above_tie
    return page.start + sum(rung < result for rung in page.rungs)


def percentile(rank: int, total: int) -> float:
    """The share of players who rank level or lower."""
    return 100 * max(1, total - rank + 1) / total
