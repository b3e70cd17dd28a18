"""Taking back a logged score, by folding the player's other logged scores again without it."""

from collections.abc import Sequence

from msgspec import Struct

from live.auth.callers import HOST
from live.errors import Refusal, quoted
from live.ranking.addresses import Address
from live.ranking.commands import Refold, Step, Undo
from live.record.by_player import audit as recorded_audit
from live.record.by_player import held
from live.record.by_player.audit import Logged
from live.service.current.access import Access
from live.service.current.locking import Action, locked
from live.service.hosting import audit
from live.service.hosting.held import rejection

_SCORES = ("score", "approve")


class Undone(Struct):
    undone: bool


async def undo(access: Access, id: str) -> Undone:
    """Leave the player as if a logged score had never been sent."""
    access.check_not_derived("undo the score on those")
    line = await access.revision.recorded(recorded_audit.line, access.board.id, id)
    if not line:
        raise Refusal("not_found", f"id is {quoted(id)}: the log has no such line")
    if access.level < HOST and line.credential != access.caller.id:
        raise Refusal("forbidden", f"id is {quoted(id)}: only a host can undo another's entry")
    if line.action not in _SCORES:
        raise Refusal(
            "conflict", f"id is {quoted(id)}: only a score can be undone, and this is {line.action}"
        )
    if not line.undone:
        async with locked(access, line.player) as action:
            lines = await access.revision.recorded(recorded_audit.of_player, access.board.id, line.player)
            if mistake := next((each for each in lines if each.id == id and not each.undone), None):
                await action.commit([], [await _undoing(access, action, mistake, lines)])
    return Undone(True)


async def _undoing(access: Access, action: Action, mistake: Logged, lines: Sequence[Logged]) -> Step:
    """A score that was held and then approved has two lines, and undoing either undoes both."""
    undone = [mistake.id]
    if mistake.held:
        if waiting := await access.revision.recorded(held.one, access.board.id, mistake.id):
            return rejection(access, waiting, "undo")
        mistake = next((later for later in lines if later.details.get("held") == mistake.id), mistake)
        undone.append(mistake.id)
    elif approved := mistake.details.get("held"):
        undone.append(approved)
    changeable = [address for address in mistake.changes if access.board.can_change(address)]
    if not changeable:
        raise Refusal("period_final", f"id is {quoted(mistake.id)}: the periods of that score are final")
    refolds = [_without(mistake, lines, address, action.results.get(address, b"")) for address in changeable]
    shown = {field: mistake.details.get(field) for field in ("score", "subscores")}
    return Undo(
        action.player, refolds, audit.line(access, "undo", undone, **shown), access.must_not_learn_totals
    )


def _without(mistake: Logged, lines: Sequence[Logged], address: Address, standing: bytes) -> Refold:
    """Goes back from the standing result for as long as each line ended where the next one began."""
    chain: list[Logged] = []
    start = standing
    for line in reversed(lines):
        if change := line.changes.get(address):
            if line.action not in (*_SCORES, "undo") or change.new != start:
                break
            start = change.old
            chain.insert(0, line)
    if mistake.overtaken or mistake not in chain:
        raise Refusal(
            "conflict", f"The result of {quoted(mistake.player)} has been changed since: correct it instead"
        )
    kept = [line for line in chain if line.action in _SCORES and not line.undone and line != mistake]
    return Refold(address.ladder, address.prefix, start, [line.replay for line in kept])
