"""Putting players in the teams that a file gives them, and back in those that they had."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct, convert, to_builtins

from live.auth.callers import HOST
from live.errors import Invalid, Refusal, quoted
from live.importing import queries
from live.ranking import fields, patterns
from live.ranking.player_commands import Note, Together
from live.record.by_player import audit as recorded_audit
from live.record.sql.database import Transaction
from live.service.current.access import Access, Call, as_it_stands
from live.service.families import acting, inheriting
from live.service.hosting import audit, members, teams
from live.service.hosting.teams import Signing


class Reach(Struct, frozen=True):
    """Where teams are set: on a family's boards, perhaps only from one on, or else on a single board."""

    family: str | None = None
    since: str | None = None


class _Move(Struct):
    """The details of the line that an import writes for a player before it changes their team."""

    part_of: int
    team: str
    was: list[str]
    reach: Reach


async def check(call: Call, board: str, reach: Reach, from_roster: bool) -> None:
    """Raises if the teams would be refused."""
    if reach.family and reach.since:
        if not patterns.reach([reach.family], fields.board_name(reach.since)):
            raise Invalid(f"teams_from is {quoted(reach.since)}: expected a board of {reach.family}")
        await call.on(reach.since, as_it_stands)

    async def check_board(access: Access) -> None:
        if not reach.family:
            access.check_not_derived("set the teams on those")
        if access.board.has_league and not from_roster:
            raise Refusal("conflict", "The board has a league, so results cannot set teams: leave them out")

    await call.on(board, check_board)


async def from_roster(call: Call, board: str, reach: Reach, given: Mapping[str, str]) -> None:
    async def on_board(access: Access) -> None:
        """With a league, results cannot move, but a roster's clubs are still lasting groups."""
        await members.put(access, teams.memberships(given))
        if not access.board.has_league:
            await teams.move_results(access, given)

    if reach.family:
        await _put(call, board, reach, {player: [team] for player, team in given.items()})
    else:
        await call.on(board, on_board)


async def from_results(call: Call, board: str, reach: Reach, given: Mapping[str, str], part_of: int) -> None:
    """One round's results say nothing of the team that a player had in another round.

    So unless `reach.since` is given, they set a team for a family only for those who have none there.
    """

    async def noted(access: Access) -> dict[str, _Move]:
        inherited, moves = await inheriting.of(access.revision, given), {}
        for player, facts in (await inheriting.in_force(access.revision, given)).items():
            is_local = not reach.since and player in inherited and inherited[player].lasting
            moves[player] = _Move(part_of, given[player], facts.groups, Reach() if is_local else reach)
        changes = {player: move for player, move in moves.items() if move.was != [move.team]}
        lines = {player: audit.line(access, "enrol", **to_builtins(move)) for player, move in changes.items()}
        await access.revision.send([Together(player, [Note(player, line)]) for player, line in lines.items()])
        return moves

    by_reach = defaultdict[Reach, dict[str, list[str]]](dict)
    for player, move in (await call.on(board, noted)).items():
        by_reach[move.reach][player] = [move.team]
    for own, groups in by_reach.items():
        await _put(call, board, own, groups)


async def undo(call: Call, board: str, made: queries.Import, players: Sequence[str]) -> set[str]:
    """Returns those who have gone back. Whoever has changed teams again since then stays."""

    async def moved(access: Access) -> dict[str, _Move]:
        moves = await access.revision.recorded(_first_moves, access.board.id, made.id, players)
        now = await inheriting.in_force(access.revision, moves)
        return {player: move for player, move in moves.items() if now[player].groups == [move.team]}

    moves, by_reach = await call.on(board, moved), defaultdict[Reach, dict[str, list[str]]](dict)
    for player, move in moves.items():
        by_reach[move.reach][player] = move.was
    for reach, groups in by_reach.items():
        await _put(call, board, reach, groups)
    return {*moves}


def _first_moves(db: Transaction, board: int, part_of: int, players: Sequence[str]) -> dict[str, _Move]:
    """`players` are in order."""
    sql = (
        "SELECT DISTINCT player FROM actions WHERE board = ? AND action = 'enrol' AND player BETWEEN ? AND ?"
    )
    return {
        player: convert(line.details, _Move)
        for (player,) in (db.rows(sql, board, players[0], players[-1]) if players else ())
        for line in reversed(recorded_audit.of_player(db, board, player))
        if line.action == "enrol" and line.details.get("part_of") == part_of
    }


async def _put(call: Call, board: str, reach: Reach, groups: Mapping[str, list[str]]) -> None:
    """A player's results go to the first of their groups."""
    signings = [Signing(player, next(iter(own), None)) for player, own in groups.items()]
    several = [members.Membership(player, [*own]) for player, own in groups.items() if len(own) > 1]
    if reach.family:
        call.caller.require(HOST, reach.family)
        await acting.sign(call, reach.family, acting.TeamsQuery(reach.since), signings)
    else:
        await call.on(board, teams.put, signings)
    if several:
        await call.on(board, members.put, several)
