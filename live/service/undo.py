"""Taking back a logged score, by folding the player's other logged scores again without it."""

from collections.abc import Sequence

from msgspec import Struct

from live.auth.callers import HOST
from live.errors import Refusal, quoted
from live.ranking.items import Address, Item
from live.record import players
from live.record.players import Line
from live.service import journal
from live.service.access import Access
from live.service.edits import Edit, apply, edited
from live.service.held import rejection
from live.store.connection import unpack

_SCORES = ("score", "approve")


class Undone(Struct):
    undone: bool


async def undo(access: Access, id: str) -> Undone:
    """Leave the player as if a logged score had never been sent."""
    for _ in range(3):  # A conflict may only mean that the record was a moment behind.
        found = await access.recorded(players.lines, access.board.id, "id = ?", id)
        if not found:
            raise Refusal("not_found", f"id is {quoted(id)}: the log has no such line")
        line = found[0]
        if access.level < HOST and line.credential != access.caller.id:
            raise Refusal("forbidden", f"id is {quoted(id)}: only a host can undo another's entry")
        if line.action not in _SCORES:
            raise Refusal(
                "conflict", f"id is {quoted(id)}: only a score can be undone, and this is {line.action}"
            )
        if line.undone:
            return Undone(True)
        results = await apply(access, await _undoing(access, line))
        if all(result.status in ("applied", "duplicate") for result in results):
            return Undone(True)
    raise _changed(line)


async def _undoing(access: Access, line: Line) -> list[Item]:
    board, undone = access.board, [line.id]
    lines = await access.recorded(players.lines_of, board.id, line.player)
    if line.held:
        for held in await access.recorded(players.held, board.id, "id = ?", line.id):
            return [rejection(access, held, "undo")]
        line = next((later for later in lines if journal.details(later).get("held") == line.id), line)
        undone.append(line.id)
    elif approved := journal.details(line).get("held"):
        undone.append(approved)
    edits = {address: _without(line, lines, address) for address in line.changes if board.can_change(address)}
    if not edits:
        raise Refusal("period_final", f"id is {quoted(line.id)}: the periods of that score are final")
    shown = {field: journal.details(line).get(field) for field in ("score", "subscores")}
    extras = {"log": journal.line(access, line.player, "undo", undone, **shown), "refund": True}
    extras["id"] = b"undo " + line.id.encode()  # Of several at once, only the first counts.
    return edited(line.player, edits, extras.copy)


def _without(mistake: Line, lines: Sequence[Line], address: Address) -> Edit:
    """Goes back from the newest line for as long as each began where the one before it ended."""
    chain: list[Line] = []
    start = end = b""
    for line in reversed(lines):
        if change := line.changes.get(address):
            if line.action not in (*_SCORES, "undo") or (chain and change[1] != start):
                break
            start, end = change[0], end if chain else change[1]
            chain.insert(0, line)
    if all(line.id != mistake.id for line in chain):
        raise _changed(mistake)
    kept = [line for line in chain if line.action in _SCORES and not line.undone and line.id != mistake.id]
    return Edit(start, end, [unpack(line.replay) for line in kept])


def _changed(line: Line) -> Refusal:
    return Refusal(
        "conflict", f"The result of {quoted(line.player)} has been changed since: correct it instead"
    )
