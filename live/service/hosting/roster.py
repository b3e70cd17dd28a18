"""Who is on a board, and under which names."""

from typing import Annotated

from msgspec import Meta, Struct

from live import wire
from live.errors import Invalid
from live.ranking import fields, names
from live.ranking.addresses import stored_id
from live.ranking.commands import Rename
from live.record.by_player import players
from live.service.current.access import Access
from live.service.hosting import audit
from live.wire import Id, Request


class Naming(Request):
    player: Id
    name: wire.Text = None


class Accepted(Struct):
    accepted: int


async def rename(access: Access, body: Annotated[list[Naming], Meta(max_length=wire.MAX_ARRAY)]) -> Accepted:
    """Rename players, or add them to the roster."""
    commands = []
    for index, naming in enumerate(body):
        try:
            player, name = fields.identifier(naming.player), names.cleaned(naming.name)
        except Invalid as error:
            raise error.at(index) from None
        line = audit.line(access, "rename", name=name or player)
        commands.append(Rename(player, name or player, pin=bool(name), line=line))
        if not len(commands) % 500:
            await access.backend.take_turn()
    await access.revision.send(commands)
    return Accepted(len(commands))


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
    """The players who have a name, a ban, counted attempts or lasting groups."""
    board = stored_id(access.board.id, access.sees_copy())
    found = await access.revision.recorded(
        players.roster, board, query.after, query.limit + 1, query.banned, query.unnamed, query.player
    )
    page = [
        Rostered(f.player, f.name or None, bool(f.banned), f.attempts, f.groups) for f in found[: query.limit]
    ]
    return Roster(page, page[-1].player if len(found) > query.limit else None)
