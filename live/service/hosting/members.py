"""Lasting groups: those that a player's submissions count in without naming them."""

from typing import Annotated, Any

from msgspec import Meta

from live import wire
from live.auth.callers import SUBMITTER
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, leagues
from live.ranking.commands import Enrol
from live.service.current.access import Access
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
    commands: dict[str, Enrol] = {}
    for index, membership in enumerate(body):
        try:
            command = _enrolment(access, membership.player, membership.groups)
        except Invalid as error:
            raise error.at(index) from None
        commands[command.player] = command
        if not (index + 1) % 500:
            await access.backend.take_turn()
    results = await access.revision.send([*commands.values()])
    for player, result in zip(commands, results):
        if result.status == "too_many_groups":
            raise Invalid(
                f"groups would put {quoted(player)} in more than {wire.MAX_GROUPS}, with those they have"
            )
        if refused := refusal(player, result.status):
            raise refused
    return Accepted(len(body))


def _enrolment(access: Access, player: Any, groups: Any) -> Enrol:
    command = Enrol(fields.identifier(player), fields.groups(groups))
    leagues.check_groups(command.groups)
    if access.level < SUBMITTER:
        access.caller.check_own(access.board, command.player, command.groups)
        command.among = [*access.caller.groups, *access.board.rules.open_groups]
        command.guest = access.caller.guest
    return command
