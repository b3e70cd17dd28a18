"""Submissions that broke a limit, and the host's decision on them."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from live import codec
from live.errors import Refusal, quoted
from live.ranking import allowance
from live.ranking.addresses import shard_of
from live.ranking.attempts import Attempt, rankings_of, replay_key
from live.ranking.commands import UNCLOSED, Manner, Scores
from live.ranking.player_commands import Reject
from live.ranking.rungs import REPLAY
from live.record.by_player import held, replays
from live.service.current.access import Access
from live.service.families import inheriting
from live.service.hosting import audit
from live.service.hosting.editing import edit_line
from live.service.leagues import seating
from live.service.scores.outcomes import Answered, outcomes, refusal
from live.wire import Limit, Number, Outcome, Request, Scope


class HeldScore(Struct, omit_defaults=True):
    id: str
    reason: str
    player: str
    score: Number
    at: datetime
    name: str | None = None
    """The one that came with it, or else the player's present one."""
    subscores: list[Number | None] | None = None
    groups: list[str] | None = None
    meta: dict[str, Any] | None = None
    replay_key: str | None = None
    board: str | None = None
    """In a family's list."""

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
        replayed = await read(replays.among, board, [(waiting.player, waiting.at) for waiting in found])
    page = [HeldScore.of(waiting) for waiting in found[: query.limit]]
    known = await inheriting.in_force(access.revision, {score.player for score in page if not score.name})
    for score, waiting in zip(page, found):
        score.name = score.name or known[score.player].name or None
        score.replay_key = replay_key(waiting.at) if (waiting.player, waiting.at) in replayed else None
    return HeldList(page, total, page[-1].id if len(found) > query.limit else None)


class Decision(Request):
    decision: Literal["approve", "reject"]


async def decide(access: Access, id: str, body: Decision) -> Outcome:
    """Apply a held submission with its original time, or withdraw it."""
    waiting = await access.revision.recorded(held.one, access.board.id, id)
    if waiting and body.decision == "reject" and await reject(access, waiting, "reject"):
        return Outcome("rejected", waiting.player)
    if waiting and body.decision == "approve" and (outcome := await approve(access, waiting)):
        return outcome
    raise no_such(id)


def no_such(id: str) -> Refusal:
    return Refusal("not_found", f"id is {quoted(id)}: no such submission is held")


def as_attempt(access: Access, waiting: held.HeldRow, serial: int = 0) -> Attempt:
    score = waiting.as_score(access.revision.intake)
    return Attempt(
        id=waiting.id,
        serial=serial,
        kind="score",
        at=score.at,
        columns=[score.score, *score.extras.subscores],
        meta=score.extras.meta,
        sender=waiting.sender,
        rankings=rankings_of(waiting.periods.split(), score.extras.groups),
        lines=[waiting.id],
    )


async def reject(access: Access, waiting: held.HeldRow, action: str) -> bool:
    """It is kept as an attempt that is withdrawn. False if it has been decided meanwhile."""
    line = edit_line(access, action, [replace(as_attempt(access, waiting), withdrawn=True)])
    (result,) = await access.revision.send([Reject(waiting.player, waiting.id, line)])
    return result.status != "not_found"


async def approve(access: Access, waiting: held.HeldRow) -> Outcome | None:
    """It counts in the periods that it would have, grace or not, unless they are final."""
    board, revision, score = access.board, access.revision, waiting.as_score(access.revision.intake)
    periods = tuple(period for period in waiting.periods.split() if not board.has_sealed(period))
    extras, line_id = score.extras, access.backend.ids.new(access.backend.clock.stamp())
    extras.approves, extras.refuse = waiting.id, "" if periods else "period_final"
    extras.line = audit.scored(access, line_id, "approve", score, held=waiting.id, sender=waiting.sender)
    if score.at in await revision.recorded(replays.times, board.id, waiting.player):
        extras.meta += REPLAY
    if inherited := (await inheriting.of(revision, [waiting.player])).get(waiting.player):
        inheriting.pass_on(inherited, score)
    league_period = revision.intake.league_period_among(map(board.calendar.named, periods))
    # It may have been the player's own, so its name does not replace one that a host gave.
    shown, attempts_in = board.period(Scope(), score.at).name, allowance.span(board, score.at)
    command = Scores(Manner(periods, "", league_period, shown, own=True, attempts_in=attempts_in))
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
