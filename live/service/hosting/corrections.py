"""A host sets a player's result, or takes it back."""

from typing import Any

from live import codec, wire
from live.clock import SECOND
from live.errors import Invalid, Refusal, quoted
from live.ranking import corrections, fields, leagues
from live.ranking.addresses import Address
from live.ranking.commands import Line, Manner, Note, Score, Step, TakeSeat
from live.ranking.scores import to_units
from live.ranking.submissions import check_begun
from live.record.by_player import players
from live.record.rankings import trail
from live.service.current.access import Access
from live.service.current.locking import Action, locked
from live.service.hosting import audit
from live.service.leagues import seating
from live.service.scores.outcomes import Answered, outcomes, refusal
from live.wire import Id, Outcome, Request, Scope, Submission


class Correction(Request):
    player: Id
    score: wire.MaybeScore = None
    subscores: wire.Scores = None
    at: wire.Moment = None
    meta: wire.MaybeObject = None
    expect: wire.MaybeScore = None
    withdraw: bool | None = None


def read_correction(data: bytes, binary: bool) -> Correction:
    correction: Correction = codec.decode(data, Correction, binary)
    return correction


async def correct(access: Access, query: Scope, body: Correction) -> Outcome:
    """Set a player's result, up or down, or take it back."""
    access.check_not_derived("correct the result on those")
    board, player, ranking = access.board, fields.identifier(body.player), access.ranking(query)
    given = [
        field for field in ("score", "subscores", "at", "meta") if not fields.unset(getattr(body, field))
    ]
    if body.withdraw and given:
        raise Invalid(f"{given[0]} is given with withdraw: expected one or the other")
    if not body.withdraw and "score" not in given:
        raise Invalid('score is missing: expected a number, or "withdraw": true')
    expected = None if fields.unset(body.expect) else to_units(body.expect, board.rules.decimals, "expect")
    check_begun(ranking.period, access.backend.clock.now())
    address = ranking.address._replace(public=False)
    if board.rules.league:
        leagues.check_groups([address.group], "group")
        await seating.close_archived(access.revision, [player])
    async with locked(access, player) as action:
        facts = await access.revision.recorded(players.facts, board.id, player)
        status = "" if board.can_change(address) else "period_final"
        if error := refusal(player, "banned" if facts.banned else status):
            raise error
        results = {a: result for a, result in action.results.items() if not a.public and board.can_change(a)}
        standing = results.get(address)
        if expected is not None and (not standing or board.layout.units(standing) != expected):
            now = board.layout.entry(standing[: board.layout.head]).score if standing else "no score"
            raise Refusal("conflict", f"expect is {quoted(body.expect)}: the player now has {now}")
        plan = _withdrawal if body.withdraw else _correction
        changes, line = await plan(access, action, results, address, body)
        for group in () if standing or address.group else facts.groups:  # A first result, as if submitted.
            in_group = address._replace(group=group)
            changes = corrections.corrected(board, results, in_group, changes[address]) | changes
        note = Note(player, line, action.traces(changes))
        steps = [*action.puts(changes), *_seating(access, player, changes)]
        result = await action.commit(steps, [note], shown=address)
    manner = Manner((), shown=address.period, sets=True, group=address.group)
    (outcome,) = await outcomes(access, [Answered(manner, Score(player, 0, 0), result)])
    outcome.log_id = line.id
    return outcome


def _seating(access: Access, player: str, changes: corrections.Results) -> list[Step]:
    """A cohort follows the whole board, even where the player had no seat yet."""
    periods = [access.board.calendar.named(address.period) for address in changes if not address.group]
    periods.sort(key=lambda period: period.start)
    league_periods = (access.revision.intake.league_period_among([period]) for period in periods)
    return [TakeSeat(player, each) for each in league_periods if each]


async def _correction(
    access: Access, action: Action, results: corrections.Results, address: Address, body: Correction
) -> tuple[dict[Address, bytes], Line]:
    """What the correction leaves out stays as it was."""
    layout, stamp, standing = access.board.layout, access.backend.clock.stamp(), results.get(address)
    meta: Any = body.meta or None if isinstance(body.meta, dict) else body.meta
    submission = Submission(action.player, body.score, subscores=body.subscores, at=body.at, meta=meta)
    new = access.revision.intake.score(submission, stamp, stamp)
    extras = new.own_extras()
    if standing:
        new.at = new.at if extras.timed else layout.time(standing)
        extras.subscores = layout.values(standing)[1:] if fields.unset(body.subscores) else extras.subscores
        extras.meta = layout.meta(standing) if fields.unset(body.meta) else extras.meta
    result = layout.build((new.score, *extras.subscores), new.at, extras.meta)
    line = audit.scored(access, access.backend.ids.new(stamp), "correct", new)
    return corrections.corrected(access.board, results, address, result), line


async def _withdrawal(
    access: Access, action: Action, results: corrections.Results, address: Address, body: Correction
) -> tuple[dict[Address, bytes], Line]:
    board, backend = access.board, access.backend
    if address not in results:
        raise Refusal("unranked", f"player is {quoted(action.player)}: they have no score here")
    past = await access.revision.recorded(trail.of_player, board.id, action.player)
    whole = backend.clock.now() - board.created < backend.settings.trail_for * SECOND
    score, *subscores = board.layout.numbers(board.layout.values(results[address]))
    line = audit.line(access, "withdraw", score=score, subscores=subscores or None)
    return corrections.withdrawn(board, results, address, past, whole), line
