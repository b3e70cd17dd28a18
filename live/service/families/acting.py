"""What a host does to all the boards of a prefix at once.

Each action changes the family's roster and writes a line of its log in one step. `spreading.py` then has the
boards follow that line, so an action that has been stored is finished whatever dies.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from live import wire
from live.auth.callers import HOST, SUBMITTER
from live.batching import in_parts
from live.errors import Invalid, quoted
from live.ranking import fields, leagues, patterns
from live.ranking.board import decode_board
from live.ranking.periods import window_of
from live.ranking.player_commands import Ban, Enrol, Note, Step, Together, Unban, Unlist
from live.record import boards
from live.record.by_player import players, whereabouts
from live.record.by_player.audit import ECHO
from live.record.sql.database import Transaction
from live.service.current.access import Access, Call, as_it_stands
from live.service.current.several import on_each
from live.service.families import inheriting, rosters, rules, spreading
from live.service.hosting import audit, bans, members, roster, teams
from live.service.hosting.roster import Accepted

_Plan = Callable[[Access], Awaitable[Sequence[Together]]]


async def _act(call: Call, prefix: str, plan: _Plan) -> None:
    async def send(access: Access) -> None:
        await access.revision.send(await plan(access))

    await rosters.begin(call.backend, rosters.checked(prefix))
    await call.on(prefix, send)
    await call.backend.catalog.use(prefix, spreading.wait)


def _logged(
    access: Access, player: str, steps: Sequence[Step], is_news: bool, action: str, **details: Any
) -> Together:
    """An action that is repeated is followed again, but does not show in the log again."""
    line = audit.line(access, action, **details)
    line.spreads, line.credential = True, line.credential if is_news else ECHO
    return Together(player, [*steps, Note(player, line)])


async def ban(call: Call, board: str, body: bans.Whom) -> bans.Ban:
    """Ban a player on every board of the prefix."""
    player = fields.identifier(body.player)

    async def plan(access: Access) -> list[Together]:
        is_news = not (await inheriting.stored(access.revision, [player]))[player].banned
        return [_logged(access, player, [Ban(player)], is_news, "ban")]

    await _act(call, board, plan)
    return bans.Ban(player, True)


async def unban(call: Call, board: str, query: bans.PlayerQuery) -> bans.Ban:
    """Lift a player's bans on every board of the prefix, those of single boards too."""
    player = fields.identifier(query.player)

    async def plan(access: Access) -> list[Together]:
        await bans.check_may_lift(access, player)
        was_erased = await bans.lift_erased(access, player)
        is_news = was_erased or bool(await call.backend.recorded(whereabouts.banning, player, [board]))
        return [_logged(access, player, [Unban(player)], is_news, "unban")]

    await _act(call, board, plan)
    return bans.Ban(player, False)


async def remove(call: Call, board: str, query: bans.RemoveQuery) -> bans.Removed:
    """Take a player off every board of the prefix."""
    player, prefix = fields.identifier(query.player), rosters.checked(board)
    if query.period:
        window_of(query.period)
    count = await call.backend.recorded(_count_entries, prefix, query)

    async def plan(access: Access) -> list[Together]:
        facts = (await inheriting.stored(access.revision, [player]))[player]
        is_news = bool(count or (query.roster and (facts.name or facts.lasting)))
        scope = {"group": query.group, "period": query.period, "roster": query.roster}
        steps = [Unlist(player)] if query.roster else []
        return [_logged(access, player, steps, is_news, "remove", query=scope)]

    await _act(call, prefix, plan)
    return bans.Removed(count)


def _count_entries(db: Transaction, prefix: str, query: bans.RemoveQuery) -> int:
    count = 0
    for document in boards.documents_named(db, whereabouts.showing(db, query.player, [prefix])).values():
        board = decode_board(document)
        if not board.rules.from_:
            own = [address for address in players.results(db, board, query.player) if not address.public]
            count += sum(map(bans.removal_on(board, query.group, query.period, own).covers, own))
    return count


async def rename(
    call: Call, board: str, body: Annotated[list[roster.Naming], Meta(max_length=wire.MAX_ARRAY)]
) -> Accepted:
    """Rename players on every board of the prefix, or add them to the roster of all."""
    renamings = await roster.renamings(call.backend, body)

    async def plan(access: Access) -> list[Together]:
        stored, commands = await inheriting.stored(access.revision, [each.player for each in renamings]), []
        for each in renamings:
            is_news = (stored[each.player].name, stored[each.player].pinned) != (each.name, each.pin)
            commands.append(
                _logged(access, each.player, [each], is_news, "rename", name=each.name, pin=each.pin)
            )
        return commands

    await _act(call, board, plan)
    return Accepted(len(body))


async def enrol(
    call: Call, board: str, body: Annotated[list[members.Membership], Meta(max_length=wire.MAX_ARRAY)]
) -> Accepted:
    """Replace players' lasting groups on every board of the prefix."""
    if call.caller.level < SUBMITTER:  # What a host has set for the player on a single board stays.
        await rosters.begin(call.backend, board, await rules.for_players(call, rosters.checked(board)))
        return await call.on(board, members.put, body)

    async def plan(access: Access) -> list[Together]:
        return await _with_groups(access, await members.enrolments(access, body), "enrol")

    await _act(call, board, plan)
    return Accepted(len(body))


async def _with_groups(
    access: Access, enrolments: Sequence[Enrol], action: str, since: int = 0
) -> list[Together]:
    stored, commands = await inheriting.stored(access.revision, [each.player for each in enrolments]), []
    for each in enrolments:
        is_news, team = stored[each.player].groups != [*each.groups], next(iter(each.groups), "")
        commands.append(_logged(access, each.player, [each], is_news, action, team=team, since=since))
    return commands


class TeamsQuery(Struct):
    from_: str | None = field(default=None, name="from")
    """The first board on which the teams count. Those that were made before it keep the teams they have."""


async def sign(
    call: Call,
    board: str,
    query: TeamsQuery,
    body: Annotated[list[teams.Signing], Meta(max_length=wire.MAX_ARRAY)],
) -> Accepted:
    """Put players in teams on every board of the prefix, with the results that they have there."""
    memberships, since = teams.memberships(teams.by_player(body)), 0
    leagues.check_groups((group for each in memberships for group in each.groups), "team")
    if query.from_:
        if not patterns.reach([rosters.checked(board)], fields.board_name(query.from_)):
            raise Invalid(f"from is {quoted(query.from_)}: expected a board that starts with {board[:-1]}")
        call.caller.require(HOST, query.from_)
        since = (await call.on(query.from_, as_it_stands)).created
        await keep_groups_before(call, board, since, {each.player: each.groups for each in memberships})

    async def plan(access: Access) -> list[Together]:
        return await _with_groups(access, await members.enrolments(access, memberships), "move", since)

    await _act(call, board, plan)
    return Accepted(len(body))


async def keep_groups_before(
    call: Call, prefix: str, since: int, coming: Mapping[str, Sequence[str]]
) -> None:
    """The boards that were made before `since` keep the groups that the family is about to change."""

    async def keep(access: Access) -> None:
        for some in in_parts([*coming], wire.MAX_PAGE):
            own = await inheriting.stored(access.revision, some)
            without_own = {player: facts for player, facts in own.items() if not facts.lasting}
            before = (await inheriting.completed(access.revision, without_own)).values()
            changing = (facts for facts in before if facts.groups != [*coming[facts.player]])
            await access.revision.send([Enrol(each.player, each.groups, kept=True) for each in changing])

    await call.backend.catalog.use_if_there(prefix, spreading.wait)
    family = (decode_board(stored.document) for stored in await call.backend.recorded(boards.within, prefix))
    earlier = [
        each.name for each in family if each.created < since and not (each.rules.from_ or each.is_roster)
    ]
    await on_each(call.backend, call.caller, earlier, keep)
