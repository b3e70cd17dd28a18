"""Submissions that broke a limit, and the host's decision on them."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from live import codec
from live.errors import Refusal, quoted
from live.ranking import fields
from live.ranking.items import Address, Item, Target, order
from live.ranking.submissions import in_groups, reference
from live.record import players
from live.service import journal
from live.service.access import Access
from live.service.edits import apply
from live.service.outcomes import outcomes, refusal
from live.wire import Limit, Number, Outcome, Request, Scope, Submission


class HeldScore(Struct, omit_defaults=True):
    id: str
    reason: str
    player: str
    score: Number
    at: datetime
    name: str | None = None
    subscores: list[Number] | None = None
    groups: list[str] | None = None
    meta: dict[str, Any] | None = None

    @classmethod
    def of(cls, held: players.Held) -> "HeldScore":
        submitted = codec.from_json(held.submission.encode())
        return cls(held.id, held.reason, **submitted)


class HeldList(Struct):
    held: list[HeldScore]
    total: int
    next: str | None


class HeldQuery(Struct):
    limit: Limit = 100
    after: str = ""


async def listed(access: Access, query: HeldQuery) -> HeldList:
    """Undecided submissions, oldest first."""
    board = access.board.id
    found = await access.recorded(
        players.held, board, "id > ? ORDER BY id LIMIT ?", query.after, query.limit + 1
    )
    page = [HeldScore.of(held) for held in found[: query.limit]]
    total = await access.recorded(players.held_count, board)
    return HeldList(page, total, page[-1].id if len(found) > query.limit else None)


class Decision(Request):
    decision: Literal["approve", "reject"]


async def decide(access: Access, id: str, body: Decision) -> Outcome:
    """Apply a held submission with its original time, or drop it."""
    for held in await access.recorded(players.held, access.board.id, "id = ?", id):
        item = _approval(access, held) if body.decision == "approve" else rejection(access, held, "reject")
        (result,) = await apply(access, [item])
        if error := refusal(held.player, result):
            raise error
        if result.status != "not_found":
            if body.decision == "reject":
                return Outcome("rejected", held.player)
            return (await outcomes(access, [(item, result)]))[0]
    raise Refusal("not_found", f"id is {quoted(id)}: no such submission is held")


def rejection(access: Access, held: players.Held, action: str) -> Item:
    score = HeldScore.of(held)
    line = journal.line(access, held.player, action, [held.id], score=score.score, subscores=score.subscores)
    return order(held.player, resolve=held.id, log=line)


def _approval(access: Access, held: players.Held) -> Item:
    """It counts in the periods that it would have, grace or not, unless they are final."""
    submission: Submission = codec.decode(held.submission.encode(), Submission, False)
    stamp = access.backend.clock.stamp()
    player, at, score, extras = access.known.intake.result(submission, stamp, stamp)
    addresses = [*filter(access.board.can_change, map(Address, held.periods.split()))]
    target = Target(addresses, Address(access.board.period(Scope(), at).name))
    if not addresses:
        extras["refuse"] = "period_final"
    item = player, in_groups(target, fields.groups(submission.groups or [])), at, score, extras
    line = journal.scored(access, reference(stamp, player), "approve", item, held=held.id)
    extras |= {"resolve": held.id, "answer": True, "log": line}
    return item
