"""Who is on a board, and under which names."""

from typing import Annotated

from msgspec import Meta, Struct

from live import wire
from live.batching import in_parts
from live.errors import Invalid
from live.ranking import allowance, fields, names
from live.ranking.addresses import stored_id
from live.ranking.board import GUESTS, Board, decode_board
from live.ranking.player_commands import Rename
from live.record import boards
from live.record.by_player import players
from live.record.sql.database import Transaction
from live.service.backend import Backend
from live.service.current.access import Access
from live.service.families import inheriting
from live.service.hosting import audit
from live.wire import Id, Request

_IN_A_TURN = 500


class Naming(Request):
    player: Id
    name: wire.Text = None


class Accepted(Struct):
    accepted: int


async def rename(access: Access, body: Annotated[list[Naming], Meta(max_length=wire.MAX_ARRAY)]) -> Accepted:
    """Rename players, or add them to the roster."""
    commands = await renamings(access.backend, body)
    for some in in_parts(commands, _IN_A_TURN):
        await access.backend.take_turn()
        for command in some:
            command.line = audit.line(access, "rename", name=command.name)
    await access.revision.send(commands)
    return Accepted(len(commands))


async def renamings(backend: Backend, namings: list[Naming]) -> list[Rename]:
    commands = []
    for index, naming in enumerate(namings):
        try:
            player, name = fields.identifier(naming.player), names.cleaned(naming.name)
        except Invalid as error:
            raise error.at(index) from None
        commands.append(Rename(player, name or player, pin=bool(name)))
        if not len(commands) % _IN_A_TURN:
            await backend.take_turn()
    return commands


class RosterQuery(Struct):
    limit: wire.Limit = 1000
    after: str = ""
    player: str | None = None
    banned: bool = False
    unnamed: bool = False
    """Also list those who only have an entry."""


class Rostered(Struct, omit_defaults=True):
    player: str
    name: str | None
    banned: bool
    attempts: int
    groups: list[str] = []


class Roster(Struct):
    players: list[Rostered]
    next: str | None


async def listed(access: Access, query: RosterQuery) -> Roster:
    """The players who have a name, a ban, counted attempts or lasting groups, here or in a family."""
    own = await access.revision.recorded(_page, access.board, access.sees_copy(), query)
    found = [*(await inheriting.completed(access.revision, own)).values()]
    now = access.backend.clock.now()
    page = [
        Rostered(
            f.player, f.name or None, bool(f.banned), allowance.used(access.board, f.used, now), f.groups
        )
        for f in found[: query.limit]
    ]
    return Roster(page, page[-1].player if len(found) > query.limit else None)


def _page(db: Transaction, board: Board, public: bool, query: RosterQuery) -> dict[str, players.Facts]:
    """What the board itself holds on the players of one page, and on the next player."""
    stored, limit = stored_id(board.id, public), query.limit + 1
    families = [name for name in board.rosters if name != GUESTS] if query.banned else board.listing_rosters
    rosters = [decode_board(document).id for document in boards.documents_named(db, families).values()]
    ids = set[str]()
    if query.unnamed and not query.banned:
        ids = players.entered(db, stored, query.after, limit, query.player)
    for each in stored, *rosters:
        ids |= players.listed(db, each, query.after, limit, query.banned, query.player)
    return players.facts_of(db, stored, sorted(ids)[:limit])
