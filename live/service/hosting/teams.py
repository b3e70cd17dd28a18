"""Putting players in a team: the one group in which their results count, the present ones included."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from msgspec import Meta

from live import wire
from live.batching import all_of, in_parts
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.player_commands import Note
from live.record.by_player import players
from live.record.sql.database import Transaction
from live.service.current.access import Access
from live.service.current.locking import Action, locked
from live.service.hosting import audit, members
from live.service.hosting.roster import Accepted

_MOVED_AT_ONCE = 50


class Signing(wire.Request):
    player: wire.Id
    team: wire.Text = None


async def put(access: Access, body: Annotated[list[Signing], Meta(max_length=wire.MAX_ARRAY)]) -> Accepted:
    """Make one group, or none, each player's only one, and move their results there."""
    if access.board.has_league:
        raise Refusal(
            "conflict", f"board is {quoted(access.board.name)}: it has a league, so set members instead"
        )
    teams = by_player(body)
    await members.put(access, memberships(teams))
    await move_results(access, teams)
    return Accepted(len(body))


def by_player(signings: Sequence[Signing]) -> dict[str, str]:
    """Each one's team, which is empty for none."""
    teams = {}
    for index, signing in enumerate(signings):
        try:
            team = fields.identifier(signing.team, "team") if signing.team else ""
            teams[fields.identifier(signing.player)] = team
        except Invalid as error:
            raise error.at(index) from None
    return teams


def memberships(teams: Mapping[str, str]) -> list[members.Membership]:
    return [members.Membership(player, [team] if team else []) for player, team in teams.items()]


async def move_results(access: Access, teams: Mapping[str, str]) -> None:
    """A banned player has none just now. The line in the log has theirs moved when the ban is lifted."""

    async def move(player: str) -> None:
        async with locked(access, player) as action:
            moves, note = planned_move(access, action, teams[player])
            await action.commit(action.puts(moves), [note])

    for some in in_parts(await access.revision.recorded(_out_of_place, access.board, teams), _MOVED_AT_ONCE):
        await all_of(map(move, some))


def planned_move(access: Access, action: Action, team: str) -> tuple[dict[Address, bytes], Note]:
    moves = _moves(access.board, action.results, team)
    # The line names every ranking, since the team takes over the attempts of the whole board.
    standing = {a: result for a, result in action.results.items() if access.board.can_change(a)}
    return moves, Note(action.player, audit.line(access, "move", team=team), action.traces(standing | moves))


def _out_of_place(db: Transaction, board: Board, teams: Mapping[str, str]) -> list[str]:
    facts = players.facts_of(db, board.id, teams)
    return [
        player
        for player, team in teams.items()
        if facts[player].banned or _moves(board, players.results(db, board, player), team)
    ]


def _moves(board: Board, results: Mapping[Address, bytes], team: str) -> dict[Address, bytes]:
    """The changes that leave each result on the whole board in the team too, and none in another group."""
    wanted = {address: b"" for address in results if address.group}
    if team:
        wanted |= {a._replace(group=team): result for a, result in results.items() if not a.group}
    return {a: new for a, new in wanted.items() if board.can_change(a) and new != results.get(a, b"")}
