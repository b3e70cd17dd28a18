"""Taking a player off a board: a ban, which can be lifted, and removal, which cannot."""

from collections.abc import Sequence

from msgspec import Struct

from live.ranking import commands, fields, leagues
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.commands import Note, Step
from live.record.by_player import audit as recorded_audit
from live.record.by_player import players
from live.record.by_player.audit import Logged
from live.service.current.access import Access
from live.service.current.locking import locked
from live.service.hosting import audit
from live.wire import Id, Request, Scope


class Whom(Request):
    player: Id


class PlayerQuery(Struct):
    player: str


class Ban(Struct):
    player: str
    banned: bool


async def ban(access: Access, body: Whom) -> Ban:
    """Refuse a player's submissions, and take them out of every period that is not final."""
    access.check_not_derived("ban the player on those")
    player = fields.identifier(body.player)
    async with locked(access, player) as action:
        changes = dict.fromkeys(filter(access.board.can_change, action.results), b"")
        note = Note(player, audit.line(access, "ban"), action.traces(changes))
        await action.commit(action.puts(changes), [commands.Ban(player), note])
    return Ban(player, True)


async def unban(access: Access, query: PlayerQuery) -> Ban:
    """Lift a ban, and put the player's entries back."""
    access.check_not_derived("lift the ban on those")
    player = fields.identifier(query.player)
    async with locked(access, player) as action:
        lines = await access.revision.recorded(recorded_audit.of_player, access.board.id, player)
        bans = [line.id for line in lines if line.action == "ban" and not line.undone]
        note = Note(player, audit.line(access, "unban", bans))
        await action.commit(action.puts(_taken_by_bans(access.board, lines)), [commands.Unban(player), note])
    return Ban(player, False)


def _taken_by_bans(board: Board, lines: Sequence[Logged]) -> dict[Address, bytes]:
    """The results that the standing bans took out, but for those that have been removed since."""
    taken: dict[Address, bytes] = {}
    for line in lines:
        if line.action == "remove":
            group, period = line.details.get("group"), line.details.get("period")
            taken = {
                address: result for address, result in taken.items() if not _is_within(address, group, period)
            }
        elif line.action == "ban" and not line.undone:
            same_freeze = line.frozen_since == board.frozen_since
            for address, change in line.changes.items():
                if change.old and board.can_change(address) and (same_freeze or not address.public):
                    taken[address] = change.old
                    if board.frozen_since and not same_freeze:  # It was reached before this freeze.
                        taken[address._replace(public=True)] = change.old
    return taken


def _is_within(address: Address, group: str | None, period: str | None) -> bool:
    return group in (None, address.group) and period in (None, address.period)


class RemoveQuery(Struct):
    player: str
    group: str | None = None
    period: str | None = None
    roster: bool = False


class Removed(Struct):
    removed: int


async def remove(access: Access, query: RemoveQuery) -> Removed:
    """Take a player off the board, or out of one group or period."""
    access.check_not_derived("remove the player from those")
    board, player = access.board, fields.identifier(query.player)
    if board.rules.league and query.group:
        leagues.check_groups([query.group], "group")
    period = query.period and board.period(Scope(period=query.period), access.backend.clock.now()).name
    spares_final = bool(query.group and not period)  # Leaving a group does not change who won it.
    async with locked(access, player) as action:
        changes = {
            address: b""
            for address in action.results
            if _is_within(address, query.group, period) and (board.can_change(address) or not spares_final)
        }
        last: list[Step] = [commands.Unlist(player)] if query.roster else []
        # The line also keeps an unban from bringing the entries back.
        if changes or last or (await access.revision.recorded(players.facts, board.id, player)).banned:
            last.append(Note(player, audit.line(access, "remove", group=query.group, period=period)))
        if board.rules.league and not (query.group or period):
            last.append(commands.Unseat(player))
        await action.commit(action.puts(changes), last)
    return Removed(sum(not address.public for address in changes))
