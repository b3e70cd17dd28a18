"""Finding players by name or id."""

from typing import Annotated

from msgspec import Meta

from live import wire
from live.ranking import names
from live.record.rankings import search as recorded
from live.record.rankings.search import Match
from live.service.current.access import Access
from live.service.reads.rankings import Ranking
from live.wire import Limit, Page, Scope

_READ_WHOLE = 500
"""A ranking this small is read and searched here, since the board's names may be far more."""
_LARGEST_SCAN = 10_000


class SearchQuery(Scope, frozen=True, kw_only=True):
    q: Annotated[str, Meta(min_length=1, max_length=wire.MAX_NAME)]
    limit: Limit = 20
    start: Limit = 1


async def search(access: Access, query: SearchQuery) -> Page:
    """Players whose id, name or a word of it starts with `q`: exact matches first, then the best placed."""
    ranking, wanted = access.ranking(query), names.spelling(query.q)
    layout = ranking.board.layout
    total, _ = await ranking.counts([])
    if total <= (_LARGEST_SCAN if ranking.address.group else min(_READ_WHOLE, ranking.exact_top or total)):
        matches = await _scan(ranking, wanted)
    else:
        names_id, entries_id = access.board.stored_as(ranking.address)
        matches = await access.revision.recorded(
            recorded.matches, entries_id, names_id, ranking.address, wanted
        )
    shown = [layout.player(match.rung) for match in sorted(matches)[query.start - 1 :][: query.limit]]
    found = {layout.player(row.rung): row for row in (await ranking.find(shown))[1]}
    return Page(ranking.period.name, len(matches), [ranking.entry(found[p]) for p in shown if p in found])


async def _scan(ranking: Ranking, wanted: str) -> list[Match]:
    layout, key, matches = ranking.board.layout, b"", dict[str, Match]()
    while True:
        rows = (await ranking.from_key(key, _READ_WHOLE)).rows
        for rung, raw_name in rows:
            player, name = layout.player(rung).decode(), raw_name.decode()
            if names.matches(wanted, player, name):
                matches[player] = Match(wanted not in map(names.spelling, (player, name)), rung)
        if len(rows) < _READ_WHOLE:
            return sorted(matches.values())[: recorded.MOST_MATCHES]
        key = layout.key(rows[-1][0]) + b"\1"
