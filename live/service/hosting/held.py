"""Submissions that broke a limit, and the host's decision on them."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from live import codec
from live.errors import Refusal, quoted
from live.ranking.addresses import Address
from live.ranking.commands import UNCLOSED, Reject, Submit
from live.ranking.times import NEVER
from live.record import held
from live.service import seating
from live.service.access import Access
from live.service.boards import lifecycle
from live.service.hosting import audit
from live.service.scores.leagues import add_leagues
from live.service.scores.outcomes import Answered, outcomes, refusal
from live.service.sending import to_players
from live.store.connection import Stale
from live.wire import Limit, Number, Outcome, Request, Scope, Submission


class HeldScore(Struct, omit_defaults=True):
    id: str
    reason: str
    player: str
    score: Number
    at: datetime
    name: str | None = None
    subscores: list[Number | None] | None = None
    groups: list[str] | None = None
    meta: dict[str, Any] | None = None

    @classmethod
    def of(cls, waiting: held.Waiting) -> "HeldScore":
        return cls(waiting.id, waiting.reason, **codec.from_json(waiting.submission.encode()))


class HeldList(Struct):
    held: list[HeldScore]
    total: int
    next: str | None


class HeldQuery(Struct):
    limit: Limit = 100
    after: str = ""


async def listed(access: Access, query: HeldQuery) -> HeldList:
    """Undecided submissions, oldest first."""
    async with access.reading_record():
        found = await access.backend.record.read(held.page, access.board.id, query.after, query.limit + 1)
        total = await access.backend.record.read(held.count, access.board.id)
    page = [HeldScore.of(waiting) for waiting in found[: query.limit]]
    return HeldList(page, total, page[-1].id if len(found) > query.limit else None)


class Decision(Request):
    decision: Literal["approve", "reject"]


async def decide(access: Access, id: str, body: Decision) -> Outcome:
    """Apply a held submission with its original time, or drop it."""
    if waiting := await access.recorded(held.one, access.board.id, id):
        await lifecycle.check_writable(access.backend, access.known)
        command = (
            _approval(access, waiting) if body.decision == "approve" else rejection(access, waiting, "reject")
        )
        (result,) = await to_players(access.backend, access.known, [command])
        if result.status == UNCLOSED:
            await seating.close_archived(access.backend, access.known, [waiting.player])
            raise Stale
        if error := refusal(waiting.player, result.status):
            raise error
        if result.status != "not_found":
            if isinstance(command, Reject):
                return Outcome("rejected", waiting.player)
            told = await outcomes(access, answered := [Answered(command, result)])
            if command.round:
                await add_leagues(access, answered, told)
            return told[0]
    raise Refusal("not_found", f"id is {quoted(id)}: no such submission is held")


def rejection(access: Access, waiting: held.Waiting, action: str) -> Reject:
    score = HeldScore.of(waiting)
    line = audit.line(access, action, [waiting.id], score=score.score, subscores=score.subscores)
    return Reject(waiting.player, waiting.id, line)


def _approval(access: Access, waiting: held.Waiting) -> Submit:
    """It counts in the periods that it would have, grace or not, unless they are final."""
    board, stamp = access.board, access.backend.clock.stamp()
    submission: Submission = codec.decode(waiting.submission.encode(), Submission, False)
    groups, submission.groups = submission.groups, None  # With the lasting ones, more than may be named.
    command = access.known.intake.score(Submit, submission, stamp, NEVER)
    command.groups = groups or ()
    command.periods = [period for period in waiting.periods.split() if board.can_change(Address(period))]
    command.round = access.known.intake.round_among(map(board.calendar.named, command.periods))
    command.refuse = "" if command.periods else "period_final"
    command.shown, command.approves = board.period(Scope(), command.at).name, waiting.id
    command.own = True  # It may have been the player's, so its name does not replace one that a host gave.
    command.line = audit.scored(access, access.backend.ids.new(stamp), "approve", command, held=waiting.id)
    return command
