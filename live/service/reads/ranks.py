"""One player's rank, and the rank that a score would have."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation

from msgspec.structs import astuple

from live import wire
from live.auth.callers import PLAYER
from live.errors import Invalid, Refusal, quoted
from live.ranking.pages import percentile
from live.ranking.rungs import LAST, pack
from live.ranking.scores import from_units, to_units
from live.ranking.submissions import Intake
from live.service.current.access import Access, Asking
from live.service.reads.opening import open_ranking
from live.service.reads.rankings import estimated
from live.wire import Scope


class RankQuery(Scope, frozen=True, kw_only=True):
    player: str | None = None
    score: Decimal | None = None
    subscores: str | None = None


async def rank(
    access: Access, query: RankQuery, asking: Sequence[Asking]
) -> Sequence[wire.Standing | wire.Prospect | Refusal]:
    """A player's entry, or the rank that a score would have."""
    if (query.player is None) == (query.score is None):
        raise Invalid("Expected either player or score in the query")
    if query.player is None:
        return [await _prospect(access, query)] * len(asking)
    return [
        found or Refusal("unranked", f"player is {quoted(each.player.decode())}: they have no score here")
        for each, found in zip(asking, await standings(access, query, asking))
    ]


async def standings(access: Access, scope: Scope, asking: Sequence[Asking]) -> list[wire.Standing | None]:
    ranking = access.ranking(scope)
    layout = ranking.board.layout
    total, found = await ranking.find([each.player for each in asking])
    rows, period = {layout.player(row.rung): row for row in found}, ranking.period.name
    standings: list[wire.Standing | None] = []
    for each in asking:
        if row := rows.get(each.player):
            entry, share = ranking.entry(row), percentile(row.rank, total)
            standings.append(wire.Standing(*astuple(entry), period=period, total=total, percentile=share))
        else:
            standings.append(None)
    if ranking.address.public and access.level == PLAYER:  # Players see their own true results, unranked.
        own = {
            index: each.player
            for index, each in enumerate(asking)
            if each.player.decode() == each.caller.player
        }
        truth = open_ranking(access.revision, ranking.period, ranking.address._replace(public=False))
        rows = {layout.player(row.rung): row for row in (await truth.find([*own.values()]))[1]} if own else {}
        for index, player in own.items():
            standings[index] = None
            if row := rows.get(player):
                entry = layout.entry(row.rung, row.name)
                standings[index] = wire.Standing(*astuple(entry), period=period, total=total, frozen=True)
    return standings


async def _prospect(access: Access, query: RankQuery) -> wire.Prospect:
    access.board.check_scores_in_order("The rank of a score")
    ranking = access.ranking(query)
    layout = ranking.board.layout
    try:
        given = query.subscores and [Decimal(part) if part else None for part in query.subscores.split(",")]
    except InvalidOperation:
        raise Invalid(
            f"subscores is {quoted(query.subscores)}: expected numbers with commas between"
        ) from None
    units = to_units(query.score, layout.decimals, "score")
    intake = access.revision.intake if ranking.board is access.board else Intake(ranking.board)
    result = pack([layout.sign * units, *intake.subscores(given)])
    total, found = await ranking.prospect(result + LAST)
    score, share = from_units(units, layout.decimals), percentile(found.rank, total + 1)
    return estimated(
        wire.Prospect(found.rank, score, ranking.period.name, total, share), ranking.estimate_of(found)
    )
