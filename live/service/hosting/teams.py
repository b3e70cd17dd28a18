"""Putting players in a team: the one group in which their results count, the present ones included."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta

from live import wire
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.commands import Note
from live.record.by_player import players
from live.record.sql.database import Transaction
from live.service.current.access import Access
from live.service.current.locking import locked
from live.service.hosting import audit, members
from live.service.hosting.roster import Accepted


class Signing(wire.Request):
    player: wire.Id
    team: wire.Text = None


async def put(access: Access, body: Annotated[list[Signing], Meta(max_length=wire.MAX_ARRAY)]) -> Accepted:
    """Make one group, or none, each player's only one, and move their results there."""
    board, teams = access.board, dict[str, str]()
    if board.rules.league:
        raise Refusal("conflict", f"board is {quoted(board.name)}: it has a league, so set members instead")
    for index, signing in enumerate(body):
        try:
            team = fields.identifier(signing.team, "team") if signing.team else ""
            teams[fields.identifier(signing.player)] = team
        except Invalid as error:
            raise error.at(index) from None
    await members.put(access, [members.Membership(p, [team] if team else []) for p, team in teams.items()])
    for player in await access.revision.recorded(_out_of_place, board, teams):
        async with locked(access, player) as action:
            moves = _moves(board, action.results, teams[player])
            # The line names every ranking, since the team takes over the attempts of the whole board.
            standing = {
                address: result for address, result in action.results.items() if board.can_change(address)
            }
            note = Note(player, audit.line(access, "move"), action.traces(standing | moves))
            await action.commit(action.puts(moves), [note])
    return Accepted(len(body))


def _out_of_place(db: Transaction, board: Board, teams: Mapping[str, str]) -> list[str]:
    return [p for p, team in teams.items() if _moves(board, players.results(db, board, p), team)]


def _moves(board: Board, results: Mapping[Address, bytes], team: str) -> dict[Address, bytes]:
    """The changes that leave each result on the whole board in the team too, and none in another group."""
    wanted = {address: b"" for address in results if address.group}
    if team:
        wanted |= {a._replace(group=team): result for a, result in results.items() if not a.group}
    return {a: new for a, new in wanted.items() if board.can_change(a) and new != results.get(a, b"")}
