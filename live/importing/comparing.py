"""What stands on a board, for an import to compare its file with."""

from typing import Annotated

from msgspec import Meta, Struct

from live.importing import queries
from live.importing.messages import ImportedPlayers, Known, KnownPlayers
from live.importing.queries import Standing
from live.ranking import fields
from live.ranking.addresses import Address
from live.ranking.leagues import COHORT
from live.record.by_player.players import Facts
from live.service.current.access import Access
from live.service.families import inheriting
from live.service.hosting import audit
from live.wire import MAX_ARRAY, Id, Scope, Window


class Where(Struct, frozen=True, kw_only=True):
    window: Window | None = None
    period: str | None = None
    group: str | None = None

    def address(self, access: Access) -> Address:
        scope = Scope(window=self.window, period=self.period, group=self.group)
        return access.ranking(scope).address._replace(public=False)


async def look_up(
    access: Access, query: Where, body: Annotated[list[Id], Meta(max_length=MAX_ARRAY)]
) -> KnownPlayers:
    """Those of these players whom the board or its families have, with their entries in one ranking."""
    address, wanted = query.address(access), {*map(fields.identifier, body)}
    own = await access.revision.recorded(queries.standings, access.board, address.period, wanted)
    inherited = await inheriting.of(access.revision, wanted) if access.board.inherits else {}
    known = []
    for player in sorted({*own, *inherited}):
        facts, results = own.get(player) or Standing(Facts(player), {})
        facts, result = facts.over(inherited.get(player)), results.get(address.group)
        numbers = audit.numbers(access, access.board.layout.values(result)) if result else {}
        groups = [group for group in results if group and not group.startswith(COHORT)]
        known.append(
            Known(player, facts.name, bool(facts.banned), groups=groups, lasting=facts.groups, **numbers)
        )
        if not len(known) % 500:
            await access.backend.take_turn()
    return KnownPlayers(known)


class ImportedQuery(Where, frozen=True, kw_only=True):
    after: str = ""


async def imported(access: Access, query: ImportedQuery) -> ImportedPlayers:
    """The players of a ranking whose results an import may have given them."""
    address = query.address(access)
    found = await access.revision.recorded(
        queries.once_imported, access.board.id, address, query.after, MAX_ARRAY
    )
    return ImportedPlayers(found, found[-1] if len(found) == MAX_ARRAY else None)
