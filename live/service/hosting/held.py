"""Submissions that broke a limit, and the host's decision on them."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from live import codec
from live.errors import Refusal, quoted
from live.ranking.addresses import shard_of
from live.ranking.commands import UNCLOSED, Manner, Reject, Scores
from live.ranking.times import NEVER
from live.record.by_player import held
from live.service.current.access import Access
from live.service.hosting import audit
from live.service.leagues import seating
from live.service.scores.outcomes import Answered, outcomes, refusal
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
    def of(cls, waiting: held.HeldRow) -> "HeldScore":
        return cls(waiting.id, waiting.reason, **codec.from_json(waiting.submission.encode()))


class HeldList(Struct):
    held: list[HeldScore]
    total: int
    next: str | None


class HeldQuery(Struct):
    limit: Limit = 100
    after: str = ""
    player: str | None = None


async def listed(access: Access, query: HeldQuery) -> HeldList:
    """Undecided submissions, oldest first."""
    board, read, player = access.board.id, access.backend.record.read, query.player
    async with access.revision.reading_record():
        found = await read(held.page, board, query.after, query.limit + 1, player)
        total = await read(held.count, board, player)
    page = [HeldScore.of(waiting) for waiting in found[: query.limit]]
    return HeldList(page, total, page[-1].id if len(found) > query.limit else None)


class Decision(Request):
    decision: Literal["approve", "reject"]


async def decide(access: Access, id: str, body: Decision) -> Outcome:
    """Apply a held submission with its original time, or drop it."""
    waiting = await access.revision.recorded(held.one, access.board.id, id)
    if waiting and (outcome := await (_approve if body.decision == "approve" else _reject)(access, waiting)):
        return outcome
    raise Refusal("not_found", f"id is {quoted(id)}: no such submission is held")


async def _reject(access: Access, waiting: held.HeldRow) -> Outcome | None:
    (result,) = await access.revision.send([rejection(access, waiting, "reject")])
    return None if result.status == "not_found" else Outcome("rejected", waiting.player)


def rejection(access: Access, waiting: held.HeldRow, action: str) -> Reject:
    score = HeldScore.of(waiting)
    line = audit.line(access, action, [waiting.id], score=score.score, subscores=score.subscores)
    return Reject(waiting.player, waiting.id, line)


async def _approve(access: Access, waiting: held.HeldRow) -> Outcome | None:
    """It counts in the periods that it would have, grace or not, unless they are final."""
    board, revision, stamp = access.board, access.revision, access.backend.clock.stamp()
    submission: Submission = codec.decode(waiting.submission.encode(), Submission, False)
    groups, submission.groups = submission.groups, None  # With the lasting ones, more than may be named.
    score = revision.intake.score(submission, stamp, NEVER)
    periods = tuple(period for period in waiting.periods.split() if not board.has_sealed(period))
    extras = score.own_extras()
    extras.groups, extras.approves = groups or (), waiting.id
    extras.refuse = "" if periods else "period_final"
    extras.line = audit.scored(access, access.backend.ids.new(stamp), "approve", score, held=waiting.id)
    league_period = revision.intake.league_period_among(map(board.calendar.named, periods))
    # It may have been the player's own, so its name does not replace one that a host gave.
    command = Scores(Manner(periods, league_period, board.period(Scope(), score.at).name, own=True))
    command.add(score)
    revision.check_writable()
    shard = shard_of(score.player.encode(), len(revision.shards))
    (result,) = (await revision.send_to_shards({shard: [command]}))[shard]
    if result.status == UNCLOSED:
        await seating.close_archived(revision, [waiting.player])
        revision.start_over()
    if error := refusal(waiting.player, result.status):
        raise error
    if result.status == "not_found":
        return None
    return (await outcomes(access, [Answered(command.manner, score, result)]))[0]
