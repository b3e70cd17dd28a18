"""Lasting groups: those that a player's submissions count in without naming them."""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta

from live import wire
from live.auth.callers import SUBMITTER
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, leagues
from live.ranking.player_commands import Enrol
from live.service.current.access import Access
from live.service.families import inheriting
from live.service.hosting.roster import Accepted
from live.service.scores.outcomes import refusal


class Membership(wire.Request):
    player: wire.Id
    groups: Annotated[list[wire.Id], Meta(max_length=wire.MAX_GROUPS)]


async def put(access: Access, body: Annotated[list[Membership], Meta(max_length=wire.MAX_ARRAY)]) -> Accepted:
    """Replace the groups that each player's later submissions count in."""
    access.check_submits()
    if access.level < SUBMITTER and len(body) > 1:
        raise Refusal("forbidden", f"The array has {len(body):,} items: a player's token may send one")
    commands = await enrolments(access, body)
    for command, result in zip(commands, await access.revision.send(commands)):
        if result.status == "too_many_groups":
            whom = quoted(command.player)
            raise Invalid(f"groups would put {whom} in more than {wire.MAX_GROUPS}, with those they have")
        if refused := refusal(command.player, result.status):
            raise refused
    return Accepted(len(body))


async def enrolments(access: Access, memberships: Sequence[Membership]) -> list[Enrol]:
    commands: dict[str, Enrol] = {}
    for index, membership in enumerate(memberships):
        try:
            command = _enrolment(access, membership.player, membership.groups)
        except Invalid as error:
            raise error.at(index) from None
        commands[command.player] = command
        if not (index + 1) % 500:
            await access.backend.take_turn()
    for player, facts in (await inheriting.of(access.revision, commands)).items():
        commands[player].inherited = facts.lasting or b""
    return [*commands.values()]


def _enrolment(access: Access, player: Any, groups: Any) -> Enrol:
    command = Enrol(fields.identifier(player), fields.groups(groups))
    leagues.check_groups(command.groups)
    if access.level < SUBMITTER:
        access.caller.check_own(access.board, command.player, command.groups)
        command.among = [*access.caller.groups, *access.board.rules.open_groups]
        command.guest = access.caller.guest
    return command
