"""Finding players by name or id."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta

from live import wire
from live.ranking.searching import Wanted
from live.record.rankings import search as recorded
from live.record.rankings.search import MOST_MATCHES, Match
from live.service.current.access import Access
from live.service.reads.rankings import Ranking
from live.wire import Limit, Matches, Scope

_READ_WHOLE = 500
"""A ranking this small is read and searched here, since the board's names may be far more."""
_LARGEST_SCAN = 10_000


class SearchQuery(Scope, frozen=True, kw_only=True):
    q: Annotated[str, Meta(min_length=1, max_length=wire.MAX_NAME)]
    limit: Limit = 20
    start: Limit = 1


async def search(access: Access, query: SearchQuery) -> Matches:
    """Players whose id, name or a word of it starts with `q`: exact matches first, then the best placed."""
    ranking, wanted = access.ranking(query), Wanted.typed(query.q)
    if not wanted.key:
        await access.revision.confirm()
        return Matches(ranking.period.name, 0, [])
    layout, matches = ranking.board.layout, _Matches(ranking, wanted)
    end = min(query.start - 1 + query.limit, MOST_MATCHES)
    total, _ = await ranking.counts([])
    if total <= (_LARGEST_SCAN if ranking.address.group else min(_READ_WHOLE, ranking.exact_top or total)):
        await matches.read_top(total)
        is_sample = False
    else:
        names_id, entries_id = access.board.stored_as(ranking.address)
        indexed = await access.revision.recorded(
            recorded.matches, entries_id, names_id, ranking.address, wanted
        )
        matches.add(indexed.matches)
        if indexed.is_sample:  # Where so many match, the best of them are seldom far from the top.
            await matches.read_top(min(_LARGEST_SCAN, ranking.exact_top or total), enough=end)
        is_sample = indexed.is_sample and matches.places_read < total
    best = matches.in_order()
    shown = [layout.player(match.rung) for match in best[query.start - 1 : end]]
    found = {layout.player(row.rung): row for row in (await ranking.find(shown))[1]}
    entries = [ranking.entry(found[player]) for player in shown if player in found]
    more = is_sample or len(best) > MOST_MATCHES
    return Matches(ranking.period.name, min(len(best), MOST_MATCHES), entries, more=more)


class _Matches:
    """Those that the record's index gave, and those met in reading the ranking from its top."""

    def __init__(self, ranking: Ranking, wanted: Wanted) -> None:
        self._ranking = ranking
        self._wanted = wanted
        self._by_player: dict[bytes, Match] = {}
        self.places_read = 0

    def add(self, matches: Iterable[Match]) -> None:
        player_in = self._ranking.board.layout.player
        self._by_player |= {player_in(match.rung): match for match in matches}

    def in_order(self) -> list[Match]:
        return sorted(self._by_player.values())

    async def read_top(self, places: int, enough: int | None = None) -> None:
        """It stops early once the places below could not change the first `enough` matches."""
        layout, wanted, unread_from = self._ranking.board.layout, self._wanted, b""
        while self.places_read < places:
            rows = (await self._ranking.from_key(unread_from, _READ_WHOLE)).rows
            self.places_read += len(rows)
            for rung, raw_name in rows:
                raw = layout.player(rung)
                player, name = raw.decode(), raw_name.decode()
                if wanted.finds(player, name):
                    self._by_player[raw] = Match(not wanted.is_exactly(player, name), rung)
            if len(rows) < _READ_WHOLE:
                return
            unread_from = layout.key(rows[-1][0]) + b"\1"
            if enough and len(self._by_player) >= enough and self.in_order()[enough - 1].rung < unread_from:
                return
