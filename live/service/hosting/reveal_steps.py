"""A step of a reveal, in either order: making a player's results public, and telling those who watch."""

from collections.abc import Sequence

from msgspec import Struct, field

from live import codec
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.player_commands import Announce, Reveal
from live.record.by_player import players
from live.record.sql.database import Transaction
from live.service.current.revision import Revision
from live.service.reads.rankings import Found, Ranking
from live.wire import Entry

BATCH = 500
_RANKINGS_PER_COMMAND = 200


class Step(Struct, omit_defaults=True):
    player: str
    name: str | None
    before: int | None = field(name="from")
    entry: Entry | None
    place: int | None
    """The entry's row, which is not its rank where ties are shared."""
    covered: int | None = None
    """In a countdown, how many places are still to come."""


class Coming(Struct, omit_defaults=True):
    player: str
    name: str | None
    before: int | None = field(name="from")
    to: int | None
    tied: int = 0
    """In a countdown, how many others share the rank, and are shown in the same step."""


class Revealed(Struct, omit_defaults=True):
    revealed: list[Step]
    remaining: int
    repeated: bool = False


def can_hide(public: Ranking) -> bool:
    """An archived period has no public copy."""
    return public.address.public and not public.archived


async def find(ranking: Ranking, wanted: Sequence[str]) -> dict[str, Found]:
    _, found = await ranking.find([player.encode() for player in wanted])
    return {ranking.board.layout.player(row.rung).decode(): row for row in found}


async def names_of(ranking: Ranking, wanted: Sequence[str]) -> list[str | None]:
    return [name.decode() or None for name in await ranking.names([player.encode() for player in wanted])]


async def make_public(revision: Revision, watched: Address, wanted: Sequence[str]) -> set[str]:
    """In every ranking. Returns those for whom that changed anything."""
    commands = await revision.recorded(_revealing, revision.board, watched, wanted)
    results = await revision.send(commands)
    return {command.player for command, result in zip(commands, results) if result.status == "applied"}


def _revealing(db: Transaction, board: Board, watched: Address, wanted: Sequence[str]) -> list[Reveal]:
    """The watched ranking comes last, so a player counts as hidden there until all of theirs are shown."""
    commands, watched = [], watched._replace(public=False)
    for player in wanted:
        own = {address._replace(public=False) for address in players.results(db, board, player)} - {watched}
        addresses = [*(a for a in own if not board.has_archived(a.period)), watched]
        for start in range(0, len(addresses), _RANKINGS_PER_COMMAND):
            some = addresses[start : start + _RANKINGS_PER_COMMAND]
            commands.append(Reveal(player, [a.ladder for a in some], [a.prefix for a in some]))
    return commands


async def announce(revision: Revision, watched: Address, steps: Sequence[Step]) -> None:
    await revision.send_regardless(
        [Announce(step.player, watched.period, watched.group, codec.to_json(step)) for step in steps]
    )
