"""Taking a player off a board: a ban, which can be lifted, and removal, which cannot."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from live.batching import in_parts
from live.errors import Refusal, quoted
from live.ranking import fields, leagues, player_commands, stand_ins
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.ledger import Removal
from live.ranking.player_commands import Note, Step
from live.record.by_player.audit import Logged, ever_banned
from live.record.upkeep import recorders
from live.service.current.access import Access
from live.service.current.locking import Action, locked
from live.service.families import inheriting
from live.service.hosting import audit, held, teams
from live.service.hosting.editing import Editor, editing, editing_together
from live.wire import Id, Request, Scope

_AT_ONCE = 100
"""Players who are locked together."""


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
        await _take_out(access, action)
    return Ban(player, True)


async def _take_out(access: Access, action: Action) -> None:
    changes = dict.fromkeys(filter(access.board.can_change, action.results), b"")
    note = Note(action.player, audit.line(access, "ban"), action.traces(changes))
    await action.commit(action.puts(changes), [player_commands.Ban(action.player), note])


async def unban(access: Access, query: PlayerQuery) -> Ban:
    """Lift a ban, and put the player's entries back."""
    access.check_not_derived("lift the ban on those")
    player = fields.identifier(query.player)
    await lift(access, player, only_if_banned=False)
    return Ban(player, False)


async def check_may_lift(access: Access, player: str) -> None:
    if family := await inheriting.banning(access.backend, access.board, player):
        raise Refusal(
            "conflict", f"player is {quoted(player)}: they are banned on {family}, so lift the ban there"
        )


async def prepare_for_erased(access: Access) -> None:
    """From then on, the board looks for the bans of erased players. The operation may have to run again."""
    if not access.board.ban_key:
        key = await access.backend.record.read(recorders.ban_key)
        await access.revision.revise(replace(access.board, ban_key=key))
        access.revision.start_over()


async def lift_erased(access: Access, player: str) -> bool:
    """Returns whether the player had a ban from before their erasure."""
    if found := await inheriting.with_erased_bans(access.revision, [player]):
        await access.revision.send([player_commands.Unban(stand_ins.of_a_ban(player, access.board.ban_key))])
    return bool(found)


async def lift(access: Access, player: str, only_if_banned: bool) -> None:
    board = access.board
    await check_may_lift(access, player)
    await lift_erased(access, player)
    async with editing(access, player) as editor:
        if only_if_banned and not editor.dossier.facts.banned:
            return
        lines = editor.dossier.lines
        bans = [line for line in lines if line.action == "ban" and not line.undone]
        taken, rankings = _taken_by_bans(board, lines), editor.ledger.rankings()
        edited = editor.ledger.edited_since(bans[0].serial) if bans else ()
        refolded = await editor.refolded({address for each in edited for address in rankings[each]})
        cohorts = [Address(seat.period, seat.cohort) for seat in editor.dossier.seats]
        outdated = {cohort for cohort in cohorts if Address(cohort.period) in refolded}
        changes = {a: old for a, old in taken.items() if a not in outdated} | editor.with_repeats(refolded)
        if board.frozen_since and bans and bans[0].frozen_since != board.frozen_since:
            # These were all reached before this freeze.
            changes |= {address._replace(public=True): result for address, result in changes.items()}
        line = audit.line(access, "unban", [ban.id for ban in bans], traced=True)
        action = editor.action
        last: list[Step] = [player_commands.Unban(player), Note(player, line, action.traces(changes))]
        if bans and not board.has_league and (team := _team_given_after(bans[0], lines)) is not None:
            action.results = {a: result for a, result in (action.results | changes).items() if result}
            moves, note = teams.planned_move(access, action, team)
            changes |= moves
            last += [note] if moves else []
        await action.commit([*action.puts(changes), *await editor.seatings(refolded)], last)


def _team_given_after(ban: Logged, lines: Sequence[Logged]) -> str | None:
    """Empty if a host has taken the player out of every team since."""
    moves = [line for line in lines if line.action == "move" and line.serial > ban.serial]
    return moves[-1].details.get("team") if moves else None


def _taken_by_bans(board: Board, lines: Sequence[Logged]) -> dict[Address, bytes]:
    """The results that the standing bans took out, but for those that have been removed since."""
    taken: dict[Address, bytes] = {}
    for line in lines:
        if line.action == "remove":
            removal = Removal(line.details.get("group"), line.details.get("period"))
            taken = {address: result for address, result in taken.items() if not removal.covers(address)}
        elif line.action == "ban" and not line.undone:
            same_freeze = line.frozen_since == board.frozen_since
            for address, old, _ in line.transitions:
                if old and board.can_change(address) and (same_freeze or not address.public):
                    taken[address] = old
    return taken


async def catch_up(access: Access) -> None:
    """Makes periods that have opened again follow the bans that were made or lifted while they were final."""
    board = access.board
    for some in in_parts(await access.revision.recorded(ever_banned, board.id), _AT_ONCE):
        async with editing_together(access, some) as editors:
            for editor in editors:
                if not editor.dossier.facts.banned:
                    await _put_back(access, editor)
                elif any(map(board.can_change, editor.action.results)):
                    await _take_out(access, editor.action)


async def _put_back(access: Access, editor: Editor) -> None:
    action = editor.action
    refolded = await editor.refolded(sorted(editor.ledger.inputs.keys() - action.results.keys()))
    if changes := {address: result for address, result in refolded.items() if result}:
        note = Note(action.player, audit.line(access, "unban"), action.traces(changes))
        await action.commit(
            [*action.puts(editor.with_repeats(changes)), *await editor.seatings(changes)], [note]
        )


class RemoveQuery(Struct):
    player: str
    group: str | None = None
    period: str | None = None
    roster: bool = False


class Removed(Struct, omit_defaults=True):
    removed: int
    families: list[str] = []
    """After `roster=true`, those whose rosters still have the player."""


def removal_on(board: Board, group: str | None, period: str | None, known: Iterable[Address]) -> Removal:
    """Leaving a group does not change who won it, so that spares the final periods among those `known`."""
    spared = {a.period for a in known if not board.can_change(a)} if group and not period else ()
    return Removal(group, period, sorted(spared))


async def remove(access: Access, query: RemoveQuery) -> Removed:
    """Take a player off the board, or out of one group or period, with their attempts."""
    access.check_not_derived("remove the player from those")
    board, player = access.board, fields.identifier(query.player)
    if board.has_league and query.group:
        leagues.check_groups([query.group], "group")
    period = query.period and board.period(Scope(period=query.period), access.backend.clock.now()).name
    async with editing(access, player) as editor:
        action, known = editor.action, {*editor.action.results, *editor.ledger.inputs}
        removal = removal_on(board, query.group, period, known)
        changes = dict.fromkeys(filter(removal.covers, action.results), b"")
        rejections = [
            player_commands.Reject(player, waiting.id)
            for waiting in editor.dossier.held
            if all(map(removal.covers, held.as_attempt(access, waiting).rankings))
        ]
        steps: list[Step] = [*action.puts(changes), *rejections]
        last: list[Step] = [player_commands.Unlist(player)] if query.roster else []
        has_attempts = any(own and removal.covers(address) for address, own in editor.ledger.inputs.items())
        if steps or last or has_attempts or editor.dossier.facts.banned:
            last.append(
                Note(player, audit.line(access, "remove", **removal._asdict()), action.traces(changes))
            )
        if board.has_league and not (query.group or period):
            last.append(player_commands.Unseat(player))
        await action.commit(steps, [*last, *action.revisions("remove")])
    families = await _still_listing(access, player) if query.roster else []
    return Removed(sum(not address.public for address in changes), families)


async def _still_listing(access: Access, player: str) -> list[str]:
    found = await inheriting.by_family(access.backend, access.board, player)
    listing = access.board.listing_rosters
    return [family for family, facts in found.items() if family in listing and (facts.name or facts.lasting)]
