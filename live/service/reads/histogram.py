"""How scores are spread."""

import asyncio
from typing import Annotated

from msgspec import Meta

from live import wire
from live.ranking.rungs import pack
from live.ranking.scores import from_units
from live.service.current.access import Access
from live.service.reads.pages import Bounded


class HistogramQuery(Bounded, frozen=True, kw_only=True):
    buckets: Annotated[int, Meta(ge=1, le=200)] = 20


async def histogram(access: Access, query: HistogramQuery) -> wire.Histogram:
    """How many players have a score in each of some equal ranges."""
    access.board.check_scores_in_order("A histogram")
    ranking = access.ranking(query)
    layout = ranking.board.layout
    least, most = query.bounds(access.board)
    if least is None or most is None:
        first, last = await asyncio.gather(ranking.from_key(b"", 1), ranking.last())
        if not (first.rows and last):
            return wire.Histogram(ranking.period.name, 0, [])
        lowest, highest = sorted(map(layout.units, (first.rows[0][0], last)))
        least, most = lowest if least is None else least, highest if most is None else most
    span = most - least + 1
    count = max(0, min(query.buckets, span))
    edges = [least + span * index // max(1, count) for index in range(count + 1)]
    total, ahead = await ranking.counts([pack([edge if layout.sign > 0 else 1 - edge]) for edge in edges])
    buckets = [
        wire.Bucket(
            from_units(low, layout.decimals), from_units(high - 1, layout.decimals), abs(sum(a) - sum(b))
        )
        for low, high, a, b in zip(edges, edges[1:], ahead, ahead[1:])
    ]
    return wire.Histogram(ranking.period.name, total, buckets)
